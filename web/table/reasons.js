// Why profiles fell short, for all of them at once: the selection's panel is not printed.
import { html, span } from "../common/dom.js";
import { card, selector, withCommands } from "../common/page.js";
import { table } from "../common/table.js";
import { CLASS_TERMS, isWanted, outcomeBadge, searchText } from "./model.js";

/**
 * @param {import("./model.js").Class} group
 * @param {import("./model.js").Submission} row
 */
function reasonLines({ expectations }, { state, problem, checks }) {
    const lines = checks.map(
        ({ verdict, description }, i) =>
            description &&
            verdict !== "passed" &&
            html(
                "p",
                {},
                outcomeBadge(verdict),
                " ",
                html("code", {}, expectations[i].text),
                ": ",
                ...withCommands(description),
            ),
    );
    return [
        problem && html("p", {}, span("badge warm", state), " ", ...withCommands(problem)),
        ...lines,
    ].filter(Boolean);
}

/** @param {import("./model.js").Class} group */
export function reasonsCard(group) {
    const rows = group.submissions.filter((row) => reasonLines(group, row).length);
    const grid = table({
        id: "reasons",
        rows,
        printed: Infinity,
        keeps: isWanted,
        text: searchText,
        key: (row) => row.key,
        columns: [
            { term: ["Profile", ""], kind: "text", value: (row) => row.name, cell: selector },
            {
                term: CLASS_TERMS.reasons,
                kind: "text wide",
                value: (row) => reasonLines(group, row).length,
                cell: (row) => html("div", {}, ...reasonLines(group, row)),
            },
        ],
    });
    return rows.length > 0 && card("reasons", "Reasons", "Everything that did not pass.", grid);
}
