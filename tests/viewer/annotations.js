// Phases, pairs, solo events, values, flows, pauses and memory, against `mpiprof dump`.

import assert from "node:assert/strict";
import {
    assertChainsAgree,
    assertNear,
    once,
    pageTest,
    queues,
    record,
    visitAllTabs,
} from "./support.js";

const ODD = '=a,"b"\n<i>&</script> é\\xff';
const annotated = once(() =>
    record("annotated.mpiprof", {source: "annotated.c", ranks: 2, words: ["everything"]}),
);

pageTest(
    "each span is on the timeline with its times, and no two on a row overlap",
    async (show) => {
        const spans = annotated()
            .dump("spans")
            .filter(({kind, end_ns: end}) => kind !== "flow" && end >= 0);
        const driver = await show(annotated().page(), {tab: "timeline"});
        const found = await driver.ask(
            ({run, findEvent, parseId}, ids) =>
                Promise.all(
                    ids.map(async (id) => {
                        const {from, to, track} = await findEvent(run, parseId(id));
                        return {from, to, kind: track.kind, track: run.tracks.indexOf(track)};
                    }),
                ),
            spans.map((span) => span.begin_event),
        );
        const kinds = {region: "regions", pair: "pairs", interval: "pairs", phase: "phases"};
        assert.deepEqual(
            found.map(({from, to, kind}) => [from, to, kind]),
            spans.map((span) => [span.begin_ns, span.end_ns, kinds[span.kind]]),
        );
        assert.equal(new Set(spans.map(({kind}) => kind)).size, 4);
        for (const a of found)
            assert.ok(
                found.every(
                    (b) => a === b || a.track !== b.track || a.to <= b.from || b.to <= a.from,
                ),
            );
    },
);

pageTest("details give texts, ids, iterations and values", async (show) => {
    const events = annotated().events();
    const last = (name, kind) =>
        events.findLast((one) => one.name === name && one.kind === kind && one.enter_ns > 0).event;
    const driver = await show(annotated().page(), {tab: "timeline"});
    assert.equal((await driver.find(last("note", "mark"))).Text, ODD);
    assert.equal((await driver.find(last("with text", "begin"))).Text, ODD);
    assert.equal((await driver.find(last("step", "phase"))).Iteration, "2");
    assert.equal((await driver.find(last("overlapping", "begin_pair"))).Id, "18446744073709551615");
    assert.equal((await driver.find(last("to rank", "begin_pair")))["Ends on"], "rank 1");
    const values = [];
    for (const {event} of events.filter(({name, rank}) => name === "residual" && rank === 1))
        values.push((await driver.find(event)).Value);
    assert.deepEqual(values, ["9.5", "10.5", "11.5", "NaN"]);
    await driver.type("#search", '"stepped"');
    assert.equal(await driver.text("#matches"), "6 found");

    await visitAllTabs(driver);
    for (const table of ["Phases", "Events", "Values", "Flows", "Notes"]) {
        await driver.click(`#view .choice >> text=${table}`);
        assert.ok((await driver.texts("tbody td")).includes(ODD), table);
    }
    assert.equal(await driver.page.locator("i").count(), 0);
});

pageTest("bins have the least and the most of values, and of memory use", async (show) => {
    const driver = await show(annotated().page(), {tab: "timeline", memory: 1});
    const [values, memory] = await driver.ask(({run}) =>
        Promise.all(
            ["values", "memory"].map(async (kind) => {
                const bins = await run.thread(1, 0).first[kind].root.get();
                const all = [...bins.bin.keys()].flatMap((row) => bins.extent(row) ?? []);
                return [Math.min(...all), Math.max(...all)];
            }),
        ),
    );
    assert.deepEqual(values, [9.5, 11.5]);
    assert.equal(
        memory[1],
        Math.max(
            ...annotated()
                .dump("memory")
                .filter(({rank}) => rank === 1)
                .map(({bytes}) => bytes),
        ),
    );
    assert.ok(memory[1] > 64 * 2 ** 20);
});

pageTest("a pause is marked, and counts as neither computing nor MPI", async (show) => {
    const {from_ns: from, to_ns: to} = annotated()
        .dump("pauses")
        .find(({rank}) => rank === 0);
    const driver = await show(annotated().page(), {tab: "timeline"});
    const {pauses, split} = await driver.totals(from, to, 0);
    assert.deepEqual([pauses["[not traced]"][0], split.mpi, split.compute], [to - from, 0, 0]);
});

pageTest(
    "a pick-up waits, and leads through relays to the work that it waited for",
    async (show) => {
        const driver = await show(queues().page(), {tab: "timeline"});
        for (const {rank, wait_s: wait} of queues().summary.ranks) {
            assertNear(
                (await driver.totals(0, 1e15, rank)).split.wait,
                wait * 1e9,
                1,
                `rank ${rank}`,
            );
        }
        const flows = queues().summary.flows.reduce((sum, {linked}) => sum + linked, 0);
        assert.equal(
            await driver.ask((app) => app.timeline.arrows),
            flows + queues().summary.messages.linked,
        );
        const pickUp = queues()
            .events()
            .findLast(({kind, rank}) => kind === "pick_up" && rank === 1);
        assert.match(
            (await driver.find(pickUp.event)).Waited,
            /for rank 1, thread 1 \(late hand off\)/,
        );
        const relations = await assertChainsAgree(driver, queues());
        assert.ok(relations.has("its hand-off") && relations.has("pick-up before"));
    },
);
