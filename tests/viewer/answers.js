// The page gives the report's answer: for a hang, for a part of a run, and for the cause of a wait.

import assert from "node:assert/strict";
import {once as event} from "node:events";
import path from "node:path";
import {setTimeout} from "node:timers/promises";
import {execute, SCRATCH, start, synthesize} from "./runs.js";
import {
    assertNear,
    belated,
    browsersTest,
    jobOf,
    lineOf,
    nsOf,
    once,
    queues,
    Run,
    scalesTest,
} from "./support.js";

const PATIENCE_MS = 600e3;

function isDeadlocked(folder) {
    try {
        return /Deadlock.*Rank 2 is stuck/s.test(execute("mpiprof", "status", folder));
    } catch (failure) {
        return Boolean(failure.stdout?.includes("Rank 2 is stuck"));
    }
}

const hung = once(async () => {
    const folder = "hung.mpiprof";
    const job = start(...jobOf(folder, {source: "belated.cpp", words: ["hang"]}));
    const ended = event(job, "exit");
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end && !isDeadlocked(folder);)
        await setTimeout(250);
    job.kill();
    await ended;
    return new Run(folder);
});

/** The report's table of where ranks were last seen, cell by cell. */
function lastSeenIn(run) {
    const [, table] = /^Ranks +Last seen.*\n((?:.+\n)+)/m.exec(
        execute("mpiprof", "report", run.folder),
    );
    return table
        .trim()
        .split("\n")
        .map((line) => line.trim().split(/ {2,}/));
}

async function assertLeadsWithHang(driver, run, headline) {
    const table = lastSeenIn(run);
    assert.equal(await driver.text(".answer > :first-child"), headline);
    assert.deepEqual(await driver.rows(".last-seen tbody tr"), table);
    assert.doesNotMatch(await driver.text("#view"), /spent waiting|Where they wait/);
    await driver.page.hover(".columns button >> nth=-2");
    const shares = Object.fromEntries(await driver.rows("#tip tr"));
    assert.ok(
        parseFloat(shares["Has not returned"]) >
            10 * parseFloat(shares["MPI, not waiting"]?.replace("<", "") ?? 0),
    );
    for (const [index, [ranks, doing]] of table.entries()) {
        await driver.click(`.last-seen .link >> nth=${index}`);
        const {name, Where: where} = await driver.details();
        assert.deepEqual(
            [name, where],
            [`${doing.split(" ").at(-1)}, which has not returned`, `rank ${parseInt(ranks)}`],
        );
        const {from, to} = await driver.ask(
            ({
                timeline: {
                    selection: {focus},
                },
            }) => ({from: focus.from, to: focus.to}),
        );
        await driver.pointAt(parseInt(ranks), (from + to) / 2);
        const {split} = await driver.totals(from, to, parseInt(ranks));
        assert.deepEqual(split, {stuck: to - from, mpi: 0, wait: 0, compute: 0});
        await driver.back();
    }
}

browsersTest("a hung run leads with its deadlock, and with where each rank is", async (show) => {
    const run = await hung();
    const driver = await show(run.page());
    assert.match(
        await driver.text(".answer .note >> nth=0"),
        /^Deadlock of ranks 0-1: rank 0 waits for rank 1/,
    );
    await assertLeadsWithHang(driver, run, "The run is deadlocked");
});

scalesTest("calls that have not returned come first", async (show, _, ranks) => {
    const killed = new Run(synthesize(ranks, 1, "hung"));
    const driver = await show(killed.page(), {layout: "compact"});
    await assertLeadsWithHang(driver, killed, "The run is held up in calls that have not returned");
    assert.deepEqual(
        lastSeenIn(killed).map(([list]) => list),
        ["0", "1", `2-${ranks - 1}`],
    );
    await driver.click("nav >> text=Timeline");
    const point = await driver.pointAt(ranks >> 1, 0.5e9);
    assert.deepEqual(await driver.coloursAt(point, ["stuck", "mpi"]), ["stuck"]);
});

scalesTest("each view of a part of a run says which part", async (show, run, ranks) => {
    const part = new RegExp(
        `ranks 0-1 of ${ranks.toLocaleString("en-US")} and the time from 0.100 s to`,
    );
    const driver = await show(run.view("--ranks", "0-1", "--from", "100ms"));
    assert.match(await driver.text(".covers"), /^The whole run/);
    assert.match(await driver.text("#view"), part);
    for (const tab of ["Messages", "Call tree", "Flame graph", "Heat map"]) {
        await driver.click(`nav >> text=${tab}`);
        assert.match(await driver.text(".covers"), /^Only /, tab);
        assert.match(await driver.text(".covers"), part, tab);
    }
    await driver.click("nav >> text=Timeline");
    assert.match(await driver.text("#notice"), part);
    await driver.visit({tab: "heat", ranks: "1", rangeFrom: 0, rangeTo: 2e8});
    assert.match(await driver.text(".covers"), /^Only rank 1 of .* from 0.100 s to 0.200 s/);

    await driver.visit({});
    await driver.click(".finding >> nth=2");
    assert.match(await driver.text("#details .command"), new RegExp(`--ranks 0,${ranks - 1} `));
});

