// The timeline of a real run, against what `mpiprof dump` and `report` say of it.

import assert from "node:assert/strict";
import {assertNear, lineOf, nsOf, pageTest, viewed} from "./support.js";

const TIMELINE = {tab: "timeline"};
const middleOf = (event) => (event.enter_ns + event.exit_ns) / 2;

function longest(name) {
    const events = viewed()
        .events()
        .filter((event) => event.name === name && !event.thread);
    return events.sort((a, b) => b.exit_ns - b.enter_ns - (a.exit_ns - a.enter_ns))[0];
}

pageTest(
    "the wheel zooms around the pointer, and dragging and keys move the view",
    async (show) => {
        const driver = await show(viewed().page(), TIMELINE);
        const whole = await driver.view();
        const ns = whole.to / 3;
        const point = await driver.pointAt(0, ns);
        await driver.mouse("move", point);
        await driver.page.mouse.wheel(0, -600);
        await driver.page.waitForURL(/to=/);
        const zoomed = await driver.view();
        const span = zoomed.to - zoomed.from;
        assert.ok(span < whole.to / 4);
        assertNear((await driver.pointAt(0, ns)).x, point.x, 6);

        await driver.drag(point, {x: point.x + 100, y: point.y});
        assertNear((await driver.pointAt(0, ns)).x, point.x + 100, 6);
        const dragged = await driver.view();
        await driver.press("d");
        assertNear((await driver.view()).from, dragged.from + 0.15 * span, 2);
        await driver.press("w");
        const closer = await driver.view();
        assertNear(closer.to - closer.from, span / 1.5, 2);
        await driver.press("0");
        assert.deepEqual(await driver.view(), whole);
        await driver.page.goBack();
        await driver.settle();
        assert.deepEqual(await driver.view(), closer);
    },
);

pageTest("the URL restores the view, and nonsense in it does no harm", async (show) => {
    const call = longest("MPI_Allreduce");
    const driver = await show(viewed().page(), TIMELINE);
    await driver.mouse("click", await driver.pointAt(call.rank, middleOf(call)));
    for (const key of ["b", "f", "c"]) await driver.press(key);
    await driver.page.waitForURL(/path=1/);
    const again = await show(viewed().page(), new URL(driver.page.url()).hash.slice(1));
    assert.deepEqual(await again.state(), await driver.state());
    assert.equal(await again.text("#details"), await driver.text("#details"));

    const odd = await show(
        viewed().page(),
        "tab=timeline&from=-Infinity&to=x&top=1e99&ranks=7&event=r9t9e9&hops=-1&rangeTo=Infinity",
    );
    assert.match(await odd.text("#details"), /does not have the event r9t9e9/);
    assert.match(await odd.text("#notice"), /has the ranks 0-2/);
});

pageTest("hovering gives a call's times, message and source line", async (show) => {
    const call = longest("MPI_Recv");
    const driver = await show(viewed().page(), TIMELINE);
    await driver.mouse("move", await driver.pointAt(call.rank, middleOf(call)));
    const tip = await driver.text("#tip");
    for (const part of [
        "MPI_Recv",
        `viewed.c:${lineOf("/* take */")} in relay`,
        `from rank ${call.peer}, tag 7, 4 B`,
        `for rank ${call.peer} (late sender)`,
        call.event,
    ]) {
        assert.ok(tip.includes(part), `${part} is not in ${tip}`);
    }
    assertNear(nsOf(tip.split("Duration")[1]) / (call.exit_ns - call.enter_ns), 1, 0.006);
});

pageTest("a receive is marked as waiting until its send begins, and only then", async (show) => {
    const call = longest("MPI_Recv");
    const {send_ns: sent} = viewed()
        .dump("messages")
        .find((message) => message.recv_event === call.event);
    const margin = Math.floor((call.exit_ns - sent) / 2);
    const driver = await show(viewed().page(), {
        ...TIMELINE,
        messages: 0,
        from: sent - margin,
        to: sent + margin,
    });
    const colourAt = async (ns) =>
        driver.coloursAt(await driver.pointAt(call.rank, ns), ["wait", "receive"]);
    assert.deepEqual(await colourAt(sent - margin / 50), ["wait"]);
    assert.deepEqual(await colourAt(sent + margin / 50), ["receive"]);
});

pageTest("calls, waits, regions and the critical path add up to the report's", async (show) => {
    const {summary} = viewed();
    const driver = await show(viewed().page(), TIMELINE);
    const all = await driver.totals(0, 1e15);
    for (const {name, calls, total_s: total} of summary.calls) {
        assert.equal(all.calls[name][1], calls, name);
        if (name !== "MPI_Iprobe")
            assertNear(all.calls[name][0], total * 1e9, total * 1e6 + 2 * calls, name);
    }
    for (const {name, calls, total_s: total} of summary.regions) {
        assert.equal(all.regions[name][1] + (all.regions[`${name} again`]?.[1] ?? 0), calls, name);
        assertNear(all.regions[name][0], total * 1e9, total * 1e6, name);
    }
    assert.ok(all.waits["[between polls]"][0] > 0);
    for (const {rank, wait_s: wait} of summary.ranks) {
        const own = await driver.totals(0, 1e15, rank);
        const onPath = summary.critical_path.ranks.find((row) => row.rank === rank)?.time_s ?? 0;
        assertNear(own.split.wait, wait * 1e9, 1, `the wait of rank ${rank}`);
        assertNear(
            own.path?.["Critical path"][0] ?? 0,
            onPath * 1e9,
            1,
            `the path on rank ${rank}`,
        );
    }
});

