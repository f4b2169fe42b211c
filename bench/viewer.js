// Measures the page of `mpiprof view` on synthetic runs of 10 million calls. Needs a quiet machine.
//
//     scripts/bench-viewer [CALLS]

import {readFileSync, statSync} from "node:fs";
import {loadavg} from "node:os";
import path from "node:path";
import {launch, open} from "../tests/viewer/browser.js";
import {execute, SCRATCH, synthesize} from "../tests/viewer/runs.js";

const CALLS_PER_STEP = 7;
const MOST_BYTES = 50e6;
const MOST_OPEN_MS = 3000;
const MOST_REDRAW_MS = 50;
const OPENINGS = 3;

/** @param {number[]} values */
function median(values) {
    return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/**
 * Runs in the page. Zooms in, by halves, on the worst wait and on a place that may have only sums.
 * At each zoom it waits for the data, and then pans and redraws a few times.
 * @param {object} changes To the state, first.
 */
async function sweep(changes) {
    const {run, store, timeline, settled} = await /** @type {any} */ (window).mpiprof;
    const worst = run.summary.findings[0].worst.end_s * 1e9;
    const reader = /** @type {OffscreenCanvasRenderingContext2D} */ (
        new OffscreenCanvas(1, 1).getContext("2d")
    );
    const redrawsMs = [];
    const arrivalsMs = [];
    store.change(changes);
    for (const middle of [worst, 0.9 * run.to]) {
        for (let span = run.to; span > 1e4; span /= 2) {
            const asked = performance.now();
            store.change(timeline.camera.within(middle - span / 2, middle + span / 2));
            await settled();
            arrivalsMs.push(performance.now() - asked);
            const times = [];
            for (let pan = 0; pan < 5; pan++) {
                timeline.camera.pan(3, 0);
                const start = performance.now();
                timeline.draw();
                // A canvas only records what is drawn, until its pixels are needed.
                reader.drawImage(timeline.canvas, 0, 0);
                reader.getImageData(0, 0, 1, 1);
                times.push(performance.now() - start);
                await settled();
            }
            redrawsMs.push(times.sort((a, b) => a - b)[2]);
        }
    }
    return {redrawsMs, arrivalsMs};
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
    report("the page", statSync(file).size / 1e6, "MB", MOST_BYTES / 1e6);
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
            tab === "heat" ? Infinity : MOST_OPEN_MS,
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
    for (const layout of ["detailed", "compact"]) {
        const {redrawsMs, arrivalsMs} = await page.evaluate(sweep, {layout, path: 1});
        report(`${layout}: redraw, median of ${redrawsMs.length} views`, median(redrawsMs), "ms");
        report(`${layout}: redraw, slowest view`, Math.max(...redrawsMs), "ms", MOST_REDRAW_MS);
        report(`${layout}: longest until a zoom has all its data`, Math.max(...arrivalsMs), "ms");
    }
    await page.close();
    if (problems.length) throw new Error(problems.join("\n"));
}

const calls = Number(process.argv[2] ?? 10e6);
const browser = await launch();
for (const ranks of [16, 1024]) {
    const steps = Math.ceil(calls / CALLS_PER_STEP / ranks);
    const file = path.join(SCRATCH, `${ranks}.html`);
    console.log(
        `${(CALLS_PER_STEP * steps * ranks).toLocaleString("en-US")} calls on ${ranks} ranks, in Chromium ${browser.version()}`,
    );
    measureWriting(synthesize(ranks, steps), file);
    await measurePage(browser, file);
    report("load average over the last minute", loadavg()[0], "");
}
await browser.close();
