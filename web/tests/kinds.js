// Reports on other kinds of profile, and on parts of one.
import assert from "node:assert/strict";
import { frames, names, pageTest, row } from "./browser.js";

pageTest("waiting has a figure, a table and a flame graph", "waiting.html", async (page) => {
    assert.match(await page.innerText(".summary"), /Waiting\s+[\d.]+\sm?s/);
    assert.ok((await names(page, "#events")).includes("main"));
    await page.click("#flame button:text-is('waiting')");
    await frames(page, "nanosleep").click();
    assert.match(await page.innerText("#flame header"), /Width is waiting/);
});

pageTest("--event leads with that event", "by-waiting.html", async (page) => {
    assert.match(await page.innerText(".finding"), /has the most waiting/);
    assert.equal(await page.textContent("#flame [aria-pressed=true]"), "waiting");
});

pageTest("--focus is announced", "focus.html", async (page) => {
    assert.match(await page.innerText("main"), /Only part of the run is shown: stacks with restock/);
    assert.ok(!(await names(page)).includes("checkout"));
});

pageTest("--group-by makes rows of files", "by-file.html", async (page) => {
    assert.match(await page.innerText(".finding"), /shop\.c is the costliest file/);
});

pageTest("ranks are compared", "ranks.html", async (page) => {
    assert.equal(await page.locator("#processes tbody tr").count(), 2);
    assert.equal(await row(page, "price", "#ranks").locator("td").last().textContent(), "1");
});

pageTest("a classic file's estimates are marked", "classic.html", async (page) => {
    assert.match(await page.innerText("main"), /These are estimates/);
    assert.match(await row(page, "checkout").innerText(), /~\d+%/);
});

pageTest("a crash says where it struck", "crash.html", async (page) => {
    assert.match(
        await page.innerText("main"),
        /did not end normally\. SIGABRT struck .* main \(empty\.c:1\)/,
    );
});

pageTest("a profile without samples says so", "empty.html", async (page) => {
    assert.match(await page.innerText("main"), /No time was measured/);
});
