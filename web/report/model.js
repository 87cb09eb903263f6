// The profile, as analyzer/report/html/report.c writes it, joined up. Times are in nanoseconds.
import { choice } from "../common/address.js";
import { assignKeys, largest, records } from "../common/data.js";
import { readTree } from "../common/tree.js";
import { baseName } from "../common/words.js";

/**
 * @typedef {object} Func
 * @property {number} index
 * @property {string} name
 * @property {string} key
 * @property {number} file In `files`, or -1.
 * @property {number} line
 * @property {number | null} calls
 * @property {number} inlined 1 if some of its calls went uncounted for that reason.
 * @property {number} library 1 for system code.
 * @property {number} self
 * @property {number} own
 * @property {number} total
 * @property {number} ownMargin In hundredths of a point, as is the next; 0 for none.
 * @property {number} totalMargin
 * @property {boolean} isLeaf A library function that was folded into its callers, and so has no row.
 * @property {Arc[]} callers
 * @property {Arc[]} callees
 * @property {Line[]} lines By rising number.
 */

/**
 * Something that was sampled besides CPU time.
 * @typedef {object} SampledEvent
 * @property {string} name
 * @property {number} total
 * @property {boolean} isTime
 * @property {boolean} ranks Whether the report was asked to rank by it.
 * @property {"waiting" | "cycles" | "instructions" | ""} role
 * @property {number[]} own For each function.
 * @property {import("../common/tree.js").Frame<Func>[]} frames
 */

/** @typedef {{caller: Func, callee: Func, calls: number | null, total: number}} Arc */
/** @typedef {{first: number, text: string}} Excerpt */
/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string | null} absence Why it has no text.
 * @property {boolean} stale
 * @property {Excerpt[]} excerpts
 * @property {Map<number, string>} text The same, by line.
 * @property {Line[]} lines
 */
/** @typedef {{callee: Func, calls: number | null, total: number}} LineCall */
/** @typedef {{file: SourceFile, line: number, owner: Func, own: number, total: number, calls: LineCall[]}} Line */
/** @typedef {ReturnType<typeof readProfile>} Profile */

/**
 * @param {any} file
 * @returns {SourceFile}
 */
function readFile(file) {
    /** @type {Excerpt[]} */
    const excerpts = records(file.excerpts);
    const text = new Map();
    for (const excerpt of excerpts)
        excerpt.text.split("\n").forEach((line, i) => text.set(excerpt.first + i, line));
    return { ...file, excerpts, text, lines: [] };
}

/**
 * @param {any} data
 * @param {Func[]} owners
 * @param {SourceFile[]} files
 */
function readLines(data, owners, files) {
    /** @type {Line[]} */
    const lines = records(data.lines).map((line) => ({
        ...line,
        file: files[line.file],
        owner: owners[line.row],
        calls: [],
    }));
    for (const call of records(data.lineCalls))
        lines[call.line].calls.push({ ...call, callee: owners[call.callee] });
    for (const line of lines) {
        line.owner.lines.push(line);
        line.file.lines.push(line);
    }
    return lines;
}

/**
 * @param {any} data
 * @param {Func[]} functions
 */
function readArcs(data, functions) {
    /** @type {Arc[]} */
    const arcs = records(data.arcs);
    arcs.forEach((arc, i) => {
        (arc.caller = functions[data.arcs.caller[i]]).callees.push(arc);
        (arc.callee = functions[data.arcs.callee[i]]).callers.push(arc);
    });
    return arcs;
}

/**
 * A folded library function gets its time and its callers from the stacks.
 * @param {import("../common/tree.js").Frame<Func>[]} frames
 */
function measureLeaves(frames) {
    /** @type {Map<string, Arc>} */
    const arcs = new Map();
    for (const { owner: callee, parent, total } of frames) {
        const caller = parent?.owner;
        if (!callee?.isLeaf || !caller) continue;
        callee.total += total;
        const ends = `${caller.index} ${callee.index}`;
        const arc = arcs.get(ends) ?? { caller, callee, calls: null, total: 0 };
        arcs.set(ends, arc);
        arc.total += total;
    }
    for (const arc of arcs.values()) {
        arc.caller.callees.push(arc);
        arc.callee.callers.push(arc);
    }
}

/** @param {any} data */
export function readProfile(data) {
    /** @type {Func[]} */
    const functions = records(data.functions);
    const blank = { file: -1, line: 0, calls: null, library: 1, isLeaf: true, self: 0, own: 0, total: 0 };
    /** @type {Func[]} */
    const leaves = records(data.leaves).map((leaf) => ({
        ...blank,
        ...leaf,
        index: functions.length + leaf.index,
    }));
    const owners = functions.concat(leaves);
    for (const owner of owners) Object.assign(owner, { callers: [], callees: [], lines: [] });
    const byKey = assignKeys(owners);
    /** @type {SourceFile[]} */
    const files = records(data.files).map(readFile);
    const arcs = readArcs(data, functions);
    const frames = readTree(data.tree, owners);
    measureLeaves(frames);
    /** @type {import("../common/run.js").Run} */
    const run = data.run;
    /** @type {SampledEvent[]} */
    const events = records(data.run.events).map((event) => ({
        ...event,
        own: data.functions[event.field],
        frames: readTree({ ...data.tree, self: data.tree[event.field] }, owners),
    }));
    const byOwnTime = [...functions].sort((a, b) => b.own - a.own);
    const ranking = events.find(({ ranks }) => ranks)?.own;
    const costliest = ranking ? functions[ranking.indexOf(largest(ranking, Number))] : byOwnTime[0];
    return {
        run,
        events,
        byOwnTime,
        costliest,
        functions,
        owners,
        arcs,
        files,
        frames,
        lines: readLines(data, owners, files),
        /** @type {number[]} Of each frame; 0 where other stacks may have made some of its caller's calls. */
        frameCalls: data.tree.calls,
        /** @returns {Func | undefined} The costliest, until the reader chooses. */
        selected: () => byKey.get(choice("select")) ?? costliest,
        /** @param {number} amount */
        share: (amount) => (run.whole ? amount / run.whole : 0),
        /** @param {Func} func */
        place: ({ file, line }) => (file < 0 ? "" : baseName(files[file].path) + (line ? `:${line}` : "")),
    };
}

/** @param {Line} line */
export function linePlace({ file, line }) {
    return `${baseName(file.path)}:${line}`;
}
