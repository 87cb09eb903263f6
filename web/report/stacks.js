// The report's flame graph: its colours, its notes and its inversion.
import { choice, choose, watch } from "../common/address.js";
import { largest } from "../common/data.js";
import { button, fill, html, span } from "../common/dom.js";
import { flameGraph, keptZoom, swatch } from "../common/flame.js";
import { card, switches } from "../common/page.js";
import { explained, term } from "../common/terms.js";
import { invertTree } from "../common/tree.js";
import { duration, percent, plural } from "../common/words.js";
import { callsText, functionLook } from "./cells.js";
import { eventFormat } from "./events.js";
import { TERMS } from "./glossary.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Profile} Profile */
/** @typedef {import("../common/tree.js").Frame<Func>} StackFrame */

/**
 * What the widths can stand for: time, or an event.
 * @typedef {object} Measure
 * @property {string} name
 * @property {(amount: number) => string} format
 * @property {number[]} own For each function.
 * @property {number} most The largest of those.
 * @property {StackFrame[]} frames
 * @property {StackFrame} inverted
 */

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
 * @param {Measure} measure
 * @param {StackFrame} frame
 */
function frameTip(profile, { format, frames }, frame) {
    const { owner, total, self } = frame;
    const arc = arcInto(frame);
    const isExact = Boolean(callsOfFrame(profile, frame));
    const lines = [
        owner && (owner.isLeaf ? "System library code" : profile.place(owner)),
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
 * @returns {Measure[]} Those that have anything to show, the preferred one first.
 */
function flameMeasures({ frames, events, functions }) {
    const time = {
        name: "time",
        format: duration,
        frames,
        own: functions.map(({ own }) => own),
        ranks: false,
    };
    return [time, ...events.map((event) => ({ ...event, format: eventFormat(event) }))]
        .filter((measure) => measure.frames[0].total > 0)
        .sort((a, b) => Number(b.ranks) - Number(a.ranks))
        .map((measure) => ({
            ...measure,
            most: largest(measure.own, Number),
            inverted: invertTree(measure.frames),
        }));
}

/** @param {Profile} profile */
export function flameCard(profile) {
    const measures = flameMeasures(profile);
    if (!measures.length) return false;
    const measure = () => measures.find(({ name }) => name === choice("measure")) ?? measures[0];
    const names = measures.length > 1 ? measures.map(({ name }) => name) : [];
    const invert = button("Invert", () => choose({ invert: choice("invert") ? "" : "1", ...keptZoom() }));
    const guide = span("");
    watch(["invert", "measure"], () => {
        invert.setAttribute("aria-pressed", String(Boolean(choice("invert"))));
        const below = choice("invert") ? "its callers" : "those that it called";
        const lead = `Width is ${measure().name}. Under each function on the `;
        fill(guide, lead, term(TERMS.stack, "stack"), ` are ${below}. `, span("on-screen", "Click to zoom."));
    });
    const graph = flameGraph({
        keys: ["invert", "measure"],
        frames: () => measure().frames,
        root: () => (choice("invert") ? measure().inverted : measure().frames[0]),
        selected: () => profile.selected()?.key ?? "",
        look(frame) {
            const { format, frames, own, most } = measure();
            const share = (profile.run.estimated ? "~" : "") + percent(frame.total / frames[0].total);
            const notes = [frame.parent ? share : format(frame.total), ...callsNote(profile, frame)];
            return { ...functionLook(frame.owner, own[frame.owner?.index ?? -1] / most), notes };
        },
        tip: (frame) => frameTip(profile, measure(), frame),
        tools: [
            ...switches("measure", names, () => measure().name, keptZoom),
            explained(invert, TERMS.invert),
        ],
        legend: [
            swatch("warm", 0.05, "your code"),
            swatch("warm", 1, span("", "with a large ", term(TERMS.own, "own share"))),
            swatch("cool", 0.1, "system libraries"),
        ],
    });
    return card("flame", "Flame graph", guide, graph);
}
