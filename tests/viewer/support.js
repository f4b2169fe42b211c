// What the page's tests share: runs, what other commands say of them, and a way to drive a page.

import assert from "node:assert/strict";
import {existsSync, readFileSync} from "node:fs";
import path from "node:path";
import {test} from "node:test";
import {launchChromium, launchFirefox, open} from "./browser.js";
import {execute, PREFIX, ROOT, SCRATCH, synthesize} from "./runs.js";

const PROGRAMS = path.join(ROOT, "tests/programs");
const GUTTER = 148;

export function once(make) {
    let made;
    return () => (made ??= make());
}

const LAUNCHERS = {Chromium: launchChromium, Firefox: launchFirefox};
const launched = {};

export function browser(name = "Chromium") {
    return (launched[name] ??= LAUNCHERS[name]());
}

export function closeBrowsers() {
    return Promise.all(Object.values(launched).map(async (one) => (await one).close()));
}

export function lineOf(mark, source = "viewed.c") {
    return (
        readFileSync(path.join(PROGRAMS, source), "utf8")
            .split("\n")
            .findIndex((line) => line.includes(mark)) + 1
    );
}

export function assertNear(actual, expected, slack, what = "") {
    assert.ok(
        Math.abs(actual - expected) <= slack,
        `${what}: ${actual} is not within ${slack} of ${expected}`,
    );
}

/** A duration as the page words it, in nanoseconds. */
export function nsOf(text) {
    const [, number, unit] = /([\d.,]+) (s|ms|µs|ns)/.exec(text);
    return Number(number.replaceAll(",", "")) * {s: 1e9, ms: 1e6, µs: 1e3, ns: 1}[unit];
}

