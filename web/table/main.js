// The page of `hprof table`.
import { pageData } from "../common/data.js";
import { html, span } from "../common/dom.js";
import { card, facts, figure, figures, nameCell, pageHeading, selector, showPage } from "../common/page.js";
import { numbers, table } from "../common/table.js";
import { count, duration, percent, times } from "../common/words.js";
import { detailsPanel } from "./details.js";
import { CLASS_TERMS, OUTCOMES, pointsText, readClass } from "./model.js";
import { rankingCard } from "./ranking.js";

/** @typedef {import("./model.js").Class} Class */
/** @typedef {import("./model.js").Submission} Submission */

/** @param {(number | null | undefined)[]} values Unknown ones are left out. */
function median(values) {
    const known = values.flatMap((value) => value ?? []).sort((a, b) => a - b);
    return known.length ? (known[known.length >> 1] + known[(known.length - 1) >> 1]) / 2 : null;
}

/** @param {Class} group */
function classHeading({ submissions, baseline, expectations }) {
    const cpu = median(submissions.map((row) => row.cpu?.value));
    const speedup = median(submissions.map((row) => row.speedup?.value));
    const score = submissions.reduce((sum, row) => sum + row.score, 0) / submissions.length;
    const sizes = figures(
        figure(CLASS_TERMS.count, count(submissions.length)),
        figure(CLASS_TERMS.problems, count(submissions.filter(({ problem }) => problem).length)),
        cpu !== null && figure(CLASS_TERMS.medianCpu, duration(cpu)),
        speedup !== null && figure(CLASS_TERMS.medianSpeedup, times(speedup)),
        expectations.length > 0 &&
            figure(CLASS_TERMS.meanScore, `${pointsText(score)} of ${pointsText(submissions[0].mostScore)}`),
    );
    return pageHeading(
        "Class overview",
        [facts([[CLASS_TERMS.baseline, baseline && html("code", {}, baseline)]])],
        sizes,
    );
}

/** @param {Submission} row */
function scoreCell({ checks, score, runs }) {
    const marks = checks.map(({ verdict }) =>
        html("i", { class: OUTCOMES[verdict].tone, title: verdict }, OUTCOMES[verdict].mark),
    );
    return span(
        "",
        runs > 0 && checks.length <= 8 && span("marks", ...marks),
        span("amount", pointsText(score)),
    );
}

/** @param {Submission} row */
function topCell({ top: [func], problem, state }) {
    if (problem) return span("badge warm", state);
    return func && nameCell(html("code", {}, func.name), percent(func.share));
}

/** @param {Class} group */
function submissionsCard({ submissions, expectations, baseline, formulas, selected }) {
    /** @type {import("../common/table.js").Column<Submission>[]} */
    const extra = formulas.map((formula, i) => ({
        term: [formula, "A column that was asked for with --column; + marks a count that is incomplete."],
        value: ({ columns }) => columns[i]?.value ?? null,
        cell: ({ columns }) => columns[i]?.text,
    }));
    const grid = table({
        id: "sort",
        rows: submissions,
        limit: 500,
        text: (row) => `${row.name}\n${row.top[0]?.name ?? ""}\n${row.problem ? row.state : ""}`,
        key: (row) => row.key,
        selected: () => selected().key,
        columns: [
            { term: CLASS_TERMS.profile, kind: "text", value: (row) => row.name, cell: selector },
            expectations.length > 0 && {
                term: CLASS_TERMS.score,
                value: (row) => row.score,
                cell: scoreCell,
            },
            numbers(CLASS_TERMS.cpu, (row) => row.cpu?.value ?? null, duration),
            baseline !== null && numbers(CLASS_TERMS.speedup, (row) => row.speedup?.value ?? null, times),
            !formulas.length && numbers(CLASS_TERMS.calls, (row) => row.calls, count),
            ...extra,
            {
                term: CLASS_TERMS.top,
                kind: "text wide",
                value: (row) => (row.problem ? row.state : (row.top[0]?.name ?? null)),
                cell: topCell,
            },
        ],
    });
    return card("submissions", "Profiles", "Figures are per run.", grid);
}

/** @param {Class} group */
function expectationsCard({ submissions, expectations }) {
    /** @type {(index: number, verdict: string) => number} */
    const tally = (index, verdict) =>
        submissions.filter(({ checks }) => checks[index].verdict === verdict).length;
    /** @param {import("./model.js").Expectation} expectation */
    function outcomesCell({ index }) {
        const parts = Object.entries(OUTCOMES).map(([verdict, { mark, tone }]) => {
            const amount = tally(index, verdict);
            return (
                amount > 0 &&
                html("i", { class: tone, style: `flex:${amount}`, title: verdict }, `${mark} ${amount}`)
            );
        });
        return span("outcomes", ...parts);
    }
    const grid = table({
        id: "expectations",
        rows: expectations,
        limit: 100,
        columns: [
            {
                term: CLASS_TERMS.expectation,
                kind: "text wide",
                value: ({ title, text }) => title ?? text,
                cell: ({ title, text }) => (title ? nameCell(span("", title), text) : html("code", {}, text)),
            },
            { term: CLASS_TERMS.outcomes, value: ({ index }) => tally(index, "passed"), cell: outcomesCell },
        ],
    });
    return expectations.length > 0 && card("expectations", "Expectations", "", grid);
}

export function main() {
    const data = pageData();
    const group = readClass(data);
    showPage(
        { version: data.version, search: { label: "Find a profile", items: () => group.submissions } },
        classHeading(group),
        html(
            "div",
            { class: "views" },
            html("div", { class: "stack" }, rankingCard(group), expectationsCard(group)),
            detailsPanel(group),
            html("div", { class: "stack" }, submissionsCard(group)),
        ),
    );
}
