// The differential flame graph: one side's stacks, coloured by what became of each function.
import { choice } from "../common/address.js";
import { largest } from "../common/data.js";
import { html, span } from "../common/dom.js";
import { flameGraph, keptZoom, swatch } from "../common/flame.js";
import { card, switches } from "../common/page.js";
import { term } from "../common/terms.js";
import { difference } from "./model.js";
import { DIFF_TERMS, fromTo, signedDuration, VERDICTS } from "./verdicts.js";

/** @typedef {import("./model.js").DiffFrame} DiffFrame */

/**
 * A library function is judged with its caller, whose own time includes it.
 * @param {DiffFrame} frame
 */
function judgedFunction({ owner, parent }) {
    const judged = owner && !owner.own ? parent?.owner : owner;
    return judged?.own ? judged : undefined;
}

/** @param {import("./model.js").Diff} diff */
export function diffFlameCard({ before, after, functions, twins, whole }) {
    if (!before.frames[0].total && !after.frames[0].total) return false;
    // What has shrunk is best seen before, and what has grown, after.
    const side = () => choice("side") || (difference(whole) < 0 ? "Before" : "After");
    const frames = () => (side() === "Before" ? before : after).frames;
    const most = largest(functions, ({ own }) => (own.verdict === "same" ? 0 : Math.abs(difference(own))));
    /** @param {DiffFrame} frame */
    function timesOf(frame) {
        const other = twins.get(frame)?.total ?? 0;
        return side() === "Before"
            ? { before: frame.total, after: other }
            : { before: other, after: frame.total };
    }
    const graph = flameGraph({
        keys: ["side"],
        frames,
        root: () => frames()[0],
        selected: () => choice("select"),
        look(frame) {
            const own = judgedFunction(frame)?.own;
            const time = timesOf(frame);
            if (!own || own.verdict === "same") return { tone: "plain", heat: 0, notes: [fromTo(time)] };
            const { text, tone } = VERDICTS[own.verdict];
            if (!frame.owner?.own) {
                const agrees = Math.sign(difference(time)) === Math.sign(difference(own));
                return { tone: agrees ? tone : "plain", heat: 0, notes: [fromTo(time)] };
            }
            return {
                tone,
                heat: Math.sqrt(Math.abs(difference(own)) / most || 0),
                notes: [text[0], fromTo(time)],
            };
        },
        tip(frame) {
            const func = judgedFunction(frame);
            const time = timesOf(frame);
            return [
                html("div", {}, `With this stack: ${fromTo(time)} (${signedDuration(difference(time))})`),
                func &&
                    html(
                        "div",
                        {},
                        `Own time of ${func.name}: ${fromTo(func.own)}, ${VERDICTS[func.own.verdict].text}`,
                    ),
            ];
        },
        tools: [span("", "Widths from"), ...switches("side", ["Before", "After"], side, keptZoom)],
        legend: Object.values(VERDICTS)
            .filter((_, i) => i < 2 || i > 3)
            .map(({ text, tone }) => swatch(tone, 0.8, text)),
    });
    const guide = span(
        "",
        "Width is time per run on that ",
        term(DIFF_TERMS.stack, "stack"),
        "; colour marks the functions whose own time changed.",
    );
    return card("flame", "Flame graph", guide, graph);
}
