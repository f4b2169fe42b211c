// The overview's chart of what all ranks did over time.

import {SERIES} from "../data/labels.js";
import {button, element, styled, swatch, titled, withTip} from "../dom.js";
import {moment, percent, roundStep, shortName, stretch} from "../format.js";

/** @typedef {import("../main.js").App} App */
/** @typedef {import("../data/run.js").Summary} Summary */

const MPI = "[MPI]";
const WAITING = "[waiting]";
const OTHERS = "Other code";

/**
 * The summary's bins, each with the time of each series, and the series' colours.
 * @param {App} app
 */
function binsOf({run: {summary, labels}}) {
    /** @type {Summary[]} */
    const rows = summary.utilization ?? [];
    /** @type {Map<string, number>} */
    const totals = new Map();
    for (const {activity, time_s: time} of rows)
        totals.set(activity, (totals.get(activity) ?? 0) + time);
    const names = [...totals.keys()].sort((a, b) => (totals.get(b) ?? 0) - (totals.get(a) ?? 0));
    const colours = new Map([
        [WAITING, "wait"],
        [MPI, "mpi"],
    ]);
    for (const name of names.filter((one) => !colours.has(one))) {
        const colour =
            name === "[off-CPU]"
                ? "asleep"
                : labels.colourOf(
                      labels.functionPlaces.has(name) || !labels.regionPlaces.has(name)
                          ? "function"
                          : "region",
                      name,
                  );
        if (
            (SERIES.includes(colour) || colour === "asleep") &&
            ![...colours.values()].includes(colour)
        )
            colours.set(name, colour);
    }
    if (names.some((name) => !colours.has(name))) colours.set(OTHERS, "rest");
    /** @type {Map<number, {from: number, to: number, times: Map<string, number>}>} */
    const bins = new Map();
    for (const {start_s: from, end_s: to, activity, time_s: time} of rows) {
        const bin = bins.get(from) ?? {from, to, times: new Map()};
        const name = colours.has(activity) ? activity : OTHERS;
        bins.set(from, bin);
        bin.times.set(name, (bin.times.get(name) ?? 0) + time);
    }
    return {bins: [...bins.values()], colours: [...colours]};
}

/** @param {App} app */
export function utilization(app) {
    const {run, store} = app;
    const {bins, colours} = binsOf(app);
    const wall = run.summary.run.wall_s;
    const titleOf = (/** @type {string} */ name) =>
        ({[WAITING]: "Waiting", [MPI]: "MPI, not waiting"})[name] ?? shortName(name);
    const busy = bins.map(
        ({from, to, times}) => [...times.values()].reduce((a, b) => a + b, 0) / (to - from),
    );
    const threads = Math.max(run.summary.run.ranks, ...busy);
    const columns = bins.map(({from, to, times}) => {
        const parts = colours.map(([name, colour]) => ({
            name,
            colour,
            share: (times.get(name) ?? 0) / (to - from) / threads,
        }));
        const column = button(
            "",
            () => store.go({tab: "timeline", ...app.timeline.camera.within(from * 1e9, to * 1e9)}),
            parts.map(({colour, share}) =>
                styled(element("span"), {
                    background: `var(--${colour})`,
                    height: `${100 * share}%`,
                }),
            ),
        );
        column.tabIndex = -1;
        styled(column, {left: `${(100 * from) / wall}%`, width: `${(100 * (to - from)) / wall}%`});
        return withTip(column, () => [
            element("h2", stretch(from * 1e9, to * 1e9)),
            element(
                "table.sums",
                parts
                    .filter(({share}) => share)
                    .reverse()
                    .map(({name, colour, share}) =>
                        element(
                            "tr",
                            element("td", swatch(colour), titleOf(name)),
                            element("td", percent(share)),
                        ),
                    ),
            ),
        ]);
    });
    const stepNs = roundStep((wall * 1e9) / 10);
    const ticks = Array.from(
        {length: Math.floor((wall * 0.97e9) / stepNs) + 1},
        (_, index) => index * stepNs,
    );
    return (
        bins.length > 0 &&
        element(
            "section.card.wide",
            element("h2", "Utilization over time"),
            element(
                "div.chart",
                element(
                    "div.axis.top",
                    [100, 50, 0].map((share) =>
                        styled(element("span", `${share}%`), {top: `${100 - share}%`}),
                    ),
                ),
                element("div.columns", columns),
                element(
                    "div.axis.left",
                    ticks.map((ns) =>
                        styled(element("span", moment(ns, stepNs)), {left: `${ns / wall / 1e7}%`}),
                    ),
                ),
            ),
            element(
                "div.keys",
                colours.map(([name, colour]) =>
                    titled(element("span.key", swatch(colour), titleOf(name)), name),
                ),
            ),
        )
    );
}
