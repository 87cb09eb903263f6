// The speed-up and the lost time as pictures, from what analyzer/report/html/speedup.c writes.
import { largest, records } from "../common/data.js";
import { html, svg } from "../common/dom.js";
import { card } from "../common/page.js";
import { gridLines, legendKey, linearAxis, plotWidth, spacedTicks } from "../common/plot.js";
import { withTip } from "../common/tooltip.js";
import { duration, plural } from "../common/words.js";

/**
 * @typedef {object} Point One count of threads.
 * @property {number} threads
 * @property {number} speedup
 * @property {number | null} low Of its interval, as is the next; null for a single run.
 * @property {number | null} high
 * @property {number} needed What the first count needs for the same work, in nanoseconds of all its threads.
 * @property {number[]} lost For each of `causes`.
 */

/**
 * @typedef {object} Speedup
 * @property {string} unit "thread" or "rank".
 * @property {string} law
 * @property {string[]} causes
 * @property {Record<string, unknown[]>} points
 * @property {{threads: number[], speedup: number[]}} curve What the law predicts.
 */

const FRAME = { height: 320, left: 62, right: 16, top: 14, bottom: 38 };
const BASELINE = FRAME.height - FRAME.bottom;
const TICK_ROOM = 24; // In pixels, as is the next.
const WIDEST_BAR = 70;

/**
 * @param {string} label
 * @param {string} unit
 * @param {Point[]} points
 * @param {(threads: number) => number} x
 * @param {import("../common/dom.js").Child[]} marks
 */
function threadsPlot(label, unit, points, x, marks) {
    const width = plotWidth();
    const counts = points.map(({ threads }) => threads).reverse();
    const centred = { "text-anchor": "middle" };
    return svg(
        "svg",
        {
            class: "plot",
            viewBox: `0 0 ${width} ${FRAME.height}`,
            role: "img",
            "aria-label": `${label}; the tables have the figures`,
        },
        ...marks,
        ...spacedTicks(counts, x, () => TICK_ROOM).map((threads) =>
            svg("text", { x: x(threads), y: BASELINE + 15, ...centred }, String(threads)),
        ),
        svg("text", { x: (FRAME.left + width) / 2, y: FRAME.height - 4, ...centred }, `${unit}s`),
    );
}

/** @param {Speedup} data */
export function speedupCard({ unit, law, points: columns, curve }) {
    /** @type {Point[]} */
    const points = records(columns);
    const [first, last] = [points[0].threads, curve.threads[curve.threads.length - 1]];
    const right = plotWidth() - FRAME.right;
    const top = Math.max(
        largest(points, ({ threads, speedup }) => Math.max(threads, speedup)),
        ...curve.speedup,
    );
    const x = linearAxis(last, FRAME.left, right).at;
    const yAxis = linearAxis(1.05 * top, BASELINE, FRAME.top);
    const y = (/** @type {number} */ value) => yAxis.at(Math.min(value, 1.05 * top));
    const marks = points.flatMap(({ threads, speedup, low, high }) => {
        const range = low && high && low < high ? ` (${low.toFixed(2)} to ${high.toFixed(2)})` : "";
        const dot = svg("circle", { class: "marker", cx: x(threads), cy: y(speedup), r: 4.5 });
        return [
            svg("path", { class: "whisker", d: `M${x(threads)} ${y(low ?? speedup)}V${y(high ?? speedup)}` }),
            withTip(dot, () => [`${speedup.toFixed(2)}${range} on ${plural(threads, unit)}`]),
        ];
    });
    const predicted = curve.threads.map((threads, i) => `${x(threads)},${y(curve.speedup[i])}`);
    const idealEnd = Math.min(last, top);
    const plot = threadsPlot("Speed-up", unit, points, x, [
        ...gridLines(yAxis, FRAME.left, right, String),
        svg("path", { class: "mark-line", d: `M${x(first)} ${y(first)}L${x(idealEnd)} ${y(idealEnd)}` }),
        svg("g", { class: "trace style1" }, svg("polyline", { points: predicted.join(" ") })),
        svg("g", { class: "trace style0" }, ...marks),
    ]);
    const legend = html(
        "div",
        { class: "legend" },
        legendKey("style0", "measured"),
        legendKey("style1", law),
    );
    return card(
        "speedup-plot",
        "Curve",
        "The speed-up, with 95% intervals. The dashed line is the ideal.",
        plot,
        legend,
    );
}

/** @param {Speedup} data */
export function lossesCard({ unit, causes, points: columns }) {
    /** @type {Point[]} */
    const points = records(columns);
    // Time that was gained comes off the work, so that each bar is threads × elapsed time.
    const partsOf = (/** @type {Point} */ { needed, lost }) => [
        { name: "work", style: "needed", ns: lost.reduce((sum, ns) => sum + Math.min(ns, 0), needed) },
        ...lost.map((ns, i) => ({ name: causes[i], style: `style${i}`, ns })).filter(({ ns }) => ns > 0),
    ];
    const right = plotWidth() - FRAME.right;
    const step = (right - FRAME.left) / points.length;
    const x = (/** @type {number} */ threads) =>
        FRAME.left + step * (points.findIndex((point) => point.threads === threads) + 0.5);
    const tallest = largest(points, (point) => partsOf(point).reduce((sum, { ns }) => sum + ns, 0));
    const yAxis = linearAxis(tallest, BASELINE, FRAME.top);
    const width = Math.min(0.7 * step, WIDEST_BAR);
    const bars = points.flatMap((point) => {
        let below = 0;
        return partsOf(point).map(({ name, style, ns }) => {
            const [bottom, y] = [yAxis.at(below), yAxis.at((below += ns))];
            const box = {
                class: `part ${style}`,
                x: x(point.threads) - width / 2,
                y,
                width,
                height: Math.max(bottom - y, 0),
            };
            return withTip(svg("rect", box), () => [
                `${name}: ${duration(ns)} on ${plural(point.threads, unit)}`,
            ]);
        });
    });
    const styles = new Map(points.flatMap(partsOf).map(({ name, style }) => [name, style]));
    return card(
        "losses-plot",
        "Where the time went",
        `Each bar is ${unit}s × elapsed time, stacked in the order of the key.`,
        threadsPlot("Lost time", unit, points, x, [
            ...gridLines(yAxis, FRAME.left, right, duration),
            ...bars,
        ]),
        html(
            "div",
            { class: "legend" },
            ...[...styles]
                .sort(([, a], [, b]) => a.localeCompare(b))
                .map(([name, style]) => legendKey(style, name)),
        ),
    );
}
