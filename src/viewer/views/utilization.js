// The overview's chart of what all ranks did over time.

import {MPI, SERIES, STUCK, WAITING} from "../data/labels.js";
import {utilizationBins} from "../data/summary.js";
import {button, element, styled, swatch, tableRow, titled, withTip} from "../dom.js";
import {moment, percent, roundStep, shortName, timeRange} from "../format.js";
import {wideCard} from "./parts.js";

const OTHERS = "Other code";

/**
 * The summary's bins, each with the time of each series, and the series' colours.
 * @param {App} app
 */
function binsOf({run: {summary, labels}}) {
    const bins = utilizationBins(summary);
    /** @type {Map<string, number>} */
    const totals = new Map();
    for (const [activity, time] of bins.flatMap(({times}) => [...times]))
        totals.set(activity, (totals.get(activity) ?? 0) + time);
    const names = [...totals.keys()].sort((a, b) => (totals.get(b) ?? 0) - (totals.get(a) ?? 0));
    const colours = new Map([
        [WAITING, "wait"],
        [MPI, "mpi"],
    ]);
    if (totals.has(STUCK)) colours.set(STUCK, "stuck");
    for (const name of names.filter((one) => !colours.has(one))) {
        const isRegion = labels.regionPlaces.has(name) && !labels.functionPlaces.has(name);
        const colour =
            name === "[off-CPU]"
                ? "asleep"
                : labels.colourOf(isRegion ? "region" : "function", name);
        const isFree = ![...colours.values()].includes(colour);
        if (isFree && [...SERIES, "asleep"].includes(colour)) colours.set(name, colour);
    }
    if (names.some((name) => !colours.has(name))) colours.set(OTHERS, "rest");
    for (const {times} of bins) {
        for (const [activity, time] of [...times].filter(([name]) => !colours.has(name))) {
            times.delete(activity);
            times.set(OTHERS, (times.get(OTHERS) ?? 0) + time);
        }
    }
    return {bins, colours: [...colours]};
}

/** @param {App} app */
export function utilization(app) {
    const {run, guide} = app;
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
            () => guide.showTime(from * 1e9, to * 1e9),
            parts.map(({colour, share}) =>
                styled(element("span"), {
                    background: `var(--${colour})`,
                    height: `${100 * share}%`,
                }),
            ),
        );
        column.tabIndex = -1;
        styled(column, {left: `${(100 * from) / wall}%`, width: `${(100 * (to - from)) / wall}%`});
        const rows = () =>
            parts
                .filter(({share}) => share)
                .map(({name, colour, share}) =>
                    tableRow("td", [swatch(colour), titleOf(name)], percent(share)),
                );
        return withTip(column, () => [
            element("h2", timeRange(from * 1e9, to * 1e9)),
            element("table.sums", rows().reverse()),
        ]);
    });
    const stepNs = roundStep((wall * 1e9) / 10);
    const ticks = Array.from({length: Math.floor((wall * 0.97e9) / stepNs) + 1}, (_, index) => {
        const ns = index * stepNs;
        return styled(element("span", moment(ns, stepNs)), {left: `${ns / wall / 1e7}%`});
    });
    const shares = [100, 50, 0].map((share) =>
        styled(element("span", `${share}%`), {top: `${100 - share}%`}),
    );
    const keys = colours.map(([name, colour]) =>
        titled(element("span.key", swatch(colour), titleOf(name)), name),
    );
    const chart = element(
        "div.chart",
        element("div.axis.top", shares),
        element("div.columns", columns),
        element("div.axis.left", ticks),
    );
    return bins.length > 0 && wideCard("Utilization over time", chart, element("div.keys", keys));
}
