// The page of one profile. It holds a whole view for each metric, and draws the chosen one.
import { choice, choose } from "../common/address.js";
import { pageData } from "../common/data.js";
import { html, span } from "../common/dom.js";
import { keptZoom } from "../common/flame.js";
import { showPage } from "../common/page.js";
import { resultCard, resultHeading, resultSentences } from "../common/result.js";
import { amountFormat } from "../common/words.js";
import { flatCard, linesCard } from "./flat.js";
import { graphCard } from "./graph.js";
import { heapCard } from "./heap.js";
import { inspector } from "./inspector.js";
import { chosenSpan, readTimeline } from "./lanes.js";
import { readProfile } from "./model.js";
import { narrowView } from "./span.js";
import { flameCard } from "./stacks.js";
import { timelineCard } from "./timeline.js";
import { waitsCard } from "./waits.js";

/**
 * Each metric's sum, on a button that chooses it.
 * @param {import("./model.js").Metric[]} metrics
 * @param {import("./model.js").Metric} chosen
 */
function metricButtons(metrics, chosen) {
    const buttons = metrics.map((metric) => {
        const { name, title, whole } = metric;
        const click = () => choose({ measure: name, ...keptZoom() });
        const state = { "aria-pressed": name === chosen.name, disabled: metrics.length < 2 || undefined };
        return html(
            "button",
            { type: "button", id: `metric-${name}`, ...state, click },
            html("small", {}, title),
            span("", amountFormat(metric)(name === chosen.name ? chosen.whole : whole)),
        );
    });
    const omission =
        metrics.length > 1 && html("p", { class: "on-paper faint" }, `Printed by ${chosen.title} only.`);
    return html("div", { class: "metrics", role: "group", "aria-label": "Metric" }, ...buttons, omission);
}

export function main() {
    const data = pageData();
    /** @type {import("./model.js").Metric[]} */
    const metrics = data.views.map((/** @type {any} */ view) => view.metric);
    const timeline = readTimeline(data.timeline);
    showPage(data.version, "Find a function", () => {
        const view = data.views[metrics.findIndex(({ name }) => name === choice("measure"))] ?? data.views[0];
        /** @type {number[] | undefined} Only a view of time can follow the timeline. */
        const timelineRows = view.timelineRows;
        const part = timeline && timelineRows && chosenSpan(timeline);
        const profile = readProfile(timeline && part ? narrowView(view, timeline, part) : view, data);
        const { result, functions } = profile;
        const selected = () => profile.selected()?.key ?? "";
        const waits = result.tables.find(({ id }) => id === "waits");
        /** @param {(id: string) => boolean} wanted */
        const cards = (wanted) =>
            result.tables
                .filter(({ id }) => wanted(id))
                .map((source) => resultCard(source, functions, { selected }));
        const placed = ["longest-waits", "misses", "heap", "waits", "flat", "library-calls", "lines"];
        const tables = cards((id) => !placed.includes(id));
        /** @type {import("../common/dom.js").Child[]} */
        const first = [
            ...cards((id) => id === "longest-waits" || id === "misses" || id === "heap"),
            view.heap && !part && heapCard(view.heap, functions),
            waits && waitsCard(waits, functions),
            flameCard(profile, data.inverted),
            flatCard(profile),
            ...cards((id) => id === "library-calls"),
        ];
        /** @type {import("../common/dom.js").Child[]} */
        const rest = [linesCard(profile), graphCard(profile, view.sketch), ...tables];
        const views = [
            html("div", { class: "stack" }, ...first),
            inspector(profile),
            html("div", { class: "stack" }, ...rest),
        ];
        return {
            items: functions,
            children: [
                resultHeading(data, result, metricButtons(metrics, profile.metric)),
                ...resultSentences(result, functions),
                timeline &&
                    timelineRows &&
                    timelineCard(
                        timeline,
                        part,
                        timelineRows.map((row) => functions[row]),
                    ),
                html("div", { class: profile.lineColumns.length ? "views with-figures" : "views" }, ...views),
            ],
        };
    });
}
