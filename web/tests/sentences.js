// Holds a page against the text report that it carries, which is that of the same run.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { singleTest, squeeze } from "./browser.js";

// A paragraph with a lead, and the lines that are indented to continue it.
const LED_PARAGRAPH = /^( *)(?:Warning|Note|Amdahl's law): .*(?:\n\1 {6,}\S.*)*/gm;
// What a text's tables have below them, and the sentences with which it ends.
const REMARK =
    /^ *(?:\([a-z]\) |total: |exponent: |or: |No calls |The program |The functions |As a whole|A machine's |At n = |Too little ).*/gm;

/** The page must say all that the text says in sentences, and nothing else. */
async function assertSaysWhatTheTextSays(page) {
    const text = await page.frame.$eval("#plain", (plain) => plain.textContent);
    const sentences = await page.texts(".sentence");
    const unmarked = (await page.text("main")).match(/.{0,60}`.{0,60}/);
    assert.equal(unmarked?.[0], undefined, "a command is set as code, not between backquotes");
    // The text has loops only with --loops, and locks with --locks.
    for (const sentence of await page.texts(".sentence:not(#loops *, #locks *)"))
        assert.ok(squeeze(text).replaceAll("`", "").includes(sentence), `only the page says: ${sentence}`);
    const header = text.startsWith("profile ") ? [] : text.split("\n\n")[0].split("\n");
    for (const part of [...header, ...(text.match(LED_PARAGRAPH) ?? []), ...(text.match(REMARK) ?? [])])
        assert.ok(
            sentences.join(" ").includes(
                squeeze(part)
                    .replaceAll("`", "")
                    .replace(/^Note: /, ""),
            ),
            `only the text says: ${part}`,
        );
}

/** One test for each page in the current folder. Wording is the same in any browser, so one will do. */
export function testSentences() {
    if (process.env.BROWSER !== "chromium") return;
    for (const file of readdirSync(".").filter((name) => /^(?!framed-).*\.html$/.test(name)))
        singleTest(`${file} has the text's headline, notes and warnings`, file, assertSaysWhatTheTextSays);
}
