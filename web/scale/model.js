// Growth over input sizes, as analyzer/report/html/scale.c writes it. Amounts are per run.
import { choice } from "../common/address.js";
import { assignKeys, records } from "../common/data.js";

/**
 * @typedef {object} Series
 * @property {{value: (number | null)[], error: (number | null)[]}} points One for each size, with its standard error.
 * @property {string} modelText
 * @property {boolean} grows Whether it has a model, other than a constant.
 * @property {(number | null)[]} [curve] The fit, at each of `curveSizes`; missing without a model.
 */

/**
 * @typedef {object} Growing
 * @property {number} index
 * @property {string} name
 * @property {string} key
 * @property {Series | null} calls Null for the functions that a page has no room to plot, as are the next two.
 * @property {Series | null} own
 * @property {Series | null} total
 * @property {number | null} predicted Its own amount at `predictSize`.
 * @property {string} predictedText
 */

/**
 * @typedef {object} Scale
 * @property {import("../common/result.js").Result} result
 * @property {import("../common/words.js").Metric} metric
 * @property {number[]} sizes
 * @property {number[]} curveSizes
 * @property {number} predictSize 0 for no prediction.
 * @property {Growing[]} functions
 * @property {() => Growing | undefined} selected
 */

/**
 * @param {any} data
 * @returns {Scale}
 */
export function readScale(data) {
    const functions = records(data.functions);
    const byKey = assignKeys(functions);
    return { ...data, functions, selected: () => byKey.get(choice("select")) };
}
