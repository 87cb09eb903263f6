// Every submission's CPU time, from the fastest to the slowest.
import { select, searchTest, watch } from "../common/address.js";
import { html, svg } from "../common/dom.js";
import { card } from "../common/page.js";
import { briefDuration, gridLines, logAxis, plotWidth } from "../common/plot.js";
import { withTip } from "../common/tooltip.js";
import { duration } from "../common/words.js";

/** @param {import("./model.js").Class} group */
export function rankingCard({ submissions, baselineCpu, selected }) {
    const timed = submissions
        .flatMap((row) => (row.cpu?.value ? [{ row, ...row.cpu, value: row.cpu.value }] : []))
        .sort((a, b) => a.value - b.value);
    if (!timed.length) return false;
    const [width, height, left] = [plotWidth(), 180, 56];
    const axis = logAxis([...timed.map(({ value }) => value), baselineCpu ?? 0], height - 8, 8, true);
    const step = (width - left) / timed.length;
    const dots = timed.map(({ row, value, low, high }, i) => {
        const x = left + (i + 0.5) * step;
        const dot = svg(
            "g",
            { class: "dot", click: () => select(row.key) },
            row.runs > 1 &&
                svg("path", {
                    d: `M${x} ${low && low > 0 ? axis.at(low) : height}V${high ? axis.at(high) : 0}`,
                }),
            svg("circle", { cx: x, cy: axis.at(value), r: Math.max(Math.min(step / 2, 5), 2) }),
        );
        return withTip(dot, () => [html("strong", {}, row.name), html("div", {}, duration(value))]);
    });
    watch(["select", "find"], () => {
        const test = searchTest();
        timed.forEach(({ row }, i) => {
            dots[i].setAttribute("aria-current", String(row === selected()));
            dots[i].classList.toggle("unmatched", Boolean(test && !test(row.name)));
        });
    });
    const level = baselineCpu && axis.at(baselineCpu);
    const plot = svg(
        "svg",
        {
            class: "plot",
            viewBox: `0 0 ${width} ${height}`,
            role: "img",
            "aria-label": "CPU times; the table has the figures",
        },
        ...gridLines(axis, left, width, briefDuration),
        level ? svg("path", { class: "mark-line", d: `M${left} ${level}H${width}` }) : null,
        level ? svg("text", { x: left + 4, y: level - 4 }, "baseline") : null,
        ...dots,
    );
    return card(
        "ranking",
        "CPU time",
        "One dot for each profile, fastest first, with a 95% interval if it has several runs.",
        plot,
    );
}
