// One slice, and the ways to find one: by time, by event id, or as the cause of another.

import {exactBytes} from "../format.js";
import {firstIndex} from "./columns.js";
import {placeOf} from "./labels.js";

/** @typedef {{rank: number, thread: number, event: number}} Address */
/** @typedef {Address & {step: Step, ns: number | null}} Cause */

/** As in src/output/page/slice.h. */
export const FLAGS = {
    event: 1 << 0,
    part: 1 << 1,
    sends: 1 << 2,
    receives: 1 << 3,
    collective: 1 << 4,
    failed: 1 << 5,
    cancelled: 1 << 6,
    wildcard: 1 << 7,
    unfinished: 1 << 8,
    unbegun: 1 << 9,
    ambiguous: 1 << 10,
    halfTraced: 1 << 11,
    gathered: 1 << 12,
    numbered: 1 << 13,
};

const LATE_CALL_SLACK_NS = 1000;

/** @param {Address} address */
export function idOf({rank, thread, event}) {
    return `r${rank}t${thread}e${event}`;
}

/** @param {string} text */
export function parseId(text) {
    const found = /^r(\d+)t(\d+)e(\d+)$/i.exec(text.trim());
    return found && {rank: Number(found[1]), thread: Number(found[2]), event: Number(found[3])};
}

export class Slice {
    /**
     * @param {Slices} slices
     * @param {number} row
     */
    constructor(slices, row) {
        this.slices = slices;
        this.row = row;
        this.track = slices.chunk.track;
        this.thread = this.track.thread;
        const head = this.headRow();
        /** A part has the times of its call. */
        this.from = slices.from[head];
        this.to = slices.to[head];
    }

    headRow() {
        const flags = this.slices.column("flags");
        let {row} = this;
        while (row && flags[row] & FLAGS.part) row--;
        return row;
    }

    /** @param {string} column */
    get(column) {
        return this.slices.column(column)[this.row];
    }

    /** @param {keyof typeof FLAGS} flag */
    is(flag) {
        return (this.get("flags") & FLAGS[flag]) !== 0;
    }

    get label() {
        const {label} = this.slices;
        return this.track.run.labels.all[label[this.row] || label[this.headRow()]];
    }

    /** @returns {Address} */
    get address() {
        const {rank, number} = this.thread;
        return {rank: rank.number, thread: number, event: this.slices.event[this.row]};
    }

    /** Empty if it is no event. */
    get id() {
        return this.is("event") ? idOf(this.address) : "";
    }

    /** What `findSlice` finds it by. The pieces of gathered calls share one id. */
    get key() {
        const {rank, thread} = this.address;
        const {kind, row} = this.track;
        return this.id && !this.is("gathered")
            ? this.id
            : `r${rank}t${thread}-${kind}${row}-${this.from}`;
    }

    /** "to rank 3, tag 7, 4 KiB". The special numbers are those of src/trace/event.h. */
    get envelope() {
        const [peer, tag, size] = ["peer", "tag", "bytes"].map((column) => this.get(column));
        const source = this.label.kind === "access" ? "target is" : "from";
        const role = this.is("collective") ? "root is" : this.is("sends") ? "to" : source;
        const who = peer >= 0 ? `rank ${peer}` : {"-2": "any rank", "-3": "another job"}[peer];
        return [
            who && `${role} ${who}`,
            tag >= 0 ? `tag ${tag}` : tag === -2 && "any tag",
            (size || this.is("sends")) && exactBytes(size),
        ]
            .filter(Boolean)
            .join(", ");
    }

    get site() {
        const [name, file, line] = this.track.run.manifest.sites[this.get("site")];
        return {name, file, place: placeOf(file, line)};
    }

    /** The call and all of its parts. */
    get family() {
        const flags = this.slices.column("flags");
        const family = [new Slice(this.slices, this.headRow())];
        for (let row = family[0].row + 1; flags[row] & FLAGS.part; row++) {
            family.push(Object.assign(Object.create(Slice.prototype), family[0], {row}));
        }
        return family;
    }

    /** Function names, innermost first. */
    get stack() {
        const {stacks, labels} = this.track.run;
        const names = [];
        let node = Math.max(...this.family.map((part) => part.get("stack")).filter(Boolean), 0);
        for (; node; node = stacks.parent[node]) names.push(labels.all[stacks.label[node]].name);
        return names;
    }

    /**
     * What `mpiprof backtrace` gives as the next hop. Null for a slice that is no event.
     * @param {boolean} ofEntry
     * @returns {Cause | null}
     */
    cause(ofEntry = false) {
        const prefix = ofEntry && this.get("entry_step") ? "entry_" : "cause_";
        const step = this.track.run.manifest.steps[this.get(`${prefix}step`)];
        const own = this.address;
        const rank = own.rank + this.get(`${prefix}rank`);
        const thread = own.thread + this.get(`${prefix}thread`);
        const timed = step?.message || rank !== own.rank || thread !== own.thread;
        const ns = timed ? this.slices.to[this.row] - this.get(`${prefix}lead`) : null;
        return step && {step, rank, thread, event: own.event + this.get(`${prefix}event`), ns};
    }

    /** Of a call that completed several receives, the one whose data left last. */
    get decisivePart() {
        const sent = (/** @type {Slice} */ part) => part.cause()?.ns ?? -Infinity;
        const takers = this.family.filter((part) => part.is("receives") || part.is("collective"));
        const fed = takers.filter((part) => part.cause()?.step.message || part.cause()?.step.entry);
        return fed.reduce((best, part) => (sent(part) > sent(best) ? part : best), fed[0] ?? this);
    }

