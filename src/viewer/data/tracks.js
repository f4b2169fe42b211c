// A track's data: tiles of bins at each level of detail, and chunks of single slices.
// src/output/page/pyramid.h and detail.h say what they hold.

import {firstIndex, wordOf} from "./columns.js";
import {Item} from "./packs.js";

const decoder = new TextDecoder();

/** A row for each label in each bin, in the order of the bins. */
export class Bins {
    /** @param {Columns} columns */
    constructor(columns) {
        this.columns = columns;
        this.bin = columns.runningSum(0, 0);
        this.label = columns.column(1);
        this.ns = columns.column(3);
        /** @type {Float64Array | null} */
        this.totals = null;
    }

    get count() {
        return this.columns.column(2);
    }

    /**
     * The least and the most of a row's values. Null if none is finite.
     * @param {number} row
     */
    extent(row) {
        const at = (/** @type {number} */ index) => this.columns.column(index)[row];
        return at(4) ? [5, 7].map((index) => wordOf(at(index), at(index + 1)).getFloat64(0)) : null;
    }
}

/** @extends {Item<Bins>} */
export class Tile extends Item {
    /**
     * @param {Entry} entry
     * @param {Run} run
     * @param {number} level
     */
    constructor(entry, run, level) {
        super(entry, (columns) => new Bins(columns));
        this.level = level;
        this.binNs = run.binNs[level];
        this.from = run.from + entry.keys[1] * this.binNs * run.tileBins;
    }
}

export class Slices {
    /**
     * @param {Columns} columns
     * @param {Chunk} chunk
     */
    constructor(columns, chunk) {
        this.columns = columns;
        this.chunk = chunk;
        this.places = chunk.track.run.columnPlaces;
        this.length = columns.rows;
        this.label = this.column("label");
        this.from = columns.decode(this.places.gap);
        this.to = columns.decode(this.places.length);
        for (let row = 0, ns = chunk.from; row < this.length; row++) {
            this.from[row] = ns += this.from[row];
            this.to[row] = ns += this.to[row];
        }
        /** @type {Float64Array | null} */
        this.events = null;
        /** @type {Float64Array | null} Where each row's text ends in the pack. */
        this.textEnds = null;
    }

    /** @param {string} name */
    column(name) {
        return this.columns.column(this.places[name]);
    }

    get event() {
        return (this.events ??= this.columns.runningSum(this.places.event, this.chunk.firstEvent));
    }

    /** @param {number} row */
    bits(row) {
        return wordOf(this.column("high")[row], this.column("low")[row]);
    }

    /** @param {number} row */
    value(row) {
        return this.bits(row).getFloat64(0);
    }

    /** @param {number} row */
    text(row) {
        const {columns, places} = this;
        const size = this.column("text_bytes")[row];
        if (!size) return "";
        this.textEnds ??= columns.runningSum(places.text_bytes, columns.starts.at(-1) ?? 0);
        const end = this.textEnds[row];
        return decoder.decode(columns.bytes.subarray(end - size, end));
    }

    /**
     * The first that ends at this time or later.
     * @param {number} ns
     */
    firstFrom(ns) {
        return firstIndex(this.length, (row) => this.to[row] >= ns);
    }
}

/** @extends {Item<Slices>} */
export class Chunk extends Item {
    /**
     * @param {Entry} entry
     * @param {Track} track
     */
    constructor(entry, track) {
        super(entry, (columns) => new Slices(columns, this));
        this.track = track;
        this.from = entry.keys[1];
        this.to = entry.keys[2];
        this.reach = entry.keys[3];
        this.firstEvent = entry.keys[4];
        this.lastEvent = entry.keys[5];
    }
}

export class Track {
    /**
     * @param {Run} run
     * @param {Thread} thread
     * @param {number} place Among all tracks.
     * @param {number[]} numbers Its row in the table of tracks, after the rank and the thread.
     */
    constructor(run, thread, place, [kind, row, size, whole, label]) {
        this.run = run;
        this.thread = thread;
        this.place = place;
        this.kind = run.manifest.words.tracks[kind];
        this.row = row;
        /** How many slices it has, in the page or not. */
        this.size = size;
        this.name = this.kind === "values" ? run.labels.all[label].short : undefined;
        /** The time ranges whose slices are in the page. */
        this.detailed = whole ? [[run.from, run.to]] : run.detailed;
        /** @type {Map<number, Tile>[]} */
        this.tiles = [];
        /** @type {Chunk[]} */
        this.chunks = [];
    }

    get hasCalls() {
        return this.kind === "calls" || this.kind === "nested";
    }

    get hasWaits() {
        return this.kind === "waits" || this.kind === "idle" || this.kind === "sleeps";
    }

    /** Whether its slices can be events. Those of waits only name theirs. */
    get hasEvents() {
        return !this.hasWaits && !["path", "functions", "memory", "pauses"].includes(this.kind);
    }

    get root() {
        return this.tiles[0]?.get(0);
    }

    /**
     * The tile one level finer than `tile` at this time, if there is one.
     * @param {Tile} tile
     * @param {number} ns
     */
    below(tile, ns) {
        const {run} = this;
        const level = tile.level + 1;
        const number = Math.floor((ns - run.from) / (run.binNs[level] * run.tileBins));
        return this.tiles[level]?.get(number);
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    chunksIn(from, to) {
        const {chunks} = this;
        return chunks.slice(
            firstIndex(chunks.length, (index) => chunks[index].to >= from),
            firstIndex(chunks.length, (index) => chunks[index].from > to),
        );
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    isDetailed(from, to) {
        return this.detailed.some(([start, end]) => start <= from && to <= end);
    }
}
