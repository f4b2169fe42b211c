// Tracing back in the page, against `mpiprof dump RUN messages` and `mpiprof backtrace`.

import assert from "node:assert/strict";
import {assertChainsAgree, belated, pageTest, viewed} from "./support.js";

function lastOfRelay() {
    const message = viewed()
        .dump("messages")
        .filter(({tag}) => tag === 7)
        .at(-1);
    const receive = viewed()
        .events()
        .find(({event}) => event === message.recv_event);
    return {message, receive, ns: (3 * receive.enter_ns + message.send_ns) / 4};
}

pageTest(
    "a click on a receive leads to its sender, in a hidden rank and out of view",
    async (show) => {
        const {message, receive, ns} = lastOfRelay();
        const driver = await show(viewed().page(), {
            tab: "timeline",
            ranks: receive.rank,
            from: ns - 1000,
            to: ns + 1000,
        });
        await driver.mouse("click", await driver.pointAt(receive.rank, ns));
        assert.equal(await driver.text("#details dd code"), message.recv_event);
        await driver.click("text=Go to sender");
        assert.equal(await driver.text("#details h2"), "MPI_Send");
        assert.equal(await driver.text("#details dd code"), message.send_event);
        const {from, to} = await driver.view();
        const send = viewed()
            .events()
            .find(({event}) => event === message.send_event);
        assert.ok(send.exit_ns > from && send.enter_ns < to);
        await driver.pointAt(message.sender, from);
        await driver.click("text=Go to its receive");
        assert.equal(await driver.text("#details dd code"), message.recv_event);
    },
);

pageTest("a double click goes one hop, and O to the originator", async (show) => {
    const {message, receive, ns} = lastOfRelay();
    const driver = await show(viewed().page(), {
        tab: "timeline",
        layout: "detailed",
        annotations: 0,
    });
    await driver.mouse("dblclick", await driver.pointAt(receive.rank, ns));
    assert.equal(await driver.text("#details dd code"), message.send_event);
    await driver.press("o");
    const {hops, end, detail} = viewed().backtrace(receive.event, "all");
    assert.equal(hops.length, 16);
    assert.deepEqual(
        await driver.texts("#details .hops code"),
        hops.map((hop) => hop.event),
    );
    assert.equal(await driver.text("#details .end"), `End: ${end} (${detail}).`);
    await driver.pointAt(0, hops.at(-1).time_s * 1e9);
});

pageTest("a double click on a wait for a late receiver goes to that receiver", async (show) => {
    const {
        send_event: send,
        recv_event: receive,
        send_ns: from,
        recv_ns: to,
    } = belated()
        .dump("messages")
        .find(({tag}) => tag === 5);
    const driver = await show(belated().page(), {tab: "timeline", event: send});
    await driver.mouse("dblclick", await driver.pointAt(0, (from + to) / 2));
    assert.equal((await driver.details()).Event, receive);
});

pageTest("a click on MPI_Waitall picks the message that was sent last", async (show) => {
    const call = viewed()
        .events()
        .find(({name, rank}) => name === "MPI_Waitall" && rank === 0);
    const messages = viewed()
        .dump("messages")
        .filter((one) => one.receiver === 0 && one.recv_ns === call.exit_ns);
    const driver = await show(viewed().page(), {
        tab: "timeline",
        from: call.enter_ns,
        to: call.exit_ns,
    });
    await driver.mouse("click", await driver.pointAt(0, (call.enter_ns + call.exit_ns) / 2));
    assert.equal(messages.length, 3);
    assert.equal(await driver.text("#details dd code"), messages.at(-1).recv_event);
});

pageTest("every event has the whole chain that mpiprof backtrace gives it", async (show) => {
    const relations = await assertChainsAgree(await show(viewed().page()), viewed());
    for (const relation of [
        "its send",
        "last to arrive",
        "receive before",
        "likely hand-over",
        "parent region",
    ]) {
        assert.ok(relations.has(relation), relation);
    }
});
