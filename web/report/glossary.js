// The report's terms, one sentence each.

/** @satisfies {Record<string, import("../common/terms.js").Term>} */
export const TERMS = {
    cpu: [
        "CPU time",
        "How long processors worked on the program, added up over all its threads and processes.",
    ],
    elapsed: ["Elapsed", "Time on the clock from start to end, waiting included."],
    samples: [
        "Samples",
        "How many times hprof looked at what the program was doing; more make the shares surer.",
    ],
    threadCount: ["Threads", "How many threads ran, in all the processes."],
    runs: ["Runs", "How many executions of the program this report adds up."],
    func: [
        "Function",
        "A function as it stands in the source, with any copies that the compiler made of it.",
    ],
    own: [
        "Own",
        "The share of the time spent in the function itself and in the system libraries that it called, with its 95% interval (±).",
    ],
    interval: [
        "±",
        "The 95% interval, in percentage points: the true share is very likely this close to the figure.",
    ],
    self: ["Self", "Time in the function's own code, without anything that it called."],
    libraries: ["Libraries", "Time in system code, such as libc or the STL, that the function called."],
    total: [
        "Total",
        "The share of the time spent in the function and in everything that it called, with its 95% interval (±).",
    ],
    calls: [
        "Calls",
        "Exactly how often it was called; blank if not counted, and + if inlined calls are missing.",
    ],
    perCall: ["Per call", "The function's total time divided by its number of calls."],
    caller: ["Called by", "The callers: functions that called the selected one."],
    callee: ["Calls to", "The callees: functions that the selected one called."],
    arcTime: [
        "Time",
        "The time spent in the called function, and in all that it called, on behalf of this caller.",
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
    lineShare: ["Share", "The part of the whole run's time that belongs to this line."],
    source: ["Source", "The text as it was when this report was made."],
};

/** @satisfies {Record<string, import("../common/terms.js").Term>} */
export const TASK_TERMS = {
    thread: ["Thread", "A thread's name and id, and the function in which it started."],
    process: ["Process", "A process's command and id."],
    rank: ["Rank", "The number of a process in an MPI or Slurm job."],
    busy: ["Busy", "CPU time over elapsed time: a thread below 100% was waiting for the rest."],
    least: ["Least", "The function's total time in the rank that spent least in it."],
    mean: ["Mean", "The function's total time, averaged over the ranks."],
    most: [
        "Most",
        "The function's total time in the rank that spent most in it, for which others may have waited.",
    ],
    slowest: ["Slowest rank", "The rank that spent most time in the function."],
};
