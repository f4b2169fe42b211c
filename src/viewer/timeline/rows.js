// Lays out the rows of the timeline: nodes, ranks, threads and their tracks.

import {firstIndex} from "../data/columns.js";
import {counted, parseRankList, rankList} from "../format.js";

/**
 * A row shows one track, or the sum of some threads, or with neither, only its title.
 * @typedef {object} Row
 * @property {number} top
 * @property {number} height
 * @property {string} [title]
 * @property {string} [note]
 * @property {boolean} [isNode]
 * @property {boolean} [ruled] A line is drawn above it.
 * @property {string} [fold] What a click on the title folds or unfolds.
 * @property {boolean} [folded]
 * @property {Track} [track]
 * @property {Thread[]} [threads]
 */

/** The kinds of track that get rows, from the top, and the switch that shows each. */
export const TRACKS = [
    {kind: "pauses", height: 14, note: "pauses"},
    {kind: "phases", height: 17, note: "phases", switch: "annotations"},
    {kind: "regions", height: 17, note: "regions", switch: "annotations"},
    {kind: "constructs", height: 17, note: "OpenMP"},
    {kind: "calls", height: 22, note: "calls"},
    {kind: "waits", height: 17, note: "waits"},
    {kind: "idle", height: 14, note: "idle"},
    {kind: "nested", height: 14, note: "in callbacks"},
    {kind: "functions", height: 15, note: "samples", switch: "functions"},
    {kind: "pairs", height: 17, note: "pairs", switch: "annotations"},
    {kind: "marks", height: 17, note: "events", switch: "annotations"},
    {kind: "values", height: 30, note: "", switch: "annotations"},
    {kind: "memory", height: 26, note: "memory", switch: "memory"},
];

const NODE_HEIGHT = 22;
const SUM_HEIGHT = 26;
const PADDING = 5;
const MAX_RANKS_IN_DETAIL = 32;
const MAX_HEIGHTENING = 1.8;

/**
 * @param {Run} run
 * @param {State} state
 */
export function shownRanks(run, state) {
    const isShown = parseRankList(state.ranks) ?? (() => true);
    return [...run.ranks.values()].filter((rank) => isShown(rank.number));
}

/** @param {Rank[]} ranks */
function countedThreads(ranks) {
    return ranks.flatMap((rank) => rank.threads.filter((thread) => thread.isCounted));
}

/**
 * A node is named by its lowest rank, since its own name may hold anything.
 * @param {Run} run
 * @param {string} host
 */
export function nodeKey(run, host) {
    return `n${run.summary.ranks.findIndex((/** @type {Rank} */ rank) => rank.host === host)}`;
}

export class Layout {
    /**
     * @param {Run} run
     * @param {State} state
     * @param {number} room The height that can be seen.
     */
    constructor(run, state, room) {
        this.state = state;
        this.ranks = shownRanks(run, state);
        this.threads = this.ranks.flatMap((rank) => rank.threads);
        this.compact = state.layout
            ? state.layout === "compact"
            : this.ranks.length > MAX_RANKS_IN_DETAIL;
        this.folded = new Set(state.folded.split(","));
        /** @type {Row[]} */
        this.rows = [];
        /** @type {Map<Thread, Row>} Where each thread's arrows begin and end. */
        this.anchors = new Map();
        /** @type {Map<Track, Row>} */
        this.trackRows = new Map();
        this.height = 0;
        if (this.compact) {
            this.addCompact(room);
        } else {
            for (const host of new Set(this.ranks.map((rank) => rank.host)))
                this.addNode(nodeKey(run, host), host);
            this.heighten(Math.min(MAX_HEIGHTENING, room / this.height));
        }
    }

    /** @param {Omit<Row, "top">} description */
    add(description) {
        const row = {...description, top: this.height};
        this.rows.push(row);
        this.height += row.height;
        for (const thread of row.threads ?? []) this.anchors.set(thread, row);
        if (row.track) this.trackRows.set(row.track, row);
        return row;
    }

