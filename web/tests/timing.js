// Usage: node timing.js PAGE ROUNDS
// For bench/pages.py: prints the milliseconds from each step until the next frame has been drawn.
import { pathToFileURL } from "node:url";
import { launch } from "./launch.js";

// Runs in the page.
async function timeSteps() {
    const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const box = document.querySelector("input");
    const type = (text) => Object.assign(box, { value: text }).dispatchEvent(new Event("input"));
    const steps = {
        search: () => type("u"),
        sort: () => document.querySelector("#flat th button").click(),
        select: () => document.querySelector("#flat tr[aria-current=false] .name").click(),
        invert: () => document.querySelector("#flame [aria-pressed]").click(),
    };
    const end = document.getElementById("span-1");
    if (end)
        steps.span = () => Object.assign(end, { value: end.value / 2 }).dispatchEvent(new Event("change"));
    await drawn();
    const times = { open: performance.now() };
    for (const [name, step] of Object.entries(steps)) {
        const start = performance.now();
        step();
        await drawn();
        times[name] = performance.now() - start;
    }
    return times;
}

const [file, count] = process.argv.slice(2);
const browser = await launch("chromium");
const rounds = [];
while (rounds.length < Number(count)) {
    const page = await browser.newPage();
    await page.setViewport({ width: 1366, height: 800 });
    await page.goto(pathToFileURL(file).href);
    rounds.push(await page.evaluate(timeSteps));
    await page.close();
}
await browser.close();
console.log(JSON.stringify(rounds));
