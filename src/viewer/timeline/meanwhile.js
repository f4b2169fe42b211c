// What the thread that another waited for was doing in that time.

import {eachSlice} from "../data/cover.js";
import {Slice} from "../data/slice.js";
import {totalsOf} from "../data/totals.js";
import {command, element, swatch, tableRow, titled} from "../dom.js";
import {duration, rankList, shortName} from "../format.js";
import {lacksOf, largestOf, lateName} from "./describe.js";

const MAX_ROWS = 5;
const MIN_UNSAMPLED_SHARE = 0.1;
const CALLERS_OF_SLEEP = 3;

/**
 * Its samples by function. Time off the CPU goes by where it slept.
 * @param {Track} track
 * @param {Wait} wait
 */
async function samplesOf(track, {from, to}) {
    /** @type {Map<string, {colour: string, ns: number}>} */
    const sums = new Map();
    await eachSlice(track, from, to, (slices, row, ns) => {
        const sample = new Slice(slices, row);
        const {name, short, colour} = sample.label;
        const callers =
            name === "[off-CPU]"
                ? sample.stack.slice(1).filter((caller) => !/^_|\+0x/.test(caller))
                : null;
        const words = callers
            ? `Asleep in ${callers.slice(0, CALLERS_OF_SLEEP).map(shortName).join(" < ") || "unnamed code"}`
            : short;
        if (ns > 0)
            sums.set(words, {
                colour: callers ? "asleep" : colour,
                ns: ns + (sums.get(words)?.ns ?? 0),
            });
    });
    const rows = [...sums]
        .sort(([, a], [, b]) => b.ns - a.ns)
        .slice(0, MAX_ROWS)
        .map(([words, {colour, ns}]) =>
            titled(tableRow("td", [swatch(colour), words], duration(ns)), words),
        );
    return (
        rows.length > 0 &&
        element("table.sums.functions", tableRow("th", "Sampled function", "Time"), rows)
    );
}

/** @param {Wait} wait */
export async function meanwhileOf(wait) {
    const {piece, from, to, length, late, lateThread} = wait;
    const {run} = piece.track;
    const heading = element("h3", `Meanwhile, on ${lateName(wait)}`);
    if (!lateThread) {
        const ranks = rankList([piece.thread.rank.number, late.rank]);
        const text = run.commandFor(from - length, to + length, ranks);
        return element(
            "div.meanwhile",
            heading,
            "This page does not have that. This makes one that does:",
            command(text),
        );
    }
    const totals = await totalsOf(run, [lateThread], from, to);
    const samples = lateThread.first.functions;
    const functions = samples?.isDetailed(Math.max(from, run.from), Math.min(to, run.to))
        ? await samplesOf(samples, wait)
        : largestOf(totals, "functions", ["Sampled function"], MAX_ROWS);
    const sampledNs = [...totals.of("functions").values()].reduce((sum, {ns}) => sum + ns, 0);
    const restNs = totals.split.compute - sampledNs;
    const lacks = [
        (from < run.from || to > run.to) && "The page has only a part of this wait.",
        restNs > MIN_UNSAMPLED_SHARE * length &&
            `No sample stands for ${duration(restNs)} of this time.`,
        ...lacksOf(totals),
    ];
    return element(
        "div.meanwhile",
        heading,
        functions,
        largestOf(totals, "calls", ["Call"], MAX_ROWS),
        largestOf(totals, "regions", ["Region"], MAX_ROWS),
        lacks.map((text) => text && element("p.remark.faint", text)),
    );
}
