// The timeline: a lane for each thread, coloured by function. Each pixel shows the step at its middle, so drawing
// takes no longer for a million samples than for a thousand.
import { choose, select, watch } from "../common/address.js";
import { button, fill, html, span } from "../common/dom.js";
import { card, selector } from "../common/page.js";
import { linearAxis } from "../common/plot.js";
import { duration } from "../common/words.js";
import { frameAmounts, LANE_STATES, spanText, stepAfter } from "./lanes.js";

/** @typedef {import("./lanes.js").Timeline} Timeline */
/** @typedef {import("./lanes.js").Span} Span */
/** @typedef {import("./model.js").Func} Func */

const [RUNNING, SPINNING, BLOCKED, QUEUED] = [0, 1, 2, 3];
const FUNCTION_STYLES = ["style1", "style4", "style2", "style3", "style6", "style7"];
const STATE_STYLES = ["others", "style0", "blocked", "style5"];
const [MOST_LANES, LEAST_DRAG, TICK_WIDTH] = [1000, 4, 90]; // The last two in pixels.
// The top and the height of a step, as parts of its lane. So states differ in shape as well as colour.
const STATE_BANDS = [
    [0.25, 0.7],
    [0.42, 0.36],
    [0.53, 0.14],
    [0.53, 0.14],
];
const REGION_BAND = [0.05, 0.15];

/**
 * Whose code each frame is, which library function it may be in, and in which region it lies.
 * @param {Timeline} timeline
 * @param {(Func | undefined)[]} named Of each frame.
 */
function describeFrames({ parent, isRegion }, named) {
    /** @type {{owner?: Func, region?: Func}[]} */
    const frames = [{}];
    for (let i = 1; i < parent.length; i++) {
        const above = frames[parent[i]];
        frames.push({
            owner: named[i]?.folded ? above.owner : named[i],
            region: isRegion[i] ? named[i] : above.region,
        });
    }
    return frames;
}

/**
 * A colour for each of the functions that ran longest, and for each region. A span keeps the whole run's.
 * @param {Timeline} timeline
 * @param {ReturnType<typeof describeFrames>} frames
 */
function chooseStyles(timeline, frames) {
    /** @type {Map<Func, number>} */
    const sums = new Map();
    frameAmounts(timeline, timeline, 1 << RUNNING).forEach((amount, i) => {
        const { owner } = frames[i];
        if (owner && amount) sums.set(owner, (sums.get(owner) ?? 0) + amount);
    });
    const leaders = [...sums].sort((a, b) => b[1] - a[1]).slice(0, FUNCTION_STYLES.length);
    const regions = [...new Set(frames.flatMap(({ region }) => region ?? []))].slice(
        0,
        FUNCTION_STYLES.length,
    );
    return new Map([
        ...leaders.map(([func], i) => /** @type {const} */ ([func, FUNCTION_STYLES[i]])),
        ...regions.map(
            (func, i) => /** @type {const} */ ([func, FUNCTION_STYLES[FUNCTION_STYLES.length - 1 - i]]),
        ),
    ]);
}

/**
 * Fills a band of a lane, with one rectangle for each row of pixels that look alike.
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} band Its top and its height.
 * @param {(x: number) => string | undefined} colourAt
 */
function paintBand(context, [top, height], colourAt) {
    for (let start = 0, x = 1, colour = colourAt(0); x <= context.canvas.width; x++) {
        const next = x < context.canvas.width ? colourAt(x) : undefined;
        if (next === colour) continue;
        if (colour) {
            context.fillStyle = colour;
            context.fillRect(start, top, x - start, height);
        }
        [start, colour] = [x, next];
    }
}

/**
 * @param {import("./lanes.js").Lane} lane
 * @param {number} time
 * @returns {number} -1 between steps.
 */
