// Every submission's amount of the metric, from the least to the most.
import { select, searchTest, watch } from "../common/address.js";
import { html, svg } from "../common/dom.js";
import { card } from "../common/page.js";
import { gridLines, logAxis, plotWidth, tickFormat } from "../common/plot.js";
import { withTip } from "../common/tooltip.js";
import { amountFormat } from "../common/words.js";
import { isWanted, searchText } from "./model.js";

/** @param {import("./model.js").Class} group */
export function rankingCard({ submissions, baselineAmount, metric, selected }) {
    const ranked = submissions
        .flatMap((row) => (row.amount?.value ? [{ row, ...row.amount }] : []))
        .sort((a, b) => a.value - b.value);
    if (!ranked.length) return false;
    const [width, height, left] = [plotWidth(), 180, 66];
    const axis = logAxis(
        [...ranked.map(({ value }) => value), baselineAmount ?? 0],
        height - 8,
        8,
        metric.unit === "ns",
    );
    const step = (width - left) / ranked.length;
    const dots = ranked.map(({ row, value, low, high }, i) => {
        const x = left + (i + 0.5) * step;
        const dot = svg(
            "g",
            { class: "dot", click: () => select(row.key) },
            low !== undefined &&
                svg("path", {
                    d: `M${x} ${low && low > 0 ? axis.at(low) : height}V${high ? axis.at(high) : 0}`,
                }),
            svg("circle", { cx: x, cy: axis.at(value), r: Math.max(Math.min(step / 2, 5), 2) }),
        );
        return withTip(dot, () => [
            html("strong", {}, row.name),
            html("div", {}, amountFormat(metric)(value)),
        ]);
    });
    watch(["select", "find", "only"], () => {
        const test = searchTest();
        ranked.forEach(({ row }, i) => {
            dots[i].setAttribute("aria-current", String(row === selected()));
            dots[i].classList.toggle("unmatched", !isWanted(row) || Boolean(test && !test(searchText(row))));
        });
    });
    const level = baselineAmount && axis.at(baselineAmount);
    const plot = svg(
        "svg",
        {
            class: "plot",
            viewBox: `0 0 ${width} ${height}`,
            role: "img",
            "aria-label": `${metric.title}; the table has the figures`,
        },
        ...gridLines(axis, left, width, tickFormat(metric)),
        level ? svg("path", { class: "mark-line", d: `M${left} ${level}H${width}` }) : null,
        level ? svg("text", { x: left + 4, y: level - 4 }, "baseline") : null,
        ...dots,
    );
    return card(
        "ranking",
        metric.title,
        "One dot for each profile, the least first, with a 95% interval if it has several runs.",
        plot,
    );
}
