// Just enough colouring to make C, C++ and Fortran easy to scan.
import { span } from "../common/dom.js";

const KEYWORD =
    "if|else|for|while|do|switch|case|default|break|continue|return|goto|struct|class|enum|union|typedef|" +
    "template|namespace|using|static|const|try|catch|throw";
const C_TOKEN = new RegExp(
    String.raw`(//.*|/\*[^]*?(?:\*/|$))|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|(#\w+|\b(?:${KEYWORD})\b)`,
    "g",
);
const FORTRAN_TOKEN =
    /(!.*)|("[^"\n]*"|'[^'\n]*')|\b(if|then|else|do|while|end|call|function|subroutine)\b/gi;

/**
 * @param {string} text
 * @param {string} path
 * @returns {[text: string, kind: string][][]} The pieces of each line.
 */
export function splitTokens(text, path) {
    /** @type {[string, string][][]} */
    const lines = [[]];
    /** @type {(piece: string, kind: string) => void} */
    const add = (piece, kind) =>
        piece.split("\n").forEach((part, i) => {
            if (i) lines.push([]);
            lines[lines.length - 1].push([part, kind]);
        });
    let end = 0;
    for (const match of text.matchAll(/\.f(or|\d\d)?$/i.test(path) ? FORTRAN_TOKEN : C_TOKEN)) {
        add(text.slice(end, match.index), "");
        add(match[0], match[1] ? "comment" : match[2] ? "string" : "keyword");
        end = match.index + match[0].length;
    }
    add(text.slice(end), "");
    return lines;
}

/** @param {[text: string, kind: string][]} pieces */
export function colourTokens(pieces) {
    return pieces.map(([text, kind]) => (kind ? span(kind, text) : text));
}