function stepAt(lane, time) {
    const step = stepAfter(lane, time);
    return lane.starts[step] <= time ? step : -1;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./lanes.js").Lane[]} lanes
 * @param {Span} shown
 * @param {{running: (string | undefined)[], region: (string | undefined)[], state: string[]}} colours The first two by frame.
 */
function paintLanes(canvas, lanes, { from, to }, colours) {
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight];
    const context = canvas.getContext("2d");
    if (!context) return;
    const pitch = canvas.height / lanes.length;
    const steps = new Int32Array(canvas.width);
    lanes.forEach((lane, index) => {
        const place = (/** @type {number[]} */ [top, height]) => [
            Math.round((index + top) * pitch),
            Math.ceil(height * pitch),
        ];
        for (let x = 0; x < steps.length; x++)
            steps[x] = stepAt(lane, from + ((x + 0.5) / steps.length) * (to - from));
        paintBand(context, place(REGION_BAND), (x) =>
            steps[x] < 0 ? undefined : colours.region[lane.frames[steps[x]]],
        );
        for (const state of [RUNNING, SPINNING, BLOCKED, QUEUED])
            paintBand(context, place(STATE_BANDS[state]), (x) =>
                steps[x] < 0 || lane.states[steps[x]] !== state
                    ? undefined
                    : (state === RUNNING && colours.running[lane.frames[steps[x]]]) || colours.state[state],
            );
    });
}

/** @param {Span} shown */
function timeTicks({ from, to }) {
    const width = Math.max(innerWidth - 300, 150);
    const { ticks } = linearAxis(to - from, 0, width, TICK_WIDTH);
    const step = ticks[1] ?? to - from;
    const times = ticks
        .map((tick) => Math.ceil(from / step) * step + tick)
        .filter((time) => time < to - step / 3);
    const label = (/** @type {number} */ time) => `${Number((time / 1e6).toPrecision(9))}\u00a0s`;
    return html(
        "div",
        { class: "ticks", "aria-hidden": true },
        ...times.map((time) =>
            html("span", { style: `left:${(100 * (time - from)) / (to - from)}%` }, label(time)),
        ),
    );
}

/**
 * For the keyboard, and for exact spans.
 * @param {Span} shown
 * @param {boolean} isNarrowed
 */
function spanFields(shown, isNarrowed) {
    const change = () => choose({ span: fields.map(({ value }) => value).join(","), zoom: "" });
    const fields = spanText(shown)
        .split(",")
        .map((value, i) =>
            html("input", {
                type: "number",
                step: "any",
                min: 0,
                value,
                change,
                id: `span-${i}`,
                "aria-label": `${i ? "End" : "Start"} of the span, in seconds`,
            }),
        );
    const reset = isNarrowed && button("Whole run", () => choose({ span: "", zoom: "" }));
    return html("div", { class: "tools" }, "From", fields[0], "to", fields[1], "s", reset);
}

/**
 * A drag chooses a span; anything shorter is a click.
 * @param {HTMLElement} area
 * @param {Span} shown
 * @param {(time: number, down: number, isClick: boolean) => void} point `down` is from 0 to 1.
 */
function followPointer(area, { from, to }, point) {
    const band = html("div", { class: "dragged", hidden: true });
    let startX = NaN;
    /** @param {number} x */
    function across(x) {
        const { left, width } = area.getBoundingClientRect();
        return Math.min(Math.max((x - left) / width, 0), 1);
    }
    /** @param {PointerEvent} event */
    function follow({ type, clientX, clientY }) {
        const [low, high] = [across(Math.min(startX, clientX)), across(Math.max(startX, clientX))];
        const isDrag = Math.abs(clientX - startX) >= LEAST_DRAG;
        const isEnd = type === "pointerup" && !isNaN(startX);
        const { top, height } = area.getBoundingClientRect();
        band.hidden = !isDrag || isEnd;
        band.style.cssText = `left:${100 * low}%;width:${100 * (high - low)}%`;
        if (isEnd) startX = NaN;
        if (isEnd && isDrag)
            choose({
                span: spanText({ from: from + low * (to - from), to: from + high * (to - from) }),
                zoom: "",
            });
        else point(from + across(clientX) * (to - from), (clientY - top) / height, isEnd);
    }
    area.addEventListener("pointerdown", (event) => {
        if (event.button) return;
        startX = event.clientX;
        area.setPointerCapture(event.pointerId);
    });
    area.addEventListener("pointercancel", () => ([startX, band.hidden] = [NaN, true]));
    area.addEventListener("pointermove", follow);
    area.addEventListener("pointerup", follow);
    area.append(band);
}

