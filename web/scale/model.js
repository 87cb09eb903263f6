// Growth over input sizes, as analyzer/report/html/scale.c writes it. Times are nanoseconds per run.
import { choice } from "../common/address.js";
import { assignKeys, records } from "../common/data.js";

/**
 * @typedef {object} Series
 * @property {{value: (number | null)[], error: (number | null)[]}} points One for each size, with its standard error.
 * @property {string | null} model
 * @property {string[]} rivals Models that the data cannot tell from it.
 * @property {boolean} isPoor
 * @property {import("../common/words.js").Interval | null} exponent
 * @property {number | null} base Of an exponential model.
 * @property {(number | null)[]} curve The fit, at each of `curveSizes`.
 * @property {number | null} predicted
 */

/**
 * @typedef {object} Growing
 * @property {number} index
 * @property {string} name
 * @property {string} key
 * @property {string | null} place
 * @property {Series} calls
 * @property {Series} own
 * @property {Series} total
 * @property {"dominant" | "contender" | ""} role At the predicted size.
 */

/** @typedef {ReturnType<typeof readScale>} Scale */

/** @param {any} data */
export function readScale(data) {
    /** @type {Growing[]} */
    const functions = records(data.functions);
    const byKey = assignKeys(functions);
    /** @type {{run: import("../common/run.js").Run, sizes: number[], curveSizes: number[], predictSize: number, whole: Series, functionCount: number}} */
    const { run, sizes, curveSizes, predictSize, whole, functionCount } = data;
    return {
        run,
        sizes,
        curveSizes,
        predictSize,
        whole,
        functionCount,
        functions,
        selected: () => byKey.get(choice("select")),
    };
}

/** @param {Series} series */
export function lastValue({ points }) {
    return points.value[points.value.length - 1];
}

/** @param {string} model */
function typeset(model) {
    return { 1: "constant", "n^2": "n²", "n^3": "n³", "2^n": "2ⁿ" }[model] ?? model;
}

/**
 * @param {Series} series
 * @returns {string} Such as "n log n or n"; empty if too little was measured.
 */
export function modelText({ model, rivals, isPoor, base }) {
    if (!model) return "";
    const names = [base ? `${base.toFixed(2)}ⁿ` : typeset(model), ...rivals.map(typeset)];
    return (isPoor ? "roughly " : "") + names.join(" or ");
}

/** @param {Series} series */
export function grows({ model }) {
    return Boolean(model) && model !== "1";
}
