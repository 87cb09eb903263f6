// The pages of diff, scale and table, on tests/programs/html/shop.c.
import assert from "node:assert/strict";
import { assertFitsPhone, frames, names, pageTest, row } from "./browser.js";

pageTest("diff colours what changed, with either side's widths", "diff.html", async (page) => {
    assert.match(await page.innerText(".finding"), /now [\d.]+× as fast .* largest change is in price/);
    assert.match(await page.innerText("main"), /The arguments differ/);
    assert.match(await row(page, "price").innerText(), /▼ faster/);
    assert.match(await row(page, "weigh").innerText(), /1,640 → 110/);
    assert.match(await frames(page, "price").first().getAttribute("class"), /cool/);
    assert.match(await frames(page, "whole run").getAttribute("aria-label"), /\d\d\d\sms → [\d.]+\sms/);
    const before = (await frames(page, "checkout").boundingBox()).width;
    await page.click("#flame button:text-is('After')");
    assert.ok((await frames(page, "checkout").boundingBox()).width < before / 1.5);
    await frames(page, "restock").click();
    assert.equal(await page.textContent("#flat [aria-current=true] .name"), "restock");
    await assertFitsPhone(page);
});

pageTest("scale plots counts on logarithmic axes, on their fit", "scale.html", async (page) => {
    assert.match(await row(page, "weigh").innerText(), /640,800\sn²/);
    assert.match(await page.innerText(".finding"), /At n = 100,000, \w+ should take most time/);
    await page.click("#flat .name:text-is('weigh')");
    const trace = page.locator("#calls .trace:not(.faded)");
    const marks = await trace
        .locator(".marker")
        .evaluateAll((all) => all.map((mark) => mark.transform.baseVal[0].matrix).map(({ e, f }) => [e, f]));
    assert.equal(marks.length, 4);
    for (const axis of [0, 1])
        assert.ok(Math.abs(marks[1][axis] - marks[0][axis] - (marks[3][axis] - marks[2][axis])) < 1);
    const [start] = (await trace.locator("polyline").getAttribute("points")).split(" ");
    assert.ok(start.split(",").every((place, axis) => Math.abs(place - marks[0][axis]) < 1));
    await page.click("#time button:text-is('Total')");
    await assertFitsPhone(page);
});

pageTest("table gives each profile a row, a dot and its details", "table.html", async (page) => {
    assert.deepEqual(await names(page, "#submissions"), ["slow.out", "fast.out", "cut.out"]);
    assert.match(await page.innerText(".summary"), /With problems\s+1[^]*Mean score\s+1 of 2/);
    assert.match(await page.innerText("#expectations"), /calls\(weigh\) < 1000\s+✓ 1\s+✗ 1\s+! 1/);
    await page.click("#submissions th :text-is('Speedup')");
    assert.deepEqual(await names(page, "#submissions"), ["fast.out", "slow.out", "cut.out"]);
    await page.locator(".dot circle").first().click();
    assert.match(await page.innerText("#inspector"), /^fast\.out[^]*2 of 2[^]*110\s+✓ passed/);
    await row(page, "cut.out", "#submissions").click();
    assert.match(await page.innerText("#inspector"), /Damaged:|Unreadable:/);
    await assertFitsPhone(page);
});