/**
 * @param {Timeline} timeline
 * @param {Span | undefined} chosen
 * @param {(Func | undefined)[]} named The function of each of the timeline's frames.
 */
export function timelineCard(timeline, chosen, named) {
    const shown = chosen ?? timeline;
    const active = timeline.lanes.filter((lane) => lane.starts[stepAfter(lane, shown.from)] < shown.to);
    const lanes = active.slice(0, MOST_LANES);
    const frames = describeFrames(timeline, named);
    const styles = chooseStyles(timeline, frames);
    const key = (
        /** @type {string} */ style,
        /** @type {import("../common/dom.js").Child} */ label,
        shape = "",
    ) => span("swatch", html("i", { class: `${style} ${shape}`, "data-style": style }), label);
    const legend = html(
        "div",
        { class: "legend" },
        ...[...styles].map(([func, style]) =>
            key(style, selector(func), func.name.startsWith("[region") ? "thin" : ""),
        ),
        ...STATE_STYLES.map((style, state) =>
            key(style, state ? LANE_STATES[state] : "other functions", state ? "thin" : ""),
        ),
        spanFields(shown, Boolean(chosen)),
    );

    const canvas = html("canvas", {
        role: "img",
        "aria-label": "What each thread did over time; the tables have the figures",
    });
    const colourOf = (/** @type {string} */ style) =>
        getComputedStyle(legend.querySelector(`[data-style=${style}]`) ?? legend).color;
    function paint() {
        if (!canvas.isConnected) return;
        const byFunction = new Map([...styles].map(([func, style]) => [func, colourOf(style)]));
        const state = STATE_STYLES.map(colourOf);
        paintLanes(canvas, lanes, shown, {
            running: frames.map(({ owner }) => owner && byFunction.get(owner)),
            region: frames.map(({ region }) => region && (byFunction.get(region) ?? state[RUNNING])),
            state,
        });
    }
    new ResizeObserver(paint).observe(canvas);
    watch(["theme"], paint);

    const status = html("p", { class: "pointed on-screen" }, "\u00a0");
    const area = html("div", { class: "area" }, canvas);
    followPointer(area, shown, (time, down, isClick) => {
        const lane = lanes[Math.floor(down * lanes.length)];
        const step = lane ? stepAt(lane, time) : -1;
        if (step < 0) return fill(status, "\u00a0");
        const [frame, state] = [lane.frames[step], lane.states[step]];
        const { region } = frames[frame];
        const owner =
            frames[state === SPINNING ? timeline.parent[frame] : frame].owner ?? frames[frame].owner;
        const call = named[frame]?.folded ? `${named[frame].name}, from ` : "";
        const where = owner && state !== QUEUED ? ` in ${call}${owner.name}` : "";
        fill(
            status,
            `${lane.name} at ${duration(1e3 * time)}: ${LANE_STATES[state]}${where} ${region?.name ?? ""}`,
        );
        if (isClick && owner) select(owner.key);
    });
    const names = html(
        "div",
        { class: "names" },
        ...lanes.map(({ name }) => html("div", { title: name }, name)),
    );
    const guide = chosen
        ? "The views below show only this span, without calls, which have no time."
        : "Drag over a span to narrow the other views to it. Click to select a function.";
    const omitted =
        active.length > lanes.length &&
        html(
            "p",
            { class: "sentence footnote" },
            `Only the first ${MOST_LANES} threads of the span are drawn.`,
        );
    return card(
        "timeline",
        "Timeline",
        guide,
        html(
            "div",
            { class: `lanes ${lanes.length > 16 ? "dense" : ""}` },
            names,
            area,
            html("div"),
            timeTicks(shown),
        ),
        status,
        legend,
        omitted,
    );
}
