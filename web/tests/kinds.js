// Reports on other kinds of profile, and on parts of one.
import assert from "node:assert/strict";
import { frame, pageTest } from "./browser.js";

pageTest("waiting has a figure, a table and a flame graph", "waiting.html", async (page) => {
    assert.match(await page.text(".summary"), /Waiting\s+[\d.]+\sm?s/);
    assert.ok((await page.names("#events")).includes("main"));
    await page.click("#flame button", "waiting");
    await page.click(frame("nanosleep"));
    assert.match(await page.text("#flame header"), /Width is waiting/);
});

pageTest("--event leads with that event", "by-waiting.html", async (page) => {
    assert.match(await page.text(".finding"), /has the most waiting/);
    assert.equal(await page.text("#flame [aria-pressed=true]"), "waiting");
});

pageTest("--focus is announced", "focus.html", async (page) => {
    assert.match(await page.text("main"), /Only part of the run is shown: stacks with restock/);
    assert.ok(!(await page.names()).includes("checkout"));
});

pageTest("--group-by makes rows of files", "by-file.html", async (page) => {
    assert.match(await page.text(".finding"), /shop\.c is the costliest file/);
});

pageTest("ranks are compared", "ranks.html", async (page) => {
    assert.equal(await page.count("#processes tbody tr"), 2);
    assert.match(await page.row("price", "#ranks"), / 1$/);
});

pageTest("a classic file's estimates are marked", "classic.html", async (page) => {
    assert.match(await page.text("main"), /These are estimates/);
    assert.match(await page.row("checkout"), /~\d+%/);
});

pageTest("a crash says where it struck", "crash.html", async (page) => {
    assert.match(await page.text("main"), /did not end normally\. SIGABRT struck .* main \(empty\.c:1\)/);
});

pageTest("a profile without samples says so", "empty.html", async (page) => {
    assert.match(await page.text("main"), /No time was measured/);
});
