// Runs that have less than a whole trace, and a page that is not whole.

import assert from "node:assert/strict";
import {readFileSync, writeFileSync} from "node:fs";
import {pathToFileURL} from "node:url";
import {execute} from "./runs.js";
import {
    assertNear,
    browser,
    browsersTest,
    once,
    pageTest,
    record,
    Run,
    viewed,
    visitAllTabs,
} from "./support.js";

pageTest("a profile has every view that needs no events", async (show) => {
    const driver = await show(record("profile.mpiprof", {options: ["--mode", "profile"]}).page(), {
        tab: "timeline",
    });
    assert.match(await driver.text(".answer"), /spent in MPI.*MPIPROF_MODE=profile/s);
    assert.deepEqual(await visitAllTabs(driver), [
        "Overview",
        "Messages",
        "Call tree",
        "Flame graph",
        "Tables",
    ]);
    await driver.click("nav >> text=Flame graph");
    assert.match(await driver.text(".flames"), /crunch/);
    await driver.click("nav >> text=Messages");
    assert.match(await driver.text("#view"), /30 point-to-point messages/);
});

pageTest("an aborted run shows the call that each rank was stuck in", async (show) => {
    assert.throws(() => record("aborted.mpiprof", {words: ["abort"]}), {status: 3});
    const driver = await show(new Run("aborted.mpiprof").page(), {
        tab: "timeline",
        search: "MPI_Waitall",
    });
    assert.match(await driver.text("h1"), /incomplete/);
    assert.equal(await driver.text("#matches"), "2 found");
    await driver.press("n");
    assert.match(await driver.text("#details"), /MPI_Waitall.*unfinished.*in exchange/s);
    await visitAllTabs(driver);
});

const thinned = once(() =>
    record("thinned.mpiprof", {
        source: "long_run.c",
        ranks: 2,
        options: ["--max-size", "512K"],
        words: ["finish", "300000"],
    }),
);

browsersTest("a thinned run says what is estimated, and leads through its slices", async (show) => {
    const {folder, summary} = thinned();
    const driver = await show(thinned().page());
    const report = execute("mpiprof", "report", folder);
    assert.equal(
        await driver.text(".answer h2"),
        /^.* waiting, give or take .* points/m.exec(report)[0],
    );
    await driver.click("nav >> text=Heat map");
    assert.match(
        await driver.text("#view"),
        /thinned, so calls, waits and annotations are only those that it kept/,
    );
    await driver.click("nav >> text=Timeline");
    assert.match(await driver.text("#notice"), /every event in [\d,]+ slices?/);
    const slices = await driver.ask(({run}) => run.manifest.time_slices);
    const {slice_s: length, period_s: period, whole_from_s: end} = summary.estimate;
    const slicedNs = slices.slice(0, -1).reduce((sum, [from, to]) => sum + to - from, 0);
    assertNear(slicedNs / 1e9 / length, end / period, 2 + (0.02 * end) / period, "slices");
    assertNear(slices.at(-1)[0], end * 1e9, 1, "the whole end");
    await driver.click("text=Next slice");
    await driver.press("]");
    const view = await driver.view();
    const shown = slices.filter(([from, to]) => view.from <= from && to <= view.to);
    assert.ok(shown.length > 0 && shown[0] !== slices[0]);
    await driver.press("[");
    assert.ok((await driver.view()).from < view.from);

    await driver.click("nav >> text=Messages");
    const [first] = await driver.rows(".pairs tbody tr");
    assert.equal(Number(first[1].replaceAll(",", "")), summary.pairs[0].messages);
    await driver.click(".pairs .link");
    assert.match(await driver.text(".beside"), /thinning has kept only the sum/);
});

pageTest("the utilization of a thinned run has no holes", async (show) => {
    const driver = await show(thinned().page(), {tab: "timeline"});
    const blank = await driver.ask(() => {
        const canvas = document.getElementById("ruler");
        const context = canvas.getContext("2d");
        const paper = getComputedStyle(document.documentElement).getPropertyValue("--paper").trim();
        const shares = Array.from({length: 70}, (_, index) => 0.25 + index / 100);
        return shares.filter((share) => {
            const pixel = context.getImageData(share * canvas.width, 14, 1, 1).data;
            const hex = [...pixel.slice(0, 3)].map((value) => value.toString(16).padStart(2, "0"));
            return !pixel[3] || `#${hex.join("")}` === paper;
        });
    });
    assert.deepEqual(blank, []);
});

pageTest("the overview says what the report says before its figures", async (show) => {
    const paused = record("paused.mpiprof", {
        source: "annotated.c",
        ranks: 2,
        words: ["everything"],
    });
    const report = execute("mpiprof", "report", paused.folder);
    const driver = await show(paused.page());
    assert.deepEqual(await driver.texts(".answer .note"), [
        /^Recording was paused.*/m.exec(report)[0],
    ]);
    assert.ok((await driver.text("#view")).includes(/^\d+ messages? linked[^.]*/m.exec(report)[0]));
});

pageTest("a pruned copy has its events, and says that it has no waits", async (show) => {
    execute(
        "mpiprof",
        "prune",
        viewed().folder,
        "-o",
        "pruned.mpiprof",
        "--ranks",
        "1-2",
        "--from",
        "15ms",
    );
    const pruned = new Run("pruned.mpiprof");
    const driver = await show(pruned.page());
    assert.match(await driver.text("#view"), /pruned copy, so its timeline has no waits/);
    const {calls} = await driver.totals(0, 1e15);
    assert.equal(calls.MPI_Allreduce[1], 4);
    await visitAllTabs(driver);
});

for (const [name, recording] of Object.entries({
    pauses: {source: "annotated.c", ranks: 2, words: ["everything"]},
    threads: {source: "threaded.c", ranks: 2, words: ["at_once"]},
    "a window": {options: ["--duration", "30ms"]},
}))
    pageTest(`shares of a run with ${name} are those of the report`, async (show) => {
        const recorded = record(`shares-${name}.mpiprof`, recording);
        const report = execute("mpiprof", "report", recorded.folder);
        const driver = await show(recorded.page());
        assert.equal(
            await driver.text(".answer h2"),
            /^\d+% of the run is spent waiting/m.exec(report)[0],
        );
        await driver.click("nav >> text=Tables");
        const [share] = await driver.texts("tbody .share");
        const line = /^MPI call .*\n(.*)/m.exec(report)[1];
        assertNear(parseFloat(share), Number(line.split(/ +/)[4]), 0.11, line);
    });

pageTest("a file that was cut short or damaged says so", async () => {
    const whole = readFileSync(viewed().page(), "latin1");
    const data = whole.indexOf('application/x-pack">') + 100;
    const file = `${viewed().page()}.broken.html`;
    const page = await (await browser()).newPage({offline: true});
    for (const [text, words] of [
        [whole.slice(0, data), "the whole of the file"],
        [`${whole.slice(0, data)}AAAAAAAA${whole.slice(data + 8)}`, "damaged"],
    ]) {
        writeFileSync(file, text, "latin1");
        await page.goto(pathToFileURL(file).href);
        await page.locator("#problem", {hasText: words}).waitFor();
    }
    await page.close();
});
