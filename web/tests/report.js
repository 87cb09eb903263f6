// The report on tests/programs/html/shop.c.
import assert from "node:assert/strict";
import { frame, pageTest, phoneTest, singleTest } from "./browser.js";
import { testSentences } from "./sentences.js";

const widthOf = async (page, name) => (await page.box(frame(name))).width;
const labelsOf = (page, name) => page.all(frame(name), "", (element) => element.ariaLabel);

async function assertSelected(page, name) {
    assert.equal(await page.text("#inspector h2"), name);
    for (const label of ["#flat tr[aria-current=true] .name", ".node[aria-current=true] .title"])
        assert.deepEqual(await page.texts(label), [name]);
    assert.equal(await page.count(".frame[aria-current=true]"), await page.count(frame(name)));
    assert.match(await page.text(".source .inside"), new RegExp(`\\b${name}\\(`));
}

pageTest("it opens on the run, and on the costliest function and line", "report.html", async (page) => {
    assert.match(
        await page.text(".summary"),
        /^shop .*exit 0; built with gcc .*-O0.*Command ?\.\/shop.*Machine/,
    );
    await assertSelected(page, "price");
    assert.match(String(await page.texts(".row.warm.inside")), /The costliest line/);
    assert.match(await page.row("weigh"), / 1,640 /);
    assert.match(await page.text("#threads"), /sweep/);
    assert.equal(await page.count("#plain"), 0);
    assert.doesNotMatch(await page.text("#flat"), /not shown/);
    await page.hover("#flat th .term", "Total");
    assert.match(await page.text("#tooltip"), /^The share .* everything that it called.*\.$/);
});

pageTest("the flame graph counts, zooms and inverts", "report.html", async (page) => {
    const counts = (await labelsOf(page, "price")).map((label) => label.split(", ")[2]);
    assert.deepEqual(counts, ["3 calls", "1 call"]);
    const full = await widthOf(page, "whole run");
    assert.ok((await widthOf(page, "restock")) < full / 2);
    await page.click(frame("restock"));
    assert.equal(await widthOf(page, "restock"), full);
    assert.equal(await page.count(frame("checkout")), 0);
    await page.reload();
    assert.equal(await widthOf(page, "restock"), full);
    await page.click("button", "Reset zoom");
    assert.equal(await page.count(frame("checkout")), 1);

    await page.click("button", "Invert");
    const [top, below] = [await page.box(frame("price")), await page.box(frame("checkout"))];
    assert.ok(top.y <= below.y && top.width > full / 2);
    assert.match((await labelsOf(page, "price"))[0], /, 4 calls$/);
    await page.click(frame("price"));
    await page.hover(frame("checkout"));
    assert.match(await page.text("#tooltip"), / 3 calls to price/);
});

pageTest("a selection in any view reaches all, and the address keeps it", "report.html", async (page) => {
    for (const [place, name] of [
        ["#flat .name", "checkout"],
        ["#inspector .callers .name", "main"],
        [".node", "sweep"],
        [".frame", "restock"],
    ]) {
        await page.click(place, name);
        await assertSelected(page, name);
        assert.match(await page.frame.evaluate(() => location.hash), new RegExp(`[#&]select=${name}(&|$)`));
    }
    await page.back();
    await page.reload();
    await assertSelected(page, "sweep");
});

singleTest("nonsense in the address is ignored", "report.html", async (page) => {
    await page.click("#flat .name", "main");
    await page.frame.evaluate(() => (location.hash = "select=none&zoom=9.9.x&sort=%&measure=no&line=x"));
    await page.settle();
    await assertSelected(page, "price");
});

pageTest("the table sorts, and a search narrows every view", "report.html", async (page) => {
    const order = async () => (await page.names()).filter((name) => /weigh|price/.test(name));
    await page.click("#flat th .term", "Calls");
    assert.deepEqual(await order(), ["weigh", "price"]);
    await page.click("#flat th .term", "Calls");
    assert.deepEqual(await order(), ["price", "weigh"]);
    assert.equal(await page.text("#flat th[aria-sort=ascending]"), "Calls");

    await page.press(..."/CHECK");
    assert.deepEqual(await page.names(), ["checkout"]);
    assert.equal(await page.count(".frame.match"), 1);
    assert.equal(await page.count(".node:not(.unmatched)"), 1);
    const total = (await labelsOf(page, "checkout"))[0].split(", ")[1];
    assert.equal(await page.text(".found"), `Matches hold ${total} of the run`);
    await page.press("x");
    assert.match(await page.text("#flat"), /Nothing matches/);
});

