// Logarithmic axes, and the frame of a plot.
import { svg } from "./dom.js";

/**
 * @typedef {object} Axis
 * @property {(value: number) => number} at The position of a value, which may lie beyond the axis.
 * @property {number[]} ticks
 */

/**
 * @param {number[]} values The positive ones must fit.
 * @param {number} from The position of the low end.
 * @param {number} to
 * @returns {Axis}
 */
export function logAxis(values, from, to) {
    const logs = values.filter((value) => value > 0).map(Math.log10);
    const [least, most] = logs.length ? [Math.min(...logs), Math.max(...logs)] : [0, 1];
    const slack = Math.max(0.05 * (most - least), (0.6 - (most - least)) / 2);
    const [low, high] = [least - slack, most + slack];
    const stride = Math.ceil((high - low) / 7);
    const ticks = [];
    for (let power = stride * Math.floor(low / stride); power <= high; power += stride)
        for (const digit of high - low < 2.4 ? [1, 2, 5] : [1]) ticks.push(digit * 10 ** power);
    return {
        at: (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from),
        ticks: ticks.filter((tick) => Math.log10(tick) >= low && Math.log10(tick) <= high),
    };
}

/**
 * A round number in few letters: "500", "20k", "1M".
 * @param {number} value
 */
export function briefCount(value) {
    if (value >= 1e15) return value.toExponential(0).replace("+", "");
    return new Intl.NumberFormat("en-US", { notation: "compact" })
        .format(value)
        .replace("K", "k")
        .replace("B", "G");
}

/** @param {number} ns A round number. */
export function briefDuration(ns) {
    const unit = Math.max(Math.min(Math.floor(Math.log10(ns) / 3 + 1e-9), 3), 0);
    return `${briefCount(ns / 1000 ** unit)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/**
 * Horizontal rules with their labels.
 * @param {Axis} axis
 * @param {number} left
 * @param {number} right
 * @param {(value: number) => string} format
 */
export function gridLines({ at, ticks }, left, right, format) {
    return ticks.flatMap((tick) => [
        svg("path", { class: "grid", d: `M${left} ${at(tick)}H${right}` }),
        svg("text", { x: left - 6, y: at(tick) + 4, "text-anchor": "end" }, format(tick)),
    ]);
}

/** The width at which to draw a plot, so that its text keeps its size on a phone. */
export function plotWidth() {
    return Math.max(Math.min(innerWidth - 44, 640), 300);
}
