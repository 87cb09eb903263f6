// Reports on other kinds of profile, and on parts of one.
import assert from "node:assert/strict";
import { frame, pageTest, phoneTest } from "./browser.js";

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

for (const test of [pageTest, phoneTest])
    test("long names are shown whole", "registry.html", async (page) => {
        const names = (await page.names()).filter((name) =>
            name.startsWith("university::registry::storage::"),
        );
        assert.equal(new Set(names).size, 5);
        assert.deepEqual(await page.cutOff("#flat :is(td, .name)"), []);
        assert.ok((await page.texts(".node .title")).includes("…::find_by_tutor"));
    });

pageTest("the focus moves to the rows that Show more adds", "registry.html", async (page) => {
    await (await page.element("#lines button", "Show more")).press("Enter");
    await page.press("Tab");
    assert.equal(await page.count("#lines tbody tr:nth-child(6) :focus"), 1);
    await (await page.element("#lines button", "Show fewer")).press("Enter");
    assert.equal(await page.focused(), "Show more");
});

pageTest("paper has the callees that the screen keeps behind a button", "registry.html", async (page) => {
    await page.click(frame("main"));
    assert.equal(await page.count("#inspector .callees .name"), 3);
    const [callees] = (await page.printed()).match(/Calls to Calls Time.*?int main/);
    for (const name of [
        "sort_marks",
        "grade",
        "insert_student",
        "remove_student",
        "find_by_tutor",
        "rebuild_index",
    ])
        assert.ok(callees.includes(name), name);
});
