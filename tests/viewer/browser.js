// Opens pages in Chromium, for the tests and the benchmark.

import {existsSync} from "node:fs";
import path from "node:path";
import {pathToFileURL} from "node:url";
import {chromium} from "playwright-core";

/** The one that CHROMIUM names, or else the first on PATH. */
export function launch() {
    const folders = (process.env.PATH ?? "").split(path.delimiter);
    const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
        folders.map((folder) => path.join(folder, name)),
    );
    const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
    if (!executablePath) throw new Error("Chromium is missing; install it, or set CHROMIUM");
    return chromium.launch({executablePath, args: ["--disable-gpu", "--disable-quic"]});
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
    page.setDefaultTimeout(120000);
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
