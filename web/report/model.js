// The profile by one metric, as analyzer/report/html/report.c writes it, joined up. Amounts are in its unit.
import { choice } from "../common/address.js";
import { assignKeys, largest, records } from "../common/data.js";
import { readTree } from "../common/tree.js";
import { amountFormat, baseName } from "../common/words.js";

/**
 * @typedef {object} Func
 * @property {number} index
 * @property {string} name
 * @property {string} key
 * @property {string} place
 * @property {number} file In `files`, or -1.
 * @property {number} line
 * @property {number | null} calls
 * @property {number} inlined 1 if some of its calls went uncounted for that reason.
 * @property {number} cutShort 1 if a tail call may hide a part of its total.
 * @property {number} library 1 for system code.
 * @property {number} self
 * @property {number} own
 * @property {number} total
 * @property {number} ownMargin In points, as is the next; 0 for none.
 * @property {number} totalMargin
 * @property {number | null} perCall
 * @property {number} folded 1 for a library function whose cost is part of its callers' own.
 * @property {Arc[]} callers
 * @property {Arc[]} callees
 * @property {Line[]} lines By rising number.
 */

/** @typedef {import("../common/words.js").Metric & {name: string, whole: number, estimated: boolean, isSpan?: boolean}} Metric */
/**
 * @typedef {object} Arc
 * @property {Func} caller
 * @property {Func} callee
 * @property {number | null} calls
 * @property {number} total
 * @property {number} indirect 1 if a folded library function stands between the two.
 */
/** @typedef {{first: number, text: string}} Excerpt */
/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string | null} absence Why it has no text.
 * @property {boolean} stale
 * @property {Excerpt[]} excerpts
 * @property {Map<number, string>} text The same, by line.
 * @property {Line[]} lines
 * @property {Map<number, string[]>} figures By line: a text for each of the profile's `lineColumns`.
 * @property {Map<number, Set<string>>} remarks By line.
 */
/** @typedef {{heading: string, meaning: string, isInMargin: boolean, index: number, letters: number}} LineColumn */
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
    return { ...file, excerpts, text, lines: [], figures: new Map(), remarks: new Map() };
}

/**
 * Adds to the files what analyzer/report/html/line_facts.c says of their lines.
 * @param {any} facts
 * @param {SourceFile[]} files
 * @returns {LineColumn[]}
 */
function readLineFacts(facts, files) {
    for (const { file, line, texts } of records(facts.lines)) files[file].figures.set(line, texts);
    for (const { file, line, text } of records(facts.remarks)) {
        const { remarks } = files[file];
        remarks.set(line, (remarks.get(line) ?? new Set()).add(text));
    }
    /** @type {string[][]} */
    const rows = facts.lines.texts ?? [];
    return records(facts.columns).map((column) => ({
        ...column,
        letters: largest(
            [column.heading, ...rows.map((texts) => texts[column.index] ?? "")],
            ({ length }) => length,
        ),
    }));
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
        arc.callee = functions[data.arcs.callee[i]];
        // A callback has an indirect arc for this already, from the function that called the library.
        if (!arc.caller.folded) arc.callee.callers.push(arc);
    });
    return arcs;
}

/**
 * @param {any} data
 * @param {any} page For the source files, which all metrics share.
 */
export function readProfile(data, page) {
    /** @type {Func[]} */
    const functions = records(data.functions).map((func) => ({
        ...func,
        callers: [],
        callees: [],
        lines: [],
    }));
    const byKey = assignKeys(functions);
    /** @type {SourceFile[]} */
    const files = records(page.files).map(readFile);
    /** @type {{metric: Metric, result: import("../common/result.js").Result}} */
    const { metric, result } = data;
    const costliest = functions.reduce((most, func) => (func.own > most.own ? func : most), functions[0]);
    return {
        metric,
        result,
        costliest,
        functions,
        files,
        arcs: readArcs(data, functions),
        frames: readTree(data.tree, functions),
        lines: readLines(data, functions, files),
        lineColumns: readLineFacts(page.lineFacts, files),
        /** @type {number[]} Of each frame; 0 where other stacks may have made some of its caller's calls. */
        frameCalls: data.tree.calls,
        /** @returns {Func | undefined} The costliest, until the reader chooses. */
        selected: () => byKey.get(choice("select")) ?? costliest,
        /** @param {number} amount */
        share: (amount) => (metric.whole ? amount / metric.whole : 0),
        format: amountFormat(metric),
    };
}

/** @param {Line} line */
export function linePlace({ file, line }) {
    return `${baseName(file.path)}:${line}`;
}