    /**
     * A few ranks get taller rows.
     * @param {number} factor
     */
    heighten(factor) {
        if (factor <= 1) return;
        this.height = 0;
        for (const row of this.rows) {
            if (row.track) row.height = Math.floor(row.height * factor);
            row.top = this.height;
            this.height += row.height;
        }
    }

    /**
     * All ranks at once. Where they outnumber the pixels, neighbours share a row.
     * @param {number} room
     */
    addCompact(room) {
        const {ranks} = this;
        const count = Math.min(ranks.length, Math.max(1, Math.floor(room)));
        const total = Math.min(Math.floor(room), count * SUM_HEIGHT);
        const edge = (/** @type {number} */ row, /** @type {number} */ whole) =>
            Math.floor((row * whole) / count);
        let titledAt = -Infinity;
        for (let row = 0; row < count; row++) {
            const members = ranks.slice(edge(row, ranks.length), edge(row + 1, ranks.length));
            const height = edge(row + 1, total) - edge(row, total);
            const titled =
                this.height - titledAt >= (height < 12 ? 32 : 12) && this.height + 12 <= total;
            if (titled) titledAt = this.height;
            const {number, host} = members[0];
            this.add({
                height,
                threads: countedThreads(members),
                ...(titled && {title: `Rank ${number}`, note: host}),
            });
        }
    }

    /**
     * @param {string} fold
     * @param {string} host
     */
    addNode(fold, host) {
        const ranks = this.ranks.filter((rank) => rank.host === host);
        const folded = this.folded.has(fold);
        const heading = {title: host, isNode: true, ruled: true, fold, folded};
        if (folded) {
            this.add({...heading, height: SUM_HEIGHT, threads: countedThreads(ranks)});
            return;
        }
        const note = `${counted(ranks.length, "rank")}: ${rankList(ranks.map((rank) => rank.number))}`;
        this.add({...heading, height: NODE_HEIGHT, note});
        for (const rank of ranks) this.addRank(rank);
    }

    /** @param {Rank} rank */
    addRank(rank) {
        const fold = `r${rank.number}`;
        const heading = {title: `Rank ${rank.number}`, fold, folded: this.folded.has(fold)};
        this.add({height: PADDING, ruled: true});
        if (heading.folded) {
            this.add({...heading, height: SUM_HEIGHT - PADDING, threads: countedThreads([rank])});
        } else {
            for (const [index, thread] of rank.threads.entries())
                this.addThread(
                    thread,
                    index
                        ? {title: `${thread.isTeamWorker ? "worker" : "thread"} ${thread.number}`}
                        : heading,
                );
        }
        this.add({height: PADDING - 1});
    }

    /**
     * @param {Thread} thread
     * @param {Partial<Row>} heading
     */
    addThread(thread, heading) {
        const first = this.rows.length;
        for (const {kind, height, note, switch: name} of TRACKS) {
            if (name && !this.state[/** @type {keyof State} */ (name)]) continue;
            if (kind === "waits" && thread.first.calls) continue; // They are drawn on the calls.
            const tracks = thread.tracks
                .filter((track) => track.kind === kind)
                .sort((a, b) => a.row - b.row);
            for (const track of tracks) {
                const words = track.name ?? (track === tracks[0] ? note : "");
                const row = this.add({height, track, note: words});
                if (kind === "calls" || kind === "waits" || !this.anchors.has(thread))
                    this.anchors.set(thread, row);
            }
        }
        if (first === this.rows.length && heading.fold) this.add({height: NODE_HEIGHT});
        if (first < this.rows.length) Object.assign(this.rows[first], heading);
    }

    /**
     * @param {number} top
     * @param {number} bottom
     */
    between(top, bottom) {
        const {rows} = this;
        return rows.slice(
            firstIndex(rows.length, (index) => rows[index].top + rows[index].height > top),
            firstIndex(rows.length, (index) => rows[index].top >= bottom),
        );
    }

    /** @param {Track} track */
    rowOf(track) {
        return this.trackRows.get(track) ?? this.anchors.get(track.thread);
    }
}
