// A command's result: the sentences and tables of its text report, which hprof has worded already.
import { records } from "./data.js";
import { html, span } from "./dom.js";
import { card, facts, figure, figures, linkedAs, nameCell, notice, selector, withCommands } from "./page.js";
import { table } from "./table.js";
import { withTip } from "./tooltip.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./terms.js").Term} Term */
/** @typedef {{name: string, key: string, place?: string}} Item A function or a profile. */

/**
 * @typedef {object} ResultRow
 * @property {number} ref The item that it is about, or -1.
 * @property {string} [caption] It introduces this row and those after it.
 * @property {string[]} texts If there are fewer than columns, the last spans the rest.
 * @property {(number | null)[]} numbers What the cells sort by.
 * @property {string[]} tones Classes that colour them; mostly "".
 */

/**
 * @typedef {object} ResultTable
 * @property {string} id
 * @property {string | null} title
 * @property {string[]} legend
 * @property {string | null} omission Says how many rows are missing.
 * @property {{heading: string[], meaning: string[], isText: boolean[]}} columns
 * @property {ResultRow[]} rows
 */

/**
 * @typedef {object} Result
 * @property {string[]} facts
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {string | null} headline
 * @property {number} subject The item that the headline names, or -1.
 * @property {string[]} advice
 * @property {ResultTable[]} tables
 */

/** @typedef {[name: string, meaning: string, value: string, detail?: string]} Fact */

/**
 * @param {string[]} texts
 * @param {string} kind A class.
 */
export function sentences(texts, kind = "") {
    return texts.map((text) => html("p", { class: `sentence ${kind}` }, ...withCommands(text)));
}

/**
 * @param {{title: string, about?: Fact[]}} page
 * @param {Result} result
 * @param {Child} sizes
 */
export function resultHeading({ title, about = [] }, result, sizes) {
    const lines = sentences(result.facts);
    const more = facts(about.map(([name, meaning, value]) => [[name, meaning], value]));
    return html("div", { class: "summary" }, html("div", {}, html("h1", {}, title), ...lines, more), sizes);
}

/** @param {Fact[]} list */
export function largeFigures(list = []) {
    return figures(
        ...list.map(([name, meaning, value, detail]) =>
            figure([name, meaning], value, html("small", { class: "under" }, detail)),
        ),
    );
}

/**
 * The sentence, in which the item's name selects it. A name that the text has cut is whole in its tooltip.
 * @param {string} sentence
 * @param {Item | undefined} item
 */
function withSubject(sentence, item) {
    const name = item && (sentence.includes(item.name) ? item.name : sentence.match(/\S*\.\.\.\S*/)?.[0]);
    if (!item || !name) return [sentence];
    const at = sentence.indexOf(name);
    const link = withTip(selector({ name, key: item.key }), () => [item.name]);
    return [sentence.slice(0, at), link, sentence.slice(at + name.length)];
}

/**
 * @param {Result} result
 * @param {Item[]} items
 */
export function resultSentences({ warnings, notes, headline, subject, advice }, items) {
    const paragraphs = [
        headline && html("p", { class: "sentence headline" }, ...withSubject(headline, items[subject])),
        ...sentences(advice, "guide"),
    ];
    return [
        ...warnings.map((text) => notice("Warning:", text)),
        paragraphs.some(Boolean) && html("div", { class: "finding" }, ...paragraphs),
        notes.length > 0 && html("div", { class: "notice notes" }, ...sentences(notes)),
    ];
}

/**
 * Whether the row's first cell is the name of its item.
 * @param {ResultRow | undefined} row
 * @param {Item[]} items
 */
function isNamed(row, items) {
    return Boolean(row && items[row.ref] && row.texts[0].startsWith(items[row.ref].name));
}

/**
 * @param {ResultTable} source
 * @param {Item[]} items
 * @returns {import("./table.js").Column<ResultRow>[]}
 */
export function resultColumns({ columns, rows }, items) {
    const wide = isNamed(rows[0], items) ? 0 : columns.heading.length - 1;
    return records(columns).map(({ heading, meaning, isText }, i) => {
        const hasNumbers = rows.some(({ numbers }) => typeof numbers[i] === "number");
        const isLast = (/** @type {ResultRow} */ { texts }) =>
            texts.length === i + 1 && texts.length < columns.heading.length;
        return {
            term: [heading, meaning],
            kind: i === wide ? "text wide" : isText ? "text" : "",
            value: ({ texts, numbers }) => (hasNumbers ? (numbers[i] ?? null) : texts[i] || null),
            isLast,
            cell(row) {
                if (!i && isNamed(row, items))
                    return nameCell(selector(items[row.ref]), items[row.ref].place);
                const text = row.texts[i].replace(" -> ", " → ").replace(/(\d) us\b/, "$1 µs");
                if (row.tones[i]) return span(`badge ${row.tones[i]}`, text);
                if (isLast(row)) return span("", ...withCommands(text));
                // An amount and its share line up as two columns.
                const [, amount, share] = (!isText && text.match(/^(\d.*?) +([\d.]+%| )$/)) || [];
                return amount ? span("", amount, " ", html("small", { class: "share" }, share)) : text;
            },
        };
    });
}

/**
 * @param {ResultTable} source
 * @param {Item[]} items
 * @param {Partial<import("./table.js").TableOptions<ResultRow>>} options
 */
export function resultCard(source, items, options = {}) {
    const { id, title, rows, legend, omission } = source;
    // In a table of named items, a row without one is a sum.
    const hasNames = isNamed(rows[0], items);
    const grid = table({
        id,
        rows: rows.filter(({ ref }) => !hasNames || ref >= 0),
        sums: rows.filter(({ ref }) => hasNames && ref < 0),
        columns: resultColumns(source, items),
        text: hasNames ? ({ ref }) => items[ref].name : undefined,
        key: ({ ref }) => items[ref]?.key ?? "",
        ...options,
    });
    const notes = [omission && html("p", { class: "footnote" }, omission), ...sentences(legend, "footnote")];
    return linkedAs(
        id[0].toUpperCase() + id.slice(1).replaceAll("-", " "),
        card(id, title ?? "", "", grid, ...notes),
    );
}