export function seededRandom(seed) {
    return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

let pages = 0;

export class Run {
    constructor(folder) {
        this.folder = folder;
        this.summary = JSON.parse(execute("mpiprof", "report", folder, "--format", "json"));
        this.events = once(() => this.dump("events"));
        this.page = once(() => this.view());
        this.views = new Map();
    }

    view(...options) {
        if (this.views.has(String(options))) return this.views.get(String(options));
        const file = path.join(SCRATCH, `page-${pages++}.html`);
        execute("mpiprof", "view", this.folder, "-o", file, ...options);
        this.views.set(String(options), file);
        return file;
    }

    dump(table) {
        const rows = [[]];
        const text = execute("mpiprof", "dump", this.folder, table);
        for (const [, field, end] of text.matchAll(/("(?:[^"]|"")*"|[^,\r\n]*)(,|\r?\n)/g)) {
            rows.at(-1).push(/^-?\d+$/.test(field) ? Number(field) : field);
            if (end !== ",") rows.push([]);
        }
        return rows
            .slice(1, -1)
            .map((row) => Object.fromEntries(rows[0].map((name, index) => [name, row[index]])));
    }

    ask(command, ...words) {
        return JSON.parse(execute("mpiprof", command, this.folder, ...words, "--format", "json"));
    }

    backtrace(event, hops) {
        return this.ask("backtrace", event, "--hops", hops);
    }
}

/** The words that start a job. */
export function jobOf(
    folder,
    {source = "viewed.c", flags = [], ranks = 3, options = [], words = []} = {},
) {
    const program = path.join(SCRATCH, path.parse(source).name);
    const compiler = source.endsWith(".cpp") ? "mpicxx" : "mpicc";
    const linking = [
        `-I${PREFIX}/include`,
        `-L${PREFIX}/lib`,
        `-Wl,-rpath,${PREFIX}/lib`,
        "-lmpiprof",
    ];
    if (!existsSync(program))
        execute(
            compiler,
            "-O2",
            "-g",
            "-pthread",
            "-o",
            program,
            path.join(PROGRAMS, source),
            ...flags,
            ...linking,
        );
    return [
        "mpirun",
        "-n",
        ranks,
        "mpiprof",
        "run",
        "--dir",
        folder,
        ...options,
        program,
        ...words,
    ];
}

export function record(folder, how) {
    execute("timeout", 600, ...jobOf(folder, how));
    return new Run(folder);
}

export const viewed = once(() => record("it's viewed.mpiprof"));
export const belated = once(() => record("belated.mpiprof", {source: "belated.cpp"}));
export const queues = once(() =>
    record("queues.mpiprof", {source: "queues.c", ranks: 2, words: ["sleep"]}),
);

/** Synthetic runs on three nodes and on 256, each for one browser. synthetic.c describes them. */
const SCALES = Object.entries({Chromium: 40, Firefox: 4096}).map(([browserName, ranks]) => ({
    browserName,
    ranks,
    run: once(() => new Run(synthesize(ranks, 3, "eventful"))),
}));
export const onNodes = SCALES[0].run;

/** A page in the browser. Each action waits until the page has settled. */
class Driver {
    constructor(opened) {
        Object.assign(this, opened);
    }

    /** Calls a function in the page, with what `window.mpiprof` gives. */
    async ask(question, ...values) {
        return this.page.evaluate(
            `mpiprof.then((app) => (${question})(app, ...${JSON.stringify(values)}))`,
        );
    }

    state() {
        return this.ask((app) => app.store.state);
    }

    view() {
        return this.ask(({timeline: {camera}}) => ({from: camera.axis.from, to: camera.axis.to}));
    }

    texts(selector) {
        return this.page.locator(selector).allTextContents();
    }

    text(selector) {
        return this.page.locator(selector).innerText();
    }

    async click(selector) {
        await this.page.locator(selector).first().click();
        await this.settle();
    }

    async press(key) {
        await this.page.keyboard.press(key);
        await this.settle();
    }

    async type(selector, text) {
        await this.page.fill(selector, text);
        await this.settle();
    }

    /** Goes by a number of steps in the history, or to a fragment. */
    async navigate(where) {
        await this.ask(
            (_, to) =>
                new Promise((resolve) => {
                    addEventListener("popstate", () => resolve(), {once: true});
                    if (typeof to === "number") history.go(to);
                    else if ((location.hash || "#") !== to) location.hash = to;
                    else resolve();
                }),
            where,
        );
        await this.settle();
    }

    back(steps = 1) {
        return this.navigate(-steps);
    }

    async reload() {
        await this.page.reload();
        await this.settle();
    }

    /** Follows a link to another view of the same page. */
    visit(fragment) {
        return this.navigate(`#${new URLSearchParams(fragment)}`);
    }

    /** The text of each cell, row by row. */
    rows(selector) {
        return this.ask(
            (_, wanted) =>
                [...document.querySelectorAll(wanted)].map((row) =>
                    [...row.cells].map((cell) => cell.textContent),
                ),
            selector,
        );
    }

    /** What the side panel says of the selected slice, term by term. */
    async details() {
        const [terms, values, [name]] = await Promise.all(
            ["dt", "dd", "h2"].map((tag) => this.texts(`#details ${tag}`)),
        );
        return {name, ...Object.fromEntries(terms.map((term, index) => [term, values[index]]))};
    }

    /** Searches, and goes to the first match. */
    async find(text) {
        await this.type("#search", text);
        await this.press("Enter");
        return this.details();
    }

    async mouse(action, {x, y}) {
        await this.page.mouse[action](x, y);
        await this.settle();
    }

    async drag(from, to) {
        await this.mouse("move", from);
        await this.page.mouse.down();
        await this.mouse("move", to);
        await this.page.mouse.up();
        await this.settle();
    }

    /** Where in the window a time of a thread's row of calls is. It must be in sight. */
    async pointAt(rank, ns, thread = 0) {
        const box = await this.page.locator("#tracks").boundingBox();
        const {from, to} = await this.view();
        const y = await this.ask(
            ({run, timeline: {camera}}, ...address) => {
                const row = camera.layout.anchors.get(run.thread(...address));
                return row.top + row.height / 2 - camera.top;
            },
            rank,
            thread,
        );
        assert.ok(
            from <= ns && ns <= to && y >= 0 && y <= box.height,
            `rank ${rank} at ${ns} is out of sight`,
        );
        return {
            x: box.x + GUTTER + ((ns - from) / (to - from)) * (box.width - GUTTER),
            y: box.y + y,
        };
    }

    /** The names of those of the theme's colours that the timeline has at a point. */
    coloursAt(point, names) {
        return this.ask(
            (_, {x, y}, wanted) => {
                const canvas = document.getElementById("tracks");
                const {left, top} = canvas.getBoundingClientRect();
                const pixel = canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data;
                const hex = `#${[...pixel.slice(0, 3)].map((value) => value.toString(16).padStart(2, "0")).join("")}`;
                const style = getComputedStyle(document.documentElement);
                return wanted.filter(
                    (name) =>
                        pixel[3] === 255 && style.getPropertyValue(`--${name}`).trim() === hex,
                );
            },
            point,
            names,
        );
    }

    /** For each kind of track and each name: [nanoseconds, count]. */
    totals(from, to, rank = null) {
        return this.ask(
            async ({run, totalsOf}, start, end, number) => {
                const threads = number === null ? run.threads : run.ranks.get(number).threads;
                const totals = await totalsOf(run, threads, start, end);
                const kinds = [...totals.kinds].map(([kind, sums]) => [
                    kind,
                    Object.fromEntries(
                        [...sums].map(([label, {ns, count}]) => [
                            label.kind === "repeat" ? `${label.name} again` : label.name,
                            [ns, count],
                        ]),
                    ),
                ]);
                return {...Object.fromEntries(kinds), exact: totals.exact, split: totals.split};
            },
            from,
            to,
            rank,
        );
    }
}

/** A test that fails, too, on any complaint in the console, any dialog, and any request. */
export function pageTest(name, body, browserName = "Chromium") {
    test(name, async () => {
        const drivers = [];
        const show = async (file, fragment = {}, options = {}) => {
            const driver = new Driver(
                await open(
                    await browser(browserName),
                    file,
                    String(new URLSearchParams(fragment)),
                    options,
                ),
            );
            drivers.push(driver);
            return driver;
        };
        try {
            await body(show);
            // Reading pixels back is the test's doing, and Chromium remarks on it.
            const problems = drivers.flatMap((driver) => driver.problems);
            assert.deepEqual(
                problems.filter((text) => !text.includes("willReadFrequently")),
                [],
            );
        } finally {
            await Promise.all(drivers.map((driver) => driver.page.close()));
        }
    });
}

/** The same, in each browser. */
export function browsersTest(name, body) {
    for (const one of Object.keys(LAUNCHERS)) pageTest(`${name} (${one})`, body, one);
}

/** The same, on each of the synthetic runs. */
export function scalesTest(name, body) {
    for (const {browserName, ranks, run} of SCALES)
        pageTest(
            `${name}, on ${ranks} ranks (${browserName})`,
            (show) => body(show, run(), ranks),
            browserName,
        );
}

export async function visitAllTabs(driver) {
    const tabs = await driver.texts("nav button");
    for (const tab of tabs) await driver.click(`nav >> text=${tab}`);
    return tabs;
}

/** Compares each event's whole chain with that of `mpiprof backtrace`. Returns their relations. */
export async function assertChainsAgree(driver, recorded) {
    const ids = recorded
        .events()
        .filter(({kind, exit_ns: exit}) => kind !== "end" && exit >= 0)
        .map(({event}) => event);
    const chains = await driver.ask(
        ({run, findEvent, follow, parseId}, events) =>
            Promise.all(
                events.map(async (id) => {
                    const {hops, next} = await follow(await findEvent(run, parseId(id)), Infinity);
                    return [
                        ...hops.map(({slice, relation}) => `${slice.id} ${relation}`),
                        next.step.end,
                        next.step.detail,
                    ];
                }),
            ),
        ids,
    );
    const relations = new Set();
    ids.forEach((id, index) => {
        const {hops, end, detail} = recorded.backtrace(id, "all");
        assert.deepEqual(chains[index], [
            ...hops.map(({event, relation}) => `${event} ${relation}`),
            end,
            detail,
        ]);
        for (const {relation} of hops) relations.add(relation);
    });
    return relations;
}
