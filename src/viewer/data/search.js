// Finds slices by name, or by the function, file and line that made a call.

import {eachSlice} from "./cover.js";
import {placeOf} from "./labels.js";
import {FLAGS, Slice} from "./slice.js";

/**
 * A text in double quotes must be a whole name or place. Any other may be a part, in any case.
 * @param {string} text
 * @returns {(...names: string[]) => boolean}
 */
function matcherOf(text) {
    const whole = /^"(.*)"$/s.exec(text)?.[1];
    const part = text.trim().toLowerCase();
    return (...names) =>
        names.some((name) =>
            whole === undefined ? name.toLowerCase().includes(part) : name === whole,
        );
}

export class Query {
    /**
     * @param {Run} run
     * @param {string} text A name or a site, or both as `"MPI_Send" at "halo.c:12"`.
     */
    constructor(run, text) {
        const [, call, site] = /^("MPI\w+") at (".*")$/s.exec(text) ?? [];
        const fitsName = matcherOf(call ?? text);
        const fitsSite = matcherOf(site ?? text);
        const {sites, summary} = run.manifest;
        /** @type {{call: string, function: string, file: string, line: number}[]} */
        const callers = summary.sites ?? [];
        const fitting = callers.filter((row) =>
            fitsSite(row.function ?? "", placeOf(row.file, row.line)),
        );
        const calls = new Set(
            fitting.map((row) => row.call).filter((name) => !call || fitsName(name)),
        );
        this.run = run;
        this.named = Uint8Array.from(run.labels.all, ({name, place}) =>
            Number(!call && fitsName(name, place)),
        );
        /** Bins have no sites, so there every call counts that a fitting site makes. */
        this.possible = this.named.map(
            (named, i) => named || Number(calls.has(run.labels.all[i].name)),
        );
        this.sites = Uint8Array.from(sites, ([name, file, line]) =>
            Number(fitsSite(name, placeOf(file, line))),
        );
    }

    /**
     * @param {Slices} slices
     * @param {number} row
     */
    fits(slices, row) {
        const label = slices.label[row];
        return (
            this.named[label] > 0 ||
            (this.possible[label] & this.sites[slices.column("site")[row]]) > 0
        );
    }

    /**
     * The tracks that may have a match, each with the coarsest bins that do.
     * @param {Thread[]} threads
     */
    async candidates(threads) {
        const tracks = threads
            .flatMap((thread) => thread.tracks)
            .filter((track) => track.isSearched);
        const found = await Promise.all(
            tracks.map(async (track) => {
                const bins = await track.root?.get();
                const places = new Set(
                    bins?.bin.filter((_, row) => this.possible[bins.label[row]]),
                );
                return {track, places};
            }),
        );
        return found.filter(({places}) => places.size);
    }

    /**
     * Visits the matches that begin in a time range.
     * @param {Track} track
     * @param {number} from
     * @param {number} to
     * @param {(slices: Slices, row: number) => void} visit
     */
    each(track, from, to, visit) {
        return eachSlice(track, from, to, (slices, row) => {
            const begins = Math.max(slices.from[row], this.run.from) >= from;
            if (begins && this.fits(slices, row) && !(slices.column("flags")[row] & FLAGS.part))
                visit(slices, row);
        });
    }

    /**
     * The match after `start`, or with a direction of -1 before it. It goes round at the ends.
     * @param {Thread[]} threads
     * @param {Slice | number} start A slice, or a time.
     * @param {number} direction
     */
    async next(threads, start, direction) {
        const {run} = this;
        const candidates = await this.candidates(threads);
        const order = new Map(run.tracks.map((track, place) => [track, place]));
        const keyOf = (/** @type {Slices} */ slices, /** @type {number} */ row) => [
            slices.from[row],
            order.get(slices.chunk.track) ?? 0,
            slices.chunk.from,
            row,
        ];
        const isAfter = (/** @type {number[]} */ a, /** @type {number[]} */ b) =>
            direction * (a.map((value, i) => value - b[i]).find(Boolean) ?? 0) > 0;
        const after =
            start instanceof Slice ? keyOf(start.slices, start.headRow()) : [start, -1, 0, 0];
        const startBin = Math.floor((Math.max(after[0], run.from) - run.from) / run.binNs[0]);
        for (let step = 0; step <= run.tileBins; step++) {
            const bin = (startBin + direction * step + run.tileBins) % run.tileBins;
            const from = run.from + bin * run.binNs[0];
            /** @type {{key: number[], slices: Slices, row: number}[]} */
            const best = [];
            const tracks = candidates.filter(({places}) => places.has(bin));
            await Promise.all(
                tracks.map(({track}) =>
                    this.each(track, from, from + run.binNs[0], (slices, row) => {
                        const key = keyOf(slices, row);
                        const isBetter = !best[0] || isAfter(best[0].key, key);
                        if (isBetter && (step || isAfter(key, after))) best[0] = {key, slices, row};
                    }),
                ),
            );
            if (best[0]) return new Slice(best[0].slices, best[0].row);
        }
        return null;
    }

    /** @param {Thread[]} threads */
    async longest(threads) {
        let longestNs = -1;
        /** @type {Slice[]} */
        const best = [];
        for (const {track} of await this.candidates(threads)) {
            await this.each(track, this.run.from, this.run.to, (slices, row) => {
                if (slices.to[row] - slices.from[row] <= longestNs) return;
                longestNs = slices.to[row] - slices.from[row];
                best[0] = new Slice(slices, row);
            });
        }
        return best.at(0) ?? null;
    }
}

/**
 * The search for a row of the summary's `sites`.
 * @param {Summary} site
 */
export function siteSearch(site) {
    return `"${site.call}" at "${placeOf(site.file, site.line) || site.function}"`;
}
