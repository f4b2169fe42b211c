// Opens the data of the page: the manifest that src/output/page/page.c describes, and the indexes.

import {Columns} from "./columns.js";
import {Labels} from "./labels.js";
import {readBlobList} from "./packs.js";
import {Chunk, Tile, Track} from "./tracks.js";

/**
 * The JSON of docs/report.md.
 * @typedef {Record<string, any>} Summary
 */

/**
 * A hop to a cause, or with `end`, why there is none.
 * @typedef {object} Step
 * @property {string} [relation]
 * @property {boolean} [message]
 * @property {boolean} [entry] The hop after it explains the entry, not the exit.
 * @property {string} [end]
 * @property {string} [detail]
 */

/**
 * @typedef {object} Manifest
 * @property {Summary} summary
 * @property {{calling_s: number, threads_s: number, mpi: number, waiting: number | null,
 *     traced: number}} shares
 * @property {Record<"programs" | "threads" | "preamble" | "links", string>} sentences Those of the text report.
 * @property {string} folder As a word for the shell.
 * @property {string} ranks
 * @property {number} from_ns
 * @property {number} to_ns
 * @property {{tile_bins: number, bin_ns: number[]}} levels
 * @property {number[][]} detailed
 * @property {{tracks: string[], waits: string[], columns: string[]}} words
 * @property {[string, string, string, number][]} labels
 * @property {[string, string, number][]} sites
 * @property {string[]} texts
 * @property {Step[]} steps
 * @property {number} matrix_group
 * @property {number} rowless
 * @property {number} most_rows
 * @property {boolean} stacks_cut
 * @property {boolean} has_waits
 */

/**
 * @typedef {object} Thread
 * @property {Rank} rank
 * @property {number} number
 * @property {number} from
 * @property {number} to
 * @property {boolean} isCounted In utilization: it takes part, and is no relay.
 * @property {boolean} isTeamWorker OpenMP's runtime started it.
 * @property {Track[]} tracks
 * @property {Record<string, Track | undefined>} first Row 0 of each kind.
 */

/** @typedef {{number: number, host: string, threads: Thread[]}} Rank */

export class Run {
    /**
     * @param {Manifest} manifest
     * @param {Uint8Array[]} tables
     */
    constructor(manifest, tables) {
        const [threads, tracks, stacks, matrix, sizes] = tables.map((one) => new Columns(one, 0));
        this.manifest = manifest;
        this.summary = manifest.summary;
        this.from = manifest.from_ns;
        this.to = manifest.to_ns;
        this.binNs = manifest.levels.bin_ns;
        this.tileBins = manifest.levels.tile_bins;
        this.detailed = manifest.detailed;
        this.columnPlaces = Object.fromEntries(manifest.words.columns.map((name, i) => [name, i]));
        this.labels = new Labels(manifest);
        this.stacks = {parent: stacks.column(0), label: stacks.column(1), ns: stacks.column(2)};
        this.matrix = matrix;
        this.sizes = sizes;
        /** @type {Map<number, Rank>} */
        this.ranks = new Map();
        this.threads = threads.toRows(6).map((row) => this.addThread(row));
        this.tracks = tracks.toRows(7).map((row) => this.addTrack(row));
    }

    /** @param {number[]} row */
    addThread([rankNumber, number, from, to, isCounted, isTeamWorker]) {
        const host = this.summary.ranks[rankNumber]?.host ?? "";
        /** @type {Rank} */
        const rank = this.ranks.get(rankNumber) ?? {number: rankNumber, host, threads: []};
        /** @type {Thread} */
        const thread = {
            rank,
            number,
            from,
            to,
            isCounted: isCounted > 0,
            isTeamWorker: isTeamWorker > 0,
            tracks: [],
            first: {},
        };
        this.ranks.set(rankNumber, rank);
        rank.threads.push(thread);
        return thread;
    }

    /** @param {number[]} numbers */
    addTrack([rank, number, ...rest]) {
        const thread = /** @type {Thread} */ (this.thread(rank, number));
        const track = new Track(this, thread, rest);
        thread.tracks.push(track);
        if (!track.row) thread.first[track.kind] = track;
        return track;
    }

    /**
     * @param {number} rank
     * @param {number} number
     */
    thread(rank, number) {
        return this.ranks.get(rank)?.threads.find((thread) => thread.number === number);
    }

    get isTraced() {
        return this.summary.run.mode !== "profile";
    }

    /** @param {string | null} name */
    canFind(name) {
        return this.isTraced && this.labels.all.some((label) => name && label.name === name);
    }

    /** Whether the page was made of all ranks and all time. */
    get isWhole() {
        const {ranks, wall_s: seconds} = this.summary.run;
        const all = ranks === 1 ? "0" : `0-${ranks - 1}`;
        return this.from === 0 && this.to > seconds * 1e9 && this.manifest.ranks === all;
    }

    /** The share of the page's time that has single events. */
    get detailedShare() {
        return (
            this.detailed.reduce((sum, [from, to]) => sum + to - from, 0) / (this.to - this.from)
        );
    }

    /**
     * The command that makes a page of a smaller part.
     * @param {number} from
     * @param {number} to
     * @param {string} ranks
     */
    commandFor(from, to, ranks) {
        const seconds = (/** @type {number} */ us) => `${(Math.max(us, 0) / 1e6).toFixed(6)}s`;
        const time = `--from ${seconds(Math.floor(from / 1e3))} --to ${seconds(Math.ceil(to / 1e3))}`;
        return `mpiprof view ${this.manifest.folder} ${time} --ranks ${ranks} -o part.html`;
    }
}

/** @param {Element[]} blobLists The manifest's, that of the chunks, and one for each level. */
export async function openRun([front, detail, ...levels]) {
    const [text, ...tables] = await Promise.all(
        (await readBlobList(front, 0)).map(async ({pack, offset}) =>
            (await pack.load()).subarray(offset),
        ),
    );
    const manifest = JSON.parse(new TextDecoder().decode(text.subarray(0, text.indexOf(0))));
    const run = new Run(manifest, tables);
    for (const entry of await readBlobList(detail, 6)) {
        const track = run.tracks[entry.keys[0]];
        track.chunks.push(new Chunk(entry, track));
    }
    for (const [level, blobList] of levels.entries()) {
        for (const entry of await readBlobList(blobList, 2)) {
            const tiles = (run.tracks[entry.keys[0]].tiles[level] ??= new Map());
            tiles.set(entry.keys[1], new Tile(entry, run, level));
        }
    }
    return run;
}
