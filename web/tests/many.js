// A report with 20,000 functions. It stays quick because it draws few of them; bench/pages.py times it.
import assert from "node:assert/strict";
import { names, pageTest } from "./browser.js";

pageTest("every function can be reached, and few are drawn", "many.html", async (page) => {
    const assertFewElements = async () => assert.ok((await page.locator("*").count()) < 10000);
    await assertFewElements();
    await page.click("#flat th :text-is('Function')");
    await page.click("#flat th :text-is('Function')");
    assert.ok((await names(page)).includes("u39_599"));
    await page.click("button:text-is('Invert')");
    await page.fill("input", "u23_456");
    await page.click("#flat .name:text-is('u23_456')");
    assert.match(await page.innerText("#inspector"), /ALL\(DEFINE\)/);
    assert.equal(await page.textContent(".node[aria-current=true] .title"), "u23_456");
    await page.fill("input", "");
    await page.click(".frame >> nth=0");
    await page.click("#flat .name >> nth=0");
    await assertFewElements();
});
