// Adds up where the time of a range went: from whole bins, and at its edges from finer data.

import {eachShare, eachSlice, rowsOf} from "./cover.js";

/** @typedef {Map<Label, {ns: number, count: number}>} Sums */

export class Totals {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        /** @type {Map<string, Sums>} By the kind of track. */
        this.kinds = new Map();
        /** @type {Record<string, number>} */
        this.split = {wait: 0, mpi: 0, compute: 0, stuck: 0};
        /** False once an edge had to be estimated from a part of a bin. */
        this.exact = true;
        /** How many of the threads are relays, which `split` leaves out. */
        this.relays = 0;
    }

    /** @param {string} kind */
    of(kind) {
        /** @type {Sums} */
        const sums = this.kinds.get(kind) ?? new Map();
        this.kinds.set(kind, sums);
        return sums;
    }

    /**
     * The sums that get a row, largest first: not of a region inside itself, or of starting and ending MPI.
     * @param {string} kind
     */
    listed(kind) {
        return [...this.of(kind)]
            .filter(([label]) => label.kind !== "repeat" && label.kind !== "life")
            .sort(([, a], [, b]) => b.ns - a.ns || b.count - a.count);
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
        this.relays += other.relays;
        for (const [kind, sums] of other.kinds) {
            for (const [label, {ns, count}] of sums)
                this.add(this.of(kind), label.number, ns, count);
        }
        return this;
    }

    /** The time of the threads that count in utilization, while they were traced and awake. */
    get lifeNs() {
        return Object.values(this.split).reduce((sum, ns) => sum + ns);
    }

    /** @param {number} lifeNs Of the threads that have been added so far. */
    divide(lifeNs) {
        const {isCall, isGap} = this.run.labels;
        const sum = (/** @type {string} */ kind, /** @type {Uint8Array} */ counts) =>
            [...this.of(kind)].reduce((all, [label, {ns}]) => all + ns * counts[label.number], 0);
        const inCalls = sum("calls", isCall);
        const waitingInCalls = sum("waits", isCall);
        const betweenCalls = sum("waits", isGap);
        const stuck = [...this.of("calls")].reduce(
            (all, [{kind}, {ns}]) => all + (kind === "stuck" ? ns : 0),
            0,
        );
        this.split = {
            stuck,
            wait: waitingInCalls + betweenCalls,
            mpi: Math.max(0, inCalls - waitingInCalls),
            compute: Math.max(
                0,
                lifeNs -
                    stuck -
                    inCalls -
                    betweenCalls -
                    sum("pauses", isGap) -
                    sum("calls", isGap),
            ),
        };
    }

    /**
     * For a time range within one bin of the tile.
     * @param {Track} track
     * @param {Tile} tile
     * @param {number} from
     * @param {number} to
     */
    async addEdge(track, tile, from, to) {
        if (from >= to) return;
        const finer = track.below(tile, from);
        if (finer) return this.addTile(track, finer, from, to);
        const sums = this.of(track.kind);
        if (track.isDetailed(from, to)) {
            return eachSlice(track, from, to, (slices, row, ns) => {
                const count = slices.from[row] >= from ? slices.column("count")[row] : 0;
                this.add(sums, slices.label[row], ns, count);
            });
        }
        const bins = await tile.get();
        eachShare([{from, to, tile, bins}], this.run.to, (start, end, label, share, _, row) => {
            const ns = end - start;
            this.add(sums, label, share * ns, (bins.count[row] * ns) / tile.binNs);
            this.exact = false;
        });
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
    totals.relays = threads.filter((thread) => thread.isRelay).length;
    await add(counted);
    totals.divide(counted.reduce((sum, thread) => sum + lifeOf(thread), 0));
    await add(threads.filter((thread) => !thread.isCounted));
    return totals;
}
