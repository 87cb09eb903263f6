// How each thread spent its elapsed time, from the result's table of waits.
import { bar, html, span } from "../common/dom.js";
import { card, linkedAs } from "../common/page.js";
import { select } from "../common/address.js";
import { table } from "../common/table.js";

/** @typedef {import("../common/result.js").ResultRow} ResultRow */

/**
 * @param {ResultRow} row
 * @param {import("./model.js").Func | undefined} func The one that waited.
 * @param {number} index Its id lets it keep the focus when the metric changes.
 */
function partLine({ texts: [, share, time, spent], numbers }, func, index) {
    const click = func && (() => select(func.key, { measure: "waiting", zoom: "" }));
    return html(
        func ? "button" : "div",
        { id: `wait-${index}`, class: func ? "part selectable" : "part", click },
        bar(Number(numbers[1]) / 100, 0, func ? "cool" : "plain"),
        span("amount", share),
        span("amount", time),
        span("spent", spent),
    );
}

/**
 * @param {import("../common/result.js").ResultTable} source
 * @param {import("./model.js").Func[]} functions
 */
export function waitsCard({ id, title, rows }, functions) {
    /** @type {ResultRow[][]} */
    const threads = [];
    for (const row of rows) {
        if (row.caption) threads.push([]);
        threads[threads.length - 1].push(row);
    }
    const indexes = new Map(rows.map((row, index) => [row, index]));
    /** @param {ResultRow[]} parts */
    const cell = (parts) =>
        html(
            "div",
            {},
            html("strong", {}, parts[0].caption),
            ...parts.map((row) => partLine(row, functions[row.ref], indexes.get(row) ?? 0)),
        );
    const grid = table({
        id,
        rows: threads,
        limit: 6,
        printed: 40,
        columns: [{ term: ["Thread", ""], kind: "text wide", value: ([first]) => first.texts[0], cell }],
    });
    return linkedAs("Waits", card(id, title ?? "", "", grid));
}
