// The page of `hprof table`.
import { choice, choose, watch } from "../common/address.js";
import { pageData } from "../common/data.js";
import { button, fill, html, span } from "../common/dom.js";
import { card, nameCell, showPage } from "../common/page.js";
import { largeFigures, resultCard, resultColumns, resultHeading, resultSentences } from "../common/result.js";
import { numbers, table } from "../common/table.js";
import { detailsPanel } from "./details.js";
import { CLASS_TERMS, isWanted, OUTCOMES, readClass, searchText } from "./model.js";
import { rankingCard } from "./ranking.js";
import { reasonsCard } from "./reasons.js";

/** @typedef {import("./model.js").Class} Class */
/** @typedef {import("./model.js").Outcome} Outcome */

/** @param {import("./model.js").Submission} row */
function marksCell({ checks }) {
    const marks = checks.map(({ verdict }, i) =>
        html("i", { class: OUTCOMES[verdict].tone, title: `${i + 1}: ${verdict}` }, OUTCOMES[verdict].mark),
    );
    return span("marks", ...marks);
}

/** @param {Class} group */
function submissionsCard({ result, submissions, expectations, selected }) {
    const [source] = result.tables;
    const columns = resultColumns(source, submissions);
    columns[0].kind = "text profile";
    columns[columns.length - 1].kind = "text wide";
    if (expectations.length)
        columns.splice(1, 0, {
            term: CLASS_TERMS.outcomes,
            kind: "text",
            value: ({ ref }) => submissions[ref].checks.filter(({ verdict }) => verdict === "passed").length,
            cell: ({ ref }) => marksCell(submissions[ref]),
        });
    return resultCard({ ...source, title: "Profiles, per run" }, submissions, {
        columns,
        limit: 500,
        printed: Infinity,
        keeps: ({ ref }) => isWanted(submissions[ref]),
        text: ({ ref }) => searchText(submissions[ref]),
        selected: () => selected().key,
    });
}

/**
 * A bar of the outcomes. Pressing one keeps only the profiles that had it.
 * @param {import("./model.js").Expectation} expectation
 */
function outcomesCell(expectation) {
    const parts = Object.entries(OUTCOMES).map(([verdict, { mark, tone }]) => {
        const amount = expectation[/** @type {Outcome} */ (verdict)];
        const only = `${expectation.index + 1}-${verdict}`;
        const click = () => choose({ only: choice("only") === only ? "" : only });
        const label = `${amount} ${verdict}: ${expectation.text}`;
        const attributes = {
            type: "button",
            class: tone,
            style: `flex:${amount}`,
            "aria-label": label,
            click,
        };
        const part = html("button", attributes, `${mark} ${amount}`);
        watch(["only"], () => part.setAttribute("aria-pressed", String(choice("only") === only)));
        return amount > 0 && part;
    });
    return span("outcomes", ...parts);
}

/**
 * Says which filter is on, and ends it.
 * @param {Class} group
 */
function filterNote({ expectations }) {
    const note = html("p", { class: "notice filter" });
    watch(["only"], () => {
        const [number, outcome] = choice("only").split("-");
        const expectation = expectations[Number(number) - 1];
        note.hidden = !expectation;
        fill(
            note,
            `Only the outcome "${outcome}" of `,
            html("code", {}, expectation?.text),
            " ",
            button("Show all", () => choose({ only: "" })),
        );
    });
    return note;
}

/** @param {Class} group */
function expectationsCard({ expectations }) {
    const grid = table({
        id: "expectations",
        rows: expectations,
        limit: 100,
        printed: Infinity,
        columns: [
            numbers(["No.", ""], ({ index }) => index + 1, String),
            {
                term: CLASS_TERMS.expectation,
                kind: "text wide",
                value: ({ title, text }) => title ?? text,
                cell: ({ title, text }) => (title ? nameCell(span("", title), text) : html("code", {}, text)),
            },
            { term: CLASS_TERMS.outcomes, value: ({ passed }) => passed, cell: outcomesCell },
        ],
    });
    const guide = span("on-screen", "Press an outcome to list only the profiles that had it.");
    return expectations.length > 0 && card("expectations", "Expectations", guide, grid);
}

export function main() {
    const data = pageData();
    const group = readClass(data);
    showPage(data.version, "Find a profile", () => ({
        items: group.submissions,
        children: [
            resultHeading(data, group.result, largeFigures(data.figures)),
            ...resultSentences(group.result, group.submissions),
            html(
                "div",
                { class: "views" },
                html("div", { class: "stack" }, rankingCard(group), expectationsCard(group)),
                detailsPanel(group),
                html(
                    "div",
                    { class: "stack" },
                    filterNote(group),
                    submissionsCard(group),
                    reasonsCard(group),
                ),
            ),
        ],
    }));
}
