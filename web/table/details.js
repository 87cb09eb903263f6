// The panel on the selected submission.
import { bar, html, span } from "../common/dom.js";
import { figure, figures, notice, selectionPanel } from "../common/page.js";
import { term } from "../common/terms.js";
import { count, duration, percent, plural, range, times } from "../common/words.js";
import { CLASS_TERMS, OUTCOMES, pointsText } from "./model.js";

/** @typedef {import("./model.js").Submission} Submission */

/**
 * @param {import("../common/terms.js").Term} heading
 * @param {import("../common/dom.js").Child[][]} rows Each a name and its figures.
 */
function detailTable(heading, rows) {
    const lines = rows.map((cells) =>
        html("tr", {}, ...cells.map((cell, i) => html("td", { class: i ? "" : "text wrapped" }, cell))),
    );
    const head = html("tr", {}, html("th", { class: "text", colspan: 3 }, term(heading)));
    return rows.length > 0 && html("table", {}, html("tbody", {}, head, ...lines));
}

/**
 * @param {import("../common/terms.js").Term} heading
 * @param {import("../common/words.js").Interval | null} interval
 * @param {(value: number) => string} format
 */
function intervalFigure(heading, interval, format) {
    return interval?.value
        ? figure(heading, format(interval.value), html("small", { class: "under" }, range(interval, format)))
        : null;
}

/**
 * @param {import("./model.js").Class} group
 * @param {Submission} row
 */
function describeSubmission({ expectations }, row) {
    const about = [row.compiler, row.runs && plural(row.runs, "run")].filter(Boolean).join(", ");
    const checks = row.checks.map(({ verdict, text, problem }, i) => [
        span(
            "",
            expectations[i].title ?? html("code", {}, expectations[i].text),
            problem && html("small", { class: "under" }, problem),
        ),
        text,
        span(`badge ${OUTCOMES[verdict].tone}`, `${OUTCOMES[verdict].mark} ${verdict}`),
    ]);
    const functions = row.top.map(({ name, share, time }) => [
        html("code", {}, name),
        duration(time),
        span("", bar(share), span("amount", percent(share))),
    ]);
    return [
        html("header", {}, html("h2", {}, row.name), html("p", { class: "guide" }, about)),
        row.problem && notice(`${row.state[0].toUpperCase()}${row.state.slice(1)}:`, row.problem),
        ...row.columns.map(({ problem }) => problem && notice("Note:", problem)),
        figures(
            expectations.length > 0 &&
                figure(CLASS_TERMS.score, `${pointsText(row.score)} of ${pointsText(row.mostScore)}`),
            row.runs > 1
                ? intervalFigure(CLASS_TERMS.cpu, row.cpu, duration)
                : row.cpu && figure(CLASS_TERMS.cpu, duration(row.cpu.value ?? 0)),
            intervalFigure(CLASS_TERMS.speedup, row.speedup, times),
            row.elapsed !== null && figure(CLASS_TERMS.elapsed, duration(row.elapsed)),
            row.calls !== null && figure(CLASS_TERMS.calls, count(row.calls)),
        ),
        row.runs > 0 && detailTable(CLASS_TERMS.expectation, checks),
        detailTable(CLASS_TERMS.top, functions),
    ];
}

/** @param {import("./model.js").Class} group */
export function detailsPanel(group) {
    const panel = selectionPanel(() => describeSubmission(group, group.selected()));
    panel.classList.add("on-screen");
    return panel;
}
