// Opens the pages in the current folder, in the Chromium that is on PATH.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
    return chromium.launch({
        executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
        args: [
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ],
    });
}

let shared;

/** A test on a freshly loaded page, which fails on any console message, dialog or request besides the page's. */
export function pageTest(name, file, body) {
    if (!shared) {
        shared = launch().then(async (browser) => ({ browser, page: await browser.newPage() }));
        after(async () => (await shared).browser.close());
    }
    test(name, async () => {
        const { page } = await shared;
        const address = pathToFileURL(file).href;
        const faults = [];
        await page.removeAllListeners(undefined, { behavior: "wait" });
        page.on("console", (message) => faults.push(message.text()));
        page.on("pageerror", (error) => faults.push(error.stack));
        page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
        page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
        await page.setViewportSize({ width: 1366, height: 800 });
        await page.emulateMedia({ media: "screen", colorScheme: "light" });
        await page.goto(address);
        assert.deepEqual(faults, []);
        await body(page);
        assert.doesNotMatch(await page.innerText("main"), /NaN|undefined|null|Infinity|\[object/);
        assert.deepEqual(faults, []);
    });
}

/** The rows of a card's table that are drawn, by name. */
export function names(page, card = "#flat") {
    return page.locator(`${card} tbody .name`).allTextContents();
}

export function frames(page, name) {
    return page.locator(`.frame[aria-label^="${name},"]`);
}

export function row(page, name, card = "#flat") {
    return page.locator(`${card} tr:has(.name:text-is("${name}"))`);
}

export async function assertFitsPhone(page) {
    await page.setViewportSize({ width: 360, height: 740 });
    await page.reload();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}
