// A report with 20,000 functions. It stays quick because it draws few of them; bench/pages.py times it.
import assert from "node:assert/strict";
import { singleTest } from "./browser.js";

singleTest("every function can be reached, and few are drawn", "many.html", async (page) => {
    const assertFewElements = async () => assert.ok((await page.count("*")) < 10000);
    await assertFewElements();
    await page.click("#flat th .term", "Function");
    await page.click("#flat th .term", "Function");
    assert.ok((await page.names()).includes("u39_599"));
    await page.click("button", "Invert");
    await page.search("u23_456");
    await page.click("#flat .name", "u23_456");
    assert.match(await page.text("#inspector"), /ALL\(DEFINE\)/);
    assert.equal(await page.text(".node[aria-current=true] .title"), "u23_456");
    await page.search("");
    await page.click(".frame");
    await page.click("#flat .name");
    await assertFewElements();
});

singleTest("paper says how many rows it leaves out", "many.html", async (page) => {
    assert.match(await page.printed(), /Functions .* Showing 40 of 20,\d\d\d\./);
});
