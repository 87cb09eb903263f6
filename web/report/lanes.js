// The timeline, as analyzer/report/html/timeline.c writes it, and a view's figures over a span of it. Times are in
// microseconds.
import { choice } from "../common/address.js";
import { records } from "../common/data.js";

/**
 * @typedef {object} Lane What one thread did, in steps that never overlap.
 * @property {string} name
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Uint32Array} frames
 * @property {Uint8Array} states Indexes into LANE_STATES.
 */

/**
 * @typedef {object} Timeline
 * @property {Lane[]} lanes
 * @property {number[]} parent Of each frame. Frame 0 is the root, and a parent precedes its children.
 * @property {number[]} line
 * @property {number[]} isRegion
 * @property {number} from
 * @property {number} to
 */

/** @typedef {{from: number, to: number}} Span */

export const LANE_STATES = ["running", "spinning", "waiting", "waiting for a CPU"];
const [FIRST_DIGIT, DIGIT_BASE] = [63, 32];

/**
 * @param {{name: string, steps: string}} lane
 * @returns {Lane}
 */
function readLane({ name, steps }) {
    let at = 0;
    function next() {
        let [number, scale] = [0, 1];
        for (let digit = DIGIT_BASE; digit >= DIGIT_BASE; scale *= DIGIT_BASE) {
            digit = steps.charCodeAt(at++) - FIRST_DIGIT;
            number += (digit % DIGIT_BASE) * scale;
        }
        return number;
    }
    let numbers = 0;
    for (let i = 0; i < steps.length; i++) if (steps.charCodeAt(i) - FIRST_DIGIT < DIGIT_BASE) numbers++;
    const size = numbers / 3;
    const [starts, ends] = [new Float64Array(size), new Float64Array(size)];
    const [frames, states] = [new Uint32Array(size), new Uint8Array(size)];
    for (let i = 0, reached = 0; i < size; i++) {
        starts[i] = reached + next();
        ends[i] = reached = starts[i] + next();
        const code = next();
        frames[i] = code / LANE_STATES.length;
        states[i] = code % LANE_STATES.length;
    }
    return { name, starts, ends, frames, states };
}

/**
 * @param {any} data
 * @returns {Timeline | undefined}
 */
export function readTimeline(data) {
    return data && { ...data, lanes: records(data.lanes).map(readLane) };
}

/**
 * The first step that ends after this time.
 * @param {Lane} lane
 * @param {number} time
 */
export function stepAfter({ ends }, time) {
    let [low, high] = [0, ends.length];
    while (low < high) {
        const middle = (low + high) >>> 1;
        if (ends[middle] > time) high = middle;
        else low = middle + 1;
    }
    return low;
}

/**
 * The address has it in seconds, as --span does.
 * @param {Timeline} timeline
 * @returns {Span | undefined}
 */
export function chosenSpan(timeline) {
    const [first, second] = choice("span")
        .split(",")
        .map((seconds) => 1e6 * Number(seconds));
    const [from, to] = [Math.max(first, timeline.from), Math.min(second, timeline.to)];
    return from < to ? { from, to } : undefined;
}

/** @param {Span} span */
export function spanText({ from, to }) {
    return [from, to].map((time) => Math.round(time) / 1e6).join(",");
}

/**
 * The nanoseconds at each frame.
 * @param {Timeline} timeline
 * @param {Span} span
 * @param {number} wanted A bit for each state that counts.
 */
export function frameAmounts(timeline, { from, to }, wanted) {
    const amounts = new Float64Array(timeline.parent.length);
    for (const lane of timeline.lanes) {
        const { starts, ends, frames, states } = lane;
        for (let i = stepAfter(lane, from); i < starts.length && starts[i] < to; i++)
            if ((wanted >> states[i]) & 1)
                amounts[frames[i]] += 1e3 * (Math.min(ends[i], to) - Math.max(starts[i], from));
    }
    return amounts;
}
