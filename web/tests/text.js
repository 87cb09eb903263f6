// Pages on a program whose names, paths, source and arguments hold markup.
import assert from "node:assert/strict";
import { pageTest } from "./browser.js";

const MARKUP = "</script><img src=x onerror=alert(1)><!--<script>";

async function assertText(page, place) {
    assert.ok((await page.textContent(place)).includes(MARKUP), `${place} lacks the markup as text`);
    assert.equal(await page.locator("img, main script").count(), 0);
}

pageTest("in the report", "report.html", async (page) => {
    assert.equal(await page.title(), "<i>&' - hprof");
    for (const place of [".facts", "#flat", "#flame", "#lines", "#plain"]) await assertText(page, place);
    await page.click("#flat .name:text-is('main')");
    await assertText(page, ".source");
    assert.match(await page.textContent("#inspector header"), /<b>&'\.c:2/);
    await page.click("#inspector .callees .name:has-text('onerror')");
    await page.reload();
    await assertText(page, "#inspector h2");
    await page.hover(".node[aria-current=true]");
    await assertText(page, "#tooltip");
    await page.fill("input", "</script><img");
    assert.equal(await page.locator("#flat tbody tr").count(), 1);
});

for (const [name, places] of Object.entries({
    diff: [".sides", "#flat", "#flame"],
    scale: [".facts", "#flat"],
    table: ["#submissions", "#inspector"],
}))
    pageTest(`in ${name}`, `${name}.html`, async (page) => {
        for (const place of places) await assertText(page, place);
    });
