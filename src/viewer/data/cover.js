// Chooses the tiles and chunks that show a stretch of a track at some zoom, and reads them alike.

import {firstIndex} from "./columns.js";

/** @typedef {import("./tracks.js").Track} Track */
/** @typedef {import("./tracks.js").Tile} Tile */
/** @typedef {import("./tracks.js").Bins} Bins */
/** @typedef {import("./tracks.js").Slices} Slices */
/** @typedef {{from: number, to: number, tile: Tile, bins: Bins, slices?: undefined}} BinPiece */
/** @typedef {{from: number, to: number, slices: Slices}} SlicePiece */
/** @typedef {BinPiece | SlicePiece} Piece */

/** As in src/output/page/pyramid.h. */
const FAN_OUT = 4;
const SLICES_PER_BIN = 4;

/**
 * The first level whose bins are no wider than this. It may lie beyond those that exist.
 * @param {import("./run.js").Run} run
 * @param {number} widestNs
 */
export function levelFor(run, widestNs) {
    return Math.max(0, Math.ceil(Math.log(run.binNs[0] / widestNs) / Math.log(FAN_OUT)));
}

class Cover {
    /**
     * @param {Track} track
     * @param {number} level
     */
    constructor(track, level) {
        this.track = track;
        this.level = level;
        /** @type {Piece[]} */
        this.pieces = [];
    }

    /**
     * Uses the first of the tiles that has arrived.
     * @param {Tile[]} tiles Finest first.
     * @param {number} from
     * @param {number} to
     */
    addBins(tiles, from, to) {
        for (const tile of from < to ? tiles : []) {
            const bins = tile.peek();
            if (!bins) continue;
            this.pieces.push({from, to, tile, bins});
            return;
        }
    }

    /**
     * Uses slices where the page has them, and else the tiles.
     * @param {Tile[]} tiles
     * @param {number} from
     * @param {number} to
     */
    addSlices(tiles, from, to) {
        for (const [start, end] of this.track.detailed) {
            const first = Math.max(start, from);
            const last = Math.min(end, to);
            if (first >= last) continue;
            const chunks = this.track.chunksIn(first, last).map((chunk) => chunk.peek());
            if (chunks.includes(null)) continue;
            this.addBins(tiles, from, first);
            for (const slices of /** @type {Slices[]} */ (chunks)) {
                const before = this.pieces.at(-1);
                if (before?.slices === slices && before.to === first) before.to = last;
                else this.pieces.push({from: first, to: last, slices});
            }
            from = last;
        }
        this.addBins(tiles, from, to);
    }

    /**
     * @param {Tile[]} tiles One that spans the time, and those above it.
     * @param {number} from
     * @param {number} to
     */
    descend(tiles, from, to) {
        const [tile] = tiles;
        if (tile.level >= this.level) {
            this.addBins(tiles, from, to);
            return;
        }
        const childNs = (tile.binNs * this.track.run.tileBins) / FAN_OUT;
        while (from < to) {
            const end = Math.min(
                to,
                tile.from + (Math.floor((from - tile.from) / childNs) + 1) * childNs,
            );
            const child = this.track.below(tile, from);
            if (child) this.descend([child, ...tiles], from, end);
            else this.addSlices(tiles, from, end);
            from = end;
        }
    }
}

/**
 * What has arrived so far. The rest is sent for, and coarser tiles stand in for it.
 * @param {Track} track
 * @param {number} from
 * @param {number} to
 * @param {number} level
 * @param {boolean} crisp Prefer slices to the coarsest tile, if they are few.
 */
export function cover(track, from, to, level, crisp) {
    const {run, root} = track;
    const work = new Cover(track, level);
    from = Math.max(from, run.from);
    to = Math.min(to, run.to);
    if (!root || (crisp && track.size <= run.tileBins * SLICES_PER_BIN)) {
        work.addSlices(root ? [root] : [], from, to);
    } else {
        work.descend([root], from, to);
    }
    return work.pieces;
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
 * Visits each label's stretches, with the share of the stretch that it fills.
 * @param {Piece} piece
 * @param {number} end Where the page's time ends, and with it the last bin.
 * @param {(from: number, to: number, label: number, share: number) => void} visit
 */
export function eachShare(piece, end, visit) {
    const [first, last] = rowsOf(piece);
    const {from, to} = piece;
    if (piece.slices) {
        const {slices} = piece;
        for (let row = first; row < last; row++) {
            visit(
                Math.max(slices.from[row], from),
                Math.min(slices.to[row], to),
                slices.label[row],
                1,
            );
        }
        return;
    }
    const {bins, tile} = piece;
    for (let row = first; row < last; row++) {
        const start = tile.from + bins.bin[row] * tile.binNs;
        const stop = Math.min(start + tile.binNs, end);
        visit(
            Math.max(start, from),
            Math.min(stop, to),
            bins.label[row],
            bins.ns[row] / (stop - start),
        );
    }
}
