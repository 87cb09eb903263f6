// The page of `hprof scale`.
import { choice, watch } from "../common/address.js";
import { pageData } from "../common/data.js";
import { fill, html, span } from "../common/dom.js";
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
    switches,
} from "../common/page.js";
import { briefCount, briefDuration } from "../common/plot.js";
import { runFacts } from "../common/run.js";
import { numbers, table } from "../common/table.js";
import { term } from "../common/terms.js";
import { count, duration, range } from "../common/words.js";
import { grows, lastValue, modelText, readScale } from "./model.js";
import { growthPlot, markerIcon, STYLE_COUNT } from "./plot.js";

/** @typedef {import("./model.js").Growing} Growing */
/** @typedef {import("./model.js").Scale} Scale */
/** @typedef {import("../common/terms.js").Term} Term */

/** @satisfies {Record<string, Term>} */
const SCALE_TERMS = {
    sizes: ["Sizes", "The values of n with which the program was run."],
    growth: ["Growth", "The model that best fits the whole program's CPU time."],
    func: ["Function", "A function as it stands in the source."],
    calls: ["Calls", "The exact number of calls in one run of the largest size."],
    callsModel: [
        "Calls grow as",
        "The best model for its calls, any that the data cannot tell from it, and the slope with its 95% interval.",
    ],
    time: [
        "Own time",
        "Time in the function and the system libraries that it called, in one run of the largest size.",
    ],
    timeModel: [
        "Time grows as",
        "The best model for its own time, any that the data cannot tell from it, and the slope with its 95% interval.",
    ],
    predicted: ["Predicted", "Its own time at the predicted size, if it goes on growing in the same way."],
    slope: [
        "Slope",
        "On logarithmic axes a power of n is a straight line, whose slope is the exponent: 1 for n, 2 for n².",
    ],
};

/** @param {Scale} scale */
function scaleFinding({ functions, predictSize, whole }) {
    const top = functions.find(({ role }) => role === "dominant") ?? functions[0];
    if (!top) return notice("Nothing was measured.", "Try larger sizes.");
    const contender = functions.find(({ role }) => role === "contender");
    const growths = /** @type {const} */ (["calls", "own"])
        .filter((which) => grows(top[which]))
        .flatMap((which, i) => [
            `${i ? ", and its" : " Its"} ${which === "own" ? "time grows" : "calls grow"} as `,
            html("strong", {}, modelText(top[which])),
        ]);
    const rest = [...growths, growths.length > 0 && "."];
    if (!top.role) return finding(selector(top), " takes most time at the largest size.", ...rest);
    const amount =
        top.own.predicted && whole.predicted
            ? `: about ${duration(top.own.predicted)} of ${duration(whole.predicted)}.`
            : ".";
    const doubt = contender && span("faint", " The data cannot rule out ", selector(contender), ".");
    return finding(
        `At n = ${count(predictSize)}, `,
        selector(top),
        ` should take most time${amount}`,
        ...rest,
        doubt,
    );
}

/**
 * The functions to plot, each with a style that it keeps in both plots. The last style is the selection's.
 * @param {Scale} scale
 */
function plottedFunctions({ functions, selected }) {
    const weight = (/** @type {Growing} */ { role, own, calls }) =>
        4 * Number(Boolean(role)) + 2 * Number(Boolean(own.model)) + Number(grows(calls));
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
        const measured = plottedFunctions(scale)
            .map((func, style) => ({ func, series: func[which()], style }))
            .filter(({ series }) => series.points.value.some(Boolean));
        // Flat lines and noise would only squeeze what does grow.
        const growing = measured.filter(({ func, series }) => grows(series) || func === scale.selected());
        const traces = growing.length ? growing : measured;
        const hadFocus = holder.contains(document.activeElement);
        const names = traces.map(({ func }) => selector(func));
        const legend = traces.map(({ series, style }, i) =>
            span("", markerIcon(style), names[i], ` ${modelText(series)}`),
        );
        if (traces.length)
            fill(holder, growthPlot(scale, traces, measure), html("div", { class: "legend" }, ...legend));
        else
            fill(
                holder,
                html(
                    "p",
                    { class: "faint" },
                    which() === "calls"
                        ? "No calls were counted. Compile with -pg."
                        : "The runs were too short to time.",
                ),
            );
        if (hadFocus) names.find(({ dataset }) => dataset.key === choice("select"))?.focus();
    });
    return holder;
}

