// Terms that explain themselves, on hover and in a glossary that also serves on paper.
import { html } from "./dom.js";
import { withTip } from "./tooltip.js";

/** @typedef {[name: string, meaning: string]} Term */

/**
 * @param {Term} entry
 * @param {string} label
 */
export function term([name, meaning], label = name) {
    return withTip(html("span", { class: "term", tabindex: 0 }, label), () => [meaning]);
}

/** @param {Term[]} entries */
export function glossary(entries) {
    const items = entries.map(([name, meaning]) =>
        html("div", {}, html("dt", {}, name), html("dd", {}, meaning)),
    );
    return html("dl", { class: "glossary" }, ...items);
}
