// The call tree, source lines, pairs and tables, against the commands. And all of it in a narrow window.

import assert from "node:assert/strict";
import {readFileSync} from "node:fs";
import {test} from "node:test";
import {CallTree, functionKey} from "../../src/viewer/data/tree.js";
import {seconds} from "../../src/viewer/format.js";
import {
    assertNear,
    belated,
    browsersTest,
    lineOf,
    nsOf,
    scalesTest,
    seededRandom,
} from "./support.js";

const NARROW = {viewport: {width: 720, height: 700}};

/** Opens every branch. Returns each row's depth, name and times. */
async function wholeTree(driver) {
    const closed = '.twisty[aria-expanded="false"]';
    while (
        await driver.ask(
            (_, selector) =>
                !document.querySelector(selector)?.click() &&
                Boolean(document.querySelector(selector)),
            closed,
        )
    )
        await driver.settle();
    return driver.ask(() =>
        [...document.querySelectorAll(".tree tbody tr")].map(
            ({cells: [name, total, , ...times]}) => ({
                depth: parseInt(name.style.paddingLeft) / 12,
                name: name.title,
                times: [total, ...times.slice(0, -2)].map((cell) => cell.textContent),
            }),
        ),
    );
}

/** Gives each row the names of those above it, and sorts by those. */
function byPath(rows) {
    const path = [];
    return rows
        .map(({depth, name, times}) => {
            path.splice(depth, Infinity, name);
            return {place: path.join(" > "), times};
        })
        .sort((a, b) => a.place.localeCompare(b.place));
}

async function assertTreeIs(driver, {nodes}) {
    const figures = ["total_s", "self_s", "mpi_s", "wait_s", "caused_wait_s"];
    const shown = byPath(await wholeTree(driver));
    const expected = byPath(
        nodes.map((node) => ({...node, times: figures.map((key) => node[key] * 1e9)})),
    );
    assert.deepEqual(
        shown.map(({place}) => place),
        expected.map(({place}) => place),
    );
    expected.forEach(({place, times}, row) =>
        times.forEach((ns, column) =>
            assertNear(nsOf(shown[row].times[column] || "0 ns"), ns, 1 + 0.006 * ns, place),
        ),
    );
}

browsersTest("the call tree is that of mpiprof tree, down and up", async (show) => {
    const tree = (...words) => belated().ask("tree", "--min", "0%", ...words);
    const driver = await show(belated().page(), {tab: "tree"});
    await assertTreeIs(driver, tree());
    await driver.click(".tree .link:text-is('Grid::relax')");
    await assertTreeIs(driver, tree("--down", "mesh::Grid::relax"));
    await driver.click(".choice >> text=Up");
    await assertTreeIs(driver, tree("--up", "mesh::Grid::relax"));
    await driver.click("text=All functions");
    await driver.type("#view input", "MPI_Barrier");
    await assertTreeIs(driver, tree("--up", "MPI_Barrier"));
    await driver.visit({tab: "tree"});
    await driver.click("text=Inside libraries");
    await assertTreeIs(driver, tree("--libraries"));

    await driver.visit({tab: "tables", table: "libraries"});
    assert.deepEqual(
        (await driver.rows("tbody tr")).map(([name, , self]) => [name, self]),
        belated().summary.libraries.map(({name, self_s: self}) => [name, seconds(self)]),
    );
    await driver.click("tbody .link:text-is('belated')");
    await driver.click("tr:has-text('Grid::relax') >> text=Callers");
    assert.equal(await driver.text(".focus h2"), "Grid::relax");
});

test("under recursion, a function's sum counts each stack once, either way", () => {
    const random = seededRandom(23);
    for (let round = 0; round < 50; round++) {
        const nodes = [];
        const stacks = [];
        const grow = (parent, stack) => {
            const node = {
                id: nodes.length,
                parent,
                name: stack.at(-1),
                self_s: Math.ceil(9 * random()),
            };
            nodes.push(node);
            stacks.push({stack, time: node.self_s});
            node.total_s = node.self_s;
            for (const name of "abc")
                if (stack.length < 6 && name !== node.name && random() < 0.6)
                    node.total_s += grow(node.id, [...stack, name]);
            return node.total_s;
        };
        grow(null, ["a"]);
        const tree = new CallTree({nodes});
        const timeOf = (fits) =>
            stacks.reduce((sum, {stack, time}) => sum + (fits(stack) ? time : 0), 0);
        for (const [direction, neighbourOf] of [
            ["down", (stack) => stack[stack.indexOf("a") + 1]],
            ["up", (stack) => stack[stack.lastIndexOf("a") - 1]],
        ]) {
            const {figures, children} = tree.from(functionKey({name: "a"}), direction);
            assert.equal(
                figures.total_s,
                timeOf(() => true),
            );
            for (const name of "bc") {
                const child = children.find(({code}) => code.name === name);
                assert.equal(
                    child?.figures.total_s ?? 0,
                    timeOf((stack) => neighbourOf(stack) === name),
                );
            }
        }
    }
});

