// The search box: highlights what matches, and steps from one match to the next.

import {Query} from "../data/search.js";
import {findEvent, parseId} from "../data/slice.js";
import {totalsOf} from "../data/totals.js";
import {byId} from "../dom.js";
import {count} from "../format.js";
import {Latest} from "../tasks.js";

export class Finder {
    /** @param {import("./selection.js").Selection} selection */
    constructor(selection) {
        this.selection = selection;
        this.camera = selection.camera;
        this.box = /** @type {HTMLInputElement} */ (byId("search"));
        /** @type {Query | null} */
        this.query = null;
        this.key = "";
        /** @type {{ranks: string, totals: ReturnType<typeof totalsOf>} | null} Of the whole run. */
        this.summed = null;
        this.counting = new Latest();
        this.stepping = new Latest();
        this.box.addEventListener("input", () => selection.store.change({search: this.box.value}));
        this.box.addEventListener(
            "keydown",
            (key) => key.key === "Enter" && this.step(key.shiftKey ? -1 : 1),
        );
    }

    /** @param {string} text */
    say(text) {
        byId("matches").textContent = text;
    }

    sync() {
        const {run, layout, store} = this.camera;
        const {search, ranks} = store.state;
        if (this.key === `${ranks} ${search}`) return;
        this.key = `${ranks} ${search}`;
        if (this.box.value !== search) this.box.value = search;
        const query = search.trim() && !parseId(search) ? new Query(run, search) : null;
        this.query = query;
        this.counting.cancel();
        this.say("");
        if (!query) return;
        if (this.summed?.ranks !== ranks)
            this.summed = {ranks, totals: totalsOf(run, layout.threads, run.from, run.to)};
        const {totals} = this.summed;
        this.counting.run(
            async () => this.tally(query, layout.threads, await totals),
            (text) => this.say(text),
        );
    }

    /**
     * Names are counted from the bins, which have all events. Sites need the single events.
     * @param {Query} query
     * @param {Thread[]} threads
     * @param {Totals} totals Theirs.
     */
    async tally(query, threads, totals) {
        const {run} = this.camera;
        const kinds = new Set(run.tracks.flatMap((track) => (track.isSearched ? track.kind : [])));
        let found = 0;
        let bySite = false;
        for (const [{number}, sum] of [...kinds].flatMap((kind) => [...totals.of(kind)])) {
            found += sum.count * query.named[number];
            bySite ||= query.possible[number] > query.named[number];
        }
        for (const {track} of bySite ? await query.candidates(threads) : []) {
            await query.each(track, run.from, run.to, (slices, row) => {
                if (!query.named[slices.label[row]]) found += slices.column("count")[row];
            });
        }
        return found
            ? `${count(found)}${bySite && run.detailedShare < 1 ? " or more" : ""} found`
            : "None found";
    }

    /** @param {number} direction */
    step(direction) {
        this.sync();
        const {query, selection, camera} = this;
        const address = parseId(this.box.value);
        const {from, to} = camera.axis;
        const {run, layout} = camera;
        const {focus} = selection;
        const start = focus && focus.to >= from && focus.from <= to ? focus : from;
        const missing = run.detailedShare < 1 || address ? "Not in this page" : "None found";
        this.stepping.run(
            async () =>
                address ? findEvent(run, address) : query?.next(layout.threads, start, direction),
            (slice) => (slice ? selection.visit(slice) : (address || query) && this.say(missing)),
        );
    }
}