pageTest(
    "the critical path is drawn on the late rank, and not on one that waits for it",
    async (show) => {
        const call = longest("MPI_Allreduce");
        const late = viewed()
            .dump("collectives")
            .find((row) => row.call === call.name && row.last_exit_ns >= call.exit_ns);
        const ns = (call.enter_ns + 3 * late.last_enter_ns) / 4;
        const driver = await show(viewed().page(), {...TIMELINE, messages: 0});
        const isOnPath = async (rank) =>
            (await driver.coloursAt(await driver.pointAt(rank, ns), ["path"])).length > 0;
        assert.equal(await isOnPath(late.last_rank), false);
        await driver.click("#switches >> text=Critical path");
        assert.deepEqual(
            [await isOnPath(late.last_rank), await isOnPath(call.rank)],
            [true, false],
        );
    },
);

pageTest("each message has an arrow, even if both of its ends are out of view", async (show) => {
    const messages = viewed().dump("messages");
    const arrowsIn = async (fragment) =>
        (await show(viewed().page(), {...TIMELINE, layout: "compact", ...fragment})).ask(
            (app) => app.timeline.arrows,
        );
    assert.equal(await arrowsIn({}), messages.length);
    const slow = messages.sort((a, b) => b.recv_ns - b.send_ns - (a.recv_ns - a.send_ns))[0];
    const [from, to] = [slow.recv_ns - 2000, slow.recv_ns - 1000];
    assert.equal(
        await arrowsIn({from, to}),
        messages.filter((one) => one.send_ns <= to && one.recv_ns >= from).length,
    );
});

pageTest("search counts its matches, and steps through them in order of time", async (show) => {
    const sends = viewed()
        .events()
        .filter((event) => event.name === "MPI_Send")
        .sort((a, b) => a.enter_ns - b.enter_ns);
    const driver = await show(viewed().page(), TIMELINE);
    await driver.press("/");
    await driver.page.keyboard.type("mpi_send");
    await driver.settle();
    assert.equal(await driver.text("#matches"), `${sends.length} found`);
    for (const send of [...sends, sends[0]]) {
        await driver.press("Enter");
        assert.equal((await driver.state()).event, send.event);
    }
    await driver.press("Shift+Enter");
    assert.equal((await driver.state()).event, sends.at(-1).event);

    await driver.type("#search", `viewed.c:${lineOf("/* pass */")}`);
    assert.equal(await driver.text("#matches"), "8 found");
    await driver.type("#search", "no such thing");
    assert.equal(await driver.text("#matches"), "None found");
    await driver.type("#search", sends[3].event);
    await driver.press("Enter");
    assert.equal((await driver.state()).event, sends[3].event);

    await driver.type("#search", "mpi_send");
    await driver.type("#ranks", "1");
    await driver.press("Enter");
    const own = sends.filter((send) => Number(send.rank) === 1);
    assert.ok(own.length > 0 && own.length < sends.length);
    assert.equal(await driver.text("#matches"), `${own.length} found`);
});

pageTest("dragging with Shift shows where the time of that range went", async (show) => {
    const driver = await show(viewed().page(), TIMELINE);
    const call = longest("MPI_Allreduce");
    await driver.page.keyboard.down("Shift");
    await driver.drag(
        await driver.pointAt(0, call.enter_ns / 2),
        await driver.pointAt(0, middleOf(call)),
    );
    const {rangeFrom: from, rangeTo: to} = await driver.state();
    assertNear(to, middleOf(call), (await driver.view()).to / 400);
    const expected = viewed()
        .events()
        .filter((event) => event.name === call.name)
        .reduce(
            (sum, event) =>
                sum + Math.max(0, Math.min(event.exit_ns, to) - Math.max(event.enter_ns, from)),
            0,
        );
    assertNear(
        nsOf(await driver.text("#range tr:has-text('MPI_Allreduce') td >> nth=2")) / expected,
        1,
        0.006,
    );
    assert.match(await driver.text("#range"), /crunch/);
});

pageTest("a click on a name folds its rank or node", async (show) => {
    const driver = await show(viewed().page(), TIMELINE);
    const titles = () =>
        driver.ask((app) => app.timeline.camera.layout.rows.flatMap((row) => row.title ?? []));
    const {host} = viewed().summary.ranks[0];
    const {y} = await driver.page.locator("#tracks").boundingBox();
    assert.deepEqual((await titles()).slice(0, 4), [host, "Rank 0", "thread 1", "Rank 1"]);
    await driver.mouse("click", {x: 40, y: y + 34});
    assert.deepEqual((await titles()).slice(0, 3), [host, "Rank 0", "Rank 1"]);
    await driver.mouse("click", {x: 40, y: y + 10});
    assert.deepEqual(await titles(), [host]);
});
