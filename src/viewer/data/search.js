// What a search means: which slices it fits, by anything that the page shows of them.

import {withoutParameters} from "../format.js";
import {NOUNS, placeOf} from "./labels.js";
import {patternOf, quotedIn, spellingsOf} from "./patterns.js";
import {FLAGS, Slice} from "./slice.js";

/** @typedef {import("./labels.js").Noun} Noun */
/** @typedef {import("./patterns.js").Spellings} Spellings */

/** `call "MPI_Send" at "halo.c:12"`, `function "pack" under "exchange < main"`, `region "step"` */
const PRECISE = new RegExp(
    `^(${Object.keys(NOUNS).join("|")}) (".*?")(?: at (".*")| under "(.*)")?$`,
    "s",
);
const ENVELOPE = /\b(rank \d|tag \d|any rank|any tag)|\d (B|[KMG]iB)\b/i;

/** @type {WeakMap<Run, {labels: Spellings[], sites: Spellings[]}>} */
const known = new WeakMap();

/** @param {Run} run */
function spellingsIn(run) {
    const spellings = known.get(run) ?? {
        labels: run.labels.all.map(({name, file, place, short}) =>
            spellingsOf(name, file, place, short),
        ),
        sites: run.manifest.sites.map(([name, file, line]) =>
            spellingsOf(name, file, placeOf(file, line)),
        ),
    };
    known.set(run, spellings);
    return spellings;
}

/**
 * For each stack, whether it has one of the labels below these callers, of which the nearest is first.
 * @param {Run} run
 * @param {ArrayLike<number>} labels
 * @param {string[]} callers
 */
function stacksWith({stacks, labels: {all}}, labels, callers) {
    const isCalledSo = (/** @type {number} */ node) => {
        let found = 0;
        while (found < callers.length && (node = stacks.parent[node]))
            found += Number(withoutParameters(all[stacks.label[node]].name) === callers[found]);
        return found === callers.length;
    };
    const has = new Uint8Array(stacks.parent.length);
    for (let node = 1; node < has.length; node++)
        has[node] =
            has[stacks.parent[node]] || Number(labels[stacks.label[node]] > 0 && isCalledSo(node));
    return has;
}

export class Query {
    /**
     * @param {Run} run
     * @param {string} typed
     */
    constructor(run, typed) {
        const [, noun, text = typed.trim(), site, under] = PRECISE.exec(typed.trim()) ?? [];
        const {labels, sites} = spellingsIn(run);
        const whole = quotedIn(text);
        const isExact =
            whole && [labels, sites].some((all) => all.some(({name}) => name === whole));
        /** @type {(spellings: Spellings) => boolean} */
        const fits = isExact ? ({name}) => name === whole : patternOf(text);
        const kinds = noun ? NOUNS[/** @type {Noun} */ (noun)] : null;
        const fitting = Uint8Array.from(run.labels.all, ({kind, number}) =>
            Number(number && (!kinds || kinds.includes(kind)) && fits(labels[number])),
        );
        const takesCode = !noun || noun === "function";
        const fitsSite = site ? patternOf(site) : takesCode && !under ? fits : () => false;
        const isWholly = (/** @type {string} */ name) =>
            !noun &&
            name !== "" &&
            name.toLowerCase().replaceAll("_", " ") ===
                (whole ?? text).toLowerCase().replaceAll("_", " ");

        this.run = run;
        /** The labels that fit wherever they are, and those that fit only at one of `sites`. */
        this.named = site || under ? new Uint8Array(fitting.length) : fitting;
        this.atSites = site ? fitting : null;
        this.sites = Uint8Array.from(sites, (spellings, number) =>
            Number(number && fitsSite(spellings)),
        );
        this.stacks = stacksWith(run, takesCode ? fitting : [], under?.split(" < ") ?? []);
        this.communicators = run.manifest.texts.map(isWholly);
        this.waitKinds = run.manifest.words.waits.map(isWholly);
        this.fitsText = noun ? null : (/** @type {string} */ shown) => fits(spellingsOf(shown));
        /** @type {Map<string, boolean> | null} Whether each fits, if the text is about them. */
        this.envelopes = !noun && ENVELOPE.test(text) ? new Map() : null;
        this.isOfCode = this.sites.includes(1) || this.stacks.includes(1);
        this.namesLife = run.labels.all.some(
            ({kind, number}) => kind === "life" && this.named[number],
        );
        /** Bins have only labels. These are the named ones, and those of the matches found so far. */
        this.possible = this.named.slice();
    }

