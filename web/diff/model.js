// Two profiles side by side, as analyzer/report/html/diff.c writes them. Amounts are per run.
import { assignKeys, records } from "../common/data.js";
import { readTree } from "../common/tree.js";
import { amountFormat } from "../common/words.js";

/**
 * @typedef {object} Compared
 * @property {string} name
 * @property {string} key
 * @property {string} place
 * @property {string} ownText Its own amounts and their verdict.
 * @property {number} ownChange After less before.
 * @property {string | null} totalText The same with its callees; null if they add nothing.
 * @property {number} totalChange
 * @property {"cool" | "warm" | "plain"} tone The verdict's colour.
 */

/** @typedef {Compared | {name: string, key: string, tone?: undefined}} Owner A folded library function has only a name. */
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
    /** @type {Compared[]} */
    const functions = records(data.functions);
    /** @type {Map<string, Owner>} */
    const leaves = new Map();
    /** @param {{name: string}} leaf */
    const leafNamed = ({ name }) => leaves.get(name) ?? leaves.set(name, { name, key: "" }).get(name);
    const [before, after] = [data.before, data.after].map((side) => {
        /** @type {Owner[]} */
        const owners = [
            ...side.rowOf.map(
                (/** @type {number} */ row) => functions[row] ?? leafNamed({ name: "[unsampled]" }),
            ),
            ...records(side.folded).map(leafNamed),
        ];
        return readTree(side.tree, owners);
    });
    assignKeys([...functions, ...leaves.values()]);
    return {
        before,
        after,
        functions,
        twins: pairFrames(before, after),
        /** @type {import("../common/result.js").Result} */
        result: data.result,
        /** @type {import("../common/words.js").Metric} */
        metric: data.metric,
        format: amountFormat(data.metric),
    };
}
