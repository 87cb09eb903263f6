// A view's data worked out anew for a span of the timeline. Calls have no time, so none are kept.
import { frameAmounts } from "./lanes.js";

/** @typedef {{row: number, self: number, children: Map<number, Branch>}} Branch */

/**
 * @param {Branch} root
 * @returns {{depth: number[], row: number[], self: number[], calls: number[]}} In preorder.
 */
function treeColumns(root) {
    /** @type {ReturnType<typeof treeColumns>} */
    const columns = { depth: [], row: [], self: [], calls: [] };
    const pending = [{ branch: root, depth: 0 }];
    for (let next; (next = pending.pop());) {
        const { branch, depth } = next;
        columns.depth.push(depth);
        columns.row.push(branch.row);
        columns.self.push(branch.self);
        columns.calls.push(0);
        for (const child of branch.children.values()) pending.push({ branch: child, depth: depth + 1 });
    }
    return columns;
}

/**
 * Sums for the items of a list, each of which is found by two of its fields.
 * @param {number[]} firsts
 * @param {number[]} seconds
 */
function pairSums(firsts = [], seconds = []) {
    const indexes = new Map(firsts.map((first, i) => [`${first} ${seconds[i]}`, i]));
    const sums = firsts.map(() => 0);
    /** @type {(pairs: Iterable<string>, amount: number) => void} */
    const add = (pairs, amount) => {
        for (const pair of pairs) {
            const index = indexes.get(pair);
            if (index !== undefined) sums[index] += amount;
        }
    };
    return { sums, add };
}

/**
 * @param {any} view
 * @param {import("./lanes.js").Timeline} timeline
 * @param {import("./lanes.js").Span} span
 */
export function narrowView(view, timeline, span) {
    /** @type {{timelineRows: number[], functions: Record<string, number[]>}} */
    const { timelineRows: rows, functions } = view;
    const zeros = () => functions.own.map(() => 0);
    const [self, own, total] = [zeros(), zeros(), zeros()];
    const [lineOwn, lineTotal] = [
        pairSums(view.lines.row, view.lines.line),
        pairSums(view.lines.row, view.lines.line),
    ];
    const arcTotal = pairSums(view.arcs.caller, view.arcs.callee);
    /** @type {Branch} */
    const root = { row: -1, self: 0, children: new Map() };
    const lineOf = (/** @type {number} */ frame) => `${rows[frame]} ${timeline.line[frame]}`;
    let whole = 0;

    frameAmounts(timeline, span, view.timelineStates).forEach((amount, leaf) => {
        if (!amount) return;
        const stack = [];
        for (let frame = leaf; frame; frame = timeline.parent[frame]) if (rows[frame] >= 0) stack.push(frame);
        const kept = stack.filter((frame) => !functions.folded[rows[frame]]);
        if (!kept.length) return;
        whole += amount;
        own[rows[kept[0]]] += amount;
        if (kept[0] === leaf) self[rows[leaf]] += amount;
        for (const row of new Set(stack.map((frame) => rows[frame]))) total[row] += amount;
        lineOwn.add([lineOf(kept[0])], amount);
        lineTotal.add(new Set(kept.map(lineOf)), amount);
        const calls = [stack, kept].flatMap((path) =>
            path.slice(1).map((frame, i) => `${rows[frame]} ${rows[path[i]]}`),
        );
        arcTotal.add(new Set(calls), amount);
        let branch = root;
        for (const frame of stack.reverse()) {
            const child = branch.children.get(rows[frame]) ?? {
                row: rows[frame],
                self: 0,
                children: new Map(),
            };
            branch.children.set(child.row, child);
            branch = child;
        }
        branch.self += amount;
    });

    const uncounted = (/** @type {unknown[]} */ list = []) => list.map(() => null);
    return {
        ...view,
        metric: { ...view.metric, whole, isSpan: true },
        result: { ...view.result, headline: null, notes: [], advice: [], tables: [] },
        functions: {
            ...functions,
            self,
            own,
            total,
            calls: uncounted(own),
            perCall: uncounted(own),
            inlined: zeros(),
            ownMargin: zeros(),
            totalMargin: zeros(),
        },
        arcs: { ...view.arcs, total: arcTotal.sums, calls: uncounted(view.arcs.calls) },
        lines: { ...view.lines, own: lineOwn.sums, total: lineTotal.sums },
        lineCalls: {},
        tree: treeColumns(root),
    };
}
