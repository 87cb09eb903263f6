// A log-log plot of measurements and their fitted curves.
import { select } from "../common/address.js";
import { html, svg } from "../common/dom.js";
import { briefCount, gridLines, logAxis, plotWidth, spacedTicks, tickFormat } from "../common/plot.js";
import { withTip } from "../common/tooltip.js";
import { amountFormat, count } from "../common/words.js";

/** @typedef {{func: import("./model.js").Growing, series: import("./model.js").Series, style: number}} Trace */

// Each style has a shape as well as a colour.
const MARKERS = [
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.5-3.5h7v7h-7z",
    "M0-5l5 8h-10z",
    "M0-5l5 5-5 5-5-5z",
    "M0 5l5-8h-10z",
    "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
];
export const STYLE_COUNT = MARKERS.length;
const PLOT = { height: 320, left: 66, right: 14, top: 20, bottom: 38 };
const LETTER_ROOM = 7.5; // Pixels for each letter of a label.

/** @param {number} size */
function sizeLabel(size) {
    return size < 1e4 ? count(size) : briefCount(size);
}

/** @param {number} style */
export function markerIcon(style) {
    const attributes = { class: `marker-icon style${style}`, viewBox: "-6 -6 12 12", "aria-hidden": true };
    return svg("svg", attributes, svg("path", { d: MARKERS[style] }));
}

/**
 * @param {import("./model.js").Scale} scale
 * @param {Trace} trace
 * @param {(size: number) => number} x
 * @param {(value: number) => number} y
 * @param {(value: number) => string} format
 */
function drawTrace({ sizes, curveSizes, selected }, { func, series, style }, x, y, format) {
    const curve = (series.curve ?? []).flatMap((value, i) =>
        value ? [`${x(curveSizes[i])},${y(value)}`] : [],
    );
    const marks = sizes.flatMap((size, i) => {
        const [value, margin] = [series.points.value[i], 1.96 * (series.points.error[i] ?? 0)];
        if (!value) return [];
        const whisker = `M${x(size)} ${y(Math.max(value - margin, value / 100))}V${y(value + margin)}`;
        const marker = svg("path", {
            class: "marker",
            d: MARKERS[style],
            transform: `translate(${x(size)} ${y(value)})`,
        });
        const tip = () => [
            html("strong", {}, func.name),
            html("div", {}, `${format(value)} at n = ${count(size)}`),
        ];
        return [svg("path", { class: "whisker", d: whisker }), withTip(marker, tip)];
    });
    const isFaded = selected() && selected() !== func;
    const click = () => select(func.key);
    return svg(
        "g",
        { class: `trace style${style} ${isFaded ? "faded" : ""}`, click },
        svg("polyline", { points: curve.join(" ") }),
        ...marks,
    );
}

/**
 * @param {import("./model.js").Scale} scale
 * @param {Trace[]} traces
 * @param {import("../common/words.js").Metric} metric
 */
export function growthPlot(scale, traces, metric) {
    const { sizes, predictSize } = scale;
    const width = plotWidth();
    const [right, bottom] = [width - PLOT.right, PLOT.height - PLOT.bottom];
    const measured = traces.flatMap(({ series }) => series.points.value.map(Number));
    // A prediction may be astronomical, and must not flatten what was measured.
    const ceiling = Math.max(...measured) * 1e6;
    const reach = traces.map(({ series }) => Math.min(Number(series.curve?.at(-1)), ceiling));
    const xAxis = logAxis([...sizes, predictSize], PLOT.left, right);
    const yAxis = logAxis([...measured, ...reach], bottom, PLOT.top, metric.unit === "ns");
    const xTicks = spacedTicks(
        [sizes[sizes.length - 1], ...sizes],
        xAxis.at,
        (size) => LETTER_ROOM * (sizeLabel(size).length + 1),
    );
    // Curves are cut where they leave the axes.
    const [top, height] = [PLOT.top - 4, bottom - PLOT.top + 4];
    const inside = { y: top, width, height, viewBox: `0 ${top} ${width} ${height}` };
    return svg(
        "svg",
        {
            class: "plot",
            viewBox: `0 0 ${width} ${PLOT.height}`,
            role: "img",
            "aria-label": `${metric.title} against n; the table has the figures`,
        },
        ...gridLines(yAxis, PLOT.left, right, tickFormat(metric)),
        ...xTicks.flatMap((size) => [
            svg("path", { class: "grid", d: `M${xAxis.at(size)} ${PLOT.top}V${bottom}` }),
            svg("text", { x: xAxis.at(size), y: bottom + 15, "text-anchor": "middle" }, sizeLabel(size)),
        ]),
        svg(
            "text",
            { x: (PLOT.left + right) / 2, y: PLOT.height - 4, "text-anchor": "middle" },
            "input size n",
        ),
        predictSize > 0 &&
            svg("path", { class: "mark-line", d: `M${xAxis.at(predictSize)} ${PLOT.top}V${bottom}` }),
        predictSize > 0 &&
            svg(
                "text",
                { x: xAxis.at(predictSize), y: PLOT.top - 6, "text-anchor": "end" },
                `predicted at ${count(predictSize)}`,
            ),
        svg(
            "svg",
            inside,
            ...traces.map((trace) => drawTrace(scale, trace, xAxis.at, yAxis.at, amountFormat(metric))),
        ),
    );
}
