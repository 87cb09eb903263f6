// Terms that explain themselves, on hover and in a glossary that also serves on paper.
import { watch } from "./address.js";
import { fill, html } from "./dom.js";
import { withTip } from "./tooltip.js";

/** @typedef {[name: string, meaning: string]} Term */

/** @type {Map<string, string>} Those that the page has used. */
const usedTerms = new Map();

/**
 * @template {Element} E
 * @param {E} element
 * @param {Term} entry
 */
export function explained(element, [name, meaning]) {
    if (!meaning) return element;
    usedTerms.set(name, meaning);
    return withTip(element, () => [meaning]);
}

/**
 * @param {Term} entry
 * @param {string} label
 */
export function term(entry, label = entry[0]) {
    return explained(html("span", { class: "term", tabindex: 0 }, label), entry);
}

export function glossary() {
    const list = html("dl", { class: "glossary" });
    watch(["select"], () => {
        // A figure and a column may have one term, with and without a capital.
        const distinct = new Map([...usedTerms].map((entry) => [entry.join().toLowerCase(), entry]));
        const entries = [...distinct.values()].sort(([a], [b]) => a.localeCompare(b, "en"));
        fill(
            list,
            ...entries.map(([name, meaning]) =>
                html("div", {}, html("dt", {}, name), html("dd", {}, meaning)),
            ),
        );
    });
    return list;
}
