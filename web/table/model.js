// A class's submissions, as analyzer/report/html/class.c writes them. Amounts are per run.
import { choice } from "../common/address.js";
import { assignKeys, records } from "../common/data.js";
import { span } from "../common/dom.js";

/** @typedef {"passed" | "noisy" | "failed" | "error"} Outcome */

/**
 * @typedef {object} Submission
 * @property {number} index
 * @property {string} name
 * @property {string} key
 * @property {string | null} compiler
 * @property {string} state
 * @property {string | null} problem
 * @property {string[]} notes
 * @property {{value: number, low?: number | null, high?: number | null} | null} amount
 * @property {{name: string, share: number, amount: number}[]} top
 * @property {{verdict: Outcome, description: string | null}[]} checks
 */

/** @typedef {{index: number, text: string, title: string | null} & Record<Outcome, number>} Expectation */

/**
 * @typedef {object} Class
 * @property {import("../common/result.js").Result} result
 * @property {import("../common/words.js").Metric} metric
 * @property {number} [baselineAmount]
 * @property {Submission[]} submissions
 * @property {Expectation[]} expectations
 * @property {() => Submission} selected
 */

/** @satisfies {Record<string, import("../common/terms.js").Term>} */
export const CLASS_TERMS = {
    top: [
        "Costliest functions",
        "Those with the largest own part: in themselves and in the system libraries that they called.",
    ],
    expectation: ["Expectation", "A condition that each profile was checked against."],
    reasons: [
        "Reasons",
        "What is wrong with the file or the run, or what was measured, with its 95% interval.",
    ],
    outcomes: ["outcomes", "Passed (✓), too noisy to tell (?), failed (✗) or could not be judged (!)."],
};

/** @type {Record<Outcome, {mark: string, tone: string}>} */
export const OUTCOMES = {
    passed: { mark: "✓", tone: "cool" },
    noisy: { mark: "?", tone: "plain" },
    failed: { mark: "✗", tone: "warm" },
    error: { mark: "!", tone: "plain" },
};

/**
 * @param {any} data
 * @returns {Class}
 */
export function readClass(data) {
    const submissions = records(data.submissions).map((row) => ({
        ...row,
        top: records(row.top),
        checks: records(row.checks),
    }));
    const byKey = assignKeys(submissions);
    const selected = () => byKey.get(choice("select")) ?? submissions[0];
    return { ...data, submissions, expectations: records(data.expectations), selected };
}

/** @param {Outcome} verdict */
export function outcomeBadge(verdict) {
    return span(`badge ${OUTCOMES[verdict].tone}`, `${OUTCOMES[verdict].mark} ${verdict}`);
}

/**
 * Whether it passes the address's filter, which is an expectation's number and an outcome: "3-failed".
 * @param {Submission} row
 */
export function isWanted({ checks }) {
    const [number, outcome] = choice("only").split("-");
    const check = checks[Number(number) - 1];
    return !check || check.verdict === outcome;
}

/**
 * What a search looks in: "failed" finds all who failed anything.
 * @param {Submission} row
 */
export function searchText({ name, state, problem, top, checks }) {
    return [name, problem && state, top[0]?.name, ...checks.map(({ verdict }) => verdict)].join("\n");
}
