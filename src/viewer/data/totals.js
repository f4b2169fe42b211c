// Adds up where the time of a range went: from whole bins, and at its edges from finer data.

import {eachShare, rowsOf} from "./cover.js";

/** @typedef {import("./run.js").Run} Run */
/** @typedef {import("./run.js").Thread} Thread */
/** @typedef {import("./tracks.js").Track} Track */
/** @typedef {import("./tracks.js").Tile} Tile */
/** @typedef {import("./labels.js").Label} Label */
/** @typedef {Map<Label, {ns: number, count: number}>} Sums */

export class Totals {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        /** @type {Map<string, Sums>} By the kind of track. */
        this.kinds = new Map();
        this.split = {wait: 0, mpi: 0, compute: 0};
        /** False once an edge had to be estimated from a part of a bin. */
        this.exact = true;
    }

    /** @param {string} kind */
    of(kind) {
        /** @type {Sums} */
        const sums = this.kinds.get(kind) ?? new Map();
        this.kinds.set(kind, sums);
        return sums;
    }

    /**
     * The sums that get a row: not of a region inside itself, or of starting and ending MPI.
     * @param {string} kind
     */
    listed(kind) {
        return [...this.of(kind)].filter(
            ([label]) => label.kind !== "repeat" && label.kind !== "life",
        );
    }

    /**
     * @param {Sums} sums
     * @param {number} number
     * @param {number} ns
     * @param {number} count
     */
    add(sums, number, ns, count) {
        const label = this.run.labels.all[number];
        const sum = sums.get(label);
        if (sum) {
            sum.ns += ns;
            sum.count += count;
        } else if (ns || count) {
            sums.set(label, {ns, count});
        }
    }

    /** @param {Totals} other Its `split` is left out. */
    absorb(other) {
        this.exact &&= other.exact;
        for (const [kind, sums] of other.kinds) {
            for (const [label, {ns, count}] of sums)
                this.add(this.of(kind), label.number, ns, count);
        }
        return this;
    }

    /** The time of the threads that count in utilization, while they were traced. */
    get lifeNs() {
        return this.split.wait + this.split.mpi + this.split.compute;
    }

    /** @param {number} lifeNs Of the threads that have been added so far. */
    divide(lifeNs) {
        const {isCall, isGap} = this.run.labels;
        const sum = (/** @type {string} */ kind, /** @type {Uint8Array} */ counts) =>
            [...this.of(kind)].reduce((all, [label, {ns}]) => all + ns * counts[label.number], 0);
        const inCalls = sum("calls", isCall);
        const waitingInCalls = sum("waits", isCall);
        const betweenCalls = sum("waits", isGap);
        this.split = {
            wait: waitingInCalls + betweenCalls,
            mpi: Math.max(0, inCalls - waitingInCalls),
            compute: Math.max(0, lifeNs - inCalls - betweenCalls - sum("pauses", isGap)),
        };
    }

    /**
     * @param {Track} track
     * @param {number} from
     * @param {number} to
     */
    async addSlices(track, from, to) {
        const sums = this.of(track.kind);
        for (const chunk of track.chunksIn(from, to)) {
            const slices = await chunk.get();
            const counts = slices.column("count");
            const [first, last] = rowsOf({from, to, slices});
            for (let row = first; row < last; row++) {
                const ns = Math.min(slices.to[row], to) - Math.max(slices.from[row], from);
                this.add(sums, slices.label[row], ns, slices.from[row] >= from ? counts[row] : 0);
            }
        }
    }

    /**
     * For a stretch within one bin of the tile.
     * @param {Track} track
     * @param {Tile} tile
     * @param {number} from
     * @param {number} to
     */
    async addEdge(track, tile, from, to) {
        if (from >= to) return;
        const finer = track.below(tile, from);
        if (finer) {
            await this.addTile(track, finer, from, to);
        } else if (track.isDetailed(from, to)) {
            await this.addSlices(track, from, to);
        } else {
            const piece = {from, to, tile, bins: await tile.get()};
            let [row] = rowsOf(piece);
            eachShare(piece, this.run.to, (start, end, label, share) => {
                const count = (piece.bins.count[row++] * (end - start)) / tile.binNs;
                this.add(this.of(track.kind), label, share * (end - start), count);
                this.exact = false;
            });
        }
    }

    /**
     * @param {Track} track
     * @param {Tile} tile
     * @param {number} from
     * @param {number} to
     * @returns {Promise<void>}
     */
    async addTile(track, tile, from, to) {
        const edge = (/** @type {number} */ bin) => tile.from + bin * tile.binNs;
        const start = Math.min(to, edge(Math.ceil((from - tile.from) / tile.binNs)));
        const lastEdge = edge(Math.floor((to - tile.from) / tile.binNs));
        const end = to >= this.run.to ? to : Math.max(start, lastEdge);
        if (start < end) {
            const bins = await tile.get();
            const sums = this.of(track.kind);
            const {label, ns, count} = bins;
            const [first, last] = rowsOf({from: start, to: end, tile, bins});
            for (let row = first; row < last; row++)
                this.add(sums, label[row], ns[row], count[row]);
        }
        await this.addEdge(track, tile, from, start);
        await this.addEdge(track, tile, end, to);
    }
}

/**
 * @param {Run} run
 * @param {Thread[]} threads
 * @param {number} from
 * @param {number} to
 */
export async function totalsOf(run, threads, from, to) {
    const totals = new Totals(run);
    from = Math.max(Math.round(from), run.from);
    to = Math.min(Math.round(to), run.to);
    const add = (/** @type {Thread[]} */ some) =>
        Promise.all(
            some
                .flatMap((thread) => thread.tracks)
                .map((track) => track.root && totals.addTile(track, track.root, from, to)),
        );
    const lifeOf = (/** @type {Thread} */ thread) =>
        Math.max(0, Math.min(thread.to, to) - Math.max(thread.from, from));
    const counted = threads.filter((thread) => thread.isCounted);
    await add(counted);
    totals.divide(counted.reduce((sum, thread) => sum + lifeOf(thread), 0));
    await add(threads.filter((thread) => !thread.isCounted));
    return totals;
}
