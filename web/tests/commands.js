// The pages of diff, scale and table.
import assert from "node:assert/strict";
import { frame, pageTest, phoneTest, singleTest, squeeze } from "./browser.js";
import { testSentences } from "./sentences.js";

const ACCENTED = "Zoë-Núñez/gmon.out".normalize("NFD");
const change = (page, name) => page.row(name, "#changes");

pageTest("diff colours what changed, with either side's widths", "diff.html", async (page) => {
    assert.match(await page.text(".headline"), /times as fast/);
    assert.match(await page.text("main"), /The arguments differ/);
    assert.match(await change(page, "price"), /faster/);
    assert.match(await change(page, "weigh"), /1,640 → 110/);
    assert.ok(await page.count(`${frame("price")}.cool`));
    assert.match(await page.text(frame("whole run")), /\d\d\d ms → [\d.]+ ms/);
    const before = (await page.box(frame("checkout"))).width;
    await page.click("#flame button", "After");
    assert.ok((await page.box(frame("checkout"))).width < before / 1.5);
    await page.click(frame("restock"));
    assert.equal(await page.text("#changes [aria-current=true] .name"), "restock");
});

pageTest("a rebuild in place brings no warning", "optimised.html", async (page) => {
    assert.doesNotMatch(await page.text("main"), /Warning|cannot be read/);
});

pageTest("single runs get the text's verdicts and advice", "single.html", async (page) => {
    const text = await page.frame.$eval("#plain", (plain) => plain.textContent);
    for (const name of ["callee", "(whole program)"]) {
        const line = text.split("\n").find((each) => each.startsWith(`${name} `));
        const row = await page.text("#changes tr", name);
        assert.ok(row.replaceAll("µ", "u").includes(squeeze(line.slice(name.length))), `${row}\n${line}`);
    }
    assert.match(await page.text(".finding"), /few runs .* hprof run --repeat/);
});

pageTest("a caller's total shows the change in its callee", "single.html", async (page) => {
    const [, before, after] = (await change(page, "caller")).match(/([\d.]+) ms → ([\d.]+) ms/);
    assert.ok(before > 100 && after < 50, `${before} → ${after}`);
});

pageTest("a sleep that was removed gets a verdict on elapsed time", "awake.html", async (page) => {
    assert.match(await page.text("#changes tr", "(elapsed time)"), / faster/);
    assert.match(await page.text(".summary .figures"), /Elapsed [\d.]+ s → [\d.]+ m?s faster/);
});

pageTest("inlining is explained", "optimised.html", async (page) => {
    assert.match(await change(page, "helper"), / 1 → inlined/);
    assert.match(await change(page, "step"), / 2,000 → 1,000\+/);
});

pageTest("inlining is explained with the sides swapped", "unoptimised.html", async (page) => {
    assert.match(await change(page, "helper"), / inlined → 1/);
    assert.match(await change(page, "step"), / 1,000\+ → 2,000/);
});

singleTest("paper has all the rows of a diff", "parts.html", async (page) => {
    assert.ok((await page.names("#changes")).length < 30);
    assert.equal(new Set((await page.printed()).match(/\bpart\d+ parts.c/g)).size, 30);
});

phoneTest("a diff keeps its ratios and verdicts", "diff.html", async (page) => {
    assert.match(await change(page, "price"), / ms .* ms 0\.\d+ 0\.\d+ to 0\.\d+ faster/);
    assert.deepEqual(await page.cutOff("td"), []);
});

pageTest("scale plots counts on logarithmic axes, on their fit", "scale.html", async (page) => {
    assert.match(await page.row("weigh", "#calls"), /640,800 .* n\^2/);
    assert.match(await page.text(".headline"), /At n = 1,000,000, \w+ should dominate/);
    await page.click("#calls .name", "weigh");
    const trace = "#calls-plot .trace:not(.faded)";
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
    await page.click("#amounts-plot button", "Total");
});

pageTest("scale tells of a size that crashed, and of a poor fit", "growth.html", async (page) => {
    assert.match(await page.text(".notice"), /n = 25,?600 the program .*Aborted.* left out/);
    assert.doesNotMatch(await page.text("main"), /exit 0|roughly/);
    assert.match(await page.row("visit", "#calls"), / 1\.50 .*a poor fit/);
    assert.match(await page.text("#calls-plot .legend"), /visit .*a poor fit/);
});

for (const test of [pageTest, phoneTest])
    test("axis labels keep apart, and long times are not in seconds", "growth.html", async (page) => {
        assert.ok(!(await page.overlap(".plot text")));
        const labels = String(await page.texts("#amounts-plot text"));
        assert.match(labels, /\d (min|hour|day)/);
        assert.doesNotMatch(labels, /(\d{3}|k) s\b/);
    });

