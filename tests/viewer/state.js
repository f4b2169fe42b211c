// Reload, Back and a link restore what was shown, and the keyboard keeps its place.

import assert from "node:assert/strict";
import {browsersTest, onNodes, scalesTest} from "./support.js";

/** All that a reader sees of the state, apart from the canvas. */
function pictureOf(driver) {
    return driver.ask(({store, timeline}) => {
        const main = document.querySelector("main:not([hidden])");
        const all = (selector) => [...main.querySelectorAll(selector)];
        return {
            text: main.innerText,
            boxes: all("input").map(({value}) => value),
            current: all('[aria-current="true"]').map((one) => one.textContent),
            styles: all(".flames button").map((one) => one.style.cssText),
            scroll: Math.round(main.querySelector(".scrolls")?.scrollTop ?? 0),
            view: store.state.tab === "timeline" && [
                timeline.camera.axis.from,
                timeline.camera.top,
            ],
        };
    });
}

/** Takes the steps, each of which Back undoes. Then goes back and forth, with a reload in between. */
async function assertRestored(driver, steps, reloads = () => true) {
    const pictures = [await pictureOf(driver)];
    for (const [index, step] of steps.entries()) {
        await step();
        pictures.push(await pictureOf(driver));
        assert.notDeepEqual(pictures.at(-1), pictures.at(-2), `step ${index}`);
        if (!reloads(index)) continue;
        await driver.reload();
        assert.deepEqual(await pictureOf(driver), pictures.at(-1), `a reload after step ${index}`);
    }
    for (const [index, picture] of [...pictures.entries()].slice(0, -1).reverse()) {
        await driver.back();
        assert.deepEqual(await pictureOf(driver), picture, `back before step ${index}`);
    }
}

scalesTest("a sample, a wait in MPI_Finalize and a hop are restored", async (show, run, ranks) => {
    const driver = await show(run.page(), {tab: "timeline", search: "synthetic+0x6000"});
    await assertRestored(
        driver,
        [
            () => driver.press("n"),
            () => driver.press("n"),
            () => driver.visit({tab: "timeline", search: '"finalize"'}),
            () => driver.press("n"),
            () => driver.press("b"),
            () => driver.visit({tab: "timeline", event: `r${ranks - 1}t0e31`}),
            () => driver.press("o"),
            () => driver.click("#details .hops .row >> nth=1"),
        ],
        (index) => (ranks < 100 ? [1, 3, 4, 7] : [3, 7]).includes(index),
    );
});

browsersTest("the flame graph, a table, a pair and the tree are restored", async (show) => {
    const driver = await show(onNodes().page(), {tab: "flame"});
    const scrollTo = async (top) => {
        await driver.ask((_, y) => document.querySelector(".scrolls").scrollTo(0, y), top);
        await driver.page.waitForFunction((y) => location.hash.includes(`scroll=${y}`), top);
    };
    await assertRestored(
        driver,
        [
            async () => {
                await driver.click(".flames >> text=synthetic+0x5000");
                await driver.type("#view input", "0x5");
            },
            async () => {
                await driver.click("nav >> text=Tables");
                await driver.click("th >> text=Calls");
            },
            async () => {
                await driver.click(".choice >> text=Ranks");
                await driver.type("#view input", "2-39");
                await driver.click("th >> text=Wait");
                await scrollTo(200);
            },
            // A driver's own click would scroll the table first.
            () => driver.page.dispatchEvent("tbody .link >> nth=15", "click").then(driver.settle),
            () => driver.visit({tab: "messages"}),
            () => driver.click(".pairs .link"),
            () => driver.visit({tab: "tree", direction: "up"}),
            async () => {
                await driver.click(".tree .link:text-is('MPI_Barrier')");
                await driver.click("button.twisty");
            },
        ],
        (index) => [0, 2, 5, 7].includes(index),
    );
});

browsersTest("a step that changes nothing is no entry in the history", async (show) => {
    const driver = await show(onNodes().page(), {tab: "tables"});
    const entries = () => driver.ask(() => history.length);
    await driver.click("tbody .link:text-is('MPI_Recv')");
    const before = await entries();
    for (const key of ["n", "n", "n"]) await driver.press(key);
    await driver.click("nav >> text=Timeline");
    assert.equal(await entries(), before);
    for (const key of ["0", "0", "0"]) await driver.press(key);
    assert.equal(await entries(), before + 1);
    await driver.back(2);
    assert.equal((await driver.state()).tab, "tables");
});

browsersTest("sorting and buttons keep the keyboard's focus", async (show) => {
    const driver = await show(onNodes().page());
    for (const [fragment, selector] of [
        [{tab: "tables"}, "th button:text-is('Total')"],
        [{tab: "tables"}, ".choice button:text-is('Ranks')"],
        [{tab: "messages"}, "#view .choice button:text-is('Messages')"],
        [{tab: "messages"}, ".pairs .link >> nth=3"],
        [{tab: "tree"}, "button.twisty >> nth=1"],
        [{tab: "flame"}, ".flames button:text-is('synthetic+0x5000')"],
        [{tab: "timeline", event: "r9t0e31"}, "#details .primary"],
    ]) {
        await driver.visit(fragment);
        await driver.page.focus(selector);
        for (let presses = 0; presses < 2; presses++) {
            const before = await driver.state();
            await driver.press("Enter");
            if (!presses) assert.notDeepEqual(await driver.state(), before, selector);
            assert.ok(
                await driver.page
                    .locator(selector)
                    .evaluate((one) => one === document.activeElement),
                selector,
            );
        }
    }
});
