// What every page has around its views: the top bar, the heading, cards and the glossary.
import { choice, choose, searchTest, select, watch } from "./address.js";
import { button, fill, html, span } from "./dom.js";
import { glossary, term } from "./terms.js";
import { createTooltip } from "./tooltip.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./terms.js").Term} Term */

/**
 * One view, with a sentence on how to read it. The top bar links to it.
 * @param {string} id
 * @param {string} title
 * @param {Child} guide
 * @param {Child[]} children
 */
export function card(id, title, guide, ...children) {
    const heading = html("header", {}, html("h2", {}, title), html("p", { class: "guide" }, guide));
    return html("section", { id, class: "card", "aria-label": title, tabindex: -1 }, heading, ...children);
}

/**
 * @param {string} title
 * @param {Child[]} about
 * @param {Child} sizes
 */
export function pageHeading(title, about, sizes) {
    return html("div", { class: "summary" }, html("div", {}, html("h1", {}, title), ...about), sizes);
}

/**
 * The page's answer, in a sentence or two.
 * @param {Child[]} parts
 */
export function finding(...parts) {
    return html("p", { class: "finding" }, ...parts);
}

/**
 * A large figure with its name.
 * @param {Term} entry
 * @param {Child[]} value
 */
export function figure(entry, ...value) {
    return html("div", {}, html("dt", {}, term(entry)), html("dd", {}, ...value));
}

/** @param {Child[]} items */
export function figures(...items) {
    return html("dl", { class: "figures" }, ...items);
}

/** @param {[Term, Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
    return html("dl", { class: "facts" }, ...pairs.map(([entry, value]) => value && figure(entry, value)));
}

/**
 * @param {string} lead
 * @param {string} text Words between backquotes are commands.
 */
export function notice(lead, text) {
    const parts = text.split(/`([^`]*)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));
    return html("p", { class: "notice" }, html("strong", {}, `${lead} `), ...parts);
}

/**
 * A name is never cut. It wraps after a scope or a folder, and those are fainter than its last part.
 * @param {string} name
 */
export function namePieces(name) {
    const pieces = name.match(/.*?(::|\/)|.+/gs) ?? [];
    const last = pieces.pop();
    return [...pieces.flatMap((piece) => [span("scope", piece), html("wbr")]), last];
}

/**
 * A name that selects its owner in every view.
 * @param {{name: string, key: string}} item
 */
export function selector({ name, key }) {
    /** @param {Event} event */
    function click(event) {
        event.stopPropagation();
        select(key);
    }
    return html("button", { type: "button", class: "name", "data-key": key, click }, ...namePieces(name));
}

/**
 * A table's cell: the name, and a note after it.
 * @param {Child} name
 * @param {Child} note
 */
export function nameCell(name, note) {
    return span("name-cell", name, " ", html("small", {}, note));
}

/**
 * Buttons of which one is pressed.
 * @param {string} key
 * @param {string[]} values
 * @param {() => string} current
 * @param {() => Record<string, string>} also What else a press changes.
 */
export function switches(key, values, current, also = () => ({})) {
    const buttons = values.map((value) => button(value, () => choose({ [key]: value, ...also() })));
    watch([key, "select"], () =>
        buttons.forEach((item, i) => item.setAttribute("aria-pressed", String(values[i] === current()))),
    );
    return buttons;
}

/** @param {HTMLElement} section */
export function reveal(section) {
    section.scrollIntoView();
    section.focus({ preventScroll: true });
}

/**
 * The panel on the selection. In a narrow window, a selection opens it over the lower part of the page.
 * @param {() => Child[]} describe
 */
export function selectionPanel(describe) {
    const panel = html("section", {
        id: "inspector",
        class: "card",
        "aria-label": "Selection",
        tabindex: -1,
    });
    const close = button("Close", () => select(""));
    close.classList.add("close");
    watch(["select", "line"], () => {
        const hadFocus = panel.contains(document.activeElement);
        fill(panel, close, ...describe());
        panel.classList.toggle("open", Boolean(choice("select")));
        panel.scrollTop = 0;
        if (hadFocus) panel.focus({ preventScroll: true });
    });
    return panel;
}

/**
 * @typedef {object} Search
 * @property {string} label
 * @property {() => {name: string, key: string}[]} items What Enter can select, the most important first.
 */

/**
 * Selects the item whose name was typed in full, or else the first match; and from then on, the next match.
 * @param {{name: string, key: string}[]} items
 */
function selectNextMatch(items) {
    const test = searchTest();
    const isExact = (/** @type {{name: string}} */ { name }) => Number(name === choice("find").trim());
    const matches = items.filter(({ name }) => test?.(name)).sort((a, b) => isExact(b) - isExact(a));
    const next = matches[matches.findIndex(({ key }) => key === choice("select")) + 1] ?? matches[0];
    if (next) select(next.key);
}

/** @param {Search} search */
function searchBox({ label, items }) {
    const box = html("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: false });
    box.addEventListener("input", () => choose({ find: box.value }));
    box.addEventListener("keydown", (event) => event.key === "Enter" && selectNextMatch(items()));
    watch(["find"], () => (box.value = choice("find")));
    addEventListener("keydown", (event) => {
        if (event.key !== "/" || event.target === box) return;
        event.preventDefault();
        box.select();
    });
    return box;
}

function themeButton() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const isDark = () => (choice("theme") ? choice("theme") === "dark" : system.matches);
    const toggle = button("", () => choose({ theme: isDark() ? "light" : "dark" }));
    const update = () => {
        document.documentElement.classList.toggle("dark", isDark());
        toggle.textContent = isDark() ? "Light" : "Dark";
    };
    system.addEventListener("change", update);
    watch(["theme"], update);
    return toggle;
}

/**
 * Replaces the plain text, which is there for viewers that run no scripts.
 * @param {{version: string, search: Search}} page
 * @param {Child[]} children
 */
export function showPage({ version, search }, ...children) {
    const main = html("main", {}, ...children, card("terms", "Terms", "", glossary()));
    const links = [...main.querySelectorAll("section")].map((section) =>
        html("button", { type: "button", click: () => reveal(section) }, section.getAttribute("aria-label")),
    );
    const top = [span("brand", "hprof"), html("nav", {}, ...links), searchBox(search), themeButton()];
    document.body.prepend(
        html("header", { class: "top" }, html("div", {}, ...top)),
        main,
        html("footer", {}, `Made by hprof ${version}.`),
        createTooltip(),
    );
    document.body.classList.add("scripted");
}