phoneTest("scale keeps its predictions, and a tap shows the plot", "growth.html", async (page) => {
    assert.match(await page.row("visit", "#amounts"), / (minutes|hours|days|years)$/);
    assert.deepEqual(await page.cutOff("td"), []);
    await page.click("#calls .name", "visit");
    assert.ok(await page.isInSight("#calls-plot .plot"));
});

pageTest("table gives each profile a row, a dot and its details", "table.html", async (page) => {
    const names = () => page.names("#submissions");
    assert.deepEqual(await names(), ["slow.out", "fast.out", "cut.out", "classic.out", ACCENTED]);
    assert.match(await page.text(".summary"), /With problems 2 .*Mean score [\d.]+ of 9/);
    assert.match(await page.text("#expectations"), /calls\(weigh\) < 1000 ✓ 1 ✗ 2 ! 2/);
    await page.click("#submissions th .term", "speedup (95%)");
    assert.equal((await names())[0], "fast.out");
    await page.click(".dot circle");
    assert.match(await page.text("#inspector"), /^fast\.out.* is 110 ✓ passed/);
    await page.click("#submissions tr", "cut.out");
    assert.match(await page.text("#inspector"), /damaged:|unreadable:/i);
});

pageTest("a submission shows each formula, limit and interval, and its notes", "table.html", async (page) => {
    await page.click("#submissions .name", ACCENTED);
    const details = await page.text("#inspector");
    assert.match(details, /calls\(weigh\) < 1000 .*is 1,640 ✗ failed/);
    assert.match(details, /speedup > 1 .*is [\d.]+ \(.* to .*\); too noisy .* \? noisy/);
    assert.match(details, /The baseline was built with another/);
});

pageTest(
    "those who failed an expectation can be listed, and outcomes searched",
    "table.html",
    async (page) => {
        await page.click("#expectations button", "✗ 2");
        assert.deepEqual(await page.names("#submissions"), ["slow.out", ACCENTED]);
        await page.click("button", "Show all");
        await page.search("error");
        assert.deepEqual(await page.names("#submissions"), ["cut.out", "classic.out"]);
    },
);

pageTest("a search finds accents, typed or not", "table.html", async (page) => {
    for (const typed of ["zoe-nunez", "Zoë-Núñez".normalize("NFC")]) {
        await page.search(typed);
        assert.deepEqual(await page.names("#submissions"), [ACCENTED]);
    }
});

pageTest("a classic file gets advice that table accepts", "table.html", async (page) => {
    await page.click("#submissions .name", "classic.out");
    assert.match(await page.text("#inspector"), /classic gprof file.*hprof run/);
    assert.doesNotMatch(await page.text("main"), /Name the program/);
});

singleTest("paper has the reason for every failure", "table.html", async (page) => {
    const [reasons] = (await page.printed()).match(/Reasons Everything.*/);
    assert.equal(reasons.match(/is 1,640/g).length, 2);
    for (const reason of [/too noisy/, /cut\.out (damaged|unreadable)/, /classic gprof file/])
        assert.match(reasons, reason);
});

phoneTest("all nine marks show, and a tap shows the details", "table.html", async (page) => {
    assert.match((await page.row("fast.out", "#submissions")).replaceAll(" ", ""), /[✓?]{9}/);
    assert.deepEqual(await page.cutOff("td"), []);
    await page.click("#submissions .name", "fast.out");
    assert.ok(await page.isInSight("#inspector h2", "fast.out"));
});

pageTest("a problem spans the columns", "table.html", async (page) => {
    const [damaged, whole] = await Promise.all(
        ["cut.out", "fast.out"].map((name) => page.box("#submissions tr", name)),
    );
    assert.ok(damaged.height < 2.5 * whole.height);
    assert.match(await page.text("#submissions .rest"), /^(damaged|unreadable): /);
});

for (const [file, last] of [
    ["growth.html", /at n=1,000,000,000/],
    ["wide.html", /calls\(main\)\+12 13 /],
])
    singleTest(`paper has the last columns of ${file}`, file, async (page) => {
        assert.match((await page.printed()).split("Terms")[0], last);
    });

singleTest("paper says which side gives a diff's widths", "diff.html", async (page) => {
    assert.match(await page.printed(), /Widths from Before /);
});

pageTest("a diff follows its metric", "faults-diff.html", async (page) => {
    assert.match(await page.text("#flame header"), /Width is page-faults/);
    assert.match(await page.text("#changes h2"), /^Page-faults per run/);
    assert.ok((await page.box(frame("touch"))).width > (await page.box(frame("whole run"))).width / 2);
});

pageTest("scale follows its metric", "faults-scale.html", async (page) => {
    assert.match(await page.text("#amounts-plot"), /^page-faults .* touch /);
    assert.doesNotMatch(String(await page.texts(".plot text")), /\d [µm]?s\b/);
});

pageTest("a table follows its metric", "faults-table.html", async (page) => {
    assert.match(await page.text(".summary"), /Median page-faults [\d,]+$/);
    assert.match(await page.text("#inspector"), /Costliest functions touch [\d,]+ \d+%/);
});

testSentences();
