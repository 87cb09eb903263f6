// A table that sorts and searches all its rows but draws only the first, so that any length stays quick.
import { choice, choose, searchTest, select, watch } from "./address.js";
import { button, fill, html, span } from "./dom.js";
import { explained } from "./terms.js";
import { count } from "./words.js";

const phoneScreen = matchMedia("(max-width: 700px)"); // As in the style sheets.
const MOST_PHONE_COLUMNS = 3;
const PAPER_WIDTH = 820; // Pixels inside a card on A4, with the margins and zoom of 1-page.css.
const LEAST_PAPER_ZOOM = 0.7;

/**
 * @template T
 * @typedef {object} Column
 * @property {import("./terms.js").Term} term
 * @property {(row: T) => number | string | null} value What it sorts by. Null sorts last.
 * @property {(row: T) => import("./dom.js").Child} cell
 * @property {(row: T) => boolean} [isLast] Whether the row ends early, with this cell across the other columns.
 * @property {string} [kind] Classes: "text" is left-aligned, and "wide" takes the spare room and wraps.
 */

/**
 * @template T
 * @typedef {object} TableOptions
 * @property {string} id The key of its order in the address.
 * @property {T[]} rows In their first order.
 * @property {T[]} [sums] Rows that always stand below the others.
 * @property {(Column<T> | false)[]} columns
 * @property {number} [limit] How many rows to draw at first.
 * @property {number} [printed] How many to print.
 * @property {(row: T) => boolean} [keeps] Whether the row passes the address's filter, "only".
 * @property {(row: T) => string} [text] What the search box searches. Without it, no row is left out.
 * @property {(row: T) => string} [key] What a click on the row selects.
 * @property {(row: T) => void} [pick] What a click does instead.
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
    const click = () => choose({ [id]: choice(id) === first ? second : first });
    const label = html("button", { type: "button", class: "term", click }, name);
    return html("th", { class: kind, scope: "col" }, explained(label, term));
}

/**
 * @template T
 * @param {TableOptions<T>} options
 */
export function table(options) {
    const {
        id,
        rows,
        limit = 12,
        printed = 500,
        keeps,
        text,
        key,
        selected = () => choice("select"),
    } = options;
    const pick = options.pick ?? (key && ((/** @type {T} */ row) => select(key(row))));
    const columns = options.columns.filter((column) => column !== false);
    const headings = columns.map((column) => columnHeading(id, column));
    const body = html("tbody");
    const status = html("span", { class: "on-screen", role: "status" });
    const paperStatus = span("on-paper");
    const more = button("Show more", () => {
        const firstNew = found[shown];
        shown *= 4;
        draw();
        drawn.get(firstNew)?.focus({ preventScroll: true });
    });
    const fewer = button("Show fewer", () => {
        shown = limit;
        draw();
        more.focus();
    });
    let shown = limit;
    let ordered = rows;
    let found = rows;
    /** @type {Map<T, HTMLElement>} */
    let drawn = new Map();

    /** @param {T} row */
    function line(row) {
        const last = columns.findIndex(({ isLast }) => isLast?.(row));
        const cells = columns
            .slice(0, last < 0 ? undefined : last)
            .map(({ term, kind, cell }) => html("td", { class: kind, "data-label": term[0] }, cell(row)));
        if (last >= 0)
            cells.push(
                html("td", { class: "text rest", colspan: columns.length - last }, columns[last].cell(row)),
            );
        const click = pick && key?.(row) ? () => pick(row) : undefined;
        return html("tr", { class: click && "selectable", tabindex: -1, click }, ...cells);
    }

    /** @param {number} length How many rows are shown. */
    function scope(length) {
        if (rows.length && !found.length) return "Nothing matches the search.";
        if (length === rows.length) return "";
        const matching = found.length < rows.length ? ` that match, of ${count(rows.length)} in all` : "";
        return `Showing ${count(length)} of ${count(found.length)}${matching}.`;
    }

    function draw() {
        const wanted = selected();
        // The selected row is added at the end if it lies further down.
        const chosen = found.filter((row) => wanted && key?.(row) === wanted).slice(0, 1);
        const onScreen = new Set([...found.slice(0, shown), ...chosen]);
        const onPaper = new Set([...found.slice(0, Math.max(shown, printed)), ...chosen]);
        const focused = document.activeElement;
        drawn = new Map([...onPaper].map((row) => [row, drawn.get(row) ?? line(row)]));
        fill(body);
        for (const [row, element] of drawn) {
            element.setAttribute("aria-current", String(row === chosen[0]));
            element.classList.toggle("on-paper", !onScreen.has(row));
            body.append(element);
        }
        if (focused instanceof HTMLElement && body.contains(focused)) focused.focus({ preventScroll: true });
        status.textContent = scope(onScreen.size);
        paperStatus.textContent = scope(onPaper.size);
        more.hidden = onScreen.size === found.length;
        fewer.hidden = shown === limit;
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
    watch([id, "find", "only", "select", "line"], () => {
        const test = searchTest();
        found = ordered.filter((row) => (!keeps || keeps(row)) && (!test || !text || test(text(row))));
        draw();
    });
    const head = html("thead", {}, html("tr", {}, ...headings));
    const grid = html(
        "table",
        { class: columns.length > MOST_PHONE_COLUMNS ? "many-columns" : "" },
        head,
        body,
        html("tfoot", {}, ...(options.sums ?? []).map(line)),
    );
    const foot = html("p", { class: "more" }, status, paperStatus, more, fewer);
    return html("div", {}, html("div", { class: "scroller" }, grid), foot);
}

/** On a phone, each row of a table with many columns becomes a block of labelled figures. */
export function fitTablesToScreen() {
    for (const grid of document.querySelectorAll("table"))
        grid.classList.toggle("stacked", phoneScreen.matches && grid.classList.contains("many-columns"));
}

/** Paper cannot scroll, so a table that is too wide for it is made smaller, or else stacked as on a phone. */
function fitTablesToPaper() {
    for (const grid of document.querySelectorAll("table")) {
        grid.classList.remove("stacked");
        grid.classList.add("measured");
        const zoom = Math.min(PAPER_WIDTH / grid.offsetWidth, 1);
        grid.classList.remove("measured");
        grid.classList.toggle("stacked", zoom < LEAST_PAPER_ZOOM);
        grid.style.setProperty("--paper-zoom", String(zoom < LEAST_PAPER_ZOOM ? 1 : zoom));
    }
}

addEventListener("beforeprint", fitTablesToPaper);
addEventListener("afterprint", fitTablesToScreen);
phoneScreen.addEventListener("change", () => matchMedia("print").matches || fitTablesToScreen());

/**
 * A column of numbers, blank where there is none.
 * @template T
 * @param {import("./terms.js").Term} term
 * @param {(row: T) => number | null} value
 * @param {(value: number) => string} format
 * @returns {Column<T>}
 */
export function numbers(term, value, format) {
    const cell = (/** @type {T} */ row) => {
        const number = value(row);
        return number === null ? "" : span(number ? "" : "faint", format(number));
    };
    return { term, value, cell };
}
