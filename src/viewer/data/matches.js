// The slices that fit a search, in the order of time. What is counted is what can be stepped through.

import {firstIndex} from "./columns.js";
import {FLAGS, Slice} from "./slice.js";

/** @typedef {{track: Track, from: number[], to: number[], chunks: Chunk[], rows: number[]}} List */

/**
 * A match, or samples that follow each other and all match.
 * @typedef {{list: List, index: number, from: number, to: number}} Stretch
 */

/** @type {(list: List, index: number) => number[]} What orders them. */
const keyAt = (list, index) => [
    list.from[index],
    list.track.place,
    list.chunks[index].from,
    list.rows[index],
];

/** @type {(slice: Slice) => number[]} */
const keyOf = (slice) => [slice.from, slice.track.place, slice.slices.chunk.from, slice.headRow()];

/** @type {(a: number[], b: number[]) => number} */
const compare = (a, b) => a.map((value, i) => value - b[i]).find(Boolean) ?? 0;

/** @param {{list: List, index: number}} match */
export async function sliceOf({list, index}) {
    return new Slice(await list.chunks[index].get(), list.rows[index]).decisivePart;
}

export class Matches {
    /** @param {List[]} lists */
    constructor(lists) {
        this.lists = lists;
        this.size = lists.reduce((sum, {rows}) => sum + rows.length, 0);
    }

    /**
     * For each list, how many come before the key, and how many do not come after it.
     * @param {number[]} key
     */
    around(key) {
        return this.lists.map((list) => {
            const {length} = list.rows;
            const before = firstIndex(length, (index) => compare(keyAt(list, index), key) >= 0);
            const isMatch = before < length && !compare(keyAt(list, before), key);
            return {list, before, through: before + Number(isMatch)};
        });
    }

    /**
     * Counted from 1. Zero if the slice is no match.
     * @param {Slice} slice
     */
    placeOf(slice) {
        const around = this.around(keyOf(slice));
        const isMatch = around.some(({before, through}) => before < through);
        return isMatch ? around.reduce((sum, {through}) => sum + through, 0) : 0;
    }

    /**
     * The match after `start`, or with a direction of -1 before it. It goes round at the ends.
     * @param {Slice | number} start A slice, or a time.
     * @param {number} direction
     */
    async next(start, direction) {
        const key = start instanceof Slice ? keyOf(start) : [start, -1, 0, 0];
        for (const from of [key, [-direction * Infinity, 0, 0, 0]]) {
            const nearest = this.around(from)
                .map(({list, before, through}) => ({
                    list,
                    index: direction > 0 ? through : before - 1,
                }))
                .filter(({list, index}) => index in list.rows)
                .sort(
                    (a, b) => direction * compare(keyAt(a.list, a.index), keyAt(b.list, b.index)),
                );
            if (nearest.length) return sliceOf(nearest[0]);
        }
        return null;
    }

    /** @returns {Generator<Stretch>} */
    *stretches() {
        for (const list of this.lists) {
            const {from, to, track} = list;
            for (let index = 0, last = 0; index < from.length; index = ++last) {
                while (
                    track.kind === "functions" &&
                    from[last + 1] - to[last] < (to[last] - from[last]) / 2
                )
                    last++;
                yield {list, index, from: from[index], to: to[last]};
            }
        }
    }
}

/**
 * Null if it is called off.
 * @param {Query} query
 * @param {Track[]} tracks
 * @param {() => boolean} goOn
 */
export async function findMatches(query, tracks, goOn = () => true) {
    const lists = [];
    for (const track of tracks.filter(({kind}) => kind !== "path")) {
        // MPI_Init and MPI_Finalize may have no length, and so be in no bin.
        const mayFit =
            query.looksInto(track) ||
            (track.hasCalls && query.namesLife) ||
            (await track.root?.get())?.label.some((label) => query.names(track, label));
        /** @type {List} */
        const list = {track, from: [], to: [], chunks: [], rows: []};
        for (const chunk of mayFit ? track.chunks : []) {
            const slices = await chunk.get();
            const fits = query.testFor(slices);
            const flags = slices.column("flags");
            if (!goOn()) return null;
            for (let row = 0; row < slices.length; row++) {
                if (flags[row] & FLAGS.part || !fits(row)) continue;
                query.possible[slices.label[row]] = 1;
                list.from.push(slices.from[row]);
                list.to.push(slices.to[row]);
                list.chunks.push(chunk);
                list.rows.push(row);
            }
        }
        if (list.rows.length) lists.push(list);
    }
    return new Matches(lists);
}
