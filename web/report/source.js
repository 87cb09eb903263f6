// The selected function's source, with each line's share of the metric.
import { choice, select } from "../common/address.js";
import { largest } from "../common/data.js";
import { html, span } from "../common/dom.js";
import { notice } from "../common/page.js";
import { term } from "../common/terms.js";
import { withTip } from "../common/tooltip.js";
import { percent, plural, shorten } from "../common/words.js";
import { totalFormat } from "./cells.js";
import { linePlace } from "./model.js";
import { colourTokens, splitTokens } from "./syntax.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Line} Line */
/** @typedef {import("./model.js").Profile} Profile */

const CONTEXT_LINES = 40; // Around each of the function's own, so that a long file costs no more to show.
const MOST_PRINTED_LINES = 80;

/**
 * @param {Line} line
 * @returns {string} Without indentation; empty if the page lacks it.
 */
export function lineText({ file, line }) {
    return file.text.get(line)?.trim() ?? "";
}

/**
 * The profile knows only the lines that ran, so the function's end is told by its indentation.
 * @param {import("./model.js").SourceFile} file
 * @param {number} start
 * @param {number} last The last line known to be the function's.
 */
function closingLine({ text }, start, last) {
    const indent = (/** @type {number} */ number) => text.get(number)?.search(/\S/) ?? 0;
    for (let number = last; text.has(number); number++) {
        const line = text.get(number)?.trim() ?? "";
        if (!line || line.startsWith("#") || indent(number) > indent(start)) continue;
        if (/^(}|end\b)/i.test(line)) return number;
        if (number > last && line !== "{") break;
    }
    return last;
}

/**
 * @param {Profile} profile
 * @param {Line} line
 */
function lineTip({ share, format, metric }, { owner, line, own, total, calls }) {
    const details = calls.map((call) => {
        const lead = call.calls ? `${plural(call.calls, "call")} to` : "In";
        return html("div", {}, `${lead} ${call.callee.name}${call.total ? `: ${format(call.total)}` : ""}`);
    });
    return [
        html("strong", {}, `${owner.name}, line ${line}`),
        html("div", {}, `Own ${metric.title}: ${format(own)}, ${percent(share(own))} of the run`),
        total > own && html("div", {}, `With all that it called: ${format(total)}, ${percent(share(total))}`),
        ...details,
    ];
}

/**
 * A row's cells for the figures that stand in the margin whatever the metric.
 * @param {Profile} profile
 * @param {(column: import("./model.js").LineColumn) => import("../common/dom.js").Child} content
 */
function marginCells({ lineColumns }, content) {
    return lineColumns
        .filter(({ isInMargin }) => isInMargin)
        .map((column) =>
            html("span", { class: "figure", style: `--letters:${column.letters}` }, content(column)),
        );
}

/**
 * @param {Profile} profile
 * @param {Func} func
 * @param {{file: import("./model.js").SourceFile, number: number, code: import("../common/dom.js").Child[]}} source
 * @param {Line | undefined} line
 * @param {number} hottest
 */
function sourceRow(profile, func, { file, number, code }, line, hottest) {
    const { share, lineColumns } = profile;
    const figures = file.figures.get(number) ?? [];
    const amount = (/** @type {number} */ cost) => (share(cost) >= 0.0005 ? percent(share(cost)) : "");
    const [call] = line?.calls ?? [];
    const isNotable = line?.owner === func && call && call.total >= Math.max(func.total / 10, 1);
    const aside = isNotable && `${totalFormat(profile)(call.total)} in ${shorten(call.callee.name, 40)}`;
    const row = html(
        "div",
        { class: "row" },
        span("heat", line && amount(line.own)),
        span("through", line && line.total > line.own && amount(line.total)),
        ...marginCells(profile, ({ index }) => figures[index]),
        span("number", String(number)),
        html(
            "code",
            {},
            ...code,
            ...[...(file.remarks.get(number) ?? [])].map((remark) => span("aside loop", remark)),
            aside && span("aside", aside, call.calls ? `, ${plural(call.calls, "call")}` : ""),
        ),
    );
    if (!line) return row;
    if (share(line.own) >= 0.0005) {
        row.classList.add("warm");
        row.style.setProperty("--heat", Math.min(Math.sqrt(line.own / hottest), 1).toFixed(2));
    }
    if (line.owner !== func) row.addEventListener("click", () => select(line.owner.key));
    row.classList.toggle("selectable", line.owner !== func);
    return withTip(row, () => [
        ...lineTip(profile, line),
        ...lineColumns.map(
            ({ heading, index }) => figures[index] && html("div", {}, `${heading}: ${figures[index]}`),
        ),
    ]);
}

