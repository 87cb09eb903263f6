// Threads, processes and ranks, for runs that have more than one.
import { largest, records } from "../common/data.js";
import { bar, html, span } from "../common/dom.js";
import { card, nameCell } from "../common/page.js";
import { RUN_TERMS } from "../common/run.js";
import { numbers, table, texts } from "../common/table.js";
import { count, duration, percent } from "../common/words.js";
import { functionColumn } from "./cells.js";
import { TASK_TERMS, TERMS } from "./glossary.js";

/** @typedef {{name: string, detail: string, rank: number | null, cpu: number, elapsed: number, ending: string}} Task */
/** @typedef {{row: number, least: number, mean: number, most: number, slowest: number}} Spread */

/**
 * @param {string} id
 * @param {import("../common/terms.js").Term} term
 * @param {Task[]} rows
 */
function taskTable(id, term, rows) {
    const most = largest(rows, ({ cpu }) => cpu);
    return table({
        id,
        rows,
        columns: [
            {
                term,
                kind: "text wide",
                value: ({ name, detail }) => `${name} ${detail}`,
                cell: ({ name, detail }) =>
                    nameCell(html("span", { title: `${name} ${detail}` }, name), detail),
            },
            rows.some(({ rank }) => rank !== null) && numbers(TASK_TERMS.rank, (task) => task.rank, count),
            {
                term: TERMS.cpu,
                value: ({ cpu }) => cpu,
                cell: ({ cpu }) => span("", bar(most && cpu / most), span("amount time", duration(cpu))),
            },
            numbers(TERMS.elapsed, (task) => task.elapsed, duration),
            numbers(TASK_TERMS.busy, ({ cpu, elapsed }) => (elapsed ? cpu / elapsed : null), percent),
            rows.some(({ ending }) => ending) && texts(RUN_TERMS.ending, (task) => task.ending),
        ],
    });
}

/**
 * @param {import("./model.js").Profile} profile
 * @param {Spread[]} rows
 */
function spreadTable(profile, rows) {
    const funcOf = (/** @type {Spread} */ { row }) => profile.functions[row];
    return table({
        id: "ranks",
        rows,
        text: (spread) => funcOf(spread).name,
        key: (spread) => funcOf(spread).key,
        selected: () => profile.selected()?.key ?? "",
        columns: [
            functionColumn(profile, funcOf),
            numbers(TASK_TERMS.least, (spread) => spread.least, duration),
            numbers(TASK_TERMS.mean, (spread) => spread.mean, duration),
            numbers(TASK_TERMS.most, (spread) => spread.most, duration),
            numbers(TASK_TERMS.slowest, (spread) => spread.slowest, count),
        ],
    });
}

/**
 * @param {import("./model.js").Profile} profile
 * @param {any} data
 * @returns {import("../common/dom.js").Child[]}
 */
export function taskCards(profile, data) {
    const [threads, processes, spreads] = [data.threads, data.processes, data.spreads].map(records);
    /** @type {(shown: Task[], all: number) => string} */
    const scope = (shown, all) =>
        shown.length < all ? `The ${count(shown.length)} busiest of ${count(all)}. ` : "";
    const balance = `${scope(threads, data.threadCount)}Uneven CPU times mean that the work is shared unevenly.`;
    return [
        threads.length > 0 &&
            card("threads", "Threads", balance, taskTable("threads", TASK_TERMS.thread, threads)),
        processes.length > 0 &&
            card(
                "processes",
                "Processes",
                scope(processes, data.processCount),
                taskTable("processes", TASK_TERMS.process, processes),
            ),
        spreads.length > 0 &&
            card(
                "ranks",
                "Ranks",
                `Each function's total time, over ${profile.run.ranks} ranks.`,
                spreadTable(profile, spreads),
            ),
    ];
}
