// The views other than the timeline, names that look like markup, and colours.

import assert from "node:assert/strict";
import {assertNear, lineOf, nsOf, onNodes, pageTest, viewed} from "./support.js";

const MARKUP = '<img src=x onerror="alert(1)"></script><!-- & \\xff';
const TABS = ["Timeline", "Messages", "Call tree", "Flame graph", "Heat map", "Tables", "Overview"];

pageTest("it opens on the findings, and a click on one goes to its worst wait", async (show) => {
    const {findings, efficiency, utilization} = onNodes().summary;
    const driver = await show(onNodes().page());
    assert.deepEqual(
        await driver.texts(".finding > :first-child"),
        findings.map(({text}) => text),
    );
    assert.equal(await driver.text(".parallel b"), `${Math.round(100 * efficiency.parallel)}%`);
    assert.equal(
        await driver.page.locator(".columns button").count(),
        new Set(utilization.map((row) => row.start_s)).size,
    );

    const index = findings.findIndex(({worst}) => worst);
    const {rank, thread, start_s: start, end_s: end} = findings[index].worst;
    await driver.click(`.finding >> nth=${index}`);
    await driver.pointAt(rank, start * 1e9, thread);
    await driver.pointAt(rank, end * 1e9, thread);
    assertNear(
        nsOf((await driver.text("#details")).split("Waited")[1]) / 1e9 / (end - start),
        1,
        0.006,
    );
});

pageTest(
    "a region named with markup stays text, and every region is in the legend",
    async (show) => {
        const driver = await show(viewed().page(), {table: "regions"});
        for (const tab of TABS) {
            await driver.click(`nav >> text=${tab}`);
            assert.equal(await driver.page.locator("img").count(), 0);
            if (["Timeline", "Heat map", "Tables"].includes(tab))
                assert.ok((await driver.text("body")).includes(MARKUP), tab);
        }
        const regions = await driver.texts("#legend .regions .key");
        assert.deepEqual(regions.sort(), [MARKUP, "crossing", "recursive", "solve", "whole"]);
        await driver.click("nav >> text=Timeline");
        await driver.click("#legend .key:has-text('onerror')");
        await driver.press("n");
        assert.equal(await driver.text("#matches"), "1 of 3");
        assert.equal(await driver.text("#details h2"), MARKUP);
    },
);

async function hoverCell(driver, grid, [column, columns], [row, rows]) {
    const {x, y, width, height} = await driver.page.locator(".grid").nth(grid).boundingBox();
    await driver.mouse("move", {
        x: x + ((column + 0.5) * width) / columns,
        y: y + ((row + 0.5) * height) / rows,
    });
    return driver.text("#tip");
}

pageTest("the matrix and the histogram have the messages that the program sent", async (show) => {
    const driver = await show(viewed().page(), {tab: "messages"});
    for (const {sender, receiver, messages} of viewed().dump("matrix")) {
        const tip = await hoverCell(driver, 0, [receiver, 3], [sender, 3]);
        assert.match(
            tip,
            new RegExp(`From ${sender} to ${receiver}\\s+Messages\\s+${messages}\\s`),
        );
    }
    const sizes = await driver.texts(
        ".histogram tr:not(.faint) td:is(:nth-child(1), :nth-child(4))",
    );
    assert.deepEqual(sizes, ["0 B", "4", "4 B", "8", "512 B", "18"]);
});

pageTest("the flame graph has the samples, of all ranks or of those chosen", async (show) => {
    const samples = viewed()
        .dump("samples")
        .filter(({kind, stack}) => kind === "application" && /\bcrunch\b/.test(stack));
    for (const ranks of ["", "2"]) {
        const driver = await show(viewed().page(), {tab: "flame", ranks});
        const expected = samples
            .filter(({rank}) => !ranks || rank === 2)
            .reduce((sum, sample) => sum + sample.cpu_ns, 0);
        await driver.click(".flames >> text=crunch");
        await driver.page.hover(".flames >> text=crunch");
        assertNear(nsOf(await driver.text("#tip")) / expected, 1, 0.02);
        const [widened, all] = await Promise.all(
            [".flames >> text=crunch", ".flames"].map((one) =>
                driver.page.locator(one).boundingBox(),
            ),
        );
        assertNear(widened.width, all.width, 1);
    }
});

pageTest("the heat map has each rank's waiting", async (show) => {
    const driver = await show(viewed().page(), {tab: "heat"});
    for (const {rank, wait_s: wait} of viewed().summary.ranks) {
        const tip = await hoverCell(driver, 0, [rank, 3], [2, 3]);
        assert.match(tip, new RegExp(`Waiting\\s+Rank ${rank}`));
        assertNear(nsOf(tip) / 1e9 / wait, 1, 0.006);
    }
});

