// The differential flame graph: one side's stacks, coloured by what became of each function.
import { choice } from "../common/address.js";
import { largest } from "../common/data.js";
import { html, span } from "../common/dom.js";
import { flameGraph, keptZoom, swatch } from "../common/flame.js";
import { card, switches } from "../common/page.js";

/** @typedef {import("./model.js").DiffFrame} DiffFrame */

/** @type {Record<string, string>} */
const TONE_MARKS = { cool: "▼", warm: "▲" };

/** @param {import("./model.js").Diff} diff */
export function diffFlameCard({ before, after, functions, twins, metric, format }) {
    if (!before[0].total && !after[0].total) return false;
    // What has shrunk is best seen before, and what has grown, after.
    const side = () => choice("side") || (after[0].total < before[0].total ? "Before" : "After");
    const frames = () => (side() === "Before" ? before : after);
    const most = largest(functions, (func) => (func.tone === "plain" ? 0 : Math.abs(func.ownChange)));
    /** @param {DiffFrame} frame */
    function fromTo(frame) {
        const amounts = [frame.total, twins.get(frame)?.total ?? 0].map(format);
        return (side() === "Before" ? amounts : amounts.reverse()).join(" → ");
    }
    const graph = flameGraph({
        keys: ["side"],
        frames,
        root: () => frames()[0],
        selected: () => choice("select"),
        look(frame) {
            const { owner } = frame;
            if (!owner?.tone || owner.tone === "plain")
                return { tone: "plain", heat: 0, notes: [fromTo(frame)] };
            const heat = Math.sqrt(Math.abs(owner.ownChange) / most || 0);
            return { tone: owner.tone, heat, notes: [TONE_MARKS[owner.tone], fromTo(frame)] };
        },
        tip: (frame) => [
            html("div", {}, `With this stack: ${fromTo(frame)}`),
            frame.owner?.tone && html("div", {}, `Own, in all stacks: ${frame.owner.ownText}`),
        ],
        tools: [span("", "Widths from"), ...switches("side", ["Before", "After"], side, keptZoom)],
        legend: [
            swatch("cool", 0.8, "▼ less"),
            swatch("warm", 0.8, "▲ more"),
            swatch("plain", 0, "no verdict"),
        ],
    });
    const guide = `Width is ${metric.title} per run. Colour marks the functions whose own part changed.`;
    return card("flame", "Flame graph", guide, graph);
}
