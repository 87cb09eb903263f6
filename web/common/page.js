// What every page has around its views: the top bar, the heading, cards and the glossary.
import { choice, choose, searchTest, select, watch, watchAndRebuild } from "./address.js";
import { button, fill, html, span } from "./dom.js";
import { fitTablesToScreen } from "./table.js";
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
 * Gives a card a shorter name for the top bar.
 * @param {string} name
 * @param {HTMLElement} section
 */
export function linkedAs(name, section) {
    section.setAttribute("aria-label", name);
    return section;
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

/** @param {string} text Words between backquotes are commands. */
export function withCommands(text) {
    return text.split(/`([^`]*)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));
}

/**
 * @param {string} lead
 * @param {string} text
 */
export function notice(lead, text) {
    return html("p", { class: "sentence notice" }, html("strong", {}, `${lead} `), ...withCommands(text));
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

/**
 * @param {string} label
 * @param {() => {name: string, key: string}[]} items
 */
function searchBox(label, items) {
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
 * @param {string} version
 * @param {string} searchLabel
 * @param {() => {items: {name: string, key: string}[], children: Child[]}} build Makes the page, for the chosen
 *     metric. The items are what a search can select, the most important first.
 */
export function showPage(version, searchLabel, build) {
    const [main, links] = [html("main"), html("nav")];
    /** @type {ReturnType<typeof build>} */
    let built;
    const top = [span("brand", "hprof"), links, searchBox(searchLabel, () => built.items), themeButton()];
    document.body.prepend(
        html("header", { class: "top" }, html("div", {}, ...top)),
        main,
        html("footer", {}, `Made by hprof ${version}.`),
        createTooltip(),
    );
    watchAndRebuild(["measure", "span"], () => {
        const focused = document.activeElement?.id;
        built = build();
        fill(main, ...built.children, card("terms", "Terms", "", glossary()));
        const buttons = [...main.querySelectorAll("section")].map((section) =>
            html(
                "button",
                { type: "button", click: () => reveal(section) },
                section.getAttribute("aria-label"),
            ),
        );
        fill(links, ...buttons);
        fitTablesToScreen();
        if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    });
    document.body.classList.add("scripted");
}
