// The panel on the selected function: its figures, its callers and callees, and its source.
import { choice, watch } from "../common/address.js";
import { bar, button, fill, html, span } from "../common/dom.js";
import { figure, figures, nameCell, reveal, selector } from "../common/page.js";
import { term } from "../common/terms.js";
import { count, duration } from "../common/words.js";
import { callsText, shareOf, timePerCall, totalFormat } from "./cells.js";
import { TERMS } from "./glossary.js";
import { sourceView } from "./source.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Profile} Profile */

/**
 * @param {Profile} profile
 * @param {Func} func
 * @param {"caller" | "callee"} end
 */
function neighbours(profile, func, end) {
    const arcs = [...func[`${end}s`]].sort((a, b) => b.total - a.total || (b.calls ?? 0) - (a.calls ?? 0));
    if (!arcs.length) return [];
    const body = html("tbody", { class: `${end}s` });
    /** @param {import("./model.js").Arc} arc */
    function row(arc) {
        const time = arc.total ? totalFormat(profile)(arc.total) : "";
        const note = arc.caller === arc.callee ? "itself" : arc[end].isLeaf && "library";
        return html(
            "tr",
            {},
            html("td", { class: "text wide" }, nameCell(selector(arc[end]), note)),
            html("td", {}, arc.calls !== null && count(arc.calls)),
            html(
                "td",
                {},
                bar(func.total && arc.total / func.total, 0, arc[end].library ? "cool" : ""),
                span("amount", time),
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
            html("th", {}, term(TERMS.arcTime)),
        );
        const rest = arcs.length - limit;
        const more = button(`${count(rest)} more`, () => {
            draw(limit + 100);
            body.rows[limit + 1].querySelector("button")?.focus();
        });
        fill(
            body,
            heading,
            ...arcs.slice(0, limit).map(row),
            rest > 0 && html("tr", {}, html("td", { class: "text", colspan: 3 }, more)),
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
            TERMS[which],
            text,
            html("small", {}, ` ${interval}`),
            html("small", { class: "under" }, duration(func[which])),
        );
    }
    const perCall = timePerCall(func);
    return figures(
        !func.isLeaf && shareFigure("own"),
        shareFigure("total"),
        callsText(func) && figure(TERMS.calls, callsText(func)),
        perCall !== null && figure(TERMS.perCall, totalFormat(profile)(perCall)),
    );
}

/** @param {Profile} profile */
export function inspector(profile) {
    const panel = html("section", {
        id: "inspector",
        class: "card",
        "aria-label": "Selection",
        tabindex: -1,
    });
    // Where the panel cannot stand beside the other views, this leads to it.
    const shortcut = html("button", {
        type: "button",
        class: "shortcut on-screen",
        click: () => reveal(panel),
    });
    watch(["select"], () => {
        const func = profile.selected();
        panel.hidden = !func;
        shortcut.hidden = !choice("select");
        if (!func) return;
        const hadFocus = panel.contains(document.activeElement);
        const source = sourceView(profile, func);
        const arcs = html(
            "table",
            {},
            ...neighbours(profile, func, "caller"),
            ...neighbours(profile, func, "callee"),
        );
        fill(
            panel,
            html("header", {}, html("h2", {}, func.name), html("p", { class: "guide" }, profile.place(func))),
            functionFigures(profile, func),
            arcs,
            source.element,
        );
        fill(shortcut, span("name", func.name), span("", "Callers and source"));
        if (hadFocus) panel.focus({ preventScroll: true });
        requestAnimationFrame(() => source.scroll?.());
    });
    return [panel, shortcut];
}
