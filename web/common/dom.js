// Making elements. Text only ever enters the page as text nodes and attribute values, never as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * Replaces an element's children. Those that are false or missing are left out.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
    element.replaceChildren();
    for (const child of children) if (child) element.append(child);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") element.addEventListener(name, value);
        else if (value !== undefined) element.setAttribute(name, String(value));
    }
    fill(element, ...children);
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
    return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
    return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export function span(className, ...children) {
    return html("span", { class: className }, ...children);
}

/**
 * @param {string} label
 * @param {() => void} click
 */
export function button(label, click) {
    return html("button", { type: "button", class: "button", click }, label);
}

/**
 * A horizontal bar, with a whisker for its interval.
 * @param {number} share From 0 to 1, as is the margin.
 * @param {number} margin
 * @param {string} tone A class that gives its colour.
 */
export function bar(share, margin = 0, tone = "") {
    const low = Math.max(share - margin, 0);
    const high = Math.min(share + margin, 1);
    return html(
        "span",
        { class: `bar ${tone}`, "aria-hidden": true },
        html("i", { style: `width:${100 * Math.min(share, 1)}%` }),
        margin >= 0.01 && html("b", { style: `left:${100 * low}%;width:${100 * (high - low)}%` }),
    );
}
