// Tests on the pages in the current folder. All of a script's tests share one tab of the browser that $BROWSER names.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./launch.js";

export const DESKTOP = { width: 1366, height: 800 };
export const PHONE = { width: 390, height: 740 };

/** Runs in the page: the elements that are drawn, match the selector and, if a text is given, have it. */
function drawnElements(selector, text) {
    const has = ({ textContent }) => textContent === text;
    return [...document.querySelectorAll(selector)].filter(
        (element) =>
            element.checkVisibility() && (!text || [element, ...element.querySelectorAll("*")].some(has)),
    );
}

async function innerFrame(tab) {
    return (await tab.$("iframe")).contentFrame();
}

/** A page as its reader has it: only what is drawn can be read or clicked. */
class Reader {
    /** @param within The tab's main frame, or one inside it. */
    constructor(tab, within = tab.mainFrame()) {
        this.tab = tab;
        this.frame = within;
    }

    /** What `read`, which runs in the page, gives for each element. */
    all(selector, text, read) {
        return this.frame.evaluate(`(${drawnElements})(...${JSON.stringify([selector, text])}).map(${read})`);
    }

    async first(selector, text, read) {
        const values = await this.all(selector, text, read);
        assert.ok(values.length, `nothing shows ${selector} ${text ?? ""}`);
        return values[0];
    }

    async count(selector, text) {
        return (await this.all(selector, text, () => 1)).length;
    }

    /** With single spaces. */
    async texts(selector, text) {
        const texts = await this.all(selector, text, (element) => element.innerText ?? element.textContent);
        return texts.map(squeeze);
    }

    async text(selector, text) {
        return squeeze(
            await this.first(selector, text, (element) => element.innerText ?? element.textContent),
        );
    }

    boxes(selector, text) {
        return this.all(selector, text, (element) => element.getBoundingClientRect().toJSON());
    }

    box(selector, text) {
        return this.first(selector, text, (element) => element.getBoundingClientRect().toJSON());
    }

    /** Whether the middle of the element is in the window, with nothing over it. */
    isInSight(selector, text) {
        return this.first(selector, text, (element) => {
            const { x, y, width, height } = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + Math.min(width / 2, 60), y + height / 2));
        });
    }

    async element(selector, text) {
        const found = `(${drawnElements})(...${JSON.stringify([selector, text])})[0]`;
        const element = (await this.frame.evaluateHandle(found)).asElement();
        assert.ok(element, `nothing shows ${selector} ${text ?? ""}`);
        return element;
    }

    /** Puppeteer's own hover may scroll and point within one frame, and the late scroll event hides the tooltip. */
    async hover(selector, text) {
        const element = await this.element(selector, text);
        if (!(await this.isInSight(selector, text)))
            await element.evaluate((target) => target.scrollIntoView({ block: "start" }));
        if (!(await element.isIntersectingViewport({ threshold: 1 }))) await element.scrollIntoView();
        await this.settle();
        const { x, y } = await element.clickablePoint();
        await this.tab.mouse.move(x, y);
    }

    async click(selector, text) {
        await this.hover(selector, text);
        await this.tab.mouse.down();
        await this.tab.mouse.up();
        await this.settle();
    }

    async press(...keys) {
        for (const key of keys) await this.tab.keyboard.press(key);
        await this.settle();
    }

    async search(text) {
        await this.frame.$eval("input", (box) => (box.focus(), box.select()));
        await this.press("Backspace");
        await this.tab.keyboard.type(text);
        await this.settle();
    }

    focused() {
        return this.frame.evaluate(
            () => document.activeElement.ariaLabel ?? document.activeElement.textContent,
        );
    }

    /** Waits for two frames: a view may scroll in the first, and that scroll's event comes in the second. */
    settle() {
        return this.frame.evaluate(async () => {
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
            await new Promise((done) => setTimeout(done));
        });
    }

    async back() {
        await this.frame.evaluate(
            () => new Promise((done) => (addEventListener("hashchange", () => done()), history.back())),
        );
        await this.settle();
    }

    /** A sandboxed frame may not load a file, so its host makes a new one at the same address. */
    async reload() {
        if (this.frame === this.tab.mainFrame()) await this.tab.reload();
        else {
            const replace = (old, src) =>
                new Promise((onload) =>
                    old.replaceWith(Object.assign(old.cloneNode(), { src, onload: () => onload() })),
                );
            await this.tab.$eval("iframe", replace, await this.frame.evaluate(() => location.href));
            this.frame = await innerFrame(this.tab);
        }
        await this.settle();
    }

    /** The text of the page as the browser prints it on A4. */
    async printed() {
        const pdf = await this.tab.pdf({ format: "A4" });
        const text = execFileSync("pdftotext", ["-layout", "-", "-"], { input: pdf, encoding: "utf8" });
        return squeeze(text.normalize("NFKC")); // Without ligatures.
    }

    /** Whether any two of the elements overlap. */
    async overlap(selector) {
        const boxes = await this.boxes(selector);
        const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        return boxes.some((a) => boxes.some((b) => a !== b && meet(a, b)));
    }

    /** The text of the elements that reach beyond their own box or their card's. */
    async cutOff(selector) {
        const texts = await this.all(selector, "", (element) => {
            const isBeyond =
                element.getBoundingClientRect().right >
                element.closest(".card").getBoundingClientRect().right;
            return isBeyond || element.scrollWidth > element.clientWidth + 1 ? element.textContent : "";
        });
        return texts.filter(Boolean);
    }

    /** The names in a card's table. */
    names(card = "#flat") {
        return this.texts(`${card} tbody .name`);
    }

    row(name, card = "#flat") {
        return this.text(`${card} tbody tr`, name);
    }
}

