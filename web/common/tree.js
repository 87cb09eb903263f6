// Trees of stacks, from the outermost function down or from the innermost up.

/**
 * @template F What a frame stands for.
 * @typedef {object} Frame
 * @property {F | null} owner Null for the root, and for calls too small to keep.
 * @property {Frame<F> | null} parent
 * @property {number} index Its place in the list that it was read from; -1 in an inverted tree.
 * @property {number} depth
 * @property {number} total
 * @property {number} self
 * @property {() => Frame<F>[]} children By falling total.
 */

/**
 * @template F
 * @param {{depth: number[], row: number[], self: number[]}} columns In preorder, the root first.
 * @param {F[]} owners
 * @returns {Frame<F>[]} In the same order.
 */
export function readTree({ depth, row, self }, owners) {
    /** @type {Frame<F>[][]} */
    const broods = depth.map(() => []);
    /** @type {Frame<F>[]} */
    const path = [];
    const frames = depth.map((level, index) => {
        const parent = path[level - 1] ?? null;
        const owner = owners[row[index]] ?? null;
        const children = () => broods[index];
        const frame = { owner, parent, index, depth: level, total: self[index], self: self[index], children };
        if (parent) broods[parent.index].push(frame);
        return (path[level] = frame);
    });
    for (let i = frames.length - 1; i >= 0; i--) {
        const { parent, total } = frames[i];
        if (parent) parent.total += total;
        broods[i].sort((a, b) => b.total - a.total);
    }
    return frames;
}

/**
 * The tree in which a frame's children are its callers. Whole, it could be the square of the original's
 * size, so each level is worked out when it is first wanted.
 * @template F
 * @param {Frame<F>[]} frames
 * @returns {Frame<F>}
 */
export function invertTree(frames) {
    /** @typedef {{next: Frame<F> | null, weight: number}} Stack What remains of one, on the way outwards. */

    /**
     * @param {F | null} owner
     * @param {Frame<F> | null} parent
     * @param {Stack[]} stacks
     * @returns {Frame<F>}
     */
    function invertedFrame(owner, parent, stacks) {
        /** @type {Frame<F>[] | undefined} */
        let callers;
        const total = stacks.reduce((sum, { weight }) => sum + weight, 0);
        const children = () => (callers ??= callersOf(frame, stacks));
        const frame = {
            owner,
            parent,
            index: -1,
            depth: parent ? parent.depth + 1 : 0,
            total,
            self: 0,
            children,
        };
        return frame;
    }

    /**
     * @param {Frame<F>} frame
     * @param {Stack[]} stacks
     */
    function callersOf(frame, stacks) {
        /** @type {Map<F | null, Stack[]>} */
        const groups = new Map();
        for (const { next, weight } of stacks) {
            if (!next?.parent) continue;
            if (!groups.has(next.owner)) groups.set(next.owner, []);
            groups.get(next.owner)?.push({ next: next.parent, weight });
        }
        return [...groups]
            .map(([owner, group]) => invertedFrame(owner, frame, group))
            .sort((a, b) => b.total - a.total);
    }

    const sampled = frames.filter(({ self }) => self > 0);
    return invertedFrame(
        null,
        null,
        sampled.map((next) => ({ next, weight: next.self })),
    );
}

/**
 * The weight of the stacks that hold a frame which passes the test, each counted once.
 * @template F
 * @param {Frame<F>[]} frames In preorder.
 * @param {(owner: F) => boolean} test
 */
export function weightUnder(frames, test) {
    let weight = 0;
    let matchDepth = Infinity;
    for (const { owner, depth, total } of frames) {
        if (depth > matchDepth) continue;
        matchDepth = owner && test(owner) ? depth : Infinity;
        if (depth === matchDepth) weight += total;
    }
    return weight;
}

/**
 * Where a function is best seen: its widest frame, or in an inverted tree, its place in that frame's
 * heaviest stack.
 * @template {{key: string}} F
 * @param {Frame<F>[]} frames In preorder.
 * @param {Frame<F>} root Theirs, or that of their inversion.
 * @param {string} key
 * @returns {Frame<F> | undefined}
 */
export function frameOf(frames, root, key) {
    const [widest] = frames
        .filter(({ owner, total }) => owner?.key === key && total > 0)
        .sort((a, b) => b.total - a.total);
    if (!widest || root === frames[0]) return widest;
    let running = widest;
    while (running.children()[0]?.total > running.self) running = running.children()[0];
    /** @type {Frame<F> | undefined} */
    let frame = root;
    for (let step = running; frame && frame.owner?.key !== key; step = step.parent ?? step)
        frame = frame.children().find(({ owner }) => owner === step.owner);
    return frame;
}
