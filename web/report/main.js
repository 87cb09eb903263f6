// The page of one profile.
import { pageData } from "../common/data.js";
import { html } from "../common/dom.js";
import { showPage } from "../common/page.js";
import { eventsCard } from "./events.js";
import { flatCard, linesCard } from "./flat.js";
import { graphCard } from "./graph.js";
import { inspector } from "./inspector.js";
import { readProfile } from "./model.js";
import { flameCard } from "./stacks.js";
import { summary } from "./summary.js";
import { taskCards } from "./tasks.js";

export function main() {
    const data = pageData();
    const profile = readProfile(data);
    const tables = [flatCard(profile), eventsCard(profile)];
    if (profile.events.some(({ ranks }) => ranks)) tables.reverse();
    showPage(
        { version: data.version, search: { label: "Find a function", items: () => profile.owners } },
        ...summary(profile),
        html(
            "div",
            { class: "views" },
            html("div", { class: "stack" }, flameCard(profile), ...tables),
            inspector(profile),
            html(
                "div",
                { class: "stack" },
                linesCard(profile),
                graphCard(profile, data.sketch),
                ...taskCards(profile, data),
            ),
        ),
    );
}
