// Search finds what the page shows, as it is shown, and counts what it steps through.

import assert from "node:assert/strict";
import path from "node:path";
import {test} from "node:test";
import {patternOf, spellingsOf} from "../../src/viewer/data/patterns.js";
import {ROOT} from "./runs.js";
import {assertNear, belated, browsersTest, lineOf, scalesTest} from "./support.js";

const SOURCE = path.join(ROOT, "tests/programs/belated.cpp");
const TIMELINE = {tab: "timeline"};

test("a name is meant by each form in which it is shown or typed, and by no other", () => {
    const spellings = spellingsOf(
        "ns::Grid<double>::relax(double, int)",
        "/src/app/grid.cpp",
        "grid.cpp:23",
    );
    const fitting = [
        " relax ",
        '"relax" ',
        "“Grid::relax”",
        "'ns::Grid<double>::relax'",
        "grid::relax()",
        "relax(double,int)",
        "ns::Gri…",
        '"ns::Gr...relax"',
        "/src/app/grid.cpp",
        '"/src/app/grid.cpp:23"',
        "ns::Grid<double>::relax (grid.cpp:23)",
    ];
    const others = ['"rela"', '"elax"', "app", "grid.cpp:2", "r.lax", "relax(float", "[", "\\"];
    assert.deepEqual(
        [...fitting, ...others].filter((text) => patternOf(text)(spellings)),
        fitting,
    );
});

browsersTest("search finds samples, callers, paths and texts as they are shown", async (show) => {
    const samples = belated()
        .dump("samples")
        .filter(({kind}) => kind === "application");
    const countIn = (name) => samples.filter(({stack}) => stack.includes(name)).length;
    const driver = await show(belated().page(), TIMELINE);
    const found = async (text) => {
        await driver.press("Escape");
        await driver.press("Escape");
        await driver.type("#search", text);
        return driver.text("#matches");
    };
    // A sample that comes right after a sleep may be hidden by it.
    const inRelax = await found("mesh::Grid::relax(double, int)");
    assertNear(parseInt(inRelax), countIn("relax"), 2, inRelax);
    for (const text of ["Grid::relax ", '"Grid::relax"', '"mesh::Grid::relax" '])
        assert.equal(await found(text), inRelax, text);
    assertNear(parseInt(await found("Grid::advance")), countIn("advance"), 2, "the caller");

    const line = lineOf("// burn", "belated.cpp");
    const atLine = await found(`belated.cpp:${line}`);
    await driver.press("Enter");
    const {Source: shown} = await driver.details();
    assert.equal(shown, `belated.cpp:${line} in Grid::relax`);
    for (const text of [shown, `${SOURCE}:${line}`]) assert.equal(await found(text), atLine, text);

    for (const [text, number] of [
        ['"note 7 of many"', 1],
        ["tag 6", 3],
        ["to rank 1, tag 5", 1],
        ["late receiver", undefined],
    ]) {
        assert.match(await found(text), new RegExp(`^${number ?? "[1-9]"} found$`), text);
    }
    const total = parseInt(await found("MPI_Finalize"));
    assert.ok(total >= 2);
    for (let place = 1; place <= total; place++) {
        await driver.press("Enter");
        assert.equal(await driver.text("#matches"), `${place} of ${total}`);
        assert.equal((await driver.details()).name, "MPI_Finalize");
    }
});

browsersTest(
    "a match on MPI_Sendrecv_replace is its receive, and leads to the sender",
    async (show) => {
        const message = belated()
            .dump("messages")
            .find(({tag, receiver}) => tag === 6 && receiver === 0);
        const driver = await show(belated().page(), {...TIMELINE, ranks: "0"});
        assert.equal((await driver.find('call "MPI_Sendrecv_replace"')).Event, message.recv_event);
        await driver.click("text=Go to sender");
        assert.equal((await driver.details()).Event, message.send_event);
    },
);

browsersTest("each function's link leads to it, even without time of its own", async (show) => {
    const driver = await show(belated().page(), {tab: "tables", table: "functions"});
    const functions = belated().summary.functions.filter(
        ({total_s: total, module}) => module && total > 0.1,
    );
    assert.ok(functions.some(({name, self_s: self}) => name.includes("advance") && !self));
    for (const {name} of functions) {
        await driver.click(`tbody td:first-child[title="${name}"] .link`);
        const stack = await driver.ask(
            ({
                timeline: {
                    selection: {focus},
                },
            }) => [focus.label.name, focus.site.name, ...focus.stack],
        );
        assert.ok(stack.includes(name), `${name} is not in ${stack}`);
        await driver.back();
    }
});

scalesTest("search tells which match it is on, and Esc ends it", async (show, run, ranks) => {
    const driver = await show(run.page(), TIMELINE);
    const total = (3 * ranks).toLocaleString("en-US");
    await driver.type("#search", "mpi_barrier ");
    assert.equal(await driver.text("#matches"), `${total} found`);
    for (const [key, place] of [
        ["Enter", 1],
        ["Enter", 2],
        ["Shift+Enter", 1],
        ["Shift+Enter", total],
        ["Enter", 1],
    ]) {
        await driver.press(key);
        assert.equal(await driver.text("#matches"), `${place} of ${total}`);
    }
    await driver.type("#search", "synthetic+0x5000");
    assert.equal(await driver.text("#matches"), "50 found");

    await driver.visit({...TIMELINE, ranks: "2", search: "MPI_Send", messages: 0});
    const point = await driver.pointAt(2, 1.5e8);
    assert.deepEqual(await driver.coloursAt(point, ["dim", "wait"]), ["dim"]);
    await driver.click("#search");
    await driver.press("Escape");
    assert.deepEqual(
        [
            await driver.page.inputValue("#search"),
            await driver.text("#matches"),
            await driver.coloursAt(point, ["dim", "wait"]),
        ],
        ["", "", ["wait"]],
    );
});
