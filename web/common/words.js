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

/** @param {number} ns */
export function duration(ns) {
    if (ns <= 0) return "0";
    const [hours, years] = [ns / 3.6e12, ns / 3.156e16];
    if (years >= 2) return `${years < 1e6 ? count(years) : years.toExponential(0)}\u00a0years`;
    if (hours >= 3) return hours < 72 ? `${count(hours)}\u00a0hours` : `${count(hours / 24)}\u00a0days`;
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
 * Cuts the start, because a qualified name says most at its end.
 * @param {string} name
 * @param {number} width
 */
export function shorten(name, width) {
    const letters = [...name];
    return letters.length <= width ? name : `…${letters.slice(1 - width).join("")}`;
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
