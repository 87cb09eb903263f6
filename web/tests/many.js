// A report with 20,000 functions. It stays quick because it draws few of them; bench/pages.py times it.
import assert from "node:assert/strict";
import { names, pageTest } from "./browser.js";

pageTest("every function can be reached, and few are drawn", "many.html", async (page) => {
    const assertFewElements = async () => assert.ok((await page.locator("*").count()) < 10000);
    await assertFewElements();
    await page.click("#flat th :text-is('Function')");
    await page.click("#flat th :text-is('Function')");
    assert.ok((await names(page)).includes("f19999"));
    await page.click("button:text-is('Invert')");
    await page.fill("input", "f12345");
    await page.click("#flat .name:text-is('f12345')");
    assert.match(await page.innerText("#inspector"), /F\(12345\)/);
    assert.equal(await page.textContent(".node[aria-current=true] .title"), "f12345");
    await page.fill("input", "");
    await page.click(".frame >> nth=0");
    await page.click("#flat .name >> nth=0");
    await assertFewElements();
});
