// The panel on the selected submission.
import { bar, html, span } from "../common/dom.js";
import { figure, figures, namePieces, notice, selectionPanel, withCommands } from "../common/page.js";
import { term } from "../common/terms.js";
import { amountFormat, percent } from "../common/words.js";
import { CLASS_TERMS, outcomeBadge } from "./model.js";

/**
 * @param {import("../common/terms.js").Term} heading
 * @param {import("../common/dom.js").Child[][]} rows Each a name and its figures.
 */
function detailTable(heading, rows) {
    const lines = rows.map((cells) =>
        html("tr", {}, ...cells.map((cell, i) => html("td", { class: i ? "" : "text wide" }, cell))),
    );
    const head = html("tr", {}, html("th", { class: "text", colspan: 3 }, term(heading)));
    return rows.length > 0 && html("table", {}, html("tbody", {}, head, ...lines));
}

/**
 * @param {import("./model.js").Class} group
 * @param {import("./model.js").Submission} row
 */
function describeSubmission({ expectations, metric, result }, row) {
    const [{ columns, rows }] = result.tables;
    const { texts, numbers } = rows[row.index] ?? { texts: [], numbers: [] };
    const sizes = columns.heading.map(
        (heading, i) => typeof numbers[i] === "number" && figure([heading, columns.meaning[i]], texts[i]),
    );
    const checks = row.checks.map(({ verdict, description }, i) => [
        span(
            "",
            expectations[i].title,
            html("code", { class: "under" }, expectations[i].text),
            html("small", { class: "under" }, ...withCommands(description ?? "")),
        ),
        outcomeBadge(verdict),
    ]);
    const functions = row.top.map(({ name, share, amount }) => [
        html("code", {}, ...namePieces(name)),
        amountFormat(metric)(amount),
        span("", bar(share), span("amount", percent(share))),
    ]);
    return [
        html(
            "header",
            {},
            html("h2", {}, ...namePieces(row.name)),
            html("p", { class: "guide" }, row.compiler),
        ),
        row.problem && notice(`${row.state}:`, row.problem),
        ...row.notes.map((note) => notice("Note:", note)),
        figures(...sizes),
        row.checks.some(({ description }) => description) && detailTable(CLASS_TERMS.expectation, checks),
        detailTable(CLASS_TERMS.top, functions),
    ];
}

/** @param {import("./model.js").Class} group */
export function detailsPanel(group) {
    const panel = selectionPanel(() => describeSubmission(group, group.selected()));
    panel.classList.add("on-screen");
    return panel;
}
