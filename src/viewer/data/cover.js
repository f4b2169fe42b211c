// Chooses the tiles and chunks that show a time range of a track at some zoom, and reads them alike.

import {firstIndex} from "./columns.js";

/** @typedef {{from: number, to: number, tile: Tile, bins: Bins, slices?: undefined}} BinPiece */
/** @typedef {{from: number, to: number, slices: Slices}} SlicePiece */
/** @typedef {BinPiece | SlicePiece} Piece */
/** @typedef {(finestFirst: Tile[], from: number, to: number) => void} Adder */

/** As in src/output/page/pyramid.h. */
export const FAN_OUT = 4;
const SLICES_PER_BIN = 4;

/**
 * What has arrived so far. The rest is sent for, and coarser tiles stand in for it.
 * @param {Track} track
 * @param {{from: number, to: number}} range
 * @param {number} level
 * @param {boolean} crisp Prefer slices to the coarsest tile, if they are few.
 */
export function cover(track, range, level, crisp) {
    const {run, root} = track;
    /** @type {Piece[]} */
    const pieces = [];

    /** @type {Adder} Uses the first of the tiles that has arrived. */
    const addBins = (tiles, from, to) => {
        const tile = from < to && tiles.find((one) => one.peek());
        if (tile) pieces.push({from, to, tile, bins: /** @type {Bins} */ (tile.value)});
    };

    /** @type {Adder} Uses slices where the page has them, and else the tiles. */
    const addSlices = (tiles, from, to) => {
        for (const [start, end] of track.detailed) {
            const first = Math.max(start, from);
            const last = Math.min(end, to);
            if (first >= last) continue;
            const chunks = track.chunksIn(first, last).map((chunk) => chunk.peek());
            if (chunks.includes(null)) continue;
            addBins(tiles, from, first);
            for (const slices of /** @type {Slices[]} */ (chunks)) {
                const before = pieces.at(-1);
                if (before?.slices === slices && before.to === first) before.to = last;
                else pieces.push({from: first, to: last, slices});
            }
            from = last;
        }
        addBins(tiles, from, to);
    };

    /** @type {Adder} Goes down from a tile that spans the time, to the level or to slices. */
    const descend = (tiles, from, to) => {
        const [tile] = tiles;
        if (tile.level >= level) return addBins(tiles, from, to);
        const childNs = (tile.binNs * run.tileBins) / FAN_OUT;
        while (from < to) {
            const next = Math.floor((from - tile.from) / childNs) + 1;
            const end = Math.min(to, tile.from + next * childNs);
            const child = track.below(tile, from);
            if (child) descend([child, ...tiles], from, end);
            else addSlices(tiles, from, end);
            from = end;
        }
    };

    const add =
        !root || (crisp && track.size <= run.tileBins * SLICES_PER_BIN) ? addSlices : descend;
    add(root ? [root] : [], Math.max(range.from, run.from), Math.min(range.to, run.to));
    return pieces;
}

/**
 * The rows of a piece's bins or slices: the first, and the one after the last.
 * @param {Piece} piece
 */
export function rowsOf(piece) {
    if (piece.slices) {
        const {slices} = piece;
        return [
            slices.firstFrom(piece.from),
            firstIndex(slices.length, (row) => slices.from[row] >= piece.to),
        ];
    }
    const {bin} = piece.bins;
    const {from, binNs} = piece.tile;
    return [
        firstIndex(bin.length, (row) => from + (bin[row] + 1) * binNs > piece.from),
        firstIndex(bin.length, (row) => from + bin[row] * binNs >= piece.to),
    ];
}

/** @param {Piece[]} pieces */
export function rowCount(pieces) {
    return pieces.map(rowsOf).reduce((sum, [first, last]) => sum + last - first, 0);
}

/**
 * Visits each bin or slice, cut to its piece, with the share of that time which its label fills.
 * @param {Piece[]} pieces
 * @param {number} end Where the page's time ends, and with it the last bin.
 * @param {(from: number, to: number, label: number, share: number, piece: Piece, row: number) => void} visit
 */
export function eachShare(pieces, end, visit) {
    for (const piece of pieces) {
        const [first, last] = rowsOf(piece);
        const {slices, from, to} = piece;
        const {label} = slices ?? piece.bins;
        for (let row = first; row < last; row++) {
            const start = slices
                ? slices.from[row]
                : piece.tile.from + piece.bins.bin[row] * piece.tile.binNs;
            const stop = slices ? slices.to[row] : Math.min(start + piece.tile.binNs, end);
            const share = slices ? 1 : piece.bins.ns[row] / (stop - start);
            visit(Math.max(start, from), Math.min(stop, to), label[row], share, piece, row);
        }
    }
}

/**
 * Waits for the slices of a time range, and visits each with its time inside the range.
 * @param {Track} track
 * @param {number} from
 * @param {number} to
 * @param {(slices: Slices, row: number, ns: number) => void} visit
 */
export async function eachSlice(track, from, to, visit) {
    for (const chunk of track.chunksIn(from, to)) {
        const slices = await chunk.get();
        const [first, last] = rowsOf({from, to, slices});
        for (let row = first; row < last; row++)
            visit(slices, row, Math.min(slices.to[row], to) - Math.max(slices.from[row], from));
    }
}
