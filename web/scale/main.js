// The page of `hprof scale`.
import { choice, watch } from "../common/address.js";
import { pageData } from "../common/data.js";
import { fill, html, span } from "../common/dom.js";
import { card, linkedAs, selector, showPage, switches } from "../common/page.js";
import { largeFigures, resultCard, resultColumns, resultHeading, resultSentences } from "../common/result.js";
import { term } from "../common/terms.js";
import { count } from "../common/words.js";
import { readScale } from "./model.js";
import { growthPlot, markerIcon, STYLE_COUNT } from "./plot.js";

/** @typedef {import("./model.js").Scale} Scale */

/** @type {import("../common/terms.js").Term} */
const SLOPE = [
    "Slope",
    "On logarithmic axes a power of n is a straight line, whose slope is the exponent: 1 for n, 2 for n².",
];

/**
 * The functions to plot, each with a style that it keeps in both plots. The last style is the selection's.
 * @param {Scale} scale
 */
function plottedFunctions({ functions, result, selected }) {
    const weight = (/** @type {import("./model.js").Growing} */ { index, own, calls }) =>
        4 * Number(index === result.subject) + 2 * Number(Boolean(own?.curve)) + Number(calls?.grows ?? 0);
    const usual = [...functions].sort((a, b) => weight(b) - weight(a)).slice(0, STYLE_COUNT - 1);
    return [...new Set([...usual, selected() ?? usual[0]])].filter(Boolean);
}

/**
 * @param {Scale} scale
 * @param {() => "calls" | "own" | "total"} which
 * @param {Parameters<typeof growthPlot>[2]} measure
 */
function plotWithLegend(scale, which, measure) {
    const holder = html("div");
    watch(["select", "time"], () => {
        const measured = plottedFunctions(scale).flatMap((func, style) => {
            const series = func[which()];
            return series?.points.value.some(Boolean) ? [{ func, series, style }] : [];
        });
        // Flat lines and noise would only squeeze what does grow.
        const growing = measured.filter(({ func, series }) => series.grows || func === scale.selected());
        const traces = growing.length ? growing : measured;
        const hadFocus = holder.contains(document.activeElement);
        const names = traces.map(({ func }) => selector(func));
        const legend = traces.map(({ series, style }, i) =>
            span("", markerIcon(style), names[i], ` ${series.modelText}`),
        );
        const plot = traces.length
            ? growthPlot(scale, traces, measure)
            : html("p", { class: "faint" }, "Nothing to plot.");
        fill(holder, plot, html("div", { class: "legend" }, ...legend));
        if (hadFocus) names.find(({ dataset }) => dataset.key === choice("select"))?.focus();
    });
    return holder;
}

/** @param {Scale} scale */
function plotCards(scale) {
    const calls = plotWithLegend(scale, () => "calls", { title: "Calls", unit: "count" });
    const part = () => (choice("time") === "Total" ? "Total" : "Own");
    const amounts = plotWithLegend(scale, () => (part() === "Total" ? "total" : "own"), scale.metric);
    const tools = html("div", { class: "tools" }, ...switches("time", ["Own", "Total"], part));
    const callsGuide = span(
        "",
        "Marks are exact counts and lines their fits. A steeper ",
        term(SLOPE, "slope"),
        " is faster growth.",
    );
    const { title } = scale.metric;
    const guide = "Marks are measured, with 95% intervals. Total includes callees.";
    return html(
        "div",
        { class: "pair" },
        linkedAs("Plot of calls", card("calls-plot", "Calls", callsGuide, calls)),
        linkedAs(
            `Plot of ${title}`,
            card("amounts-plot", title, guide, amounts, html("div", { class: "legend" }, tools)),
        ),
    );
}

/**
 * A table of the result. A click on a row plots it, and brings the plot into sight.
 * @param {Scale} scale
 * @param {import("../common/result.js").ResultTable} source
 */
function modelsCard({ functions, predictSize, metric }, source) {
    const columns = resultColumns(source, functions);
    if (predictSize && source.id === "amounts")
        columns.push({
            term: [`at n=${count(predictSize)}`, "The prediction, if it goes on growing in the same way."],
            value: ({ ref }) => functions[ref]?.predicted ?? null,
            cell: ({ ref }) => functions[ref]?.predictedText,
        });
    const section = resultCard(source, functions, { columns });
    /** @param {Event} event */
    function showPlot({ target }) {
        if (target instanceof Element && target.closest(".selectable"))
            document.getElementById(`${source.id}-plot`)?.scrollIntoView({ block: "nearest" });
    }
    section.addEventListener("click", showPlot, { capture: true });
    return source.id === "amounts" ? linkedAs(metric.title, section) : section;
}

export function main() {
    const data = pageData();
    const scale = readScale(data);
    const { functions, result } = scale;
    showPage(data.version, "Find a function", () => ({
        items: functions,
        children: [
            resultHeading(data, result, largeFigures(data.figures)),
            ...resultSentences(result, functions),
            plotCards(scale),
            ...result.tables.map((source) => modelsCard(scale, source)),
        ],
    }));
}
