// A class's submissions, as analyzer/report/html/class.c writes them. Times are nanoseconds per run.
import { choice } from "../common/address.js";
import { assignKeys, records } from "../common/data.js";

/** @typedef {import("../common/words.js").Interval} Interval */
/** @typedef {"passed" | "noisy" | "failed" | "error"} Outcome */
/** @typedef {{value: number | null, text: string, problem: string | null}} Reading */

/**
 * @typedef {object} Submission
 * @property {string} name
 * @property {string} key
 * @property {string} state
 * @property {string | null} problem
 * @property {string | null} compiler
 * @property {number} runs 0 if it has no figures.
 * @property {Interval | null} cpu
 * @property {Interval | null} speedup
 * @property {number | null} elapsed
 * @property {number | null} calls
 * @property {number} score
 * @property {number} mostScore
 * @property {{name: string, share: number, time: number}[]} top
 * @property {Reading[]} columns
 * @property {(Reading & {verdict: Outcome})[]} checks
 */

/** @typedef {{index: number, text: string, title: string | null}} Expectation */
/** @typedef {ReturnType<typeof readClass>} Class */

/** @satisfies {Record<string, import("../common/terms.js").Term>} */
export const CLASS_TERMS = {
    count: ["Profiles", "How many profiles were given."],
    problems: ["With problems", "Profiles that are damaged or unreadable, or whose run did not end well."],
    medianCpu: ["Median CPU time", "Half of the usable profiles took less CPU time per run than this."],
    medianSpeedup: [
        "Median speedup",
        "Half of the usable profiles were at least this many times as fast as the baseline.",
    ],
    meanScore: ["Mean score", "The average of all scores, with unusable profiles counted as zero."],
    baseline: ["Baseline", "The profile against which speedups are measured."],
    profile: ["Profile", "The file that was handed in."],
    score: ["Score", "The points of the expectations that passed."],
    cpu: ["CPU time", "How long processors worked on one run, less the profiler's own time."],
    elapsed: ["Elapsed", "Time on the clock from the start of one run to its end, waiting included."],
    speedup: [
        "Speedup",
        "The baseline's CPU time over this one's, with the range that very likely (95%) holds the truth.",
    ],
    calls: ["Calls", "The counted calls of the program's own functions in one run."],
    top: [
        "Costliest function",
        "The function with most time in itself and in the system libraries that it called.",
    ],
    expectation: ["Expectation", "A condition that each profile was checked against."],
    outcomes: [
        "Outcomes",
        "How many passed (✓), were too noisy to tell (?), failed (✗) or could not be judged (!).",
    ],
};

export const OUTCOMES = {
    passed: { mark: "✓", tone: "cool" },
    noisy: { mark: "?", tone: "plain" },
    failed: { mark: "✗", tone: "warm" },
    error: { mark: "!", tone: "plain" },
};

/** @param {any} data */
export function readClass(data) {
    /** @type {Submission[]} */
    const submissions = records(data.submissions).map((row) => ({
        ...row,
        top: records(row.top),
        columns: records(row.columns),
        checks: records(row.checks),
    }));
    const byKey = assignKeys(submissions);
    return {
        submissions,
        /** @type {string | null} */
        baseline: data.baseline,
        /** @type {number | null} */
        baselineCpu: data.baselineCpu,
        /** @type {string[]} */
        formulas: data.columns.text ?? [],
        /** @type {Expectation[]} */
        expectations: records(data.expectations),
        selected: () => byKey.get(choice("select")) ?? submissions[0],
    };
}

/** @param {number} points */
export function pointsText(points) {
    return String(Number(points.toFixed(2)));
}
