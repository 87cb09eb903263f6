// The page of `hprof diff`.
import { largest, pageData } from "../common/data.js";
import { html, span } from "../common/dom.js";
import {
    card,
    figure,
    figures,
    finding,
    nameCell,
    notice,
    pageHeading,
    selector,
    showPage,
} from "../common/page.js";
import { runFacts } from "../common/run.js";
import { numbers, table } from "../common/table.js";
import { count, duration, plural, range, times } from "../common/words.js";
import { difference, readDiff } from "./model.js";
import { diffFlameCard } from "./stacks.js";
import { DIFF_TERMS, fromTo, signedDuration, verdictBadge, VERDICTS } from "./verdicts.js";

/** @typedef {import("./model.js").Compared} Compared */
/** @typedef {import("./model.js").Diff} Diff */

/** @param {Diff} diff */
function diffHeading({ before, after, whole, elapsed }) {
    const about = Object.entries({ Before: before, After: after }).map(([name, { run, label }]) =>
        html(
            "div",
            {},
            html("strong", {}, `${name}: `),
            html("code", {}, label),
            `, ${plural(run.runs, "run")}`,
            runFacts(run),
        ),
    );
    const sizes = figures(
        figure(DIFF_TERMS.cpu, fromTo(whole)),
        elapsed.ratio && figure(DIFF_TERMS.elapsed, fromTo(elapsed)),
    );
    return [
        pageHeading(`${after.run.program}, before and after`, [], sizes),
        html("div", { class: "sides" }, ...about),
    ];
}

/** @param {import("./model.js").Change} whole */
function wholeSentence({ ratio, verdict }) {
    if (!ratio) return ["Neither run was long enough to time. "];
    const { value, low, high } = ratio;
    const interval =
        verdict === "faster"
            ? { value: value && 1 / value, low: high && 1 / high, high: low ? 1 / low : null }
            : ratio;
    const bounds = range(interval, times) && span("faint", ` (${range(interval, times)})`);
    if (verdict === "same")
        return [
            "The whole program's CPU time shows ",
            html("strong", {}, "no measurable change"),
            bounds,
            ". ",
        ];
    const amount = interval.value
        ? `${times(interval.value)} as ${verdict === "faster" ? "fast" : "slow"}`
        : verdict;
    return ["In CPU time, the program is now ", html("strong", {}, amount), bounds, ". "];
}

/** @param {Diff} diff */
function diffFinding({ whole, functions: [top] }) {
    if (!top || top.own.verdict === "same")
        return finding(...wholeSentence(whole), "No function changed by more than noise.");
    return finding(
        ...wholeSentence(whole),
        "The largest change is in ",
        selector(top),
        `: ${fromTo(top.own)}.`,
    );
}

/**
 * A bar from the middle: to the left for a saving.
 * @param {import("./model.js").Change} change
 * @param {number} most
 */
function changeCell(change, most) {
    const width = (50 * Math.abs(difference(change))) / most || 0;
    const style = `width:${width}%;margin-left:${difference(change) < 0 ? 50 - width : 50}%`;
    const picture = html(
        "span",
        { class: `bar centred ${VERDICTS[change.verdict].tone}` },
        html("i", { style }),
    );
    return span(
        change.verdict === "same" ? "faint" : "",
        picture,
        span("amount time", signedDuration(difference(change))),
    );
}

/** @param {Compared} func */
function callsCell({ callsBefore, callsAfter }) {
    const [before, after] = [callsBefore, callsAfter].map((calls) => (calls === null ? "–" : count(calls)));
    return before !== after ? `${before} → ${after}` : callsAfter !== null && span("faint", after);
}

/** @param {Compared} func */
function ratioCell({ own: { ratio, before, after } }) {
    if (!ratio?.value || !before || !after || !range(ratio, times)) return "";
    return span("", times(ratio.value), html("small", { class: "bounds" }, range(ratio, times)));
}

/** @param {Diff} diff */
function changesCard({ functions }) {
    const most = largest(functions, ({ own }) => Math.abs(difference(own)));
    const grid = table({
        id: "sort",
        rows: functions,
        text: (func) => func.name,
        key: (func) => func.key,
        columns: [
            {
                term: DIFF_TERMS.func,
                kind: "text wide",
                value: (func) => func.name,
                cell: (func) =>
                    nameCell(selector(func), func.inlined ? `inlined ${func.inlined}` : func.place),
            },
            {
                term: DIFF_TERMS.verdict,
                kind: "text",
                value: ({ own }) => (own.verdict === "same" ? null : own.verdict),
                cell: ({ own }) => verdictBadge(own),
            },
            numbers(DIFF_TERMS.before, ({ own }) => own.before, duration),
            numbers(DIFF_TERMS.after, ({ own }) => own.after, duration),
            {
                term: DIFF_TERMS.change,
                value: ({ own }) => difference(own),
                cell: ({ own }) => changeCell(own, most),
            },
            {
                term: DIFF_TERMS.ratio,
                value: ({ own }) => own.ratio?.value ?? null,
                cell: ratioCell,
            },
            { term: DIFF_TERMS.calls, value: (func) => func.callsAfter, cell: callsCell },
        ],
    });
    return card("flat", "Functions", "Own time per run. Those with a verdict come first.", grid);
}

export function main() {
    const data = pageData();
    const diff = readDiff(data);
    showPage(
        { version: data.version, search: { label: "Find a function", items: () => diff.functions } },
        ...diffHeading(diff),
        ...diff.notes.map((note) => notice("Note:", note)),
        ...diff.before.run.warnings.map((warning) => notice("Warning, before:", warning)),
        ...diff.after.run.warnings.map((warning) => notice("Warning, after:", warning)),
        diffFinding(diff),
        diffFlameCard(diff),
        changesCard(diff),
    );
}