/** @param {Scale} scale */
function plotCards(scale) {
    const calls = plotWithLegend(scale, () => "calls", {
        label: "Calls",
        tick: briefCount,
        format: (value) => `${count(value)} calls`,
    });
    const time = () => (choice("time") === "Total" ? "Total" : "Own");
    const timePlot = plotWithLegend(scale, () => (time() === "Total" ? "total" : "own"), {
        label: "Time",
        tick: briefDuration,
        format: duration,
    });
    const tools = html(
        "div",
        { class: "legend" },
        html("div", { class: "tools" }, ...switches("time", ["Own", "Total"], time)),
    );
    const guide = span(
        "",
        "Marks are exact counts and lines their fits. A steeper ",
        term(SCALE_TERMS.slope, "slope"),
        " is faster growth.",
    );
    return html(
        "div",
        { class: "pair" },
        card("calls", "Calls", guide, calls),
        card(
            "time",
            "Time",
            "Marks are measured, with 95% intervals. Total includes callees.",
            timePlot,
            tools,
        ),
    );
}

/**
 * @param {Term} heading
 * @param {"calls" | "own"} which
 * @returns {import("../common/table.js").Column<Growing>}
 */
function modelColumn(heading, which) {
    return {
        term: heading,
        kind: "text model",
        value: (func) => func[which].exponent?.value ?? null,
        cell(func) {
            const { exponent, base, model } = func[which];
            const digits = (/** @type {number} */ value) => (Math.abs(value) < 0.005 ? 0 : value).toFixed(2);
            const bounds =
                exponent && digits(exponent.low ?? NaN) !== digits(exponent.high ?? NaN)
                    ? range(exponent, digits)
                    : "";
            const slope =
                model &&
                !base &&
                exponent &&
                `slope ${digits(exponent.value ?? 0)}${bounds && ` (${bounds})`}`;
            return span("", html("strong", {}, modelText(func[which])), html("small", {}, slope));
        },
    };
}

/** @param {Scale} scale */
function modelsCard({ functions, functionCount, predictSize, sizes }) {
    const grid = table({
        id: "sort",
        rows: functions.filter(({ own, calls }) => lastValue(own) || lastValue(calls)),
        text: (func) => func.name,
        key: (func) => func.key,
        columns: [
            {
                term: SCALE_TERMS.func,
                kind: "text wide",
                value: (func) => func.name,
                cell: (func) => nameCell(selector(func), func.place),
            },
            numbers(SCALE_TERMS.calls, (func) => lastValue(func.calls), count),
            modelColumn(SCALE_TERMS.callsModel, "calls"),
            numbers(SCALE_TERMS.time, (func) => lastValue(func.own), duration),
            modelColumn(SCALE_TERMS.timeModel, "own"),
            predictSize > 0 && numbers(SCALE_TERMS.predicted, (func) => func.own.predicted, duration),
        ],
    });
    const scope =
        functionCount > functions.length
            ? `The ${count(functions.length)} costliest of ${count(functionCount)}. `
            : "";
    const guide = span(
        "",
        `${scope}Figures are for n = ${count(sizes[sizes.length - 1])}. `,
        span("on-screen", "Select one to plot it."),
    );
    return card("flat", "Functions", guide, grid);
}

export function main() {
    const data = pageData();
    const scale = readScale(data);
    const { run, sizes, whole } = scale;
    const overview = figures(
        figure(SCALE_TERMS.sizes, `${count(sizes[0])} to ${count(sizes[sizes.length - 1])}`),
        whole.model && figure(SCALE_TERMS.growth, modelText(whole)),
    );
    showPage(
        { version: data.version, search: { label: "Find a function", items: () => scale.functions } },
        pageHeading(`${run.program}, as n grows`, [runFacts(run)], overview),
        ...run.warnings.map((warning) => notice("Warning:", warning)),
        scaleFinding(scale),
        plotCards(scale),
        modelsCard(scale),
    );
}