    /** The wait of this call, or the one that this slice is a piece of. */
    async wait() {
        const waits = this.thread.first[this.label.kind === "thread" ? "sleeps" : "waits"];
        if (this.track.hasWaits) return new Wait(this);
        if (!waits || !["calls", "marks"].includes(this.track.kind) || !this.is("event"))
            return null;
        const piece = await withEvent(waits, this.slices.event[this.headRow()]);
        return piece && new Wait(piece);
    }
}

/** A whole wait. On its track it is cut where calls begin and end. */
export class Wait {
    /** @param {Slice} piece */
    constructor(piece) {
        const {run} = piece.track;
        this.piece = piece;
        this.kind = run.manifest.words.waits[piece.get("wait_kind")].replaceAll("_", " ");
        this.length = piece.to - piece.from + piece.get("rest");
        this.to = piece.to + Number(piece.slices.bits(piece.row).getBigUint64(0));
        this.from = this.to - this.length;
        /** Whom it waited for. */
        this.late = {rank: piece.get("peer"), thread: piece.get("peer_thread")};
        this.lateThread = run.thread(this.late.rank, this.late.thread);
    }

    /** The call that waited. A wait in MPI_Finalize has none, and stands for itself. */
    async call() {
        const {piece} = this;
        return (await findEvent(piece.track.run, piece.address))?.decisivePart ?? piece;
    }

    /** The call with whose entry it ended, if the page has that. */
    async lateCall() {
        const calls = this.lateThread?.first.calls;
        return (
            (calls && (await sliceAt(calls, this.to + 0.5, LATE_CALL_SLACK_NS))?.decisivePart) ??
            null
        );
    }
}

/**
 * @param {Track} track
 * @param {number} event
 */
async function withEvent(track, event) {
    const {chunks} = track;
    // An interval is given after the fact, so on its track the events are in no order.
    for (const chunk of track.kind === "pairs" ? chunks : []) {
        const slices = await chunk.get();
        if (slices.event.includes(event)) return new Slice(slices, slices.event.indexOf(event));
    }
    const found = chunks[firstIndex(chunks.length, (index) => chunks[index].lastEvent >= event)];
    if (!found || found.firstEvent > event) return null;
    const slices = found.peek() ?? (await found.get());
    const events = slices.event;
    const row = firstIndex(slices.length, (index) => events[index] >= event);
    return events[row] === event ? new Slice(slices, row) : null;
}

/**
 * Null if the page does not have the event.
 * @param {Run} run
 * @param {Address} address
 */
export async function findEvent(run, {rank, thread, event}) {
    const owner = run.thread(rank, thread);
    for (const track of owner ? [owner.first.calls, ...owner.tracks] : []) {
        const slice = track?.hasEvents ? await withEvent(track, event) : null;
        if (slice?.is("event")) return slice;
    }
    return null;
}

/**
 * Null if the page has no slice with that key.
 * @param {Run} run
 * @param {string} key
 */
export async function findSlice(run, key) {
    const address = parseId(key);
    if (address) return findEvent(run, address);
    const [, rank, thread, kind, row, time] =
        /^r(\d+)t(\d+)-([a-z]+)(\d+)-(-?\d+)$/.exec(key) ?? [];
    const ns = Number(time);
    const track = run
        .thread(Number(rank), Number(thread))
        ?.tracks.find((one) => one.kind === kind && one.row === Number(row));
    for (const chunk of track?.chunksIn(ns, ns) ?? []) {
        const slices = await chunk.get();
        // The parts of a call that ends here come first.
        const found = slices.from.lastIndexOf(ns);
        if (found >= 0) return new Slice(slices, found);
    }
    return null;
}

/**
 * The slice at a time, or else the nearest within `slackNs`.
 * @param {Track} track
 * @param {number} ns
 * @param {number} slackNs
 */
export async function sliceAt(track, ns, slackNs) {
    let best = null;
    for (const chunk of track.chunksIn(ns - slackNs, ns + slackNs)) {
        const slices = await chunk.get();
        const next = slices.firstFrom(ns);
        for (const row of [next - 1, next].filter((index) => index >= 0 && index < slices.length)) {
            const slice = new Slice(slices, new Slice(slices, row).headRow());
            const distance = Math.max(slice.from - ns, ns - slice.to, 0);
            if (distance <= slackNs) [best, slackNs] = [slice, distance];
        }
    }
    return best;
}

/**
 * The event that completed the receive of a send, or picked up a hand-off, if the page has it.
 * @param {Slice} send
 */
export async function receiveOf(send) {
    const id = send.id;
    const {run, kind} = send.track;
    const threads =
        kind === "marks" ? run.threads : (run.ranks.get(send.get("peer"))?.threads ?? []);
    const kinds = kind === "marks" ? [kind] : ["calls", "nested"];
    const chunks = threads.flatMap(({first}) => kinds.flatMap((one) => first[one]?.chunks ?? []));
    for (const chunk of chunks.filter(({reach, to}) => reach <= send.from && to >= send.from)) {
        const slices = await chunk.get();
        const leads = slices.column("cause_lead");
        for (let row = 0; row < slices.length; row++) {
            const slice = slices.to[row] - leads[row] === send.from ? new Slice(slices, row) : null;
            const cause = slice?.is("receives") ? slice.cause() : null;
            if (cause?.step.message && idOf(cause) === id) return slice;
        }
    }
    return null;
}
