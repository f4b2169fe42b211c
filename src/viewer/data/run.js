// Opens the data of the page: the manifest that src/output/page/page.c describes, and the indexes.

import {rankList} from "../format.js";
import {once} from "../tasks.js";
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
 * @property {Record<"calling_s" | "threads_s" | "watched_s" | "mpi" | "traced", number>} shares
 * @property {Record<"programs" | "threads" | "waiting" | "preamble" | "links", string>} sentences
 *     Those of the text report.
 * @property {{first: number, cells: string[]}[]} last_seen The report's rows, each with the first of
 *     its `live.threads`. The cells are ranks, doing, peer, tag, seconds and percent in MPI.
 * @property {string} folder As a word for the shell.
 * @property {string} ranks
 * @property {string} event The one that the page was made for, if any.
 * @property {number} from_ns
 * @property {number} to_ns
 * @property {{tile_bins: number, bin_ns: number[]}} levels
 * @property {number[][]} detailed
 * @property {number[][]} time_slices Where a thinned trace has every event.
 * @property {{tracks: string[], waits: string[], columns: string[]}} words
 * @property {[string, string, string, number][]} labels
 * @property {[string, string, number][]} sites
 * @property {string[]} texts
 * @property {Step[]} steps
 * @property {number} matrix_group
 * @property {number} most_pairs Zero if the page has all.
 * @property {number} most_notes In the summary.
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
 * @property {boolean} isRelay
 * @property {Track[]} tracks
 * @property {Record<string, Track | undefined>} first Row 0 of each kind.
 */

/** @typedef {{number: number, host: string, threads: Thread[]}} Rank */

export class Run {
    /**
     * @param {Manifest} manifest
     * @param {Uint8Array[]} tables
     * @param {Entry[]} answers
     */
    constructor(manifest, tables, answers) {
        const [threads, tracks, stacks, matrix, sizes, pairs] = tables.map(
            (one) => new Columns(one, 0),
        );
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
        this.pairs = pairs;
        /** The JSON of `mpiprof tree`, of that with `--libraries`, and of `mpiprof source`. */
        this.answers = answers.map((entry) => once(() => readJson(entry)));
        /** @type {Map<number, Rank>} */
        this.ranks = new Map();
        this.threads = threads.toRows(7).map((row) => this.addThread(row));
        this.tracks = tracks.toRows(7).map((row, place) => this.addTrack(row, place));
        /** The ranks that the page was made of, and those of the run, as lists. */
        this.rankList = this.isTraced ? rankList(this.ranks.keys()) : manifest.ranks;
        this.allRanks = rankList(Array(this.summary.run.ranks).keys());
    }

    /** @param {number[]} row */
    addThread([rankNumber, number, from, to, isCounted, isTeamWorker, isRelay]) {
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
            isRelay: isRelay > 0,
            tracks: [],
            first: {},
        };
        this.ranks.set(rankNumber, rank);
        rank.threads.push(thread);
        return thread;
    }

    /**
     * @param {number[]} numbers
     * @param {number} place
     */
    addTrack([rank, number, ...rest], place) {
        const thread = /** @type {Thread} */ (this.thread(rank, number));
        const track = new Track(this, thread, place, rest);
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

    get hasSource() {
        return this.answers.length > 2;
    }

    get hasAllTime() {
        return this.from === 0 && this.to > this.summary.run.wall_s * 1e9;
    }

    /** Whether the page was made of all ranks and all time. */
    get isWhole() {
        return this.hasAllTime && this.rankList === this.allRanks;
    }

    /** Whether it has each event that the run's files hold. */
    get hasEveryEvent() {
        return this.isWhole && this.detailedShare >= 1;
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
        return this.command("view", `${time} --ranks ${ranks} -o part.html`);
    }

    /**
     * @param {string} name
     * @param {string} words Those after the run.
     */
    command(name, words) {
        return `mpiprof ${name} ${this.manifest.folder} ${words}`.trim();
    }
}

/** @param {Entry} entry */
async function bytesOf({pack, offset}) {
    return (await pack.load()).subarray(offset);
}

/** @param {Entry} entry Its text ends with a zero byte. */
async function readJson(entry) {
    const bytes = await bytesOf(entry);
    return JSON.parse(new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0))));
}

/** @param {Element[]} blobLists The manifest's, the chunks', one for each level, and the answers'. */
export async function openRun([front, detail, ...levels]) {
    const [manifest, ...tables] = await readBlobList(front, 0);
    const run = new Run(
        await readJson(manifest),
        await Promise.all(tables.map(bytesOf)),
        await readBlobList(/** @type {Element} */ (levels.pop()), 0),
    );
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
