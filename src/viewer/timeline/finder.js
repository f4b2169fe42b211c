// The search box: highlights what matches, and steps from one match to the next.

import {findMatches} from "../data/matches.js";
import {Query} from "../data/search.js";
import {findSlice, parseId} from "../data/slice.js";
import {totalsOf} from "../data/totals.js";
import {byId, listenToBox} from "../dom.js";
import {count} from "../format.js";
import {Latest} from "../tasks.js";
import {NOTHING_SELECTED} from "./selection.js";

/**
 * How many events have the names that a query fits. Bins count them even where the page has no single ones.
 * @param {Query} query
 * @param {Thread[]} threads
 */
async function countNamed(query, threads) {
    const {run} = query;
    const totals = await totalsOf(run, threads, run.from, run.to);
    let found = 0;
    for (const track of new Map(run.tracks.map((one) => [one.kind, one])).values()) {
        for (const [{number}, sum] of totals.of(track.kind))
            found += query.names(track, number) ? sum.count : 0;
    }
    return found;
}

export class Finder {
    /**
     * @param {import("./selection.js").Selection} selection
     * @param {() => void} onFound
     */
    constructor(selection, onFound) {
        this.selection = selection;
        this.camera = selection.camera;
        this.onFound = onFound;
        this.box = /** @type {HTMLInputElement} */ (byId("search"));
        this.key = "";
        /** @type {Query | null} */
        this.query = null;
        /** @type {{matches: Matches, inAll: number} | null} */
        this.found = null;
        /** @type {Promise<unknown>} */
        this.searched = Promise.resolve();
        this.searching = new Latest();
        this.stepping = new Latest();
        listenToBox(this.box, (search) => selection.store.change({search}));
        this.box.addEventListener(
            "keydown",
            (key) => key.key === "Enter" && this.step(key.shiftKey ? -1 : 1),
        );
        selection.listeners.push(() => this.tell());
    }

    /** "3 of 7" */
    get words() {
        const {run, store} = this.camera;
        const {focus} = this.selection;
        if (!this.found) return this.query ? "Searching…" : "";
        const {matches, inAll} = this.found;
        const place = focus ? matches.placeOf(focus) : 0;
        const size = matches.size ? count(matches.size) : "None";
        return [
            place ? `${count(place)} of ${size}` : `${size} found`,
            !matches.size && store.state.ranks.trim()
                ? " on these ranks"
                : run.hasEveryEvent
                  ? ""
                  : " in this page",
            inAll > matches.size ? `, and ${count(inAll)} with its sums` : "",
        ].join("");
    }

    tell() {
        byId("matches").textContent = this.words;
    }

    sync() {
        const {run, layout, store} = this.camera;
        const {search, ranks} = store.state;
        if (this.box.value !== search) this.box.value = search;
        if (this.key === `${ranks} ${search}`) return;
        this.key = `${ranks} ${search}`;
        const query = search.trim() && !parseId(search) ? new Query(run, search) : null;
        this.query = query;
        this.found = null;
        this.tell();
        const tracks = layout.threads.flatMap((thread) => thread.tracks);
        this.searched = this.searching.run(
            async (isCurrent) => {
                const matches = query && (await findMatches(query, tracks, isCurrent));
                const inAll =
                    query && matches && run.detailedShare < 1
                        ? await countNamed(query, layout.threads)
                        : 0;
                return matches && {matches, inAll};
            },
            (found) => {
                this.found = found;
                this.tell();
                this.onFound();
            },
        );
    }

    /** Those of the present search. Undefined if it is given up meanwhile. */
    async matches() {
        const {key} = this;
        await this.searched;
        return key === this.key ? this.found?.matches : undefined;
    }

    /** @param {number} direction */
    step(direction) {
        const {selection, camera} = this;
        const {run, store} = camera;
        const id = parseId(store.state.search) && store.state.search.trim().toLowerCase();
        const {from, to} = camera.axis;
        const {focus} = selection;
        const start =
            focus && focus.to >= from && focus.from <= to
                ? focus
                : from > run.from
                  ? from
                  : -Infinity;
        this.stepping.run(
            async () => (id ? findSlice(run, id) : (await this.matches())?.next(start, direction)),
            (slice) => {
                if (slice) selection.visit(slice);
                else if (id) store.change({...NOTHING_SELECTED, event: id});
            },
        );
    }
}
