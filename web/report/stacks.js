// The report's flame graph: its colours, its notes and its inversion.
import { choice, choose, watch } from "../common/address.js";
import { button, fill, html, span } from "../common/dom.js";
import { flameGraph, keptZoom, swatch } from "../common/flame.js";
import { card } from "../common/page.js";
import { explained, term } from "../common/terms.js";
import { invertTree } from "../common/tree.js";
import { percent, plural } from "../common/words.js";
import { callsText, functionLook } from "./cells.js";
import { TERMS } from "./glossary.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Profile} Profile */
/** @typedef {import("../common/tree.js").Frame<Func>} StackFrame */

/** @param {StackFrame} frame */
function arcInto({ owner, parent, index }) {
    const [caller, callee] = index < 0 ? [owner, parent?.owner] : [parent?.owner, owner];
    return callee?.callers.find((arc) => arc.caller === caller);
}

/**
 * Calls are counted for each caller and callee, not for each stack, so not every frame has a count.
 * @param {Profile} profile
 * @param {StackFrame} frame
 */
function callsOfFrame(profile, frame) {
    if (frame.index >= 0) return profile.frameCalls[frame.index];
    if (frame.depth === 1) return frame.owner?.inlined ? 0 : frame.owner?.calls;
    return frame.depth === 2 && !frame.parent?.owner?.inlined ? arcInto(frame)?.calls : 0;
}

/**
 * @param {Profile} profile
 * @param {StackFrame} frame
 */
function callsNote(profile, frame) {
    const [calls, arc] = [callsOfFrame(profile, frame), arcInto(frame)];
    if (calls) return [plural(calls, "call")];
    return arc?.calls && arc.calls > 1 && !arc.callee.inlined ? [`part of ${plural(arc.calls, "call")}`] : [];
}

/**
 * @param {Profile} profile
 * @param {StackFrame} frame
 */
function frameTip(profile, frame) {
    const { format, frames } = profile;
    const { owner, total, self } = frame;
    const arc = arcInto(frame);
    const isExact = Boolean(callsOfFrame(profile, frame));
    const lines = [
        owner && (owner.folded ? "System library code" : owner.place),
        `${format(total)}, ${percent(total / frames[0].total)} of the run`,
        self > 0 && self < total && `${format(self)} of that in its own code`,
        arc?.calls &&
            `${plural(arc.calls, "call")} ${frame.index < 0 ? `to ${arc.callee.name}` : `from ${arc.caller.name}`}` +
                (isExact ? "" : ", over all stacks"),
        owner &&
            owner.calls !== null &&
            owner.calls !== arc?.calls &&
            `Calls from anywhere: ${callsText(owner)}`,
    ];
    return lines.map((line) => (line ? html("div", {}, line) : null));
}

/**
 * @param {Profile} profile
 * @param {boolean} opensInverted
 */
export function flameCard(profile, opensInverted) {
    const { frames, format, metric, costliest } = profile;
    if (!frames[0].total) return false;
    const inverted = invertTree(frames);
    const isInverted = () => (choice("invert") ? choice("invert") === "1" : opensInverted);
    const invert = button("Invert", () => choose({ invert: isInverted() ? "0" : "1", ...keptZoom() }));
    const guide = span("");
    watch(["invert"], () => {
        invert.setAttribute("aria-pressed", String(isInverted()));
        const below = isInverted() ? "its callers" : "those that it called";
        const lead = `Width is ${metric.title}. Under each function on the `;
        fill(guide, lead, term(TERMS.stack, "stack"), ` are ${below}. `, span("on-screen", "Click to zoom."));
    });
    const graph = flameGraph({
        keys: ["invert"],
        frames: () => frames,
        root: () => (isInverted() ? inverted : frames[0]),
        selected: () => profile.selected()?.key ?? "",
        look(frame) {
            const share = (metric.estimated ? "~" : "") + percent(frame.total / frames[0].total);
            const notes = [frame.parent ? share : format(frame.total), ...callsNote(profile, frame)];
            return { ...functionLook(frame.owner, (frame.owner?.own ?? 0) / costliest.own), notes };
        },
        tip: (frame) => frameTip(profile, frame),
        tools: [explained(invert, TERMS.invert)],
        legend: [
            swatch("warm", 0.05, "your code"),
            swatch("warm", 1, span("", "with a large ", term(TERMS.own, "own share"))),
            swatch("cool", 0.1, "system libraries"),
        ],
    });
    return card("flame", "Flame graph", guide, graph);
}