pageTest("the keyboard does what the pointer does", "report.html", async (page) => {
    await page.click("nav button", "Flame graph");
    await page.press("Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowRight");
    assert.match(await page.focused(), /^restock,/);
    await page.press("Enter");
    await assertSelected(page, "restock");
    assert.match(await page.focused(), /^restock,/);
    await page.press("Escape");
    assert.equal(await page.count(frame("checkout")), 1);
    await (await page.element("#flat .name", "main")).press("Enter");
    assert.equal(await page.focused(), "main");
    await (await page.element(".node", "checkout")).evaluate((node) => node.focus());
    await page.press("Enter");
    await assertSelected(page, "checkout");
});

singleTest("it is light or dark, and prints its source, graph and terms", "report.html", async (page) => {
    const isDark = () => page.first("body", "", (body) => getComputedStyle(body).color.match(/\d+/)[0] > 128);
    assert.equal(await isDark(), false);
    await page.click(".top button", "Dark");
    assert.equal(await isDark(), true);
    const paper = await page.printed();
    assert.match(paper, /The costliest line.*Call graph.*Terms.*95% interval/);
    assert.doesNotMatch(paper, /Reset zoom/);
});

pageTest("callers and callees are drawn", "report.html", async (page) => {
    assert.ok((await page.texts(".arc text")).includes("1,600×"));
    assert.ok((await page.count(".node")) >= 6 && !(await page.overlap(".node rect")));
    assert.match(await page.text("#inspector .callers"), /checkout 3 .*restock 1 /);
    await page.click("button", "Neighbours");
    assert.ok(!(await page.texts(".node .title")).includes("main"));
});

pageTest("Enter selects a match, and a zoom to it survives inverting", "report.html", async (page) => {
    const full = await widthOf(page, "whole run");
    await page.search("stock");
    await page.press("Enter");
    await assertSelected(page, "restock");
    await page.click("button", "Zoom to selection");
    assert.equal(await widthOf(page, "restock"), full);
    for (const isInverted of [true, false]) {
        await page.click("button", "Invert");
        assert.equal(await widthOf(page, "restock"), full);
        const [main, restock] = [await page.box(frame("main")), await page.box(frame("restock"))];
        assert.equal(main.y > restock.y, isInverted);
        assert.equal(await page.count(frame("checkout")), 0);
    }
});

pageTest("a costliest line opens in the source, by pointer or keyboard", "report.html", async (page) => {
    await page.click("#lines td", "BURN(30);");
    assert.match(await page.text(".row[aria-current=true]"), /BURN\(30\)/);
    assert.ok(await page.isInSight(".row[aria-current=true]"));
    await page.click("nav button", "Costliest lines");
    await page.press("Tab", "Tab", "Tab", "Tab", "Enter");
    assert.match(await page.text(".row[aria-current=true]"), /The costliest line/);
    assert.ok(await page.isInSight(".row[aria-current=true]"));
});

pageTest("Back undoes a search in one step, and keeps the theme", "report.html", async (page) => {
    await page.search("sweep");
    await page.click(".top button", "Dark");
    await page.back();
    assert.ok((await page.names()).includes("checkout"));
    assert.equal(await page.first("input", "", (box) => box.value), "");
    await page.reload();
    assert.equal(await page.count("html.dark"), 1);
});

phoneTest("no figure is hidden, and a tap shows the selection", "report.html", async (page) => {
    assert.match(await page.row("price"), /^price shop.c:\d+ \d+% ?±\d+ \S+ ms .*\d+% ?±\d+ 4 \S+ ms$/);
    assert.deepEqual(await page.cutOff("td"), []);
    await page.click("#flat .name", "checkout");
    assert.ok(await page.isInSight("#inspector h2", "checkout"));
    await page.click("button", "Close");
    assert.ok(!(await page.isInSight("#inspector h2")));
    await page.click("#lines .name");
    assert.ok(await page.isInSight(".row[aria-current=true]"));
});

singleTest(
    "a frame that runs no scripts shows the text report",
    "report.html",
    async (page) => assert.match(await page.text("body"), /Flat profile.*price.*Call graph/),
    { sandbox: "" },
);

testSentences();
