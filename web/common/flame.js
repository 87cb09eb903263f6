// A flame graph, with the root on top. Only frames wide enough to see become elements.
import { choice, choose, searchTest, select, watch } from "./address.js";
import { button, fill, html, span } from "./dom.js";
import { withTip } from "./tooltip.js";
import { frameOf, weightUnder } from "./tree.js";
import { percent, plural } from "./words.js";

const NARROWEST_FRAME = 0.002; // Of the graph's width.
const NARROWEST_LABEL = 0.04;
const MOST_FRAMES = 3000;
const MOST_ANCESTORS = 4;
const [SCREEN_LEVELS, PAPER_LEVELS] = [16, 44]; // As in flame.css.

/**
 * @template F
 * @typedef {import("./tree.js").Frame<F>} Frame
 */

/**
 * @template F
 * @typedef {{frame: Frame<F>, left: number, width: number, level: number}} Box
 */

/**
 * @template F
 * @typedef {object} FlameOptions
 * @property {string[]} keys Those in the address that choose among trees.
 * @property {() => Frame<F>[]} frames The whole top-down tree, in preorder.
 * @property {() => Frame<F>} root Of the tree to draw now.
 * @property {() => string} selected
 * @property {(frame: Frame<F>) => {tone: string, heat: number, notes: string[]}} look Heat is from 0 to 1.
 * @property {(frame: Frame<F>) => import("./dom.js").Child[]} tip
 * @property {import("./dom.js").Child[]} tools
 * @property {import("./dom.js").Child[]} legend
 */

/**
 * The address holds a zoom as the places of a frame and its ancestors among their siblings, or as "@" and the
 * key of a function, which has a meaning in every tree.
 * @template F
 * @param {Frame<F>} frame
 */
function pathTo(frame) {
    const places = [];
    for (; frame.parent; frame = frame.parent) places.push(frame.parent.children().indexOf(frame));
    return places.reverse().join(".");
}

/** What to choose along with another tree, so that the zoom follows the selection into it. */
export function keptZoom() {
    return { zoom: choice("zoom") && choice("select") && `@${choice("select")}` };
}

/**
 * @template {{key: string}} F
 * @param {Frame<F>[]} frames
 * @param {Frame<F>} root
 * @param {string} path
 */
function frameAt(frames, root, path) {
    if (path.startsWith("@")) return frameOf(frames, root, path.slice(1)) ?? root;
    return (path.match(/\d+/g) ?? []).reduce(
        (frame, place) => frame.children()[Number(place)] ?? frame,
        root,
    );
}

/**
 * @template F
 * @param {Frame<F>} root
 * @param {Frame<F>} focus The frame that fills the width.
 * @returns {Box<F>[]} Level by level, from left to right.
 */
function arrangeFrames(root, focus) {
    const stack = [focus];
    while (stack[0].parent && stack.length < MOST_ANCESTORS) stack.unshift(stack[0].parent);
    if (stack[0] !== root) stack.unshift(root);
    const boxes = stack.map((frame, level) => ({ frame, left: 0, width: 1, level }));
    for (let i = boxes.length - 1; i < boxes.length; i++) {
        const { frame, level } = boxes[i];
        if (boxes.length > MOST_FRAMES && level > boxes[i - 1].level) break;
        let { left } = boxes[i];
        for (const child of frame.children()) {
            const width = child.total / focus.total;
            if (!(width >= NARROWEST_FRAME)) break;
            boxes.push({ frame: child, left, width, level: level + 1 });
            left += width;
        }
    }
    return boxes;
}

/**
 * @template F
 * @param {Box<F>[]} boxes
 * @param {number} index
 * @param {string} key
 * @returns {number} The box to which an arrow key leads, or -1.
 */
function neighbourBox(boxes, index, key) {
    const { frame, level } = boxes[index];
    if (key === "ArrowUp") return level <= 1 ? 0 : boxes.findIndex((box) => box.frame === frame.parent);
    if (key === "ArrowDown" && !level) return Math.min(1, boxes.length - 1);
    if (key === "ArrowDown") return boxes.findIndex((box) => box.frame.parent === frame);
    const next = index + (key === "ArrowLeft" ? -1 : 1);
    return boxes[next]?.level === level ? next : -1;
}

/** @param {Frame<{name: string}>} frame */
function frameName({ owner, parent }) {
    return owner?.name ?? (parent ? "(smaller calls)" : choice("span") ? "whole span" : "whole run");
}

/**
 * @param {string} tone
 * @param {number} heat
 * @param {import("./dom.js").Child} label
 */