export function squeeze(text) {
    return text.replace(/\s+/g, " ").trim();
}

/** The selector of a function's frames in the flame graph. */
export function frame(name) {
    return `.frame[aria-label^="${name},"]`;
}

let started;
let visits = 0;
let faults = [];

async function start() {
    const browser = await launch(process.env.BROWSER);
    const tab = await browser.newPage();
    // Chromium reports it when a frame's sandbox forbids scripts.
    tab.on("console", (message) => /^Blocked script/.test(message.text()) || faults.push(message.text()));
    tab.on("pageerror", (error) => faults.push(error.stack));
    tab.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    tab.on("request", (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));
    return tab;
}

/** Writes a page that shows the file in a frame with that `sandbox` attribute, as course sites do. */
function hostOf(file, sandbox) {
    const host = `framed-${sandbox}-${file}`;
    const style = "position:fixed;inset:0;width:100%;height:100%;border:0";
    writeFileSync(
        host,
        `<!DOCTYPE html><meta charset="utf-8"><iframe sandbox="${sandbox}" src="${file}" style="${style}"></iframe>`,
    );
    return host;
}

/**
 * A test on a freshly loaded page, which fails on any console message, dialog or request to a server.
 * With a `sandbox`, the page is in a frame.
 */
export function singleTest(name, file, body, { viewport = DESKTOP, sandbox } = {}) {
    if (!started) {
        started = start();
        after(async () => (await started).browser().close());
    }
    test(name, async () => {
        const tab = await started;
        const isFramed = sandbox !== undefined;
        if (tab.viewport()?.width !== viewport.width) await tab.setViewport(viewport);
        faults = [];
        // The query makes each address new, so that the browser loads it afresh.
        await tab.goto(`${pathToFileURL(isFramed ? hostOf(file, sandbox) : file)}?${++visits}`);
        assert.deepEqual(faults, []);
        const page = new Reader(tab, isFramed ? await innerFrame(tab) : undefined);
        const hasScripts = sandbox !== "";
        if (hasScripts) await page.settle();
        await body(page);
        assert.doesNotMatch(String(await page.texts("main")), /NaN|undefined|null|Infinity|\[object/);
        const fits = await page.frame.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
        assert.ok(fits || !hasScripts, "too wide");
        assert.deepEqual(faults, []);
    });
}

/** A test on the page by itself and, if $FRAMED is set, again in a sandboxed frame. */
export function pageTest(name, file, body, viewport = DESKTOP) {
    singleTest(name, file, body, { viewport });
    if (process.env.FRAMED)
        singleTest(`in a frame, ${name}`, file, body, { viewport, sandbox: "allow-scripts" });
}

export function phoneTest(name, file, body) {
    pageTest(`on a phone, ${name}`, file, body, PHONE);
}
