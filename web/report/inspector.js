// The panel on the selected function: its figures, its callers and callees, and its source.
import { bar, button, fill, html, span } from "../common/dom.js";
import { figure, figures, nameCell, namePieces, selectionPanel, selector } from "../common/page.js";
import { term } from "../common/terms.js";
import { count } from "../common/words.js";
import { callsText, shareOf, totalFormat } from "./cells.js";
import { TERMS } from "./glossary.js";
import { sourceView } from "./source.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Profile} Profile */

const MOST_PRINTED_ARCS = 25;

/**
 * @param {string} className
 * @param {import("../common/dom.js").Child} content
 */
function lastRow(className, content) {
    return html("tr", { class: className }, html("td", { class: "text", colspan: 3 }, content));
}

/**
 * @param {Profile} profile
 * @param {Func} func
 * @param {"caller" | "callee"} end
 */
function neighbours(profile, func, end) {
    const arcs = [...func[`${end}s`]].sort((a, b) => b.total - a.total || (b.calls ?? 0) - (a.calls ?? 0));
    if (!arcs.length) return [];
    const body = html("tbody", { class: `${end}s` });
    /**
     * @param {import("./model.js").Arc} arc
     * @param {boolean} isOnScreen
     */
    function row(arc, isOnScreen) {
        const amount = arc.total ? totalFormat(profile)(arc.total) : "";
        const library = arc[end].folded ? "library" : arc.indirect ? "through a library" : "";
        const note = arc.caller === arc.callee ? "itself" : library;
        return html(
            "tr",
            { class: isOnScreen ? "" : "on-paper" },
            html("td", { class: "text wide" }, nameCell(selector(arc[end]), note)),
            html("td", {}, arc.calls !== null && count(arc.calls)),
            html(
                "td",
                {},
                bar(func.total && arc.total / func.total, 0, arc[end].library ? "cool" : ""),
                span("amount", amount),
            ),
        );
    }
    /** @param {number} limit */
    function draw(limit) {
        const heading = html(
            "tr",
            {},
            html("th", { class: "text" }, term(TERMS[end])),
            html("th", {}, arcs.some(({ calls }) => calls !== null) && term(TERMS.calls)),
            html("th", {}, term(TERMS.arcCost, profile.metric.title)),
        );
        const rest = arcs.length - limit;
        const more = button(`${count(rest)} more`, () => {
            draw(limit + 100);
            body.rows[limit + 1].querySelector("button")?.focus();
        });
        const printed = arcs.slice(0, Math.max(limit, MOST_PRINTED_ARCS));
        const unprinted = `Showing ${count(printed.length)} of ${count(arcs.length)}.`;
        fill(
            body,
            heading,
            ...printed.map((arc, i) => row(arc, i < limit)),
            rest > 0 && lastRow("on-screen", more),
            printed.length < arcs.length && lastRow("on-paper faint", unprinted),
        );
    }
    draw(arcs.length > 4 ? 3 : 4);
    return [body];
}

/**
 * @param {Profile} profile
 * @param {Func} func
 */
function functionFigures(profile, func) {
    /** @param {"own" | "total"} which */
    function shareFigure(which) {
        const { text, interval } = shareOf(profile, func, which);
        return figure(
            [`${TERMS[which][0]} ${profile.metric.title}`, TERMS[which][1]],
            text,
            html("small", {}, ` ${interval}`),
            html("small", { class: "under" }, profile.format(func[which])),
        );
    }
    const { perCall } = func;
    return figures(
        !func.folded && shareFigure("own"),
        shareFigure("total"),
        callsText(func) && figure(TERMS.calls, callsText(func)),
        perCall !== null && figure(TERMS.perCall, totalFormat(profile)(perCall)),
    );
}

/** @param {Profile} profile */
export function inspector(profile) {
    return selectionPanel(() => {
        const func = profile.selected();
        if (!func) return [html("p", { class: "faint" }, "There is no function to select.")];
        const title = html("h2", {}, ...namePieces(func.name));
        return [
            html("header", {}, title, html("p", { class: "guide" }, func.place)),
            functionFigures(profile, func),
            html("table", {}, ...neighbours(profile, func, "caller"), ...neighbours(profile, func, "callee")),
            sourceView(profile, func),
        ];
    });
}