export function swatch(tone, heat, label) {
    return span("swatch", html("i", { class: tone, style: `--heat:${heat}` }), label);
}

/**
 * @template {{name: string, key: string}} F
 * @param {FlameOptions<F>} options
 */
export function flameGraph({ keys, frames, root, selected, look, tip, tools, legend }) {
    const canvas = html("div", {
        class: "flame",
        role: "group",
        "aria-label": "Stacks; arrow keys move, Enter zooms",
    });
    const viewport = html("div", { class: "flame-viewport", tabindex: -1 }, canvas);
    const found = html("span", { class: "found", role: "status" });
    const reset = button("Reset zoom", () => choose({ zoom: "" }));
    const zoom = button("Zoom to selection", () => select(selected(), { zoom: `@${selected()}` }));
    const [depthNote, paperNote] = [span("on-screen"), span("on-paper")];
    /** @type {Box<F>[]} */
    let boxes = [];
    /** @type {HTMLElement[]} */
    let elements = [];

    /**
     * @param {Box<F>} box
     * @param {Frame<F>} focus
     */
    function frameElement({ frame, left, width, level }, focus) {
        const { tone, heat, notes } = look(frame);
        const skipped = level ? 0 : focus.depth - MOST_ANCESTORS;
        if (skipped > 0) notes.push(`(${plural(skipped, "level")} not shown below)`);
        const attributes = {
            type: "button",
            class: `frame ${tone} ${frame.depth < focus.depth ? "ancestor" : ""}`,
            style: `left:${100 * left}%;width:${100 * width}%;--level:${level};--heat:${heat.toFixed(2)}`,
            tabindex: frame === focus ? 0 : -1,
            "aria-label": [frameName(frame), ...notes].join(", "),
            click: () => select(frame.owner?.key ?? choice("select"), { zoom: pathTo(frame) }),
        };
        const label =
            width >= NARROWEST_LABEL &&
            span(
                "",
                html("b", {}, html("bdi", {}, frameName(frame))),
                ...notes.map((note) => html("small", {}, note)),
            );
        return withTip(html("button", attributes, label), () => [
            html("strong", {}, frameName(frame)),
            ...tip(frame),
        ]);
    }

    canvas.addEventListener("keydown", (event) => {
        if (event.key === "Escape") choose({ zoom: "" });
        const index = elements.findIndex((element) => element === event.target);
        if (!event.key.startsWith("Arrow") || event.altKey || index < 0) return;
        event.preventDefault();
        elements[neighbourBox(boxes, index, event.key)]?.focus();
    });

    watch(["zoom", ...keys], () => {
        const focus = frameAt(frames(), root(), choice("zoom"));
        const hadFocus = canvas.contains(document.activeElement);
        boxes = arrangeFrames(root(), focus);
        elements = boxes.map((box) => frameElement(box, focus));
        fill(canvas, ...elements);
        const levels = boxes[boxes.length - 1].level + 1;
        canvas.style.setProperty("--levels", String(levels));
        // Zooming never shrinks the graph, which would move the page under the pointer.
        viewport.style.minHeight = focus.parent
            ? viewport.style.minHeight || `${viewport.offsetHeight}px`
            : "";
        viewport.scrollTop = 0;
        depthNote.textContent = levels > SCREEN_LEVELS ? `↓ ${levels} levels` : "";
        paperNote.textContent = levels > PAPER_LEVELS ? `Showing ${PAPER_LEVELS} of ${levels} levels.` : "";
        reset.disabled = !focus.parent;
        if (hadFocus) elements[boxes.findIndex((box) => box.frame === focus)].focus({ preventScroll: true });
    });
    watch(["zoom", ...keys, "find", "select"], () => {
        const test = searchTest();
        const key = selected();
        boxes.forEach(({ frame: { owner } }, i) => {
            elements[i].classList.toggle("match", Boolean(owner && test?.(owner.name)));
            elements[i].setAttribute("aria-current", String(owner?.key === key));
        });
        canvas.classList.toggle("searching", Boolean(test));
        zoom.disabled = !frameOf(frames(), frames()[0], key);
    });
    watch(["find", ...keys], () => {
        const test = searchTest();
        const weight = test ? weightUnder(frames(), ({ name }) => test(name)) : 0;
        found.textContent = test
            ? `Matches hold ${percent(weight && weight / frames()[0].total)} of the run`
            : "";
    });

    const controls = html("div", { class: "tools" }, found, ...tools, zoom, reset);
    return html(
        "div",
        {},
        viewport,
        html("div", { class: "legend" }, ...legend, depthNote, paperNote, controls),
    );
}
