// A table that sorts and searches all its rows but draws only the first, so that any length stays quick.
import { choice, choose, searchTest, watch } from "./address.js";
import { button, fill, html, span } from "./dom.js";
import { explained } from "./terms.js";
import { count } from "./words.js";

/**
 * @template T
 * @typedef {object} Column
 * @property {import("./terms.js").Term} term
 * @property {(row: T) => number | string | null} value What it sorts by. Null sorts last.
 * @property {(row: T) => import("./dom.js").Child} cell
 * @property {string} [kind] Classes: "text" is left-aligned, "wide" takes spare room, "minor" is not on phones.
 */

/**
 * @template T
 * @typedef {object} TableOptions
 * @property {string} id The key of its order in the address.
 * @property {T[]} rows In their first order.
 * @property {(Column<T> | false)[]} columns
 * @property {number} [limit] How many rows to draw at first.
 * @property {(row: T) => string} [text] What the search box searches. Without it, no row is left out.
 * @property {(row: T) => string} [key] What a click on the row selects.
 * @property {() => string} [selected] The selected key, where that has a default.
 */

/**
 * @template T
 * @param {T[]} rows
 * @param {Column<T>} column
 * @param {number} direction 1 for rising, -1 for falling.
 */
function sorted(rows, column, direction) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    return rows
        .map((row) => ({ row, value: column.value(row) }))
        .sort(({ value: a }, { value: b }) => {
            if (a === null || b === null) return Number(a === null) - Number(b === null);
            return direction * (typeof a === "string" ? compare(a, String(b)) : a - Number(b));
        })
        .map(({ row }) => row);
}

/**
 * @template T
 * @param {string} id
 * @param {Column<T>} column
 */
function columnHeading(id, { term, kind }) {
    const [name] = term;
    const [first, second] = kind?.includes("text") ? [name, `-${name}`] : [`-${name}`, name];
    const click = () => choose({ [id]: choice(id) === first ? second : first }, "replaceState");
    const label = html("button", { type: "button", class: "term", click }, name);
    return html("th", { class: kind, scope: "col" }, explained(label, term));
}

/**
 * @template T
 * @param {TableOptions<T>} options
 */
export function table({
    id,
    rows,
    columns: offered,
    limit = 12,
    text,
    key,
    selected = () => choice("select"),
}) {
    const columns = offered.filter((column) => column !== false);
    const headings = columns.map((column) => columnHeading(id, column));
    const body = html("tbody");
    const status = html("span", { role: "status" });
    const more = button("Show more", () => draw((shown = 4 * shown + 2)));
    const fewer = button("Show fewer", () => draw((shown = limit)));
    const foot = html("p", { class: "more" }, status, more, fewer);
    let shown = limit;
    let ordered = rows;
    let found = rows;
    /** @type {Map<T, HTMLElement>} */
    let drawn = new Map();

    /** @param {T} row */
    function line(row) {
        const cells = columns.map(({ kind, cell }) => html("td", { class: kind }, cell(row)));
        return html(
            "tr",
            key ? { class: "selectable", click: () => choose({ select: key(row) }) } : {},
            ...cells,
        );
    }

    /** @param {number} length */
    function draw(length) {
        const wanted = selected();
        const visible = found.slice(0, length);
        // The selected row is added at the end if it lies further down.
        const chosen = key && found.find((row) => key(row) === wanted);
        if (chosen && !visible.includes(chosen)) visible.push(chosen);
        const focused = document.activeElement;
        drawn = new Map(visible.map((row) => [row, drawn.get(row) ?? line(row)]));
        fill(body);
        for (const [row, element] of drawn) {
            element.setAttribute("aria-current", String(key?.(row) === wanted));
            body.append(element);
        }
        if (focused instanceof HTMLElement && body.contains(focused)) focused.focus({ preventScroll: true });
        const matching = found === rows || found === ordered ? "" : " that match";
        status.textContent = found.length
            ? `${count(visible.length)} of ${count(found.length)}${matching}`
            : "Nothing matches the search.";
        more.hidden = visible.length === found.length;
        fewer.hidden = length === limit;
        foot.hidden = more.hidden && fewer.hidden && !matching;
    }

    watch([id], () => {
        const falling = choice(id).startsWith("-");
        const column = columns.find(({ term }) => term[0] === choice(id).slice(Number(falling)));
        ordered = column ? sorted(rows, column, falling ? -1 : 1) : rows;
        headings.forEach((heading, i) =>
            heading.setAttribute(
                "aria-sort",
                columns[i] !== column ? "none" : falling ? "descending" : "ascending",
            ),
        );
    });
    watch([id, "find", "select"], () => {
        const test = searchTest();
        found = test && text ? ordered.filter((row) => test(text(row))) : ordered;
        draw(shown);
    });
    const grid = html("table", {}, html("thead", {}, html("tr", {}, ...headings)), body);
    return html("div", {}, html("div", { class: "scroller" }, grid), foot);
}

/**
 * A column of numbers, blank where there is none.
 * @template T
 * @param {import("./terms.js").Term} term
 * @param {(row: T) => number | null} value
 * @param {(value: number) => string} format
 * @param {string} [kind]
 * @returns {Column<T>}
 */
export function numbers(term, value, format, kind) {
    const cell = (/** @type {T} */ row) => {
        const number = value(row);
        return number === null ? "" : span(number ? "" : "faint", format(number));
    };
    return { term, value, cell, kind };
}

/**
 * @template T
 * @param {import("./terms.js").Term} term
 * @param {(row: T) => string | null} value
 * @param {string} kind
 * @returns {Column<T>}
 */
export function texts(term, value, kind = "") {
    return { term, value, cell: value, kind: `text ${kind}` };
}
