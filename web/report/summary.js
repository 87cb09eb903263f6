// The top of the report: what ran, what went wrong, and where most of the time went.
import { html, span } from "../common/dom.js";
import { figure, figures, finding, notice, pageHeading, selector } from "../common/page.js";
import { runFacts } from "../common/run.js";
import { term } from "../common/terms.js";
import { count, duration, times } from "../common/words.js";
import { shareOf } from "./cells.js";
import { eventFinding, eventTerm } from "./events.js";
import { TERMS } from "./glossary.js";
import { linePlace } from "./model.js";

/** @param {import("./model.js").Profile} profile */
function runHeading({ run, events }) {
    const waiting = events.find(({ role }) => role === "waiting");
    const sizes = figures(
        figure(TERMS.cpu, duration(run.cpu)),
        !run.estimated && figure(TERMS.elapsed, duration(run.elapsed)),
        waiting && figure(eventTerm(waiting), duration(waiting.total)),
        run.runs > 1 && figure(TERMS.runs, count(run.runs)),
        !run.estimated && figure(TERMS.threadCount, count(run.threads)),
        figure(TERMS.samples, count(run.samples)),
    );
    return pageHeading(run.program, [runFacts(run)], sizes);
}

/** @param {import("./model.js").Profile} profile */
function mainFinding(profile) {
    // Rows in brackets, such as [unsampled], are nothing that a reader could fix.
    const top = profile.byOwnTime.find(({ name }) => !name.startsWith("["));
    if (!top?.own)
        return notice("No time was measured.", "The run was too short to sample; give it more work.");
    const { run } = profile;
    const { share, margin, text, interval } = shareOf(profile, top, "own");
    const hottest = top.lines.reduce((best, line) => (line.own > best.own ? line : best), top.lines[0]);
    // With several threads, a saving of CPU time says little about the elapsed time.
    const hasLimit = run.threads <= run.runs && !run.selection && margin < 0.2;
    return finding(
        selector(top),
        ` is the costliest ${run.unit}, with `,
        html("strong", {}, text),
        interval && span("", " ", term(TERMS.interval, interval)),
        " of the time",
        hottest?.own > top.own / 2 && span("", ", mostly at ", html("code", {}, linePlace(hottest))),
        ". ",
        hasLimit &&
            share < 0.95 &&
            share >= 0.05 &&
            span("faint", `Fixing it can give at most about a ${times(1 / (1 - share))} speedup.`),
    );
}

/** @param {import("./model.js").Profile} profile */
export function summary(profile) {
    const { run } = profile;
    const estimate =
        "Totals (~) and the flame graph are shared out by call counts, and time in shared libraries is " +
        "missing. To measure both, use `hprof run ./PROGRAM`.";
    return [
        runHeading(profile),
        run.mishap && notice("The run did not end normally.", `${run.mishap}.`),
        run.estimated && notice("These are estimates.", estimate),
        ...run.warnings.map((warning) => notice("Warning:", warning)),
        run.selection && notice("Only part of the run is shown:", `${run.selection}.`),
        run.isWall && notice("Times include waiting,", "so they add up to more than the CPU time."),
        run.runs > 1 &&
            html("p", { class: "guide" }, `Times and calls are sums over ${count(run.runs)} runs.`),
        eventFinding(profile) ?? mainFinding(profile),
    ];
}
