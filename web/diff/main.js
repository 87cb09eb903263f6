// The page of `hprof diff`.
import { largest, pageData } from "../common/data.js";
import { html } from "../common/dom.js";
import { showPage } from "../common/page.js";
import { largeFigures, resultCard, resultColumns, resultHeading, resultSentences } from "../common/result.js";
import { readDiff } from "./model.js";
import { diffFlameCard } from "./stacks.js";

/** @typedef {import("../common/result.js").ResultRow} ResultRow */

/**
 * Bars from the middle: to the left for a saving.
 * @param {import("./model.js").Diff} diff
 * @returns {import("../common/table.js").Column<ResultRow>}
 */
function changeColumn({ functions }) {
    const most = largest(functions, (func) => Math.abs(func.ownChange));
    return {
        term: ["change", "After less before: a bar to the left is a saving."],
        value: ({ ref }) => (functions[ref] ? functions[ref].ownChange : null),
        cell({ ref }) {
            const func = functions[ref];
            if (!func) return "";
            const width = (50 * Math.abs(func.ownChange)) / most || 0;
            const style = `width:${width}%;margin-left:${func.ownChange < 0 ? 50 - width : 50}%`;
            return html("span", { class: `bar centred ${func.tone}` }, html("i", { style }));
        },
    };
}

/**
 * @param {import("./model.js").Diff} diff
 * @returns {import("../common/table.js").Column<ResultRow>}
 */
function totalColumn({ functions }) {
    return {
        term: ["total", "Before and after with all that the function called, and the verdict on that."],
        kind: "text",
        value: ({ ref }) => (functions[ref]?.totalText ? functions[ref].totalChange : null),
        cell: ({ ref }) => functions[ref]?.totalText,
    };
}

export function main() {
    const data = pageData();
    const diff = readDiff(data);
    const { functions, result } = diff;
    showPage(data.version, "Find a function", () => ({
        items: functions,
        children: [
            resultHeading(data, result, largeFigures(data.figures)),
            ...resultSentences(result, functions),
            diffFlameCard(diff),
            ...result.tables.map((source) =>
                resultCard(source, functions, {
                    limit: 25,
                    columns: [...resultColumns(source, functions), changeColumn(diff), totalColumn(diff)],
                }),
            ),
        ],
    }));
}
