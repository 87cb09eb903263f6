// The report's terms, one sentence each.

/** @satisfies {Record<string, import("../common/terms.js").Term>} */
export const TERMS = {
    func: [
        "Function",
        "A function as it stands in the source, with any copies that the compiler made of it.",
    ],
    own: [
        "Own",
        "The share that arose in the function itself and in the system libraries that it called, with its 95% interval (±).",
    ],
    self: ["Self", "What arose in the function's own code, without anything that it called."],
    libraries: ["Libraries", "What arose in system code, such as libc or the STL, that the function called."],
    total: [
        "Total",
        "The share that arose in the function and in everything that it called, with its 95% interval (±).",
    ],
    calls: [
        "Calls",
        "Exactly how often it was called; blank if not counted, and + if inlined calls are missing.",
    ],
    perCall: ["Per call", "The function's total divided by its number of calls."],
    caller: ["Called by", "The callers: functions that called the selected one."],
    callee: ["Calls to", "The callees: functions that the selected one called."],
    arcCost: [
        "Cost of a call",
        "What arose in the called function, and in all that it called, on behalf of this caller.",
    ],
    stack: [
        "Stack",
        "The chain of calls in progress at one moment, from main to the function that is running.",
    ],
    invert: ["Invert", "Puts the functions that were running on top, each with its callers below it."],
    line: [
        "Line",
        "A line of source, which is charged for its own code and for the system libraries that it called.",
    ],
    lineShare: ["Share", "The part of the whole run that belongs to this line."],
    source: ["Source", "The text as it was when this report was made."],
};
