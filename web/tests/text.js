// Pages on a program whose names, paths, source and arguments hold markup.
import assert from "node:assert/strict";
import { singleTest } from "./browser.js";

const MARKUP = "</script><img src=x onerror=alert(1)><!--<script>";

async function assertText(page, place) {
    const text = await page.frame.$eval(place, (element) => element.textContent);
    assert.ok(text.includes(MARKUP), `${place} lacks the markup as text`);
    assert.equal(await page.frame.$("img, main script"), null);
}

singleTest("in the report", "report.html", async (page) => {
    assert.equal(await page.frame.title(), "<i>&' - hprof");
    for (const place of [".facts", "#flat", "#flame", "#lines", "#plain"]) await assertText(page, place);
    await page.click("#flat .name", "main");
    await assertText(page, ".source");
    assert.match(await page.text("#inspector header"), /<b>&'\.c:2/);
    await page.click("#inspector .callees .name[data-key*=onerror]");
    await page.reload();
    await assertText(page, "#inspector h2");
    await page.hover(".node[aria-current=true]");
    await assertText(page, "#tooltip");
    await page.search("</script><img");
    assert.equal(await page.count("#flat tbody tr"), 1);
});

for (const [name, places] of Object.entries({
    diff: [".summary", "#changes", "#flame"],
    scale: [".facts", "#calls"],
    table: ["#submissions", "#inspector"],
}))
    singleTest(`in ${name}`, `${name}.html`, async (page) => {
        for (const place of places) await assertText(page, place);
    });
