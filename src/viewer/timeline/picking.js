// What lies under the pointer.

import {sliceAt} from "../data/slice.js";
import {totalsOf} from "../data/totals.js";
import {element} from "../dom.js";
import {named, rankList, timeRange} from "../format.js";
import {factsOf, headingOf, largestOf, splitOf} from "./describe.js";

export const SLACK_PIXELS = 4;

/**
 * Between calls, the row of calls shows waits.
 * @param {Axis} axis
 * @param {Track} track
 * @param {number} x
 */
export async function pick(axis, track, x) {
    const waits = track.kind === "calls" ? track.thread.first.waits : undefined;
    const ns = axis.ns(x);
    if (!track.isDetailed(ns, ns)) return null;
    const slice =
        (await sliceAt(track, ns, 0)) ??
        (waits && (await sliceAt(waits, ns, 0))) ??
        (await sliceAt(track, ns, SLACK_PIXELS / axis.scale));
    return slice?.decisivePart ?? null;
}

/**
 * The length of time whose sums a tooltip gives: that of a pixel, or else of the finest bin there.
 * @param {Axis} axis
 * @param {Track | undefined} track
 * @param {number} ns
 */
function spanAt(axis, track, ns) {
    let tile = track?.root;
    while (tile && tile.level < axis.level() && track?.below(tile, ns))
        tile = track.below(tile, ns);
    const isTooWide = tile && tile.level < axis.level() && track?.isDetailed(ns, ns);
    return !tile || isTooWide ? Math.ceil(1 / axis.scale) : tile.binNs;
}

/**
 * A slice if the row is a track and the page has it there, and else sums.
 * @param {Axis} axis
 * @param {Row} row
 * @param {number} x
 */
export async function tipFor(axis, {track, threads = track ? [track.thread] : []}, x) {
    const {run} = axis;
    const ns = axis.ns(x);
    if (track?.isDetailed(ns, ns)) {
        const slice = await pick(axis, track, x);
        return slice ? [headingOf(slice), factsOf(slice, await slice.wait())] : [];
    }
    if (!threads.length) return [];
    const spanNs = spanAt(axis, track ?? threads[0].first.calls, ns);
    const from = run.from + Math.floor((ns - run.from) / spanNs) * spanNs;
    const totals = await totalsOf(run, threads, from, from + spanNs);
    const ranks = rankList(threads.map((thread) => thread.rank.number));
    return [
        element("h2", named(ranks, "Rank")),
        element("p.faint", timeRange(from, from + spanNs), !totals.exact && ", estimated"),
        !track && splitOf(totals),
        largestOf(totals, track?.kind ?? "calls", ["Name", "Count"], 5),
    ];
}
