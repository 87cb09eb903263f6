// The report on tests/programs/html/shop.c.
import assert from "node:assert/strict";
import { assertFitsPhone, frames, names, pageTest, row } from "./browser.js";

const widthOf = async (locator) => (await locator.boundingBox()).width;
const focusedLabel = (page) => page.evaluate(() => document.activeElement.getAttribute("aria-label"));

async function assertSelected(page, name) {
    assert.equal(await page.textContent("#inspector h2"), name);
    for (const label of ["#flat tr[aria-current=true] .name", ".node[aria-current=true] .title"])
        assert.deepEqual(await page.locator(label).allTextContents(), [name]);
    assert.equal(await page.locator(".frame[aria-current=true]").count(), await frames(page, name).count());
    assert.match(await page.locator(".source .inside").first().textContent(), new RegExp(`\\b${name}\\(`));
}

pageTest("it opens on the run, and on the costliest function and line", "report.html", async (page) => {
    assert.match(
        await page.innerText(".summary"),
        /Command\s*\.\/shop\s+Build\s*gcc .*-O0[^]*Machine[^]*Clock[^]*exit 0/,
    );
    assert.match(
        await page.innerText(".finding"),
        /^price is the costliest function, with \d+% ±[\d.]+ .* shop\.c:\d+/,
    );
    await assertSelected(page, "price");
    assert.match(await page.locator(".row.warm.inside").allTextContents().then(String), /The costliest line/);
    assert.match(await row(page, "weigh").innerText(), /\t1,640\t/);
    assert.match(await page.innerText("#threads"), /started in sweep/);
    assert.equal(await page.isVisible("#plain"), false);
    await page.hover("#flat th :text-is('Total')");
    assert.match(
        await page.innerText("#tooltip"),
        /^The share of the time .* everything that it called.*\.$/,
    );
});

pageTest("the flame graph counts, zooms and inverts", "report.html", async (page) => {
    const labels = await frames(page, "price").evaluateAll((all) => all.map((frame) => frame.ariaLabel));
    assert.deepEqual(
        labels.map((label) => label.split(", ")[2]),
        ["3 calls", "1 call"],
    );
    const full = await widthOf(frames(page, "whole run"));
    assert.ok((await widthOf(frames(page, "restock"))) < full / 2);
    await frames(page, "restock").click();
    assert.equal(await widthOf(frames(page, "restock")), full);
    assert.equal(await frames(page, "checkout").count(), 0);
    await page.reload();
    assert.equal(await widthOf(frames(page, "restock")), full);
    await page.click("text=Reset zoom");
    assert.equal(await frames(page, "checkout").count(), 1);

    await page.click("button:text-is('Invert')");
    const [top, below] = [
        await frames(page, "price").first().boundingBox(),
        await frames(page, "checkout").first().boundingBox(),
    ];
    assert.ok(top.y <= below.y && top.width > full / 2);
    assert.match(await frames(page, "price").first().getAttribute("aria-label"), /, 4 calls$/);
    await frames(page, "price").first().click();
    await frames(page, "checkout").hover();
    assert.match(await page.innerText("#tooltip"), /\n3 calls to price/);
});

pageTest("a selection in any view reaches all, and the address keeps it", "report.html", async (page) => {
    for (const [place, name] of [
        ["#flat .name:text-is('checkout')", "checkout"],
        ["#inspector .callers .name", "main"],
        [".node:has-text('sweep')", "sweep"],
        [".frame[aria-label^='restock,']", "restock"],
    ]) {
        await page.click(place);
        await assertSelected(page, name);
        assert.match(page.url(), new RegExp(`[#&]select=${name}(&|$)`));
    }
    await page.goBack();
    await page.waitForSelector("#inspector h2:text-is('sweep')");
    await page.reload();
    await assertSelected(page, "sweep");
    await page.goto(`${page.url().split("#")[0]}#select=none&zoom=9.9.x&sort=%&measure=no`);
    await page.waitForSelector("#inspector h2:text-is('price')");
});

pageTest("the table sorts, and a search narrows every view", "report.html", async (page) => {
    await page.click("#flat th :text-is('Calls')");
    const order = async () => (await names(page)).filter((name) => /weigh|price/.test(name));
    assert.deepEqual(await order(), ["weigh", "price"]);
    await page.click("#flat th :text-is('Calls')");
    assert.deepEqual(await order(), ["price", "weigh"]);
    assert.equal(await page.textContent("#flat th[aria-sort=ascending]"), "Calls");

    await page.keyboard.type("/CHECK");
    assert.deepEqual(await names(page), ["checkout"]);
    assert.equal(await page.locator(".frame.match").count(), 1);
    assert.equal(await page.locator(".node:not(.unmatched)").count(), 1);
    const total = (await frames(page, "checkout").getAttribute("aria-label")).split(", ")[1];
    assert.equal(await page.textContent(".found"), `Matches hold ${total} of the run`);
    await page.keyboard.type("!");
    assert.match(await page.innerText("#flat"), /Nothing matches/);
});

pageTest("the keyboard does what the pointer does", "report.html", async (page) => {
    await page.click("nav :text-is('Flame graph')");
    for (const key of ["Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
    assert.match(await focusedLabel(page), /^restock,/);
    await page.keyboard.press("Enter");
    await assertSelected(page, "restock");
    assert.match(await focusedLabel(page), /^restock,/);
    await page.keyboard.press("Escape");
    assert.equal(await frames(page, "checkout").count(), 1);
    await page.press("#flat .name:text-is('main')", "Enter");
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "main");
    await page.press(".node:has-text('checkout')", "Enter");
    await assertSelected(page, "checkout");
});

pageTest("it is light, dark, printable and fits a phone", "report.html", async (page) => {
    const isDark = () =>
        page.evaluate(() => Number(getComputedStyle(document.body).color.match(/\d+/)) > 128);
    assert.equal(await isDark(), false);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.click(".top :text-is('Light')");
    assert.equal(await isDark(), false);
    await page.click(".top :text-is('Dark')");
    assert.equal(await isDark(), true);
    await page.emulateMedia({ media: "print" });
    assert.deepEqual([await isDark(), await page.isVisible(".top")], [false, false]);
    assert.match(await page.innerText("main"), /The costliest line[^]*Call graph[^]*Terms[^]*95% interval/);
    await page.emulateMedia({ media: "screen" });
    await assertFitsPhone(page);
});

pageTest("callers and callees are drawn", "report.html", async (page) => {
    assert.ok((await page.locator(".arc text").allTextContents()).includes("1,600×"));
    const boxes = await page
        .locator(".node rect")
        .evaluateAll((all) => all.map((box) => box.getBoundingClientRect().toJSON()));
    const overlap = (a, b) =>
        a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    assert.ok(boxes.length >= 6 && !boxes.some((a) => boxes.some((b) => overlap(a, b))));
    assert.match(await page.innerText("#inspector .callers"), /checkout\s+3\s[^]*restock\s+1\s/);
    await page.click("text=Neighbours");
    assert.ok(!(await page.locator(".node .title").allTextContents()).includes("main"));
});

pageTest("a viewer that runs no scripts gets the text report", "report.html", async (page) => {
    const plain = await page.context().browser().newPage({ javaScriptEnabled: false });
    await plain.goto(page.url());
    assert.match(await plain.innerText("body"), /Flat profile[^]*price[^]*Call graph/);
});
