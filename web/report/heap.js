// The heap over time, from what analyzer/report/html/heap.c writes.
import { select } from "../common/address.js";
import { records } from "../common/data.js";
import { html, svg } from "../common/dom.js";
import { card, selector } from "../common/page.js";
import { gridLines, legendKey, linearAxis, plotWidth } from "../common/plot.js";
import { withTip } from "../common/tooltip.js";
import { amountFormat, duration } from "../common/words.js";

const HEAP_FRAME = { height: 240, left: 62, right: 24, top: 10, bottom: 22 };
const TIME_LABEL_ROOM = 70; // In pixels.

/**
 * @param {{elapsed: number, owners: Record<string, unknown[]>}} heap
 * @param {import("./model.js").Func[]} functions
 */
export function heapCard({ elapsed, owners: columns }, functions) {
    /** @type {{row: number | null, bytes: number[]}[]} */
    const owners = records(columns);
    const size = amountFormat({ title: "", unit: "bytes" });
    const { height, left, top } = HEAP_FRAME;
    const [width, bottom] = [plotWidth(), height - HEAP_FRAME.bottom];
    const totals = owners[0].bytes.map((_, step) => owners.reduce((sum, { bytes }) => sum + bytes[step], 0));
    const xAxis = linearAxis(elapsed, left, width - HEAP_FRAME.right, TIME_LABEL_ROOM);
    const yAxis = linearAxis(Math.max(...totals), bottom, top);
    const x = (/** @type {number} */ step) => xAxis.at((step * elapsed) / totals.length);
    /** @param {number[]} levels */
    const corners = (levels) =>
        levels.flatMap((level, step) => [step, step + 1].map((edge) => `${x(edge)},${yAxis.at(level)}`));

    let below = totals.map(() => 0);
    const bands = owners.map(({ row, bytes }, i) => {
        const func = row === null ? undefined : functions[row];
        const style = func ? `style${i}` : "style8";
        const above = below.map((level, step) => level + bytes[step]);
        const points = [...corners(above), ...corners(below).reverse()].join(" ");
        below = above;
        const shape = svg("polygon", {
            class: `trace ${style}`,
            points,
            click: () => func && select(func.key),
        });
        return {
            key: legendKey(style, func ? selector(func) : "others"),
            shape: withTip(shape, () => [
                html("strong", {}, func?.name ?? "others"),
                html("div", {}, `up to ${size(Math.max(...bytes))}`),
            ]),
        };
    });
    const label = "The heap over time; the table has the figures of its peak";
    const plot = svg(
        "svg",
        { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
        ...gridLines(yAxis, left, width - HEAP_FRAME.right, size),
        ...bands.map(({ shape }) => shape),
        ...xAxis.ticks.map((ns) =>
            svg("text", { x: xAxis.at(ns), y: bottom + 15, "text-anchor": "middle" }, duration(ns)),
        ),
    );
    return card(
        "heap-plot",
        "Heap over time",
        "Live bytes by elapsed time, stacked by the function that allocated them.",
        plot,
        html("div", { class: "legend" }, ...bands.map(({ key }) => key)),
    );
}
