// The page of one profile.
import { pageData } from "../common/data.js";
import { html } from "../common/dom.js";
import { showPage } from "../common/page.js";
import { eventsCard, eventTerms } from "./events.js";
import { flatCard, linesCard } from "./flat.js";
import { TASK_TERMS, TERMS } from "./glossary.js";
import { graphCard } from "./graph.js";
import { inspector } from "./inspector.js";
import { readProfile } from "./model.js";
import { flameCard } from "./stacks.js";
import { summary } from "./summary.js";
import { taskCards } from "./tasks.js";

export function main() {
    const data = pageData();
    const profile = readProfile(data);
    const tasks = taskCards(profile, data);
    /** @type {import("../common/terms.js").Term[]} */
    const terms = [...Object.values(TERMS), ...(tasks.length ? Object.values(TASK_TERMS) : [])];
    terms.push(...eventTerms(profile));
    const tables = [flatCard(profile), eventsCard(profile)];
    if (profile.events.some(({ ranks }) => ranks)) tables.reverse();
    showPage(
        { version: data.version, search: "Find a function", terms },
        ...summary(profile),
        html(
            "div",
            { class: "views" },
            html("div", { class: "stack" }, flameCard(profile), ...tables),
            ...inspector(profile),
            html("div", { class: "stack" }, linesCard(profile), graphCard(profile, data.sketch), ...tasks),
        ),
    );
}