browsersTest("all notes are listed or said to be cut, and rounding is marked", async (show) => {
    const driver = await show(belated().page(), {tab: "tables", table: "notes"});
    assert.equal(belated().summary.notes.length, 100);
    assert.deepEqual(
        (await driver.rows("tbody tr")).map(([, text]) => text),
        Array.from({length: 150}, (_, index) => `note ${index} of many`),
    );
    await driver.click(".choice >> text=Values");
    assert.equal((await driver.rows("tbody tr"))[0][2], "≈ 1234570");
    await driver.click("tbody .link");
    assert.equal((await driver.details()).Value, "1234567.891");
    assert.match((await driver.find("MPI_Sendrecv_replace")).Message, /4,097 B$/);

    const part = await show(belated().view("--ranks", "1"), {tab: "tables", table: "notes"});
    assert.match(await part.text(".covers"), /^Only the first 100 notes/);
    assert.match(execute("sh", "-c", await part.text(".covers .command")), /note 149 of many/);
});

browsersTest("sums say that they leave relays out", async (show) => {
    const driver = await show(queues().page(), {tab: "tables", table: "threads"});
    const relays = (await driver.rows("tbody tr")).filter(([, , role]) => role === "relay").length;
    const words = new RegExp(`leave out ${relays} relay thread`);
    assert.ok(relays > 0);
    for (const [fragment, selector] of [
        [{tab: "heat"}, "#view"],
        [{tab: "timeline", rangeFrom: 1, rangeTo: 1e12}, "#range"],
        [{tab: "timeline", layout: "compact"}, "#notice"],
    ]) {
        await driver.visit(fragment);
        assert.match(await driver.text(selector), words);
    }
});

async function assertWaitInSight(driver, ranks, {from, to}) {
    for (const rank of ranks) for (const ns of [from, to]) await driver.pointAt(rank, ns);
}

browsersTest(
    "a wait for a late receiver leads to what that rank ran and slept in",
    async (show) => {
        const [send, receive] = ["MPI_Ssend", "MPI_Recv"].map((name) =>
            belated()
                .events()
                .find((one) => one.name === name),
        );
        const driver = await show(belated().page(), {
            tab: "timeline",
            ranks: "0",
            from: send.exit_ns - 1e7,
            to: send.exit_ns,
        });
        await driver.mouse("click", await driver.pointAt(0, send.exit_ns - 5e6));
        await driver.click("text=Go to cause");
        assert.equal((await driver.details()).Event, receive.event);
        await assertWaitInSight(driver, [0, 1], {from: send.enter_ns, to: receive.enter_ns});
        assert.match(
            await driver.text(".waiter"),
            /^MPI_Ssend on rank 0 waited .* \(late receiver\)/,
        );
        const meanwhile = await driver.text(".meanwhile");
        for (const words of [/on rank 1/, /Grid::relax/, /Asleep in .*nanosleep/])
            assert.match(meanwhile, words);
    },
);

scalesTest("each finding and each wait leads to its own cause", async (show, run, ranks) => {
    const driver = await show(run.page());
    const causes = [
        {name: "synthetic+0x5000", ms: 200, rank: 1},
        {name: "synthetic+0x6000", ms: 120, rank: 1},
        {name: "synthetic+0x4000", ms: 40, rank: ranks - 1},
    ];
    assert.deepEqual(
        run.summary.findings.map(({name}) => name),
        causes.map(({name}) => name),
    );
    for (const [index, {name, ms, rank}] of causes.entries()) {
        if (index) await driver.back();
        await driver.click(`.finding >> nth=${index}`);
        const {Waited: waited} = await driver.details();
        assertNear(nsOf(waited), ms * 1e6, 1e6, name);
        assert.match(waited, new RegExp(`for rank ${rank} `));
        assert.equal((await driver.rows(".meanwhile .functions tr"))[1][0], name);
    }
    const {start_s: from, end_s: to} = run.summary.findings[2].worst;
    await driver.click("text=Go to cause");
    const {name, Where: where} = await driver.details();
    assert.deepEqual([name, where], ["MPI_Recv", `rank ${ranks - 1}`]);
    await assertWaitInSight(driver, [0, ranks - 1], {from: from * 1e9, to: to * 1e9});

    await driver.find('"finalize"');
    assert.match((await driver.details()).Waited, /\(finalize\)/);
    await driver.click("text=Go to cause");
    assert.equal((await driver.rows(".meanwhile .functions tr"))[1][0], "synthetic+0x7000");

    await driver.visit({});
    for (const {name: function_, ms} of causes.slice(0, 2)) {
        await driver.click(
            `.card:has-text('On the critical path') .measure:has-text('${function_}')`,
        );
        assert.equal((await driver.details()).name, function_);
        const view = await driver.view();
        assert.ok(view.to - view.from >= ms * 1e6 && (await driver.state()).path);
        await driver.back();
    }
});

browsersTest("a call's link selects a call, although samples have its name too", async (show) => {
    const driver = await show(belated().page(), {tab: "tables"});
    await driver.ask(({run}) => {
        const label = run.labels.all.find(({name}) => name.includes("relax"));
        label.name = label.short = "MPI_Probe";
    });
    await driver.click("tbody .link:text-is('MPI_Probe')");
    const {Event: id, Source: source} = await driver.details();
    assert.equal(
        id,
        belated()
            .events()
            .find(({name}) => name === "MPI_Probe").event,
    );
    assert.match(source, new RegExp(`^belated.cpp:${lineOf("MPI_Probe(", "belated.cpp")} `));
});

scalesTest("an event outside the page gives the command that has it", async (show, run, ranks) => {
    const id = `r${ranks - 1}t0e4`;
    const driver = await show(run.view("--ranks", "0-1", "--from", "100ms"), {tab: "timeline"});
    await driver.find(id);
    const command = await driver.text("#details .command");
    assert.equal(command, `mpiprof view ${run.folder} --event ${id} -o part.html`);
    if (ranks > 100) return;
    execute("sh", "-c", command);
    assert.equal((await (await show(path.join(SCRATCH, "part.html"))).details()).Event, id);
});
