// The pages of diff, scale and table, on tests/programs/html/shop.c.
import assert from "node:assert/strict";
import { frame, pageTest, PHONE } from "./browser.js";

pageTest("diff colours what changed, with either side's widths", "diff.html", async (page) => {
    assert.match(await page.text(".finding"), /now [\d.]+× as fast .* largest change is in price/);
    assert.match(await page.text("main"), /The arguments differ/);
    assert.match(await page.row("price"), /▼ faster/);
    assert.match(await page.row("weigh"), /1,640 → 110/);
    assert.ok(await page.count(`${frame("price")}.cool`));
    assert.match(await page.text(frame("whole run")), /\d\d\d\sms → [\d.]+\sms/);
    const before = (await page.box(frame("checkout"))).width;
    await page.click("#flame button", "After");
    assert.ok((await page.box(frame("checkout"))).width < before / 1.5);
    await page.click(frame("restock"));
    assert.equal(await page.text("#flat [aria-current=true] .name"), "restock");
    await page.tab.setViewport(PHONE);
});

pageTest("scale plots counts on logarithmic axes, on their fit", "scale.html", async (page) => {
    assert.match(await page.row("weigh"), /640,800\sn²/);
    assert.match(await page.text(".finding"), /At n = 100,000, \w+ should take most time/);
    await page.click("#flat .name", "weigh");
    const trace = "#calls .trace:not(.faded)";
    const marks = await page.all(`${trace} .marker`, "", (mark) =>
        mark.getAttribute("transform").match(/[\d.]+/g),
    );
    assert.equal(marks.length, 4);
    for (const axis of [0, 1])
        assert.ok(Math.abs(marks[1][axis] - marks[0][axis] - (marks[3][axis] - marks[2][axis])) < 1);
    const [start] = (await page.first(`${trace} polyline`, "", (line) => line.getAttribute("points"))).split(
        " ",
    );
    assert.ok(start.split(",").every((place, axis) => Math.abs(place - marks[0][axis]) < 1));
    await page.click("#time button", "Total");
    await page.tab.setViewport(PHONE);
});

pageTest("table gives each profile a row, a dot and its details", "table.html", async (page) => {
    assert.deepEqual(await page.names("#submissions"), ["slow.out", "fast.out", "cut.out"]);
    assert.match(await page.text(".summary"), /With problems\s+1[^]*Mean score\s+1 of 2/);
    assert.match(await page.text("#expectations"), /calls\(weigh\) < 1000\s+✓ 1\s+✗ 1\s+! 1/);
    await page.click("#submissions th .term", "Speedup");
    assert.deepEqual(await page.names("#submissions"), ["fast.out", "slow.out", "cut.out"]);
    await page.click(".dot circle");
    assert.match(await page.text("#inspector"), /^fast\.out[^]*2 of 2[^]*110\s+✓ passed/);
    await page.click("#submissions tr", "cut.out");
    assert.match(await page.text("#inspector"), /Damaged:|Unreadable:/);
    await page.tab.setViewport(PHONE);
});
