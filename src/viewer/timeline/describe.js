// Words for a slice, and for where a time range went. Tooltips and the side panel share them.

import {STUCK} from "../data/labels.js";
import {bar, element, facts, swatch, tableRow, titled} from "../dom.js";
import {bytes, count, counted, duration, moment, percent, shortName} from "../format.js";

/** @typedef {Parameters<typeof facts>[0][0]} Fact */

const STATES = {
    failed: "failed",
    cancelled: "cancelled",
    wildcard: "wildcard",
    unfinished: "unfinished",
    unbegun: "never begun",
    ambiguous: "ambiguous",
    halfTraced: "one end was not traced",
    gathered: "calls between work, drawn side by side",
};

/** @type {Record<string, string>} */
const LENGTHS = {functions: "Sample of", values: "Held for", memory: "Held for"};

const MAX_CALLERS = 6;

/** @param {{rank: number, thread: number}} address */
export function threadName({rank, thread}) {
    return thread ? `rank ${rank}, thread ${thread}` : `rank ${rank}`;
}

/** @param {Wait} wait */
export function lateName({kind, late}) {
    return kind.startsWith("thread") ? `thread ${late.thread}` : threadName(late);
}

/** @param {Slice} slice */
export function headingOf(slice) {
    const {label} = slice;
    const colour = slice.track.kind === "waits" ? "wait" : label.colour;
    return titled(element("h2.name", swatch(colour), label.short), label.name);
}

/**
 * @param {Slice} slice
 * @returns {Fact[]}
 */
function factsOfCall(slice) {
    const calls = slice.family.reduce((sum, part) => sum + part.get("count"), 0);
    return [
        ["Calls", calls > 1 && `${count(calls)}, folded into one`],
        ["Message", slice.envelope],
        ["On", slice.track.run.manifest.texts[slice.get("communicator")]],
    ];
}

/**
 * @param {Slice} slice
 * @returns {Fact[]}
 */
function factsOfAnnotation(slice) {
    const {slices, row} = slice;
    const {kind} = slice.track;
    const end = {rank: slice.get("peer"), thread: slice.get("peer_thread")};
    const endsElsewhere = kind === "pairs" && threadName(end) !== threadName(slice.address);
    return [
        [
            "Value",
            kind === "memory"
                ? bytes(slices.value(row))
                : kind === "values" && String(slices.value(row)),
        ],
        ["Flow", slice.label.kind === "flow" && (slice.is("sends") ? "hand-off" : "pick-up")],
        [
            kind === "phases" ? "Iteration" : "Id",
            slice.is("numbered") && String(slices.bits(row).getBigUint64(0)),
        ],
        ["Text", slices.text(row)],
        ["Ends on", endsElsewhere && threadName(end)],
    ];
}

/**
 * @param {Slice} slice
 * @param {Wait | null} wait
 */
export function factsOf(slice, wait) {
    const {kind} = slice.track;
    const {site} = slice.family[0];
    const states = Object.entries(STATES).filter(([flag]) =>
        slice.is(/** @type {keyof typeof STATES} */ (flag)),
    );
    const callers = slice.stack.slice(1, 1 + MAX_CALLERS);
    const source = `${site.place && `${site.place} in `}${shortName(site.name)}`;
    return facts([
        [LENGTHS[kind] ?? "Duration", slice.from < slice.to && duration(slice.to - slice.from)],
        ["Waited", wait && `${duration(wait.length)} for ${lateName(wait)} (${wait.kind})`],
        ...(slice.track.hasCalls ? factsOfCall(slice) : factsOfAnnotation(slice)),
        ["Status", states.map(([, words]) => words).join(", ")],
        ["Source", site.name && titled(element("span", source), `${site.name} ${site.file}`)],
        [
            "Callers",
            callers.length > 0 &&
                callers.map((name) => titled(element("div.clipped", shortName(name)), name)),
        ],
        ["Start", moment(slice.from)],
        ["Where", threadName(slice.address)],
        ["Event", slice.id && element("code", slice.id)],
    ]);
}

/**
 * The parts of a thread's time, by colour.
 * @param {Run} run
 * @returns {Record<string, string>}
 */
export function splitTitles({labels, manifest}) {
    return {
        compute: "Computing",
        mpi: manifest.has_waits ? `${labels.callsTitle}, not waiting` : labels.callsTitle,
        ...(manifest.has_waits && {wait: "Waiting"}),
        ...(labels.hasStuck && {stuck: STUCK}),
    };
}

/**
 * What sums of the timeline's rows do not stand for.
 * @param {Pick<Totals, "run" | "exact" | "relays">} totals
 */
export function lacksOf({run, exact, relays}) {
    return [
        !exact && "The page has only sums here, so the edges of the range are estimated.",
        relays > 0 &&
            `Computing, MPI and waiting leave out ${counted(relays, "relay thread")}, whose waits are no loss.`,
        run.summary.estimate?.thinned &&
            "The trace was thinned, so calls, waits and annotations are only those that it kept.",
    ].flatMap((text) => text || []);
}

/** @param {Totals} totals */
export function splitOf(totals) {
    const {split, lifeNs, run} = totals;
    const titles = splitTitles(run);
    if (!(lifeNs > 0)) return null;
    const rows = Object.entries(titles).map(([name, title]) =>
        tableRow("td", [swatch(name), title], duration(split[name]), percent(split[name] / lifeNs)),
    );
    const shares = bar(Object.keys(titles).map((name) => [name, split[name] / lifeNs]));
    return element("div.split", shares, element("table.sums", rows));
}

/**
 * The largest labels of one kind of track.
 * @param {Totals} totals
 * @param {string} kind
 * @param {string[]} headings The title, and with a second, that of a column of counts.
 * @param {number} most
 */
export function largestOf(totals, kind, [title, counts], most) {
    const rows = totals.listed(kind);
    const waits = totals.of("waits");
    const hasWaits = kind === "calls" && waits.size > 0;
    const hasTimes = kind !== "marks";
    if (!rows.length) return null;
    return element(
        `table.sums.${kind}`,
        tableRow("th", title, counts, hasTimes && "Time", hasWaits && "Waiting"),
        rows.slice(0, most).map(([label, sum]) => {
            const row = tableRow(
                "td",
                [swatch(label.colour), label.short],
                counts && count(sum.count),
                hasTimes && duration(sum.ns),
                hasWaits && duration(waits.get(label)?.ns ?? 0),
            );
            titled(row.cells[0], `${label.name} ${label.place}`);
            return row;
        }),
        rows.length > most &&
            element("tr.faint", element("td", `and ${count(rows.length - most)} more`)),
    );
}
