// How a profile was recorded, as analyzer/report/html/run.c writes it.
import { html } from "./dom.js";
import { facts } from "./page.js";
import { percent } from "./words.js";

/**
 * @typedef {object} Run
 * @property {string} program
 * @property {string | null} command
 * @property {string | null} compiler
 * @property {string | null} flags
 * @property {string | null} host
 * @property {string | null} processor
 * @property {string | null} clock
 * @property {string | null} ending
 * @property {string | null} mishap Where a signal struck, in a sentence.
 * @property {string} selection Which stacks were kept, or "" for all.
 * @property {string} unit What a row stands for, such as "function".
 * @property {boolean} estimated
 * @property {boolean} isWall Whether times include waiting.
 * @property {number} samples
 * @property {number} cpu
 * @property {number} overhead
 * @property {number} elapsed
 * @property {number} whole What shares are taken of.
 * @property {number} runs
 * @property {number} threads
 * @property {number} ranks
 * @property {string[]} warnings
 */

/** @satisfies {Record<string, import("./terms.js").Term>} */
export const RUN_TERMS = {
    command: ["Command", "How the program was started."],
    build: ["Build", "The compiler and its optimisation level, which can change a profile completely."],
    machine: ["Machine", "The computer on which the program ran."],
    clock: [
        "Clock",
        "What triggered the samples: processor cycles, the kernel's task clock, or a CPU timer.",
    ],
    overhead: [
        "Profiler",
        "The least share of the CPU time that hprof itself used, which no function is charged.",
    ],
    ending: ["Ending", "How the program ended; exit 0 means success."],
};

/** @param {Run} run */
export function runFacts(run) {
    const overhead = run.overhead / run.cpu;
    return facts([
        [RUN_TERMS.command, run.command && html("code", {}, run.command)],
        [RUN_TERMS.build, run.compiler && html("span", { title: run.flags ?? undefined }, run.compiler)],
        [RUN_TERMS.machine, [run.host, run.processor].filter(Boolean).join(", ")],
        [RUN_TERMS.clock, run.estimated ? "classic gprof file" : run.clock],
        [RUN_TERMS.overhead, overhead >= 0.0005 && percent(overhead)],
        [RUN_TERMS.ending, run.ending],
    ]);
}