    /**
     * Whether a track may have matches that its labels do not tell of.
     * @param {Track} track
     */
    looksInto({kind, hasCalls, hasWaits}) {
        if (hasWaits) return this.waitKinds.includes(true);
        if (hasCalls)
            return this.isOfCode || this.envelopes !== null || this.communicators.includes(true);
        if (kind === "functions" || kind === "constructs") return this.isOfCode;
        return this.fitsText !== null && ["marks", "regions", "pairs"].includes(kind);
    }

    /**
     * A wait in a call has that call's label, and is no second match.
     * @param {Track} track
     * @param {number} label
     */
    names(track, label) {
        const {kind} = this.run.labels.all[label];
        return this.named[label] > 0 && (!track.hasWaits || kind === "gap" || kind === "idle");
    }

    /**
     * Returns the test of each row's message. Wording one is slow, and few differ.
     * @param {Slices} slices
     */
    envelopeTestFor(slices) {
        const {envelopes, fitsText} = this;
        if (!envelopes || !fitsText || !slices.chunk.track.hasCalls) return () => false;
        const [flags, peers, tags, sizes] = ["flags", "peer", "tag", "bytes"].map((name) =>
            slices.column(name),
        );
        return (/** @type {number} */ row) => {
            const key = `${slices.label[row]} ${flags[row]} ${peers[row]} ${tags[row]} ${sizes[row]}`;
            if (!envelopes.has(key)) envelopes.set(key, fitsText(new Slice(slices, row).envelope));
            return envelopes.get(key);
        };
    }

    /**
     * Returns the test for the rows of a chunk. A call fits if any of its parts does.
     * @param {Slices} slices
     * @returns {(row: number) => boolean}
     */
    testFor(slices) {
        const {track} = slices.chunk;
        const {label} = slices;
        const isNamed = (/** @type {number} */ row) => this.names(track, label[row]);
        const looksInto = this.looksInto(track);
        if (track.hasWaits) {
            const [kinds, ends] = ["wait_kind", "count"].map((name) => slices.column(name));
            return (row) => isNamed(row) || (ends[row] > 0 && this.waitKinds[kinds[row]]);
        }
        const [sites, stacks, communicators, texts] = looksInto
            ? ["site", "stack", "communicator", "text_bytes"].map((name) => slices.column(name))
            : [];
        const fitsEnvelope = this.envelopeTestFor(slices);
        const fitsOtherwise = (/** @type {number} */ row) =>
            (this.sites[sites[row]] && (this.atSites?.[label[row]] ?? 1)) ||
            this.stacks[stacks[row]] ||
            this.communicators[communicators[row]] ||
            (texts[row] && this.fitsText?.(slices.text(row))) ||
            fitsEnvelope(row);
        const flags = slices.column("flags");
        return (row) => {
            do if (isNamed(row) || (looksInto && fitsOtherwise(row))) return true;
            while (flags[++row] & FLAGS.part);
            return false;
        };
    }
}

/**
 * The search for a name as the first of these nouns that the timeline has it as. Else empty.
 * @param {Run} run
 * @param {string | null} name
 * @param {Noun[]} nouns
 */
export function searchFor(run, name, nouns = /** @type {Noun[]} */ (Object.keys(NOUNS))) {
    const noun = run.isTraced && name && nouns.find((one) => run.labels.names.get(one)?.has(name));
    return noun ? `${noun} "${name}"` : "";
}

/** @param {Label} label */
export function labelSearch({kind, name}) {
    const [noun = ""] = Object.entries(NOUNS).find(([, kinds]) => kinds.includes(kind)) ?? [];
    return `${noun} "${name}"`.trim();
}

/**
 * For a row of the summary that has a call site.
 * @param {Run} run
 * @param {Summary} site
 */
export function siteSearch(run, site) {
    const search = searchFor(run, site.call, ["call"]);
    const where = placeOf(site.file, site.line) || site.function;
    // The page gives no site to a call from code without a name.
    return search && where && !where.startsWith("[") ? `${search} at "${where}"` : search;
}

/**
 * For a row of the summary that has a function, and perhaps its callers.
 * @param {Run} run
 * @param {string} name
 * @param {string | null} callers
 */
export function functionSearch(run, name, callers = null) {
    const search = searchFor(run, name, ["function"]);
    const names = callers
        ?.split(" < ")
        .map((caller) => withoutParameters(caller.replace(/ \([^()]*:\d+\)$/, "")));
    return search && names?.length ? `${search} under "${names.join(" < ")}"` : search;
}

/**
 * For a function or a call on the critical path.
 * @param {Run} run
 * @param {Summary} part
 */
export function pathSearch(run, {name, callers}) {
    return searchFor(run, name, ["call"]) || functionSearch(run, name, callers);
}
