// OpenMP's and plain threads in the page, against `mpiprof dump RUN events` and the summary.

import assert from "node:assert/strict";
import {
    assertChainsAgree,
    assertNear,
    browsersTest,
    nsOf,
    once,
    pageTest,
    record,
    visitAllTabs,
} from "./support.js";

const threaded = once(() =>
    record("threads.mpiprof", {source: "shown_threads.c", ranks: 1, flags: ["-fopenmp"]}),
);

const lengthOf = (event) => event.exit_ns - event.enter_ns;

function longest(thread, name) {
    return threaded()
        .events()
        .filter((event) => event.thread === thread && event.name === name && event.cause)
        .sort((a, b) => lengthOf(b) - lengthOf(a))[0];
}

/** Shows a call, and clicks on it halfway to its cause. */
async function select(show, call) {
    const driver = await show(threaded().page(), {
        tab: "timeline",
        from: call.enter_ns,
        to: call.exit_ns,
        path: 0,
    });
    const point = await driver.pointAt(0, (call.enter_ns + 3 * call.cause_ns) / 4, call.thread);
    const colours = await driver.coloursAt(point, ["wait", "asleep", "openmp"]);
    await driver.mouse("click", point);
    assert.equal(await driver.text("#details dd code"), call.event);
    return {driver, colours};
}

for (const [thread, name, colour, words] of [
    [0, "omp implicit barrier", "wait", "for thread 1 (thread barrier)"],
    [1, "omp idle", "wait", "for thread 0 (thread idle)"],
    [0, "thread join", "asleep", "for thread 2 (thread sleep)"],
]) {
    pageTest(`a wait in ${name} has its kind, and leads to its cause`, async (show) => {
        const call = longest(thread, name);
        const {driver, colours} = await select(show, call);
        assert.deepEqual(colours, [colour]);
        assert.ok((await driver.text("#details")).includes(words));
        await driver.press("b");
        assert.equal(await driver.text("#details dd code"), call.cause);
    });
}

pageTest("constructs and short calls add up as their events do", async (show) => {
    const driver = await show(threaded().page());
    const totals = await driver.totals(0, 1e12);
    const events = threaded().events();
    const shares = events.filter((one) => one.kind === "construct" && one.function === "uneven");
    assert.deepEqual(totals.constructs.uneven, [
        shares.reduce((sum, share) => sum + lengthOf(share), 0),
        6,
    ]);
    const folds = events.filter(({kind}) => kind === "sync_fold");
    const [ns, calls] = totals.calls["[short OpenMP calls]"];
    assert.equal(
        calls,
        folds.reduce((sum, fold) => sum + fold.calls, 0),
    );
    assert.ok(ns > 0 && ns < folds.reduce((sum, fold) => sum + lengthOf(fold), 0));
    const waitNs = 1e9 * threaded().summary.ranks[0].wait_s;
    assertNear(totals.split.wait, waitNs, 0.02 * waitNs, "waiting");
});

pageTest("the critical path runs through the worker and the plain thread", async (show) => {
    const driver = await show(threaded().page());
    const onPath = await driver.ask(({run}) =>
        run.threads.filter(({first}) => first.path).map(({number}) => number),
    );
    assert.deepEqual(onPath, [0, 1, 2]);
    assert.match(await driver.text("#title"), /2 threads per rank/);
    assert.match(await driver.text(".measure.thread_balance"), /\d+%/);
    await visitAllTabs(driver);
});

pageTest("each call among threads has the chain that mpiprof backtrace gives it", async (show) => {
    const events = threaded().events().slice(0, 200);
    const few = {events: () => events, backtrace: (...words) => threaded().backtrace(...words)};
    const relations = await assertChainsAgree(await show(threaded().page()), few);
    for (const relation of ["last to arrive", "let it go on", "wait before"])
        assert.ok(relations.has(relation), relation);
});

browsersTest("the table of threads has each one's waiting, and leads to its rows", async (show) => {
    const driver = await show(threaded().page(), {tab: "tables", table: "threads"});
    const rows = await driver.rows("tbody tr");
    assert.deepEqual(
        rows.map(([, , role]) => role),
        ["main", "OpenMP worker", "other"],
    );
    const waitNs = 1e9 * threaded().summary.ranks[0].wait_s;
    assertNear(nsOf(rows[0][5]) + nsOf(rows[1][5]), waitNs, 0.03 * waitNs, "waiting");
    await driver.click("tbody .link >> nth=2");
    await driver.pointAt(0, 0, 2);
    await driver.visit({tab: "tables", table: "constructs"});
    await driver.click("tbody tr:has-text('uneven') .link");
    assert.match(JSON.stringify(await driver.details()), /uneven/);
});
