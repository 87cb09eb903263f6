// Counted and simulated figures beside the source of tests/programs/html/stride.c.
import assert from "node:assert/strict";
import { pageTest } from "./browser.js";
import { testSentences } from "./sentences.js";

pageTest("a line has its executions, and a loop its trips", "counted.html", async (page) => {
    await page.click("#metric-instructions");
    assert.match(await page.text(".row.head"), /executions each/);
    assert.match(await page.text(".row", "9"), / 100,000 .*cells/);
    assert.match(await page.text(".row .loop"), /^scalar loop, 100,00[01] trips each time/);
    assert.match(await page.text("#loops"), /stride stride.c:6 .* scalar /);
});

pageTest("a line has its simulated misses, whatever the metric", "simulated.html", async (page) => {
    assert.match(await page.row("stride", "#misses"), / 100,00\d \d+% /);
    for (const metric of ["instructions", "L1-dcache-load-misses"]) {
        await page.click(`#metric-${metric}`);
        await page.click("#flat .name", "stride");
        assert.match(await page.text(".row.head"), /L1 misses branch misses/);
        assert.match(await page.text(".row", "9"), / (99,9|100,0)\d\d \d+% .*cells/);
    }
    await page.hover(".row", "9");
    assert.match(await page.text("#tooltip"), /L1 misses: .* LL misses: /);
});

testSentences();
