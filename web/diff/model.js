// Two profiles side by side, as analyzer/report/html/diff.c writes them. Times are nanoseconds per run.
import { assignKeys, records } from "../common/data.js";
import { readTree } from "../common/tree.js";

/** @typedef {"same" | "faster" | "slower" | "new" | "gone"} Verdict */
/** @typedef {{before: number, after: number, ratio: import("../common/words.js").Interval | null, verdict: Verdict, evidence: "" | "calls" | "witnesses" | "total"}} Change */

/**
 * @typedef {object} Compared
 * @property {string} name
 * @property {string} key
 * @property {string} place
 * @property {number | null} callsBefore
 * @property {number | null} callsAfter
 * @property {"before" | "after" | ""} inlined The side on which alone it was inlined.
 * @property {Change} own
 * @property {Change} total
 */

/** @typedef {Compared | {name: string, key: string, own?: undefined}} Owner A folded library function has only a name. */
/** @typedef {import("../common/tree.js").Frame<Owner>} DiffFrame */
/** @typedef {ReturnType<typeof readDiff>} Diff */

/**
 * Frames with the same stack on both sides.
 * @param {DiffFrame[]} before
 * @param {DiffFrame[]} after
 */
function pairFrames(before, after) {
    const twins = new Map([
        [before[0], after[0]],
        [after[0], before[0]],
    ]);
    for (const frame of before) {
        const others = new Map(
            twins
                .get(frame)
                ?.children()
                .map((child) => [child.owner, child]),
        );
        for (const child of frame.children()) {
            const twin = others.get(child.owner);
            if (twin) twins.set(child, twin).set(twin, child);
        }
    }
    return twins;
}

/** @param {any} data */
export function readDiff(data) {
    const [own, total] = [records(data.own), records(data.total)];
    /** @type {Compared[]} */
    const functions = records(data.functions).map((func, i) => ({ ...func, own: own[i], total: total[i] }));
    /** @type {Map<string, Owner>} */
    const leaves = new Map();
    /** @param {{name: string}} leaf */
    const leafNamed = ({ name }) => leaves.get(name) ?? leaves.set(name, { name, key: "" }).get(name);
    const [before, after] = [data.before, data.after].map((side) => {
        /** @type {import("../common/run.js").Run} */
        const run = side.run;
        /** @type {Owner[]} */
        const owners = [
            ...side.rowOf.map(
                (/** @type {number} */ row) => functions[row] ?? leafNamed({ name: "[unsampled]" }),
            ),
            ...records(side.leaves).map(leafNamed),
        ];
        const self = side.tree.self.map((/** @type {number} */ ns) => ns / run.runs);
        return { run, label: String(side.label), frames: readTree({ ...side.tree, self }, owners) };
    });
    assignKeys([...functions, ...leaves.values()]);
    return {
        before,
        after,
        functions,
        twins: pairFrames(before.frames, after.frames),
        /** @type {Change} */
        whole: records(data.whole)[0],
        /** @type {Change} */
        elapsed: records(data.elapsed)[0],
        /** @type {string[]} */
        notes: data.notes.text ?? [],
    };
}

/** @param {{before: number, after: number}} change */
export function difference({ before, after }) {
    return after - before;
}
