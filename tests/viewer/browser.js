// Opens pages in Chromium or Firefox, for the tests and the benchmark.

import {existsSync} from "node:fs";
import path from "node:path";
import {pathToFileURL} from "node:url";
import {chromium, firefox} from "playwright-core";

const TIMEOUT_MS = 300000;

/** Firefox gets no name resolved and uses no proxy, and its own reasons to call out are off. */
const OFFLINE = {
    "network.dns.disabled": true,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "app.normandy.enabled": false,
    "app.shield.optoutstudies.enabled": false,
    "app.update.disabledForTesting": true,
    "browser.newtab.preload": false,
    "browser.region.network.url": "",
    "browser.region.update.enabled": false,
    "browser.safebrowsing.update.enabled": false,
    "browser.topsites.contile.enabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
    "datareporting.usage.uploadEnabled": false,
    "dom.push.connection.enabled": false,
    "extensions.blocklist.enabled": false,
    "extensions.systemAddon.update.enabled": false,
    "extensions.update.enabled": false,
    "media.gmp-manager.updateEnabled": false,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "telemetry.fog.test.localhost_port": -1,
    "toolkit.telemetry.enabled": false,
    "toolkit.telemetry.server": "",
};

/**
 * The program that a variable names, or else the first of these on PATH.
 * @param {string} variable
 * @param {string[]} names
 */
function programOf(variable, names) {
    const folders = (process.env.PATH ?? "").split(path.delimiter);
    const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
    const found = process.env[variable] ?? candidates.find(existsSync);
    if (!found) throw new Error(`${names[0]} is missing; install it, or set ${variable}`);
    return found;
}

export function launchChromium() {
    return chromium.launch({
        executablePath: programOf("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
        args: ["--disable-gpu", "--disable-quic"],
        timeout: TIMEOUT_MS,
    });
}

/** This channel drives an ordinary Firefox, by WebDriver BiDi. */
export function launchFirefox() {
    return firefox.launch({
        channel: "moz-firefox",
        executablePath: programOf("FIREFOX", ["firefox-esr", "firefox"]),
        firefoxUserPrefs: OFFLINE,
        env: {...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1"},
        timeout: TIMEOUT_MS,
    });
}

/**
 * Opens a file at a laptop's size, and waits until it has settled. `problems` gathers what the
 * console complains of, and every request other than for the file itself.
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 * @param {string} fragment
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function open(browser, file, fragment = "", options = {}) {
    const page = await browser.newPage({
        viewport: {width: 1366, height: 768},
        offline: true,
        ...options,
    });
    const url = pathToFileURL(file).href;
    /** @type {string[]} */
    const problems = [];
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on(
        "console",
        (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()),
    );
    page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
    page.on(
        "request",
        (request) =>
            request.url().split("#")[0] !== url && problems.push(`request for ${request.url()}`),
    );
    await page.goto(`${url}#${fragment}`);
    const settle = () => page.evaluate("mpiprof.then((app) => app.settled())");
    await settle();
    return {page, problems, settle};
}
