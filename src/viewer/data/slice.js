// One slice, and the ways to find one: by time, by event id, or as the cause of another.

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

/** @param {Address} address */
export function idOf({rank, thread, event}) {
    return `r${rank}t${thread}e${event}`;
}

/** @param {string} text */
export function parseId(text) {
    const found = /^r(\d+)t(\d+)e(\d+)$/.exec(text.trim());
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

    /** The last slice of this call's wait, if it has one. */
    async wait() {
        const waits = this.thread.first[this.label.kind === "thread" ? "sleeps" : "waits"];
        if (this.track.kind === "waits" || this.track.kind === "idle") return this;
        if (!waits || !["calls", "marks"].includes(this.track.kind) || !this.is("event"))
            return null;
        return withEvent(waits, this.slices.event[this.headRow()]);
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