browsersTest(
    "source lines are those of mpiprof source, and only there if asked for",
    async (show) => {
        const plain = await show(belated().page());
        assert.ok(!(await plain.texts("nav button")).includes("Source"));
        assert.equal(await plain.ask(({run}) => run.answers.length), 2);

        const driver = await show(belated().view("--with-source"), {tab: "source"});
        for (const name of ["receive_late", "Grid::relax"]) {
            await driver.click(`.index .row:has-text('${name}')`);
            const [{file, lines}] = belated().ask("source", name).functions;
            const text = readFileSync(file, "utf8").split("\n");
            assert.deepEqual(
                (await driver.rows(".lines tbody tr")).map((cells) => [
                    cells[0],
                    ...cells.slice(-2),
                ]),
                lines.map(({total_s: total, line}) => [
                    total ? seconds(total) : "",
                    String(line),
                    text[line - 1],
                ]),
            );
        }
        await driver.click(".lines .link");
        assert.match(
            (await driver.details()).Source,
            new RegExp(`^belated.cpp:${lineOf("// burn", "belated.cpp")} `),
        );
    },
);

scalesTest(
    "the tree, the heaviest pairs and the ranks can be read at 720 pixels",
    async (show, run, ranks) => {
        const driver = await show(run.page(), {tab: "messages"}, NARROW);
        const pairs = await driver.rows(".pairs tbody tr");
        assert.deepEqual(pairs.slice(0, 2), [
            [`0 → ${ranks - 1}`, "4", "1.00 MiB", "256 KiB"],
            ["0 → 1", "3", "12 KiB", "4 KiB"],
        ]);
        assert.equal(pairs.length, Math.min(2 * ranks, 100));
        await driver.click(".pairs .link");
        const sizes = await driver.rows(".histogram tr:not(.faint):has(td)");
        assert.deepEqual(
            sizes.map(([size, , , messages]) => [size, messages]),
            [
                ["64 B", "3"],
                ["1 MiB", "1"],
            ],
        );
        await driver.click("text=Show both on the timeline");
        await driver.pointAt(ranks - 1, 0);

        await driver.visit({tab: "tree", root: "synthetic+0x5000", direction: "up"});
        assert.deepEqual(
            (await driver.rows(".tree tbody tr")).map(([, total]) => total),
            ["200 ms", "200 ms"],
        );

        await driver.visit({tab: "tables", table: "ranks"});
        const heading = await driver.page.locator("th").first().boundingBox();
        await driver.page.locator("tbody tr >> nth=39").scrollIntoViewIfNeeded();
        assert.ok((await driver.page.locator("tbody tr").first().boundingBox()).y < heading.y);
        assertNear((await driver.page.locator("th").first().boundingBox()).y, heading.y, 1);
        for (const [filter, expected] of [
            ["3", [3]],
            [`Ranks 1-2, ${ranks - 1} `, [1, 2, ranks - 1]],
            ["node001", Array.from({length: 16}, (_, index) => 16 + index)],
        ]) {
            await driver.type("#view input", filter);
            assert.deepEqual((await driver.texts("tbody td:first-child")).map(Number), expected);
        }
        await assertAllFits(driver);
    },
);

/** Nothing sticks out of the window, unless it is in a table that scrolls. */
async function assertAllFits(driver) {
    for (const tab of await driver.texts("nav button")) {
        await driver.click(`nav >> text=${tab}`);
        const outside = await driver.ask(() =>
            [...document.querySelectorAll("header *, main:not([hidden]) *")]
                .filter(
                    (one) =>
                        !one.closest(".scrolls *, .clipped *, h1 *") &&
                        one.getBoundingClientRect().right > innerWidth + 1,
                )
                .map((one) => `${one.tagName}.${one.className}`),
        );
        assert.deepEqual(outside, [], tab);
    }
}

browsersTest("a real run fits into 720 pixels", async (show) => {
    const driver = await show(belated().view("--with-source"), {search: "MPI_Ssend"}, NARROW);
    await assertAllFits(driver);
    await driver.click("nav >> text=Timeline");
    await driver.press("n");
    await driver.click("text=Go to cause");
    assert.equal((await driver.details()).name, "MPI_Recv");
    assert.ok((await driver.page.locator("#tracks").boundingBox()).width > 680);
});