/**
 * @param {Profile} profile
 * @param {Func} func
 * @param {import("./model.js").SourceFile} file
 * @param {number[]} anchors The lines known to be the function's, rising.
 * @returns {Map<number, HTMLElement>}
 */
function sourceRows(profile, func, file, anchors) {
    const byNumber = new Map(file.lines.map((line) => [line.line, line]));
    const hottest = largest(profile.lines, ({ own }) => own);
    const [start, end] = [anchors[0], closingLine(file, anchors[0], anchors[anchors.length - 1])];
    // Of a long function, paper gets the first line and the surroundings of the costliest.
    const costliest = [...func.lines].sort((a, b) => b.total - a.total).slice(0, 12);
    /** @param {number} number */
    const isPrinted = (number) =>
        end - start < MOST_PRINTED_LINES
            ? number >= start && number <= end
            : number === start || costliest.some(({ line }) => Math.abs(line - number) <= 1);
    const rows = new Map();
    let next = 0;
    for (const { first, text } of file.excerpts) {
        if (first > end + CONTEXT_LINES) break;
        splitTokens(text, file.path).forEach((pieces, offset) => {
            const number = first + offset;
            while (anchors[next] < number - CONTEXT_LINES) next++;
            if (!(anchors[next] <= number + CONTEXT_LINES)) return;
            const row = sourceRow(
                profile,
                func,
                { file, number, code: colourTokens(pieces) },
                byNumber.get(number),
                hottest,
            );
            row.classList.toggle("after-gap", rows.size > 0 && !rows.has(number - 1));
            row.classList.toggle("inside", number >= start && number <= end);
            row.classList.toggle("on-screen", !isPrinted(number));
            rows.set(number, row);
        });
    }
    return rows;
}

/**
 * Opens on the line that was picked, or else on the costliest.
 * @param {Profile} profile
 * @param {Func} func
 */
export function sourceView(profile, func) {
    /** @param {string} reason */
    const without = (reason) => html("p", { class: "faint absent" }, reason);
    const picked = func.lines.find((line) => linePlace(line) === choice("line"));
    const file = picked?.file ?? profile.files[func.file] ?? func.lines[0]?.file;
    if (func.library && !file?.excerpts.length)
        return without("System code: its source is not in this report.");
    if (!file) return without("No source lines are known. Compile with -g to get them.");
    const lines = func.lines.filter((line) => line.file === file);
    const start = file === profile.files[func.file] ? func.line : 0;
    const anchors = [start, ...lines.map(({ line }) => line)].filter(Boolean).sort((a, b) => a - b);
    const rows = sourceRows(profile, func, file, anchors);
    if (!anchors.some((number) => rows.has(number)))
        return without(file.absence ?? "This function's source was left out, to keep the report small.");

    const heading = html(
        "div",
        { class: "row head" },
        span("", "Own"),
        span("", "Total"),
        ...marginCells(profile, (column) => term([column.heading, column.meaning])),
        span("number"),
        span("metric", profile.metric.title),
    );
    const box = html(
        "div",
        { class: "source", tabindex: 0, role: "group", "aria-label": "Source" },
        heading,
        ...rows.values(),
    );
    const stale = file.stale && notice("The source is newer than the build,", "so lines may have moved.");
    const pickedRow = picked && rows.get(picked.line);
    pickedRow?.setAttribute("aria-current", "true");
    const isAbridged = box.querySelector(".inside.on-screen") !== null;
    const abridged =
        isAbridged && html("p", { class: "on-paper faint" }, "Showing only the costliest parts.");
    function scroll() {
        const which = func.own > func.total / 3 ? "own" : "total";
        const most = largest(lines, (each) => each[which]);
        const top = rows.get(anchors[0])?.offsetTop ?? 0;
        const above = rows.get(anchors[0] - 1)?.offsetTop ?? top;
        const hot =
            (pickedRow ?? rows.get(lines.find((each) => each[which] === most)?.line ?? 0))?.offsetTop ?? top;
        const line = heading.offsetHeight;
        box.scrollTop =
            hot - top < box.clientHeight - 110
                ? above - line
                : hot - line * Math.floor(box.clientHeight / line / 3);
        pickedRow?.scrollIntoView({ block: "nearest" });
    }
    requestAnimationFrame(scroll);
    return html("div", { class: "listing" }, stale, box, abridged);
}
