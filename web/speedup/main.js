// The page of `hprof scale --threads`.
import { pageData } from "../common/data.js";
import { html } from "../common/dom.js";
import { showPage } from "../common/page.js";
import { largeFigures, resultCard, resultHeading, resultSentences } from "../common/result.js";
import { lossesCard, speedupCard } from "./plots.js";

export function main() {
    const data = pageData();
    /** @type {import("../common/result.js").Result} */
    const result = data.result;
    showPage(data.version, "Find a function", () => ({
        items: [],
        children: [
            resultHeading(data, result, largeFigures(data.figures)),
            ...resultSentences(result, []),
            html("div", { class: "pair" }, speedupCard(data), lossesCard(data)),
            ...result.tables.map((source) =>
                resultCard(
                    source,
                    [],
                    source.id.startsWith("losses") ? { text: ({ texts }) => texts.join(" ") } : {},
                ),
            ),
        ],
    }));
}
