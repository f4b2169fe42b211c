// Chooses the instance that a row of the summary leads to.

import {eachSlice} from "./cover.js";
import {findMatches} from "./matches.js";
import {functionSearch, Query} from "./search.js";
import {Slice, sliceAt, Wait} from "./slice.js";

/** @typedef {import("./matches.js").Stretch} Stretch */
/** @typedef {{from: number, to: number}} Span */

/** These findings are about time without a core, which is no sleep and has no samples. */
const WITHOUT_SAMPLES = ["machine", "oversubscription"];
const TRIED_STRETCHES = 8;
const GOOD_SHARE = 0.5; // Of the best score.

/** @type {(a: Span, b: Span) => number} */
const overlap = (a, b) => Math.max(0, Math.min(a.to, b.to) - Math.max(a.from, b.from));

/**
 * A sample is preferred to a call that a function only made.
 * @param {Matches} matches
 * @param {(stretch: Stretch) => number} lengthOf
 */
export function longestOf(matches, lengthOf = ({from, to}) => to - from) {
    /** @type {{stretch: Stretch, ns: number}[]} */
    const best = [];
    for (const stretch of matches.stretches()) {
        const ns = lengthOf(stretch);
        const place = stretch.list.track.kind === "functions" ? 0 : 1;
        if (ns > (best[place]?.ns ?? -1)) best[place] = {stretch, ns};
    }
    return best.find(Boolean)?.stretch;
}

/**
 * The match that has most time on the critical path.
 * @param {Matches} matches
 */
export async function longestOnPath(matches) {
    /** @type {Map<Thread, Slices[]>} */
    const paths = new Map();
    for (const {thread} of matches.lists.map(({track}) => track))
        paths.set(
            thread,
            await Promise.all((thread.first.path?.chunks ?? []).map((chunk) => chunk.get())),
        );
    return longestOf(matches, (stretch) => {
        let ns = 0;
        for (const legs of paths.get(stretch.list.track.thread) ?? []) {
            for (let row = legs.firstFrom(stretch.from); legs.from[row] < stretch.to; row++)
                ns += overlap(stretch, {from: legs.from[row], to: legs.to[row]});
        }
        return ns || -1;
    });
}

/**
 * How much of a wait a stretch accounts for. What ran just before the wait began counts half.
 * @param {Wait} wait
 * @param {Stretch} stretch
 */
function explained(wait, stretch) {
    if (wait.lateThread !== stretch.list.track.thread) return 0;
    const before = {from: wait.from - wait.length, to: wait.from};
    return overlap(wait, stretch) + overlap(before, stretch) / 2;
}

/**
 * The wait that a stretch accounts for most.
 * @param {Run} run
 * @param {Stretch} stretch
 */
async function waitFor(run, stretch) {
    const {rank} = stretch.list.track.thread;
    /** @type {{wait: Wait | null, ns: number}} */
    let best = {wait: null, ns: 0};
    for (const track of run.threads.flatMap(({first}) => first.waits ?? [])) {
        await eachSlice(track, stretch.from, 2 * stretch.to - stretch.from, (slices, row) => {
            const wait =
                slices.column("peer")[row] === rank.number && new Wait(new Slice(slices, row));
            if (wait && explained(wait, stretch) > best.ns)
                best = {wait, ns: explained(wait, stretch)};
        });
    }
    return best.wait;
}

/**
 * The samples of a cause on its ranks, the longest stretch first. Where they show it, only those
 * under the callers that the summary names.
 * @param {Run} run
 * @param {Summary} cause
 */
async function stretchesOf(run, {function: code, name = code, kind: finding, callers, fix, ranks}) {
    if (WITHOUT_SAMPLES.includes(finding)) return [];
    const blamed = new Set(ranks);
    const tracks = run.tracks.filter(
        ({kind, thread}) => kind === "functions" && blamed.has(thread.rank.number),
    );
    const subject = fix?.name
        .split(" < ")
        .filter((/** @type {string} */ step) => !name?.startsWith(step));
    for (const under of new Set([callers || subject?.join(" < ") || null, null])) {
        const search = functionSearch(run, name, under);
        const matches = search && (await findMatches(new Query(run, search), tracks));
        if (matches && matches.size)
            return [...matches.stretches()].sort((a, b) => b.to - b.from - (a.to - a.from));
    }
    return [];
}

/**
 * The summary's worst wait for a cause is the longest that the same rank ended at the same call,
 * whatever it ran that time. So this gives the waits in which the samples show the cause itself,
 * the best first. Without samples, there is only the summary's.
 * @param {Run} run
 * @param {Summary} cause A finding, or a row of blame.
 */
async function waitsCausedBy(run, cause) {
    const {worst} = cause;
    const waits = run.thread(worst.rank, worst.thread)?.first.waits;
    const piece = waits && (await sliceAt(waits, Math.round(worst.end_s * 1e9) - 0.5, 1));
    const given = piece ? [new Wait(piece)] : [];
    const stretches = await stretchesOf(run, cause);
    const found = await Promise.all(
        stretches.slice(0, TRIED_STRETCHES).map((one) => waitFor(run, one)),
    );
    const scored = [...given, ...found.flatMap((wait) => wait ?? [])].map((wait) => ({
        wait,
        ns: stretches.reduce((sum, stretch) => sum + explained(wait, stretch), 0),
    }));
    const most = Math.max(...scored.map(({ns}) => ns));
    return scored.filter(({ns}) => ns >= GOOD_SHARE * most).map(({wait}) => wait);
}

/**
 * The wait to show for one of several causes. If it can, each gets one that ends at another time.
 * @param {Run} run
 * @param {Summary[]} causes
 * @param {Summary} wanted
 */
export async function waitToShow(run, causes, wanted) {
    const taken = new Set();
    for (const cause of causes.filter(({worst}) => worst)) {
        const waits = await waitsCausedBy(run, cause);
        const wait = waits.find(({to}) => !taken.has(to)) ?? waits.at(0);
        if (cause === wanted) return wait;
        taken.add(wait?.to);
    }
    return undefined;
}
