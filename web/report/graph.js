// The call graph: the costliest functions, or the selected one's neighbours if it is not among them.
import { choice, select, searchTest, watch } from "../common/address.js";
import { fill, html, span, svg } from "../common/dom.js";
import { card, switches } from "../common/page.js";
import { withTip } from "../common/tooltip.js";
import { count, plural, shorten } from "../common/words.js";
import { callsText, functionLook, shareOf } from "./cells.js";
import { layeredLayout, NODE_HEIGHT, NODE_LETTERS } from "./layout.js";

/** @typedef {import("./model.js").Profile} Profile */
/** @typedef {import("./layout.js").Layout} Layout */

/**
 * @param {Profile} profile
 * @param {import("./layout.js").PlacedNode} node
 */
function drawNode(profile, { func, x, y, width }) {
    const { tone, heat } = functionLook(func, func.own / profile.costliest.own);
    const [total, own] = [shareOf(profile, func, "total").text, shareOf(profile, func, "own").text];
    const shares = func.folded ? `total ${total}` : `total ${total} · own ${own}`;
    const click = () => select(func.key);
    /** @param {KeyboardEvent} event */
    function keydown(event) {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        click();
    }
    const node = svg(
        "g",
        { class: `node ${tone}`, style: `--heat:${heat}`, role: "button", tabindex: 0, click, keydown },
        svg("rect", { x: x - width / 2, y: y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 6 }),
        svg("text", { x, y: y - 3, class: "title" }, shorten(func.name, NODE_LETTERS)),
        svg("text", { x, y: y + 12 }, shares),
    );
    return withTip(node, () => [
        html("strong", {}, func.name),
        html("div", {}, func.place),
        callsText(func) && html("div", {}, `Calls: ${callsText(func)}`),
    ]);
}

/**
 * @param {Profile} profile
 * @param {import("./layout.js").PlacedArc} placed
 */
function drawArc(profile, { arc, curve, label }) {
    const thickness = 1 + 3 * Math.min(profile.share(arc.total), 1);
    const [[x0, y0], [x, y]] = curve.slice(-2);
    const turn = (Math.atan2(y - y0, x - x0) * 180) / Math.PI;
    const half = 2.5 + thickness / 1.5;
    const group = svg(
        "g",
        { class: arc.calls ? "arc" : "arc uncounted" },
        svg("path", { d: `M${curve[0]}C${curve.slice(1).join(" ")}`, "stroke-width": thickness }),
        svg("polygon", {
            points: `-1,${-half} 8,0 -1,${half}`,
            transform: `translate(${x} ${y}) rotate(${turn})`,
        }),
        arc.calls ? svg("text", { x: label[0], y: label[1] + 4 }, `${count(arc.calls)}×`) : null,
    );
    return withTip(group, () => [
        html("strong", {}, `${arc.caller.name} → ${arc.callee.name}`),
        html(
            "div",
            {},
            `${arc.calls ? plural(arc.calls, "call") : "Calls not counted"}, ${profile.format(arc.total)}`,
        ),
    ]);
}

/** @param {import("./model.js").Func} func */
function neighbourhood(func) {
    /** @param {import("./model.js").Arc[]} arcs */
    const costliest = (arcs) => [...arcs].sort((a, b) => b.total - a.total).slice(0, 4);
    const arcs = [...new Set([...costliest(func.callers), ...costliest(func.callees)])];
    const functions = new Set([
        ...arcs.map(({ caller }) => caller),
        func,
        ...arcs.map(({ callee }) => callee),
    ]);
    return layeredLayout([...functions], arcs);
}

/**
 * @param {Profile} profile
 * @param {{rows: number[], arcs: number[]}} sketch
 */
export function graphCard(profile, sketch) {
    if (!profile.arcs.length || !sketch.rows.length) return false;
    const functions = sketch.rows.map((index) => profile.functions[index]);
    const arcs = sketch.arcs.map((index) => profile.arcs[index]);
    const overview = layeredLayout(functions, arcs);
    const holder = html("div", { class: "graph" });
    const scope = span("");
    /** @type {Layout | undefined} */
    let layout;
    /** @type {SVGElement[]} */
    let nodes = [];
    /** @type {SVGElement[]} */
    let arrows = [];

    /** @param {Layout} next */
    function draw(next) {
        const hadFocus = holder.contains(document.activeElement);
        layout = next;
        nodes = next.nodes.map((node) => drawNode(profile, node));
        arrows = next.arcs.map((arc) => drawArc(profile, arc));
        const [width, height] = [next.width + 8, next.height + 8];
        const attributes = { viewBox: `-4 -4 ${width} ${height}`, style: `--width:${width}px` };
        fill(holder, svg("svg", attributes, ...arrows, ...nodes));
        if (hadFocus)
            nodes[next.nodes.findIndex(({ func }) => func === profile.selected())]?.focus({
                preventScroll: true,
            });
        requestAnimationFrame(
            () =>
                (holder.scrollLeft = (next.nodes[0].x / width) * holder.scrollWidth - holder.clientWidth / 2),
        );
    }

    const isAround = () => {
        const isElsewhere =
            Boolean(choice("select")) && !functions.includes(profile.selected() ?? functions[0]);
        return choice("graph") ? choice("graph") === "Neighbours" : isElsewhere;
    };
    watch(["select", "graph"], () => {
        const selected = profile.selected() ?? functions[0];
        if (isAround() || layout !== overview) draw(isAround() ? neighbourhood(selected) : overview);
        const isAll = functions.length === profile.functions.filter(({ folded }) => !folded).length;
        const part = isAll ? "" : `The ${functions.length} functions with the largest totals. `;
        scope.textContent = isAround() ? `Around ${shorten(selected.name, 40)}. ` : part;
    });
    watch(["select", "graph", "find"], () => {
        const selected = profile.selected();
        const test = searchTest();
        layout?.nodes.forEach(({ func }, i) => {
            nodes[i].setAttribute("aria-current", String(func === selected));
            nodes[i].classList.toggle("unmatched", Boolean(test && !test(func.name)));
        });
        layout?.arcs.forEach(({ arc }, i) =>
            arrows[i].classList.toggle("near", arc.caller === selected || arc.callee === selected),
        );
    });
    const guide = span(
        "",
        scope,
        `Arrows lead from caller to callee: thicker for more ${profile.metric.title}, dashed if not counted.`,
    );
    const tools = switches("graph", ["Overview", "Neighbours"], () =>
        isAround() ? "Neighbours" : "Overview",
    );
    return card(
        "graph",
        "Call graph",
        guide,
        holder,
        html("div", { class: "legend" }, html("div", { class: "tools" }, ...tools)),
    );
}
