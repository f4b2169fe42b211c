// Adds threads to a raster as waiting, other time in MPI, computing, and calls that have not returned.

import {cover, eachShare, rowsOf} from "../data/cover.js";
import {MPI, STUCK, WAITING} from "../data/labels.js";
import {utilizationBins} from "../data/summary.js";
import {PLACE} from "./raster.js";

/**
 * Moves two shares of a time to another colour: that in calls, and that between them.
 * @typedef {(from: number, to: number, inCalls: number, between: number) => void} Move
 */

/**
 * All of a thread's life is computing, until these tracks take their time from it. A plain thread
 * that sleeps until another wakes it loses nothing, and is left blank.
 */
const MOVES = [
    {kind: "calls", gains: PLACE.mpi, loses: PLACE.compute, gaps: PLACE.paper},
    {kind: "waits", gains: PLACE.wait, loses: PLACE.mpi, gaps: PLACE.wait},
    {kind: "pauses", gains: PLACE.paper, loses: PLACE.compute, gaps: PLACE.paper},
];

/**
 * For each bin, the time in calls and the time between them. They are kept with the tile.
 * @param {Run} run
 * @param {Bins} bins
 */
function totalsOfBins(run, bins) {
    if (bins.totals) return bins.totals;
    const {isCall, isGap} = run.labels;
    const totals = new Float64Array(2 * run.tileBins);
    for (let row = 0; row < bins.bin.length; row++) {
        totals[2 * bins.bin[row]] += bins.ns[row] * isCall[bins.label[row]];
        totals[2 * bins.bin[row] + 1] += bins.ns[row] * isGap[bins.label[row]];
    }
    return (bins.totals = totals);
}

/**
 * Slices that lie within `grainNs` are added together.
 * @param {Run} run
 * @param {import("../data/cover.js").SlicePiece} piece
 * @param {number} grainNs
 * @param {Move} move
 */
function moveSlices(run, piece, grainNs, move) {
    const {isCall, isGap} = run.labels;
    const {from, to, label} = piece.slices;
    const [first, last] = rowsOf(piece);
    for (let row = first; row < last;) {
        const start = Math.max(from[row], piece.from);
        let stop;
        let inCalls = 0;
        let between = 0;
        do {
            stop = Math.min(to[row], piece.to);
            const ns = stop - Math.max(from[row], start);
            inCalls += ns * isCall[label[row]];
            between += ns * isGap[label[row]];
        } while (++row < last && to[row] - start < grainNs);
        if (start < stop) move(start, stop, inCalls / (stop - start), between / (stop - start));
    }
}

/**
 * @param {Run} run
 * @param {import("../data/cover.js").BinPiece} piece
 * @param {Move} move
 */
function moveBins(run, {tile, bins, from, to}, move) {
    const totals = totalsOfBins(run, bins);
    let bin = Math.floor((from - tile.from) / tile.binNs);
    for (let start = tile.from + bin * tile.binNs; start < to; start += tile.binNs, bin++) {
        const stop = Math.min(start + tile.binNs, run.to);
        const ns = stop - start;
        move(
            Math.max(start, from),
            Math.min(stop, to),
            totals[2 * bin] / ns,
            totals[2 * bin + 1] / ns,
        );
    }
}

/**
 * Returns the widest bin that it had to use, in nanoseconds.
 * @param {Raster} raster
 * @param {Axis} axis
 * @param {Thread[]} threads
 * @param {number} drawn How many threads the whole picture has.
 */
export function addUtilization(raster, axis, threads, drawn) {
    const weight = 1 / threads.length;
    const level = axis.level(drawn);
    const grainNs = axis.widestNs(drawn) / 4;
    const crisp = threads.length === 1 && level === axis.level();
    let widestNs = 0;
    for (const thread of threads) {
        raster.add(PLACE.compute, axis.x(thread.from), axis.x(thread.to), weight);
    }
    for (const {kind, gains, loses, gaps} of MOVES) {
        /** @type {Move} */
        const move = (from, to, inCalls, between) => {
            const left = axis.x(from);
            const right = axis.x(to);
            if (inCalls) raster.add(gains, left, right, inCalls * weight);
            if (between) raster.add(gaps, left, right, between * weight);
            if (inCalls) raster.add(loses, left, right, -inCalls * weight);
            if (between) raster.add(PLACE.compute, left, right, -between * weight);
        };
        for (const track of threads.flatMap(({first}) => first[kind] ?? [])) {
            for (const piece of cover(track, axis, level, crisp)) {
                if (piece.slices) moveSlices(axis.run, piece, grainNs, move);
                else moveBins(axis.run, piece, move);
                if (!piece.slices) widestNs = Math.max(widestNs, piece.tile.binNs);
            }
        }
    }
    const {labels} = axis.run;
    for (const calls of labels.hasStuck ? threads.flatMap(({first}) => first.calls ?? []) : []) {
        eachShare(cover(calls, axis, level, crisp), axis.run.to, (from, to, label, share) => {
            if (labels.all[label].kind !== "stuck") return;
            raster.add(PLACE.stuck, axis.x(from), axis.x(to), share * weight);
            raster.add(PLACE.compute, axis.x(from), axis.x(to), -share * weight);
        });
    }
    return widestNs;
}

/**
 * The same for all threads of a thinned run, from the summary's estimate.
 * @param {Raster} raster
 * @param {Axis} axis
 */
export function addEstimatedUtilization(raster, axis) {
    /** @type {Record<string, number>} */
    const places = {[WAITING]: PLACE.wait, [MPI]: PLACE.mpi, [STUCK]: PLACE.stuck};
    for (const {from, to, times} of utilizationBins(axis.run.summary)) {
        const all = [...times.values()].reduce((a, b) => a + b, 0) || 1;
        for (const [activity, time] of times)
            raster.add(
                places[activity] ?? PLACE.compute,
                axis.x(from * 1e9),
                axis.x(to * 1e9),
                time / all,
            );
    }
}
