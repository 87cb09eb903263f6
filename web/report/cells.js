// Figures that several of the report's views show alike.
import { bar, html, span } from "../common/dom.js";
import { selector } from "../common/page.js";
import { count, percent, plusMinus } from "../common/words.js";
import { TERMS } from "./glossary.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Profile} Profile */

/**
 * @param {Profile} profile
 * @param {Func} func
 * @param {"own" | "total"} which
 */
export function shareOf({ run, share }, func, which) {
    const margin = (func[`${which}Margin`] || 0) / 1e4;
    const isEstimate = run.estimated && func[which] > func.self;
    return {
        share: share(func[which]),
        margin,
        text: (isEstimate ? "~" : "") + percent(share(func[which])),
        interval: margin ? plusMinus(margin) : "",
    };
}

/**
 * @param {Profile} profile
 * @param {"own" | "total"} which
 * @returns {import("../common/table.js").Column<Func>}
 */
export function shareColumn(profile, which) {
    const [name, meaning] = TERMS[which];
    return {
        term: [name, meaning.replace(/\.$/, ", with its 95% interval (±).")],
        value: (func) => func[which],
        cell(func) {
            const { share, margin, text, interval } = shareOf(profile, func, which);
            const picture = which === "own" && bar(share, margin, func.library ? "cool" : "");
            return span(share ? "" : "faint", picture, span("amount", text), html("small", {}, interval));
        },
    };
}

/**
 * @template T
 * @param {Profile} profile
 * @param {(row: T) => Func} funcOf
 * @returns {import("../common/table.js").Column<T>}
 */
export function functionColumn(profile, funcOf, term = TERMS.func) {
    return {
        term,
        kind: "text wide",
        value: (row) => funcOf(row).name,
        cell: (row) => span("", selector(funcOf(row)), html("small", {}, profile.place(funcOf(row)))),
    };
}

/** @param {Func} func */
export function callsText({ calls, inlined }) {
    if (calls === null) return inlined ? "inlined" : "";
    return count(calls) + (inlined ? "+" : "");
}

/**
 * Null where the count is incomplete, which would make it too high.
 * @param {Func} func
 */
export function timePerCall({ calls, inlined, total }) {
    return calls && !inlined && total ? total / calls : null;
}

/**
 * The colour of a function, wherever it is drawn as a box.
 * @param {Func | null} func
 * @param {number} weight Its own cost over the costliest function's, or NaN.
 */
export function functionLook(func, weight) {
    return { tone: !func ? "plain" : func.library ? "cool" : "warm", heat: Math.sqrt(weight || 0) };
}
