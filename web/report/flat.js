// The tables of functions and of the costliest lines.
import { choice, select } from "../common/address.js";
import { bar, html, span } from "../common/dom.js";
import { card } from "../common/page.js";
import { sentences } from "../common/result.js";
import { numbers, table } from "../common/table.js";
import { percent } from "../common/words.js";
import { callsText, functionColumn, shareColumn, totalFormat } from "./cells.js";
import { TERMS } from "./glossary.js";
import { linePlace } from "./model.js";
import { lineText } from "./source.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Line} Line */

/** @param {import("./model.js").Profile} profile */
export function flatCard(profile) {
    const functions = profile.functions.filter(({ folded }) => !folded);
    if (profile.metric.isSpan) functions.sort((a, b) => b.own - a.own || b.total - a.total);
    const hasCalls = functions.some(({ calls }) => calls !== null);
    const hasLibraries = functions.some(({ own, self }) => own > self);
    const grid = table({
        id: "sort",
        printed: 40,
        rows: functions,
        text: (func) => func.name,
        key: (func) => func.key,
        selected: () => profile.selected()?.key ?? "",
        columns: [
            functionColumn((/** @type {Func} */ func) => func),
            shareColumn(profile, "own"),
            numbers(TERMS.self, (func) => func.self, profile.format),
            hasLibraries && numbers(TERMS.libraries, (func) => func.own - func.self || null, profile.format),
            shareColumn(profile, "total"),
            hasCalls && { term: TERMS.calls, value: (func) => func.calls, cell: callsText },
            hasCalls && numbers(TERMS.perCall, (func) => func.perCall, totalFormat(profile)),
        ],
    });
    const guide = `By ${profile.metric.title}. Own shows where it arises; total, who asked for it.`;
    const legend = profile.result.tables.find(({ id }) => id === "flat")?.legend ?? [];
    return card("flat", "Functions", guide, grid, ...sentences(legend, "footnote"));
}

/** @param {import("./model.js").Profile} profile */
export function linesCard(profile) {
    const rows = profile.lines.filter(({ own }) => own > 0).sort((a, b) => b.own - a.own);
    /** @param {Line} line */
    const shareCell = ({ own }) =>
        span("", bar(own / rows[0].own), span("amount", percent(profile.share(own))));
    /** @param {Line} line */
    const sourceCell = (line) => html("code", {}, lineText(line));
    /** @param {Line} line */
    const placeCell = (line) => html("button", { type: "button", class: "name" }, linePlace(line));
    const hasText = rows.slice(0, 20).some(lineText);
    const grid = table({
        id: "lines",
        rows,
        limit: 5,
        printed: 10,
        text: (line) => line.owner.name,
        key: linePlace,
        pick: (line) => select(line.owner.key, { line: linePlace(line) }),
        selected: () => choice("line"),
        columns: [
            { term: TERMS.line, kind: "text", value: linePlace, cell: placeCell },
            { term: TERMS.lineShare, value: (line) => line.own, cell: shareCell },
            hasText
                ? { term: TERMS.source, kind: "text wide", value: lineText, cell: sourceCell }
                : functionColumn((/** @type {Line} */ line) => line.owner),
        ],
    });
    return rows.length > 0 && card("lines", "Costliest lines", `By ${profile.metric.title}.`, grid);
}
