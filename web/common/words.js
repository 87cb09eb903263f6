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

/**
 * Three digits and a prefix: "1.25M".
 * @param {number} amount
 * @param {string} space
 */
function prefixed(amount, space) {
    let power = 0;
    for (; amount >= 999.5 && power < 6; power++) amount /= 1000;
    return `${Number(amount.toPrecision(3))}${space}${["", ..."kMGTPE"][power]}`;
}

/** @param {number} amount */
function shortCount(amount) {
    if (amount < 9.95) return String(Number(amount.toPrecision(2)));
    return amount < 999999.5 ? count(amount) : prefixed(amount, "");
}

/** @param {number} amount */
function bytes(amount) {
    return amount > 0 ? `${prefixed(amount, "\u00a0")}B` : "0";
}

/** @typedef {{title: string, unit: "ns" | "count" | "bytes"}} Metric */

/** @param {Metric} metric */
export function amountFormat({ unit }) {
    return { ns: duration, count: shortCount, bytes }[unit];
}

/** @param {number} share From 0 to 1. */
export function percent(share) {
    return `${(100 * share).toFixed(share < 0.0995 && share > 0 ? 1 : 0)}%`;
}

/** @param {number} margin From 0 to 1. */
export function plusMinus(margin) {
    return `±${Math.max(100 * margin, 0.1).toFixed(margin < 0.0095 ? 1 : 0)}`;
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
