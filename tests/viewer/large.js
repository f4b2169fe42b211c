// Levels of detail, on synthetic runs: with room for every event, with too little, and with many ranks.

import assert from "node:assert/strict";
import {statSync} from "node:fs";
import path from "node:path";
import {execute, SCRATCH, synthesize} from "./runs.js";
import {assertNear, once, pageTest, Run, seededRandom} from "./support.js";

const long = once(() => new Run(synthesize(3, 5000)));
const cramped = once(() => long().view("--max-size", "512K"));

function callsIn(from, to) {
    const sums = {};
    for (const {name, calls, enter_ns: enter, exit_ns: exit} of long().events()) {
        if (!calls || exit <= from || enter >= to) continue;
        sums[name] ??= [0, 0];
        sums[name][0] += Math.min(exit, to) - Math.max(enter, from);
        sums[name][1] += Number(enter >= from);
    }
    return sums;
}

pageTest("the sums of any range are those of its events, to the nanosecond", async (show) => {
    const wall = long().summary.run.wall_s * 1e9;
    const random = seededRandom(20240607);
    const offset = Math.round(wall / 7);
    for (const [file, start] of [
        [long().page(), 0],
        [long().view("--from", `${offset}ns`), offset],
    ]) {
        const driver = await show(file);
        assert.ok((await driver.ask((app) => app.run.binNs.length)) >= 3);
        for (let round = 0; round < 20; round++) {
            const from = round ? Math.floor(start + random() * (wall - start)) : start;
            const to = from + Math.ceil(wall * 1e-5 ** random());
            const totals = await driver.totals(from, to);
            assert.deepEqual(
                [totals.calls, totals.exact],
                [callsIn(from, to), true],
                `${from} to ${to}`,
            );
        }
    }
});

/** The share of a rank's compact row that has the colour of waiting, mixed pixels counted in part. */
function paintedWaiting(driver, rank) {
    return driver.ask(({run, timeline}, number) => {
        // With these colours, a pixel's red is its share of waiting.
        const colours = {
            wait: "#ff0000",
            mpi: "#0000ff",
            compute: "#00ff00",
            paper: "#000000",
            grid: "#000000",
        };
        for (const [name, value] of Object.entries(colours))
            document.documentElement.style.setProperty(`--${name}`, value);
        for (const theme of ["dark", "light"]) timeline.store.change({theme});
        timeline.draw();
        const {axis, layout} = timeline.camera;
        const row = layout.anchors.get(run.thread(number, 0));
        const {data} = timeline.canvas
            .getContext("2d")
            .getImageData(148, row.top, axis.width, row.height - 1);
        return (
            data.reduce((sum, value, at) => (at % 4 ? sum : sum + value), 0) /
            255 /
            (data.length / 4)
        );
    }, rank);
}

pageTest(
    "a page with too little room keeps its size, and is still true to all events",
    async (show) => {
        const {summary} = long();
        assert.ok(
            statSync(cramped()).size <= 512 * 1024 && statSync(long().page()).size > 700 * 1024,
        );
        const driver = await show(cramped(), {tab: "timeline", layout: "compact"});
        const totals = await driver.totals(0, 1e15);
        assert.deepEqual([totals.calls, totals.exact], [callsIn(0, 1e15), true]);
        for (const {rank, wait_s: wait} of summary.ranks) {
            assertNear(
                await paintedWaiting(driver, rank),
                wait / summary.run.wall_s,
                0.002,
                `rank ${rank}`,
            );
        }
    },
);

pageTest(
    "where it lacks events it says so, and its command makes a page that has them",
    async (show) => {
        const wall = long().summary.run.wall_s * 1e9;
        const [from, to] = [0.9, 0.901].map((share) => Math.round(share * wall));
        const driver = await show(cramped(), {
            tab: "timeline",
            from,
            to,
            rangeFrom: from,
            rangeTo: to,
        });
        assert.match(await driver.text("#range"), /estimated/);
        assert.match(
            execute("sh", "-c", await driver.text("#notice .command")),
            /with every event/,
        );
        const part = await show(path.join(SCRATCH, "part.html"), {tab: "timeline"});
        const totals = await part.totals(from, to);
        assert.deepEqual([totals.calls, totals.exact], [callsIn(from, to), true]);

        await driver.click("nav >> text=Overview");
        assert.match(execute("sh", "-c", await driver.text("#view .command")), /with every event/);
    },
);

pageTest(
    "it keeps the worst instance of a finding, and says where a chain leaves it",
    async (show) => {
        const driver = await show(cramped());
        await driver.click("button.finding");
        // Rank 1 works 4 to 5 ms in that step, and the others 0.2 to 0.25.
        assert.match(await driver.text("#details"), /Waited\s+[34]\.\d\d ms for rank 1 /);
        await driver.click("text=Go to originator");
        const {event, hops} = await driver.state();
        const next = long()
            .backtrace(event, hops + 1)
            .hops.at(-1);
        assert.ok(hops > 100);
        assert.match(
            await driver.text("#details .end"),
            new RegExp(`${next.event} .* does not have it`),
        );
        assert.match(
            execute("sh", "-c", await driver.text("#details .command")),
            /End: start of run/,
        );
    },
);

pageTest("a page that is made for an event has it, however little room there is", async (show) => {
    const sends = long()
        .events()
        .filter(({name, rank}) => name === "MPI_Send" && rank === 2);
    const {event} = sends[Math.floor(0.9 * sends.length)];
    const driver = await show(cramped(), {tab: "timeline"});
    await driver.find("MPI_Send");
    assert.match(
        await driver.text("#matches"),
        /^1 of [\d,]+ in this page, and 30,000 with its sums$/,
    );
    await driver.find(event);
    execute("sh", "-c", `${await driver.text("#details .command")} --max-size 512K`);
    assert.equal((await (await show(path.join(SCRATCH, "part.html"))).details()).Event, event);
});

pageTest("a chain of thousands of hops reaches the originator", async (show) => {
    const {event} = long()
        .events()
        .findLast(({name}) => name === "MPI_Wait");
    const {hops} = long().backtrace(event, "all");
    const driver = await show(long().page(), {tab: "timeline", event});
    await driver.press("o");
    assert.ok(hops.length > 6000);
    assert.deepEqual(
        [await driver.text("#details dd code"), (await driver.state()).hops],
        [hops.at(-1).event, hops.length - 1],
    );
});

pageTest("1,024 ranks are all in sight at first, and a click opens one", async (show) => {
    const wide = new Run(synthesize(1024, 3));
    const driver = await show(wide.page(), {tab: "timeline"});
    await driver.pointAt(1023, 0);
    await driver.mouse("click", await driver.pointAt(700, 1e5));
    const slow = wide.events().find((one) => one.rank === 700 && one.exit_ns - one.enter_ns > 3e6);
    await driver.mouse("dblclick", await driver.pointAt(700, (slow.enter_ns + slow.exit_ns) / 2));
    const cause = wide.backtrace(slow.event, 1).hops[1];
    assert.equal(await driver.text("#details dd code"), cause.event);
    await driver.pointAt(cause.rank, cause.time_s * 1e9);
    for (const tab of ["Messages", "Heat map"]) {
        await driver.click(`nav >> text=${tab}`);
        assert.ok(await driver.page.locator(".grid").first().isVisible());
    }

    const small = await show(wide.view("--max-size", "1M", "--ranks", "0-511"), {tab: "messages"});
    assert.match(
        await small.text("#view"),
        /3,072 point-to-point messages.*Each cell has 7 ranks/s,
    );
});
