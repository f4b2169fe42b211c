// Adds threads to a raster as three colours: waiting, other time in MPI, and computing.

import {cover, eachShare} from "../data/cover.js";
import {PLACE} from "./raster.js";

/** @typedef {import("../data/run.js").Run} Run */
/** @typedef {import("../data/run.js").Thread} Thread */
/** @typedef {import("./frame.js").Axis} Axis */
/** @typedef {import("./raster.js").Raster} Raster */

/** All of a thread's life is computing, until these tracks take their time from it. */
const MOVES = [
    {kind: "calls", gains: PLACE.mpi, loses: PLACE.compute},
    {kind: "waits", gains: PLACE.wait, loses: PLACE.mpi},
    {kind: "pauses", gains: PLACE.paper, loses: PLACE.compute},
];

/**
 * For each bin, the time in calls and the time between them. They are kept with the tile.
 * @param {Run} run
 * @param {import("../data/tracks.js").Bins} bins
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
 * Moves time from one colour to `gains`: that in calls from `loses`, and the rest from computing.
 * @param {Raster} raster
 * @param {Axis} axis
 * @param {import("../data/cover.js").Piece} piece
 * @param {{gains: number, loses: number, weight: number}} move
 */
function addPiece(raster, axis, piece, {gains, loses, weight}) {
    const {run} = axis;
    /** @type {(from: number, to: number, share: number, source: number) => void} */
    const add = (from, to, share, source) => {
        if (!share) return;
        const left = axis.x(from);
        const right = axis.x(to);
        raster.add(gains, left, right, share * weight);
        raster.add(source, left, right, -share * weight);
    };
    if (piece.slices) {
        const {isCall, isGap} = run.labels;
        eachShare(piece, run.to, (from, to, label) =>
            add(from, to, isCall[label] | isGap[label], isGap[label] ? PLACE.compute : loses),
        );
        return;
    }
    const {tile} = piece;
    const totals = totalsOfBins(run, piece.bins);
    let bin = Math.floor((piece.from - tile.from) / tile.binNs);
    for (let start = tile.from + bin * tile.binNs; start < piece.to; start += tile.binNs, bin++) {
        const stop = Math.min(start + tile.binNs, run.to);
        const from = Math.max(start, piece.from);
        const to = Math.min(stop, piece.to);
        add(from, to, totals[2 * bin] / (stop - start), loses);
        add(from, to, totals[2 * bin + 1] / (stop - start), PLACE.compute);
    }
}

/**
 * Returns the widest bin that it had to use, in nanoseconds.
 * @param {Raster} raster
 * @param {Axis} axis
 * @param {Thread[]} threads
 * @param {number} level
 */
export function addUtilization(raster, axis, threads, level) {
    const weight = 1 / threads.length;
    const crisp = threads.length === 1 && level === axis.level();
    let widestNs = 0;
    for (const thread of threads) {
        raster.add(PLACE.compute, axis.x(thread.from), axis.x(thread.to), weight);
        for (const {kind, gains, loses} of MOVES) {
            const track = thread.first[kind];
            for (const piece of track ? cover(track, axis.from, axis.to, level, crisp) : []) {
                addPiece(raster, axis, piece, {gains, loses, weight});
                if (!piece.slices) widestNs = Math.max(widestNs, piece.tile.binNs);
            }
        }
    }
    return widestNs;
}
