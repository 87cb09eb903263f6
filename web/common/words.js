// Numbers and names, rounded as the text report rounds them.

const grouping = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value */
export function count(value) {
    return grouping.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function plural(value, noun) {
    return `${count(value)} ${noun}${value === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @type {[name: string, ns: number][]} */
export const LONG_UNITS = [
    ["years", 365.25 * 864e11],
    ["days", 864e11],
    ["hours", 36e11],
    ["minutes", 6e10],
];

/** @param {number} ns */
export function duration(ns) {
    if (ns <= 0) return "0";
    const [unitName, unitNs] = LONG_UNITS.find(([, size]) => ns >= 2 * size) ?? [];
    if (unitNs) {
        const amount = ns / unitNs;
        const digits = amount < 99.5 ? String(Number(amount.toPrecision(2))) : count(amount);
        return `${amount < 1e9 ? digits : amount.toExponential(1)}\u00a0${unitName}`;
    }
    let unit = 0;
    for (; unit < 3 && ns >= 999.5; unit++) ns /= 1000;
    const decimals = ns >= 99.95 ? 0 : ns >= 9.995 || unit < 3 ? 1 : 2;
    return `${ns.toFixed(decimals)}\u00a0${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {number} share From 0 to 1. */
export function percent(share) {
    return `${(100 * share).toFixed(share < 0.0995 && share > 0 ? 1 : 0)}%`;
}

/** @param {number} margin From 0 to 1. */
export function plusMinus(margin) {
    return `±${Math.max(100 * margin, 0.1).toFixed(margin < 0.0095 ? 1 : 0)}`;
}

/** @param {number} ratio */
export function times(ratio) {
    return `${ratio >= 99.5 ? count(ratio) : ratio < 0.001 ? "<0.001" : ratio.toPrecision(ratio >= 1 && ratio < 2 ? 3 : 2)}×`;
}

/** @param {string} path */
export function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * Cuts the start, up to a whole scope, because a qualified name says most at its end.
 * @param {string} name
 * @param {number} width
 */
export function shorten(name, width) {
    const letters = [...name];
    if (letters.length <= width) return name;
    const end = letters.slice(1 - width).join("");
    return `…${end.slice(Math.max(end.indexOf("::"), 0))}`;
}

/** @typedef {{value: number | null, low: number | null, high: number | null}} Interval Null is without limit. */

/**
 * @param {Interval} interval
 * @param {(value: number) => string} format
 */
export function range({ low, high }, format) {
    if (high === null) return low ? `at least ${format(low)}` : "";
    return low === null ? `at most ${format(high)}` : `${format(low)} to ${format(high)}`;
}
