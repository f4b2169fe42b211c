// Leads from the other views to a place on the timeline. One step Back undoes each.

import {longestOf, longestOnPath, waitToShow} from "../data/instances.js";
import {sliceOf} from "../data/matches.js";
import {findSlice, sliceAt} from "../data/slice.js";
import {command} from "../dom.js";
import {rankList} from "../format.js";
import {Latest} from "../tasks.js";
import {NOTHING_SELECTED} from "./selection.js";

/**
 * @typedef {object} Place
 * @property {Slice | null} [slice] To select.
 * @property {() => Partial<State>} [view]
 * @property {Content} [status] Why the page cannot show it.
 */

export class Guide {
    /** @param {Finder} finder */
    constructor(finder) {
        this.finder = finder;
        this.selection = finder.selection;
        this.camera = finder.camera;
        this.run = this.camera.run;
        this.task = new Latest();
        addEventListener("popstate", () => this.task.cancel());
    }

    /**
     * The timeline comes first, since only then is its size known.
     * @param {Partial<State>} changes
     * @param {() => Promise<Place>} find
     */
    lead(changes, find) {
        const {selection} = this;
        const {store} = selection;
        store.go({tab: "timeline", search: "", ranks: "", ...NOTHING_SELECTED, ...changes});
        return this.task.run(find, async ({slice, view, status}) => {
            if (store.state.tab !== "timeline") return;
            if (view) store.change(view());
            if (slice || status) await selection.select(slice ?? null);
            if (status) selection.set({status});
        });
    }

    /**
     * @param {Slice} slice
     * @param {{from: number, to: number}} span
     * @returns {Place}
     */
    placeOf(slice, {from, to} = slice) {
        const {camera} = this;
        return {
            slice,
            view: () => ({...camera.reveal(slice), ...(from < to && camera.around(from, to, 1.5))}),
        };
    }

    /**
     * @param {number} from
     * @param {number} to
     * @param {number[]} ranks
     * @returns {Place}
     */
    elsewhere(from, to, ranks) {
        const text = this.run.commandFor(from, to, rankList(ranks));
        return {
            status: [
                "This page does not have that place. This makes one that does:",
                command(text),
            ],
        };
    }

    /**
     * Shows a wait that a cause explains, and selects the call that waited.
     * @param {Summary[]} causes The findings, or the rows of blame.
     * @param {Summary} cause
     */
    showWait(causes, cause) {
        return this.lead({}, async () => {
            const wait = await waitToShow(this.run, causes, cause);
            if (wait) return {slice: await wait.call(), view: () => this.camera.showWait(wait)};
            const {rank, start_s: start, end_s: end} = cause.worst;
            return this.elsewhere((2 * start - end) * 1e9, (2 * end - start) * 1e9, [
                rank,
                ...(cause.ranks ?? []),
            ]);
        });
    }

    /** @param {string} event */
    showEvent(event) {
        return this.lead({event}, async () => {
            const slice = await findSlice(this.run, event);
            return slice ? this.placeOf(slice) : {};
        });
    }

    /**
     * Highlights all that a search finds, and goes to the longest.
     * @param {string} search
     * @param {boolean} onPath Only time on the critical path counts.
     */
    showLongest(search, onPath = false) {
        return this.lead({search, ...(onPath && {path: 1})}, async () => {
            const matches = await this.finder.matches();
            const stretch =
                matches && ((onPath && (await longestOnPath(matches))) || longestOf(matches));
            if (stretch) return this.placeOf(await sliceOf(stretch), stretch);
            const why = this.run.hasEveryEvent
                ? "The run has no single instance of that. Short ones are only added up."
                : "This page has no single instance of that. It covers only a part of the run.";
            return matches ? {status: why} : {};
        });
    }

    /**
     * Shows a thread's last call, and the time since.
     * @param {{rank: number, thread: number | null}} seen
     */
    showLastSeen({rank, thread: number}) {
        const {run} = this;
        return this.lead({}, async () => {
            const calls = run.thread(rank, number ?? 0)?.first.calls;
            const last = calls?.chunks.at(-1);
            const hasEnd =
                calls &&
                run.to > run.summary.run.wall_s * 1e9 &&
                calls.isDetailed(calls.thread.to - 1, calls.thread.to - 1);
            const slice = hasEnd && last && (await sliceAt(calls, last.to, 0));
            if (slice)
                return this.placeOf(slice, {
                    from: slice.from,
                    to: Math.max(slice.to, calls.thread.to),
                });
            const endNs = run.summary.run.wall_s * 1e9;
            const sinceNs = (run.summary.ranks[rank]?.since_last_call_s ?? 0) * 1e9;
            return this.elsewhere(0.99 * endNs - sinceNs, endNs + 1000, [rank]);
        });
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    showTime(from, to) {
        const {run} = this;
        return this.lead({}, async () =>
            to > run.from && from < run.to
                ? {view: () => this.camera.within(from, to)}
                : this.elsewhere(from, to, [...run.ranks.keys()]),
        );
    }

    /**
     * @param {Thread | undefined} thread
     * @param {string} search
     */
    showThread(thread, search = "") {
        const {ranks} = this.camera.store.state;
        return this.lead({search, ranks}, async () => ({
            view: () => (thread ? this.camera.uncover(thread) : {}),
        }));
    }
}