pageTest(
    "tables sort both ways and filter, and a row leads to its longest instance",
    async (show) => {
        const {summary, events} = viewed();
        const driver = await show(viewed().page(), {tab: "tables"});
        const counts = summary.calls
            .map(({calls}) => calls)
            .sort((a, b) => b - a)
            .map(String);
        await driver.click("th >> text=Calls");
        assert.deepEqual(await driver.texts("tbody td:nth-child(2)"), counts);
        await driver.click("th >> text=Calls");
        assert.deepEqual(await driver.texts("tbody td:nth-child(2)"), counts.reverse());
        for (const table of ["Regions", "Functions", "Sites"]) {
            await driver.click(`.choice >> text=${table}`);
            assert.equal(
                await driver.page.locator("tbody tr").count(),
                summary[table.toLowerCase()].length,
            );
        }
        const line = lineOf("/* take */");
        await driver.type(".controls input", `viewed.c:${line}`);
        await driver.click("tbody .link");
        const receives = events()
            .filter((event) => event.line === line)
            .sort((a, b) => b.exit_ns - b.enter_ns - (a.exit_ns - a.enter_ns));
        assert.equal((await driver.state()).event, receives[0].event);
        const earlier = receives.filter((one) => one.enter_ns <= receives[0].enter_ns);
        assert.equal(await driver.text("#matches"), `${earlier.length} of 8`);
    },
);

/** CIELAB, from sRGB and its white. */
function labOf(channels) {
    const [r, g, b] = channels.map((value) =>
        value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4,
    );
    const [x, y, z] = [
        (0.4124 * r + 0.3576 * g + 0.1805 * b) / 0.9505,
        0.2126 * r + 0.7152 * g + 0.0722 * b,
        (0.0193 * r + 0.1192 * g + 0.9505 * b) / 1.089,
    ].map((value) => (value > 0.008856 ? Math.cbrt(value) : 7.787 * value + 16 / 116));
    return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
}

/** Colours of the theme as Chromium shows them to a reader with some deficiency. */
async function seenColours(driver, session, type, names) {
    await session.send("Emulation.setEmulatedVisionDeficiency", {type});
    await driver.ask((_, wanted) => {
        const stops = wanted.map(
            (name, index) => `var(--${name}) ${10 * index}px ${10 * index + 10}px`,
        );
        document.querySelector("header").style.background =
            `linear-gradient(to right, ${stops.join()})`;
    }, names);
    const shot = await driver.page.screenshot({
        clip: {x: 0, y: 0, width: 10 * names.length, height: 2},
    });
    return driver.ask(
        async (_, bytes, count) => {
            const context = new OffscreenCanvas(10 * count, 2).getContext("2d");
            context.drawImage(await createImageBitmap(new Blob([Uint8Array.from(bytes)])), 0, 0);
            return Array.from({length: count}, (__, index) => [
                ...context.getImageData(10 * index + 5, 1, 1, 1).data.slice(0, 3),
            ]);
        },
        [...shot],
        names.length,
    );
}

pageTest("colours stay apart for colour-blind readers, in light and in dark", async (show) => {
    const groups = [
        {
            least: 15,
            names: [
                "wait",
                "send",
                "receive",
                "completion",
                "collective",
                "access",
                "other",
                "paper",
            ],
        },
        {least: 15, names: ["wait", "mpi", "compute"]},
        {least: 9, names: ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7", "rest"]},
    ];
    const close = [];
    const pictures = new Set();
    for (const colorScheme of ["light", "dark"]) {
        const driver = await show(viewed().page(), {tab: "messages"}, {colorScheme});
        const session = await driver.page.context().newCDPSession(driver.page);
        assert.equal(await driver.page.getAttribute("html", "data-theme"), colorScheme);
        const all = groups.flatMap(({names}) => names);
        for (const type of ["none", "protanopia", "deuteranopia", "tritanopia"]) {
            const seen = (await seenColours(driver, session, type, all)).map(labOf);
            pictures.add(String(seen));
            for (const {least, names} of groups) {
                for (const [a, b] of names.flatMap((one, i) =>
                    names.slice(0, i).map((other) => [one, other]),
                )) {
                    const distance = Math.hypot(
                        ...seen[all.indexOf(a)].map((value, i) => value - seen[all.indexOf(b)][i]),
                    );
                    if (!(distance >= least))
                        close.push(
                            `${colorScheme}, ${type}: ${a} and ${b}, ${distance.toFixed(1)}`,
                        );
                }
            }
        }
        await driver.click("#theme");
        assert.notEqual(await driver.page.getAttribute("html", "data-theme"), colorScheme);
    }
    assert.deepEqual([close, pictures.size], [[], 8]);
});
