// Events that were sampled besides CPU time, and waiting time.
import { bar, html, span } from "../common/dom.js";
import { card, finding, selector } from "../common/page.js";
import { numbers, table } from "../common/table.js";
import { count, duration, percent } from "../common/words.js";
import { functionColumn } from "./cells.js";

/** @typedef {import("./model.js").Func} Func */
/** @typedef {import("./model.js").Profile} Profile */
/** @typedef {import("./model.js").SampledEvent} SampledEvent */
/** @typedef {import("../common/terms.js").Term} Term */

/** @type {Term} */
const PER_CYCLE = ["IPC", "Instructions per cycle: a low figure means that the processor was often stalled."];

/**
 * @param {SampledEvent} event
 * @returns {Term}
 */
export function eventTerm({ name, role }) {
    return role === "waiting"
        ? [
              "Waiting",
              "Time in which a thread was not running: asleep, reading, at a lock or queued for a processor.",
          ]
        : [name, `The sampled count of ${name} in the function and in the system libraries that it called.`];
}

/** @param {SampledEvent} event */
export function eventFormat({ isTime }) {
    return isTime ? duration : count;
}

/**
 * @param {Profile} profile
 * @returns {HTMLElement | undefined} If the report ranks by an event.
 */
export function eventFinding({ events, costliest: top }) {
    const event = events.find(({ ranks, total }) => ranks && total);
    if (!event) return undefined;
    const share = html("strong", {}, percent(event.own[top.index] / event.total));
    const rest = ` of ${eventFormat(event)(event.total)}.`;
    return finding(selector(top), ` has the most ${event.name}: `, share, rest);
}

/**
 * @param {SampledEvent} event
 * @returns {import("../common/table.js").Column<Func>}
 */
function eventColumn(event) {
    const { own, total } = event;
    return {
        term: eventTerm(event),
        value: ({ index }) => own[index],
        cell: ({ index }) =>
            own[index] > 0 &&
            span(
                "",
                bar(own[index] / total),
                span("amount time", eventFormat(event)(own[index])),
                html("small", {}, percent(own[index] / total)),
            ),
    };
}

/**
 * @param {Profile} profile
 * @returns {import("../common/dom.js").Child}
 */
export function eventsCard(profile) {
    const { events } = profile;
    if (!events.length) return false;
    const leading = events.find(({ ranks }) => ranks) ?? events[0];
    const [cycles, instructions] = ["cycles", "instructions"].map((wanted) =>
        events.find(({ role }) => role === wanted),
    );
    const grid = table({
        id: "events",
        rows: profile.functions
            .filter(({ index }) => events.some(({ own }) => own[index]))
            .sort((a, b) => leading.own[b.index] - leading.own[a.index]),
        text: (func) => func.name,
        key: (func) => func.key,
        selected: () => profile.selected()?.key ?? "",
        columns: [
            functionColumn(profile, (/** @type {Func} */ func) => func),
            ...events.map(eventColumn),
            cycles && instructions
                ? numbers(
                      PER_CYCLE,
                      ({ index }) => (cycles.own[index] ? instructions.own[index] / cycles.own[index] : null),
                      (value) => value.toFixed(2),
                  )
                : false,
        ],
    });
    const title = events.every(({ role }) => role === "waiting") ? "Waiting" : "Events";
    return card("events", title, "Each function's own part, with the system libraries that it called.", grid);
}
