// Axes, and the frame of a plot.
import { html, span, svg } from "./dom.js";
import { LONG_UNITS } from "./words.js";

/**
 * @typedef {object} Axis
 * @property {(value: number) => number} at The position of a value, which may lie beyond the axis.
 * @property {number[]} ticks
 */

const LEAST_TICK_GAP = 26; // In pixels.

/**
 * The values that have room for their labels. Earlier ones have precedence.
 * @param {number[]} values
 * @param {(value: number) => number} at
 * @param {(value: number) => number} room How much of the axis a label takes.
 */
export function spacedTicks(values, at, room) {
    /** @type {number[]} */
    const ticks = [];
    for (const value of values)
        if (ticks.every((tick) => Math.abs(at(tick) - at(value)) >= (room(tick) + room(value)) / 2))
            ticks.push(value);
    return ticks;
}

/**
 * Round numbers, up to a limit: the digits times the powers of ten. Long times count in minutes, hours and so on.
 * @param {number[]} digits
 * @param {number} limit
 * @param {boolean} isTime
 */
function roundValues(digits, limit, isTime) {
    const units = [...(isTime ? LONG_UNITS.map(([, ns]) => ns) : []), 1];
    return units.flatMap((unit, i) => {
        const values = [];
        const end = Math.min(units[i - 1] ?? Infinity, limit);
        for (let power = unit; power < end; power *= 10) values.push(...digits.map((digit) => digit * power));
        return values.filter((value) => value < end);
    });
}

/**
 * @param {number[]} values The positive ones must fit.
 * @param {number} from The position of the low end.
 * @param {number} to
 * @param {boolean} isTime Whether the values are nanoseconds.
 * @returns {Axis}
 */
export function logAxis(values, from, to, isTime = false) {
    const logs = values.filter((value) => value > 0).map(Math.log10);
    const [least, most] = logs.length ? [Math.min(...logs), Math.max(...logs)] : [0, 1];
    const slack = Math.max(0.05 * (most - least), (0.6 - (most - least)) / 2);
    const [low, high] = [least - slack, most + slack];
    const at = (/** @type {number} */ value) =>
        from + ((Math.log10(value) - low) / (high - low)) * (to - from);
    const round = roundValues(high - low < 2.4 ? [1, 2, 5] : [1], 10 ** high, isTime);
    return {
        at,
        ticks: spacedTicks(
            round.filter((value) => value >= 10 ** low),
            at,
            () => LEAST_TICK_GAP,
        ),
    };
}

/**
 * An axis from 0, with ticks at a round step.
 * @param {number} most
 * @param {number} from The position of 0.
 * @param {number} to
 * @param {number} gap The least room between ticks.
 * @returns {Axis}
 */
export function linearAxis(most, from, to, gap = 1.5 * LEAST_TICK_GAP) {
    const least = (most * gap) / Math.abs(to - from) || 1;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
    return {
        at: (value) => from + (value / (most || 1)) * (to - from),
        ticks: Array.from({ length: Math.floor(most / step) + 1 }, (_, i) =>
            Number((i * step).toPrecision(6)),
        ),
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

/** @param {number} ns */
function briefDuration(ns) {
    const [name, size] = LONG_UNITS.find(([, each]) => ns >= each) ?? [];
    if (name && size)
        return `${briefCount(ns / size)} ${ns === size ? name.slice(0, -1) : name}`.replace(
            /minutes?/,
            "min",
        );
    const unit = Math.max(Math.min(Math.floor(Math.log10(ns) / 3 + 1e-9), 3), 0);
    return `${briefCount(ns / 1000 ** unit)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {import("./words.js").Metric} metric */
export function tickFormat(metric) {
    return metric.unit === "ns" ? briefDuration : briefCount;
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

/**
 * @param {string} style
 * @param {import("./dom.js").Child} label
 */
export function legendKey(style, label) {
    return span("swatch", html("i", { class: style, style: "--fill:currentcolor" }), label);
}

/** The width at which to draw a plot, so that its text keeps its size on a phone. */
export function plotWidth() {
    return Math.max(Math.min(innerWidth - 44, 640), 300);
}
