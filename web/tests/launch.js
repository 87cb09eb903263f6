// Starts the Chromium or the Firefox that is on PATH, headless and without its background networking.
import { execSync } from "node:child_process";
import puppeteer from "puppeteer-core";

const BROWSERS = {
    chromium: {
        browser: "chrome",
        args: [
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            // Chromium's own sandbox does not start as root.
            ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
        ],
    },
    "firefox-esr": {
        browser: "firefox",
        extraPrefsFirefox: {
            "network.dns.disabled": true,
            "network.captive-portal-service.enabled": false,
            "network.connectivity-service.enabled": false,
            "dom.push.connection.enabled": false,
            "dom.ipc.processPrelaunch.enabled": false,
            "ui.systemUsesDarkTheme": 0,
        },
    },
};

/** @param {keyof BROWSERS} command */
export function launch(command) {
    const executablePath = execSync(`command -v ${command}`, { encoding: "utf8" }).trim();
    return puppeteer.launch({ executablePath, ...BROWSERS[command] });
}
