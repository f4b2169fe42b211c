// Measures the page of `mpiprof view` on synthetic runs of 10 million calls. Needs a quiet machine.
//
//     scripts/bench-viewer [CALLS | PAGE.html]

import {readFileSync, statSync} from "node:fs";
import {loadavg} from "node:os";
import path from "node:path";
import {launchChromium, open} from "../tests/viewer/browser.js";
import {execute, SCRATCH, synthesize} from "../tests/viewer/runs.js";

const CALLS_PER_STEP = 7;
const MAX_BYTES = 50e6;
const MAX_OPEN_MS = 3000;
const MAX_REDRAW_MS = 50;
const MAX_REDRAW_OF_ALL_RANKS_MS = 100; // With more than 256 in one picture.
const OPENINGS = 3;
const REDRAWS = 5;

/** @param {number[]} values */
function median(values) {
    return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/**
 * Runs in the page. Shows a share of the time around the worst wait, or around a place that may
 * have only sums. Returns how long it took for all data to arrive.
 * @param {{share: number, atWorst: boolean, layout: string}} view
 */
async function zoom({share, atWorst, layout}) {
    const {run, store, timeline, settled} = await /** @type {any} */ (window).mpiprof;
    const worst = run.summary.findings.find((/** @type {any} */ one) => one.worst)?.worst;
    const middle = atWorst ? 1e9 * (worst?.end_s ?? 0) : 0.9 * run.to;
    const half = (share * run.to) / 2;
    const start = performance.now();
    store.change({layout, path: 1, ...timeline.camera.within(middle - half, middle + half)});
    await settled();
    return performance.now() - start;
}

/**
 * Runs in the page. Returns the time of each redraw.
 * @param {number} count
 */
async function redraw(count) {
    const {timeline} = await /** @type {any} */ (window).mpiprof;
    const reader = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    return Array.from({length: count}, () => {
        const start = performance.now();
        timeline.draw();
        // A canvas only records what is drawn, until its pixels are needed.
        reader?.drawImage(timeline.canvas, 0, 0);
        reader?.getImageData(0, 0, 1, 1);
        return performance.now() - start;
    });
}

/**
 * Zooms in by halves. The CPU time of the page's thread says more than the clock on a busy machine.
 * @param {import("playwright-core").Page} page
 * @param {string} layout
 */
async function sweep(page, layout) {
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable", {timeDomain: "threadTicks"});
    const cpuMs = async () => {
        const {metrics} = await session.send("Performance.getMetrics");
        return 1e3 * (metrics.find(({name}) => name === "ThreadTime")?.value ?? NaN);
    };
    const views = [];
    for (const atWorst of [true, false]) {
        for (let share = 1; share > 2e-6; share /= 2) {
            const arrivalMs = await page.evaluate(zoom, {share, atWorst, layout});
            const before = await cpuMs();
            const wallMs = median(await page.evaluate(redraw, REDRAWS));
            views.push({arrivalMs, wallMs, cpuMs: ((await cpuMs()) - before) / REDRAWS});
        }
    }
    const drawn = await page.evaluate(
        "mpiprof.then((app) => app.timeline.camera.layout.ranks.length)",
    );
    const mostMs =
        layout === "compact" && Number(drawn) > 256 ? MAX_REDRAW_OF_ALL_RANKS_MS : MAX_REDRAW_MS;
    const wall = views.map((view) => view.wallMs);
    report(`${layout}: redraw, median of ${views.length} views`, median(wall), "ms");
    report(`${layout}: redraw, slowest view`, Math.max(...wall), "ms", mostMs);
    report(`${layout}: redraw, most CPU time`, Math.max(...views.map((view) => view.cpuMs)), "ms");
    report(
        `${layout}: longest until a zoom has all its data`,
        Math.max(...views.map((view) => view.arrivalMs)),
        "ms",
    );
}

/**
 * @param {string} title
 * @param {number} value
 * @param {string} unit
 * @param {number} most
 */
function report(title, value, unit, most = Infinity) {
    const verdict = value < most ? `target ${most}` : `MISSES the target of ${most}`;
    console.log(
        `  ${title.padEnd(52)}${value.toFixed(1).padStart(9)} ${unit.padEnd(3)} ${most < Infinity ? verdict : ""}`,
    );
    if (!(value < most)) process.exitCode = 1;
}

/**
 * @param {string} folder
 * @param {string} file
 */
function measureWriting(folder, file) {
    execute("/usr/bin/time", "-o", "usage", "-f", "%e %M", "mpiprof", "view", folder, "-o", file);
    const [seconds, kibibytes] = readFileSync(path.join(SCRATCH, "usage"), "utf8")
        .split(" ")
        .map(Number);
    report("mpiprof view, with building the index", seconds, "s");
    report("its peak memory", kibibytes / 1024, "MiB");
    report("the page", statSync(file).size / 1e6, "MB", MAX_BYTES / 1e6);
}

/**
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 */
async function measurePage(browser, file) {
    for (const tab of ["overview", "timeline", "heat"]) {
        const times = [];
        for (let round = 0; round < OPENINGS; round++) {
            const {page} = await open(browser, file, `tab=${tab}`);
            times.push(
                await page.evaluate(() =>
                    new Promise(requestAnimationFrame).then(() => performance.now()),
                ),
            );
            await page.close();
        }
        report(
            `opening on the tab "${tab}"`,
            median(times),
            "ms",
            tab === "heat" ? Infinity : MAX_OPEN_MS,
        );
    }
    const {page, problems} = await open(browser, file, "tab=timeline", {
        viewport: {width: 1440, height: 900},
    });
    report(
        "time with single events",
        await page.evaluate("mpiprof.then((app) => 100 * app.run.detailedShare)"),
        "%",
    );
    for (const layout of ["detailed", "compact"]) await sweep(page, layout);
    report("load average over the last minute", loadavg()[0], "");
    await page.close();
    if (problems.length) throw new Error(problems.join("\n"));
}

const [, , given = "10e6"] = process.argv;
const calls = Number(given);
const browser = await launchChromium();
if (!calls) await measurePage(browser, path.resolve(given));
for (const ranks of calls ? [16, 1024] : []) {
    const steps = Math.ceil(calls / CALLS_PER_STEP / ranks);
    const file = path.join(SCRATCH, `${ranks}.html`);
    console.log(
        `${(CALLS_PER_STEP * steps * ranks).toLocaleString("en-US")} calls on ${ranks} ranks, in Chromium ${browser.version()}`,
    );
    measureWriting(synthesize(ranks, steps), file);
    await measurePage(browser, file);
}
await browser.close();
