// Figures that several of the report's views show alike.
import { bar, html, span } from "../common/dom.js";
import { nameCell, selector } from "../common/page.js";
import { count, percent, plusMinus } from "../common/words.js";
import { TERMS } from "./glossary.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Profile} Profile */

/**
 * @param {Profile} profile
 * @param {Func} func
 * @param {"own" | "total"} which
 */
export function shareOf({ metric, share }, func, which) {
    const margin = func[`${which}Margin`] / 100;
    const isEstimate = metric.estimated && func[which] > func.self;
    return {
        share: share(func[which]),
        margin,
        text:
            (which === "total" && func.cutShort ? ">" : "") +
            (isEstimate ? "~" : "") +
            percent(share(func[which])),
        interval: margin ? plusMinus(margin) : "",
    };
}

/**
 * @param {Profile} profile
 * @param {"own" | "total"} which
 * @returns {import("../common/table.js").Column<Func>}
 */
export function shareColumn(profile, which) {
    const top = profile.costliest && shareOf(profile, profile.costliest, "own");
    const longest = top && (top.share + top.margin || 1);
    return {
        term: TERMS[which],
        value: (func) => func[which],
        cell(func) {
            const { share, margin, text, interval } = shareOf(profile, func, which);
            const picture =
                which === "own" &&
                share > 0 &&
                bar(share / longest, margin / longest, func.library ? "cool" : "");
            return span(share ? "" : "faint", picture, span("amount", text), html("small", {}, interval));
        },
    };
}

/**
 * @template T
 * @param {(row: T) => Func} funcOf
 * @returns {import("../common/table.js").Column<T>}
 */
export function functionColumn(funcOf) {
    return {
        term: TERMS.func,
        kind: "text wide",
        value: (row) => funcOf(row).name,
        cell: (row) => nameCell(selector(funcOf(row)), funcOf(row).place),
    };
}

/** @param {Func} func */
export function callsText({ calls, inlined }) {
    if (calls === null) return inlined ? "inlined" : "";
    return count(calls) + (inlined ? "+" : "");
}

/**
 * The colour of a function, wherever it is drawn as a box.
 * @param {Func | null} func
 * @param {number} weight Its own cost over the costliest function's, or NaN.
 */
export function functionLook(func, weight) {
    return { tone: !func ? "plain" : func.library ? "cool" : "warm", heat: Math.sqrt(weight || 0) };
}

/**
 * For amounts that include callees, which are estimates where there are no stacks.
 * @param {Profile} profile
 */
export function totalFormat({ metric, format }) {
    return (/** @type {number} */ amount) => (metric.estimated ? "~" : "") + format(amount);
}
