// How changes are worded and coloured.
import { html, span } from "../common/dom.js";
import { term } from "../common/terms.js";
import { duration } from "../common/words.js";

/** @satisfies {Record<string, import("../common/terms.js").Term>} */
export const DIFF_TERMS = {
    cpu: ["CPU time", "How long processors worked on one run, less the profiler's own time."],
    elapsed: ["Elapsed", "Time on the clock from the start of one run to its end, waiting included."],
    func: ["Function", "A function as it stands in the source, matched between the two builds."],
    verdict: ["Verdict", "Faster or slower only where the change is more than noise can explain."],
    before: [
        "Before",
        "Time per run in the function and the system libraries that it called, in the first profile.",
    ],
    after: [
        "After",
        "Time per run in the function and the system libraries that it called, in the second profile.",
    ],
    change: ["Change", "After less before: negative is a saving."],
    ratio: ["Ratio", "After over before, with the range that very likely (95%) holds the true ratio."],
    calls: ["Calls", "The exact number of calls per run, before and after if it changed."],
    stack: [
        "Stack",
        "The chain of calls in progress at one moment, from main to the function that is running.",
    ],
};

export const VERDICTS = {
    faster: { text: "▼ faster", tone: "cool" },
    slower: { text: "▲ slower", tone: "warm" },
    gone: { text: "− gone", tone: "cool" },
    new: { text: "+ new", tone: "warm" },
    same: { text: "no measurable change", tone: "plain" },
};

const EVIDENCE = {
    calls: "The times alone are too noisy to tell, but the exact count of calls moved the same way.",
    witnesses: "The times alone are too noisy to tell, but it moved against functions that share its noise.",
    total: "A callee was inlined into it, so it is judged by its total time.",
};

/** @param {import("./model.js").Change} change */
export function verdictBadge({ verdict, evidence }) {
    const { text, tone } = VERDICTS[verdict];
    const badge = span(verdict === "same" ? "faint" : `badge ${tone}`, text);
    return span(
        "",
        badge,
        evidence && html("small", {}, term([`By ${evidence}`, EVIDENCE[evidence]], `by ${evidence}`)),
    );
}

/** @param {number} ns */
export function signedDuration(ns) {
    return (ns > 0 ? "+" : ns < 0 ? "−" : "") + duration(Math.abs(ns));
}

/** @param {{before: number, after: number}} change */
export function fromTo({ before, after }) {
    return `${duration(before)} → ${duration(after)}`;
}
