// Where a call graph's boxes and arrows go: in layers, with callers above their callees.
import { shorten } from "../common/words.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Arc} Arc */
/** @typedef {[x: number, y: number]} Point */
/** @typedef {{func: Func, x: number, y: number, width: number}} PlacedNode By its centre. */
/** @typedef {{arc: Arc, curve: Point[], label: Point}} PlacedArc A start, then three points for each Bézier. */
/** @typedef {{width: number, height: number, nodes: PlacedNode[], arcs: PlacedArc[]}} Layout */

export const NODE_HEIGHT = 40;
export const NODE_LETTERS = 26;
const LETTER_WIDTH = 7.3;
const LAYER_STEP = 88;

/**
 * Each function goes below its callers, but for calls that close a cycle.
 * @param {Func[]} functions
 * @param {Arc[]} arcs
 */
function assignLayers(functions, arcs) {
    /** @type {Func[]} */
    const order = [];
    const seen = new Set();
    /** @param {Func} func */
    function visit(func) {
        if (seen.has(func)) return;
        seen.add(func);
        for (const arc of arcs) if (arc.caller === func) visit(arc.callee);
        order.unshift(func);
    }
    functions.forEach(visit);
    /** @type {Map<Func, number>} */
    const layers = new Map();
    for (const func of order) {
        const above = arcs.filter((arc) => arc.callee === func).map((arc) => layers.get(arc.caller) ?? -1);
        layers.set(func, Math.max(-1, ...above) + 1);
    }
    return layers;
}

/** @typedef {{x: number, y: number, width: number, links: Slot[]}} Slot A box, or room for a passing arrow. */

/**
 * Moves each slot towards those that it is linked with, then parts any that overlap.
 * @param {Slot[]} layer
 * @param {boolean} upwardOnly Whether to heed only the layer above, as long as those below have no order.
 */
function settleLayer(layer, upwardOnly) {
    for (const slot of layer) {
        const links = slot.links.filter(({ y }) => !upwardOnly || y < slot.y);
        if (links.length) slot.x = links.reduce((sum, { x }) => sum + x, 0) / links.length;
    }
    layer.sort((a, b) => a.x - b.x);
    let edge = -Infinity;
    let pushed = 0;
    for (const slot of layer) {
        const x = Math.max(slot.x, edge + slot.width / 2);
        pushed += x - slot.x;
        slot.x = x;
        edge = x + slot.width / 2 + 16;
    }
    for (const slot of layer) slot.x -= pushed / layer.length;
}

/**
 * @param {Arc} arc
 * @param {Slot[]} route
 * @returns {PlacedArc}
 */
function routeArc(arc, route) {
    const [from, to] = [route[0], route[route.length - 1]];
    if (from === to) {
        const [x, y] = [from.x + from.width / 2, from.y];
        return {
            arc,
            curve: [
                [x, y - 9],
                [x + 28, y - 16],
                [x + 28, y + 14],
                [x + 8, y + 10],
            ],
            label: [x + 28, y - 20],
        };
    }
    const down = Math.sign(to.y - from.y);
    const lean = (/** @type {Slot} */ a, /** @type {Slot} */ b) =>
        Math.max(-40, Math.min((b.x - a.x) / 4, 40)) + (down < 0 ? 14 : 0);
    /** @type {Point[]} */
    const stops = route.map(({ x, y }) => [x, y]);
    stops[0] = [from.x + lean(from, route[1]), from.y + (down * NODE_HEIGHT) / 2];
    stops[stops.length - 1] = [to.x + lean(to, route[route.length - 2]), to.y - down * (NODE_HEIGHT / 2 + 8)];
    /** @type {Point[]} */
    const curve = [stops[0]];
    stops.slice(1).forEach(([x, y], i) => {
        const middle = (stops[i][1] + y) / 2;
        curve.push([stops[i][0], middle], [x, middle], [x, y]);
    });
    const [[x0, y0], [x1, y1]] = stops;
    return { arc, curve, label: [(x0 + x1) / 2, (y0 + y1) / 2] };
}

/**
 * @param {Func[]} functions By falling total.
 * @param {Arc[]} arcs
 * @returns {Layout}
 */
export function layeredLayout(functions, arcs) {
    const layerOf = assignLayers(functions, arcs);
    /** @type {Slot[][]} */
    const layers = [];
    /** @type {(layer: number, width: number) => Slot} */
    const addSlot = (layer, width) => {
        const slot = { x: 0, y: NODE_HEIGHT / 2 + layer * LAYER_STEP, width, links: [] };
        (layers[layer] ??= []).push(slot);
        return slot;
    };
    const widthOf = (/** @type {Func} */ { name }) =>
        Math.max(shorten(name, NODE_LETTERS).length * LETTER_WIDTH + 20, 132);
    const boxes = functions.map((func) => addSlot(layerOf.get(func) ?? 0, widthOf(func)));
    const routes = arcs.map(({ caller, callee }) => {
        const [first, last] = [layerOf.get(caller) ?? 0, layerOf.get(callee) ?? 0];
        const route = [boxes[functions.indexOf(caller)]];
        for (let i = 1; i <= Math.abs(last - first); i++) {
            const layer = first + i * Math.sign(last - first);
            route.push(layer === last ? boxes[functions.indexOf(callee)] : addSlot(layer, 0));
            route[i].links.push(route[i - 1]);
            route[i - 1].links.push(route[i]);
        }
        return route;
    });
    for (let pass = 0; pass < 12; pass++) for (const layer of layers) settleLayer(layer, pass === 0);
    const slots = layers.flat();
    const left = Math.min(...slots.map(({ x, width }) => x - width / 2));
    for (const slot of slots) slot.x -= left;
    return {
        width:
            Math.max(...slots.map(({ x, width }) => x + width / 2)) +
            (arcs.some(({ caller, callee }) => caller === callee) ? 60 : 0),
        height: (layers.length - 1) * LAYER_STEP + NODE_HEIGHT,
        nodes: functions.map((func, i) => ({ ...boxes[i], func })),
        arcs: arcs.map((arc, i) => routeArc(arc, routes[i])),
    };
}
