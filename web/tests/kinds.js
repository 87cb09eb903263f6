// Reports on other kinds of profile, and on parts of one.
import assert from "node:assert/strict";
import { frame, pageTest, phoneTest, singleTest } from "./browser.js";
import { testSentences } from "./sentences.js";

pageTest("each thread's waits are listed", "workers.html", async (page) => {
    const waits = (await page.texts("#waits tbody tr")).filter((row) => row.includes("pthread_mutex_lock"));
    assert.equal(waits.length, 1);
    assert.match(
        waits[0],
        /started in worker.* [\d.]+ m?s waiting in pthread_mutex_lock, from wait_for_ledger \(workers.c:20\)/,
    );
});

for (const [metric, title, name, place, code] of [
    ["waiting", "waiting", "wait_for_ledger", "workers.c:20", /pthread_mutex_lock/],
    ["page-faults", "page-faults", "touch", "workers.c:28", /pages\[i/],
])
    pageTest(`every view follows ${metric}`, "workers.html", async (page) => {
        assert.equal((await page.names())[0], "compute");
        await page.click(`#metric-${metric}`);
        assert.match(await page.text(".notes"), new RegExp(`figures below are of ${title}`));
        for (const card of ["#flame", "#flat", "#lines", "#graph"])
            assert.match(await page.text(`${card} header`), new RegExp(title));
        assert.ok((await page.names()).slice(0, 3).includes(name));
        assert.notEqual((await page.names("#lines"))[0], "workers.c:15");
        const [, share] = (await page.row(place, "#lines")).split(" ");
        await page.click("#lines .name", place);
        assert.match(await page.text("#inspector"), new RegExp(`^${name} .*Own ${title}`));
        assert.match(await page.text(".row[aria-current=true]"), code);
        assert.equal(await page.text(".row[aria-current=true] .heat"), share);
        await page.back();
        await page.back();
        assert.equal((await page.names())[0], "compute");
    });

pageTest("--event opens on that event, where a lock has its share", "by-waiting.html", async (page) => {
    assert.equal(await page.count("#metric-waiting[aria-pressed=true]"), 1);
    await page.click(frame("pthread_mutex_lock"));
    const [, share] = (await page.first(frame("pthread_mutex_lock"), "", (box) => box.ariaLabel)).split(", ");
    assert.ok(parseFloat(share) > 5);
    assert.match(
        await page.text("#inspector"),
        new RegExp(`^pthread_mutex_lock .*Total waiting.* ${share} `),
    );
});

pageTest("a program that only sleeps shows its sleep", "sleep.html", async (page) => {
    assert.match(await page.text("#waits"), /waiting in usleep, from main \(sleep.c:2\)/);
    assert.doesNotMatch(await page.text("main"), /too short/);
    await page.click("#waits button.part");
    assert.equal(await page.count(frame("usleep")), 1);
    assert.match(await page.text("#inspector"), /^main .*Calls to waiting time usleep library \d\d\d ms/);
});

pageTest(
    "a build without -pg has the text's note, and --bottom-up inverts",
    "uncounted.html",
    async (page) => {
        assert.match(await page.text("#flat"), /compile with -pg/);
        const depth = () => page.first(frame("price"), "", (box) => box.style.getPropertyValue("--level"));
        assert.equal(await depth(), "1");
        await page.click("button", "Invert");
        assert.equal(await depth(), "3");
    },
);

pageTest("--thread is announced", "thread.html", async (page) => {
    assert.match(String(await page.texts(".sentence")), /sweep/);
    assert.ok(!(await page.names()).includes("checkout"));
});

pageTest("--focus is announced", "focus.html", async (page) => {
    assert.match(await page.text("main"), /Only stacks with restock/);
    assert.ok(!(await page.names()).includes("checkout"));
});

pageTest("--group-by makes rows of files", "by-file.html", async (page) => {
    assert.equal((await page.names())[0], "shop.c");
});

pageTest("ranks are compared", "ranks.html", async (page) => {
    assert.equal(await page.count("#processes tbody tr"), 2);
    assert.match(await page.row("price", "#ranks"), / 1$/);
});

pageTest("a classic file's estimates are marked", "classic.html", async (page) => {
    assert.match(await page.text("main"), /Totals \(~\) are estimated/);
    assert.match(await page.row("checkout"), /~\d+%/);
});

pageTest("a crash says where it struck", "crash.html", async (page) => {
    assert.match(await page.text("main"), /SIGABRT struck .* main \(empty\.c:1\)/);
});

pageTest("a profile without samples says so", "empty.html", async (page) => {
    assert.match(await page.text("main"), / 0 samples /);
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

singleTest("paper has the callees that the screen keeps behind a button", "registry.html", async (page) => {
    await page.click(frame("main"));
    assert.equal(await page.count("#inspector .callees .name"), 3);
    const [callees] = (await page.printed()).match(/Calls to Calls CPU time.*?int main/);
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

pageTest("a line that two functions share has one share", "registry.html", async (page) => {
    const rows = await page.texts("#lines tbody tr", "registry.cc:42");
    assert.equal(rows.length, 1);
    const [, share] = rows[0].split(" ");
    assert.ok(
        (await page.frame.$eval("#plain", (plain) => plain.textContent)).match(
            `${share} ±\\S+ +registry.cc:42`,
        ),
    );
    for (const name of ["grade", "grade::{lambda}"]) {
        await page.click("#flat .name", name);
        assert.ok((await page.text(".source .row", "42")).startsWith(`${share} `));
    }
});

pageTest("a library function's total includes what it calls back", "registry.html", async (page) => {
    const total = async () =>
        parseFloat((await page.text("#inspector .figures")).match(/Total CPU time (\S+)/)[1]);
    await page.click("#flat .name", "compare_slowly");
    const comparing = await total();
    await page.click(frame("qsort"));
    assert.ok(comparing > 10 && (await total()) >= comparing);
    assert.match(await page.text("#inspector"), /Called by .*sort_marks.*Calls to .*compare_slowly/);
    assert.ok((await page.box(frame("qsort"))).y < (await page.box(frame("compare_slowly"))).y);
});

pageTest("a name that the headline cuts is whole in its tooltip", "long-name.html", async (page) => {
    await page.hover(".headline .name");
    assert.equal(await page.text("#tooltip"), "reconcile_all_the_ledgers_of_the_quarter");
});

testSentences();

singleTest("a drag over the timeline narrows the other views", "timeline.html", async (page) => {
    const lanes = ["thread 1000 (main)", "thread 1001 (worker)", "thread 1002 (worker)"];
    assert.deepEqual(await page.texts("#timeline .names div"), lanes);
    const painted = await page.first("#timeline canvas", "", (canvas) => {
        const { data, width, height } = canvas
            .getContext("2d")
            .getImageData(0, 0, canvas.width, canvas.height);
        const alpha = (x, y) => data[4 * (Math.floor(y * height) * width + Math.floor(x * width)) + 3];
        return [0.1, 0.9].map((x) => [0.2, 0.5].map((y) => alpha(x, y) > 0));
    });
    assert.deepEqual(painted, [
        [true, false],
        [true, true],
    ]); // Workers start after a third of the run.
    assert.equal((await page.names())[0], "shade");

    const { x, y, width } = await page.box("#timeline canvas");
    await page.tab.mouse.move(x + 0.05 * width, y + 10);
    await page.tab.mouse.down();
    await page.tab.mouse.move(x + 0.25 * width, y + 10);
    await page.tab.mouse.up();
    await page.settle();
    assert.match(await page.row("prepare"), /100% 38\d ms/);
    assert.deepEqual(await page.texts("#timeline .names div"), lanes.slice(0, 1));
    assert.deepEqual(await page.names("#lines"), ["prog.c:31", "prepare"]);

    await page.first("#span-1", "", (field) =>
        Object.assign(field, { value: "0.74" }).dispatchEvent(new Event("change")),
    );
    assert.match(await page.row("shade"), / 200 ms/);
    await page.click("#timeline button", "Whole run");
    assert.match(await page.row("shade"), / 80%.* 2.56 s .* 2,560 /);
});

pageTest("the speed-up is drawn, with its losses", "speedup.html", async (page) => {
    assert.match(await page.text(".headline"), /speed-up of 4.71.* serial code in prepare \(prog.c:31\)/);
    const marks = await page.boxes("#speedup-plot .marker");
    assert.ok(marks.length === 3 && marks[0].y > marks[1].y && marks[1].y > marks[2].y);
    const [work, serial] = (await page.boxes("#losses-plot .part"))
        .filter(({ height }) => height > 2)
        .slice(-2);
    assert.ok(Math.abs(serial.height / work.height - 40.32 / 3.2) < 1);
    assert.match(await page.text("#losses tbody tr"), /^40.3 s 93% serial code prepare/);
});

pageTest("the heap is drawn over time, by its owners", "heap.html", async (page) => {
    assert.match(await page.text("#heap"), /501 kB at the peak/);
    assert.deepEqual(await page.texts("#heap-plot .legend .name"), ["after", "before"]);
    assert.equal(await page.count("#heap-plot polygon"), 2);
    await page.click("#heap-plot .name", "after");
    await page.click("#metric-peak-bytes");
    assert.match(await page.text("#inspector"), /^after .*500.kB/);
});
