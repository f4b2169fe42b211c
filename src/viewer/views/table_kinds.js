// The tables of the Tables tab: their rows, their columns, and where a row leads.

import {eachSlice} from "../data/cover.js";
import {placeOf} from "../data/labels.js";
import {functionSearch, pathSearch, searchFor, siteSearch} from "../data/search.js";
import {Slice} from "../data/slice.js";
import {pathParts} from "../data/summary.js";
import {totalsOf} from "../data/totals.js";
import {bar, button, command, element} from "../dom.js";
import {bytes, count, moment, percent, rankList, seconds, shortName, valueText} from "../format.js";
import {lacksOf} from "../timeline/describe.js";
import {notes, pageNote} from "./parts.js";

/**
 * A column with a format holds numbers.
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Summary, run: Run) => any} value
 * @property {(value: number) => Content} [format]
 * @property {(text: string) => string} [shorten]
 */

/** @typedef {(row: Summary, app: App) => (() => unknown) | false} Link For a row's first cell. */

/**
 * @typedef {object} TableKind
 * @property {string} title
 * @property {Column[]} columns
 * @property {Link} [link]
 * @property {(row: Summary, app: App) => Child} [extra] A last cell, with a link of its own.
 * @property {(run: Run) => boolean} [isThere] By default, if the summary's list of its name has rows.
 * @property {(run: Run) => Promise<{rows: Summary[], covers?: Child[]}>} [read] By default, that list.
 */

/** @type {(title: string, key: string, format?: Column["format"]) => Column} */
const column = (title, key, format) => ({title, value: (row) => row[key], format});

/** @type {(title: string, key: string) => Column} */
const functionColumn = (title, key) => ({...column(title, key), shorten: shortName});

/** @param {number} share */
export function shareCell(share) {
    return [bar([["mpi", Math.min(share, 1)]]), element("span.share", percent(share))];
}

/** @type {(key: string, whole?: keyof Manifest["shares"]) => Column} */
const shareOfRun = (key, whole = "calling_s") => ({
    title: "% of run",
    value: (row, {manifest: {shares}}) => (shares[whole] ? row[key] / shares[whole] : 0),
    format: shareCell,
});

/** @type {(searchOf: (run: Run, row: Summary) => string, onPath?: boolean) => Link} */
const toLongest =
    (searchOf, onPath) =>
    (row, {run, guide}) => {
        const search = searchOf(run, row);
        return search !== "" && (() => guide.showLongest(search, onPath));
    };

/** @type {(noun: import("../data/labels.js").Noun) => Link} */
const toNamed = (noun) => toLongest((run, row) => searchFor(run, row.name, [noun]));

/** @type {Link} */
const toThread = ({rank, thread}, {run, guide}) => {
    const found = run.thread(rank, thread ?? 0);
    return found !== undefined && (() => guide.showThread(found));
};

const toFunction = toLongest((run, row) => functionSearch(run, row.name ?? row.function));

/** @type {Column} */
const SOURCE = {title: "Source", value: (row) => placeOf(row.file, row.line) || row.module};
const FUNCTION = functionColumn("Function", "function");
/** @type {Column} */
const CALLERS = {
    ...column("Called from", "callers"),
    shorten: (callers) => callers.split(" < ").map(shortName).join(" < "),
};
const CALLS = column("Calls", "calls", count);
const COUNT = column("Count", "count", count);
const RANK = column("Rank", "rank", String);
const RANKS = column("Ranks", "ranks", count);
const TOTAL = column("Total", "total_s", seconds);
const TOTAL_AND_SHARE = [TOTAL, shareOfRun("total_s")];
const TOTAL_OF_THREADS = [TOTAL, shareOfRun("total_s", "threads_s")];
const SELF = column("Self", "self_s", seconds);
const SELF_AND_TOTAL = [SELF, shareOfRun("self_s", "threads_s"), TOTAL];
const LONGEST = column("Longest", "max_s", seconds);
const IN_MPI = column("In MPI", "mpi_s", seconds);
const MEAN = column("Mean", "mean_s", seconds);
const WAIT = column("Wait", "wait_s", seconds);
const SENT = column("Sent", "bytes", (value) => (value ? bytes(value) : ""));

/** @type {Column[]} */
const SPREAD = [
    {title: "Least per rank", value: (row) => row.per_rank?.min_s, format: seconds},
    {title: "Most per rank", value: (row) => row.per_rank?.max_s, format: seconds},
    {title: "Most on", value: (row) => row.per_rank?.max_rank, format: String},
];
const MOST_ON = SPREAD[2];

/**
 * The summary names only the library of a function that is not the user's.
 * @param {Summary} row
 * @param {Run} run
 */
function libraryOf({library, module}, {summary}) {
    const has = (/** @type {Summary} */ {path}) => module && path?.endsWith(`/${module}`);
    return library ?? summary.libraries?.find(has)?.name;
}

/**
 * A region or a task is drawn under its function's name, and any other construct as a call. One
 * that was always short is not drawn by itself.
 * @param {Run} run
 * @param {Summary} row
 */
function constructSearch(run, row) {
    const place = placeOf(row.file, row.line);
    if (!/^omp (parallel|task)$/.test(row.construct))
        return siteSearch(run, {...row, call: row.construct});
    const isDrawn = run.labels.all.some(
        (label) =>
            `omp ${label.kind}` === row.construct &&
            label.name === row.function &&
            label.place === place,
    );
    return isDrawn ? `construct "${row.function}"${place && ` at "${place}"`}` : "";
}

/**
 * The summary has only the first notes. The page may have more.
 * @param {Run} run
 */
async function readNotes(run) {
    /** @type {Summary[]} */
    const first = run.summary.notes ?? [];
    const tracks = run.threads.flatMap((thread) => thread.first.marks ?? []);
    if (first.length < run.manifest.most_notes) return {rows: first};
    if (!run.isWhole || !tracks.every((track) => track.isDetailed(run.from, run.to))) {
        const words = `Only the first ${count(first.length)} notes of the run. This lists them all:`;
        return {
            rows: first,
            covers: [element("p.covers.note", words, command(run.command("dump", "events")))],
        };
    }
    /** @type {Summary[]} */
    const rows = [];
    for (const track of tracks) {
        await eachSlice(track, run.from, run.to, (slices, row) => {
            const text = slices.text(row);
            const {id: event, label, address, from} = new Slice(slices, row);
            if (text && label.kind === "mark")
                rows.push({event, name: label.name, text, rank: address.rank, time_s: from / 1e9});
        });
    }
    const thinned =
        run.summary.estimate?.thinned &&
        "The trace was thinned, so these are only the notes that it kept.";
    return {
        rows: rows.sort((a, b) => a.time_s - b.time_s),
        covers: [pageNote(run), ...notes([thinned])],
    };
}

/** @param {Run} run */
async function readThreads(run) {
    const totals = await Promise.all(
        run.threads.map((thread) => totalsOf(run, [thread], run.from, run.to)),
    );
    const rows = run.threads.map(({rank, number, isCounted, isRelay, isTeamWorker}, index) => ({
        rank: rank.number,
        thread: number,
        role: isRelay ? "relay" : isTeamWorker ? "OpenMP worker" : number ? "other" : "main",
        ...(isCounted && totals[index].split),
    }));
    const relays = run.threads.filter(({isRelay}) => isRelay).length;
    return {rows, covers: [pageNote(run), ...notes(lacksOf({run, exact: true, relays}))]};
}

/** @type {(title: string, key: string) => Column} */
const inNs = (title, key) => column(title, key, (ns) => seconds(ns / 1e9));

/** @type {Record<string, TableKind>} */
export const TABLES = {
    calls: {
        title: "Calls",
        columns: [
            column("MPI call", "name"),
            CALLS,
            ...TOTAL_AND_SHARE,
            WAIT,
            MEAN,
            LONGEST,
            SENT,
            ...SPREAD,
        ],
        link: toNamed("call"),
    },
    sites: {
        title: "Sites",
        columns: [
            column("MPI call", "call"),
            FUNCTION,
            SOURCE,
            CALLS,
            ...TOTAL_AND_SHARE,
            WAIT,
            MEAN,
            SENT,
            MOST_ON,
        ],
        link: toLongest(siteSearch),
    },
    waits: {
        title: "Waits",
        columns: [
            {title: "Kind of wait", value: ({kind}) => kind.replaceAll("_", " ")},
            column("Wait", "time_s", seconds),
            shareOfRun("time_s", "watched_s"),
        ],
        link: toLongest((run, {kind, time_s: time}) =>
            run.manifest.has_waits && time ? kind.replaceAll("_", " ") : "",
        ),
    },
    blame: {
        title: "Causes",
        columns: [
            functionColumn("Cause of waiting", "function"),
            SOURCE,
            CALLERS,
            {title: "Ranks", value: ({ranks}) => rankList(ranks ?? [])},
            {title: "Threads", value: ({threads}) => rankList(threads ?? [])},
            column("Caused", "caused_wait_s", seconds),
            column("Among threads", "among_threads_s", seconds),
        ],
        link: (row, {run, guide}) =>
            Boolean(row.worst) && run.manifest.has_waits && (() => guide.showWait([row], row)),
    },
    path: {
        title: "Critical path",
        columns: [
            functionColumn("On the critical path", "name"),
            SOURCE,
            CALLERS,
            column("Time", "time_s", seconds),
            column("Imbalance", "imbalance_s", seconds),
        ],
        link: toLongest(pathSearch, true),
        isThere: ({summary}) => pathParts(summary).length > 0,
        read: async ({summary}) => ({rows: pathParts(summary)}),
    },
    constructs: {
        title: "OpenMP",
        columns: [
            column("Construct", "construct"),
            FUNCTION,
            SOURCE,
            COUNT,
            column("Work", "work_s", seconds),
            column("Lost", "total_s", seconds),
            WAIT,
            MOST_ON,
        ],
        link: toLongest(constructSearch),
    },
    regions: {
        title: "Regions",
        columns: [column("Region", "name"), CALLS, ...TOTAL_OF_THREADS, SELF, MEAN, ...SPREAD],
        link: toNamed("region"),
    },
    functions: {
        title: "Functions",
        columns: [
            functionColumn("Function", "name"),
            SOURCE,
            {title: "Library", value: libraryOf},
            ...SELF_AND_TOTAL,
            column("Samples", "samples", count),
            ...SPREAD,
        ],
        link: toFunction,
        extra: ({name, file}, {store}) =>
            button(
                "link",
                () =>
                    store.go({
                        tab: "tree",
                        root: name,
                        file: file ?? "",
                        direction: "up",
                        toggled: "",
                    }),
                "Callers",
            ),
    },
    libraries: {
        title: "Libraries",
        columns: [column("Library", "name"), column("File", "path"), ...SELF_AND_TOTAL, ...SPREAD],
        link:
            ({name}, {store}) =>
            () =>
                store.go({table: "functions", filter: `"${name}"`, sort: "", scroll: 0}),
    },
    off_cpu: {
        title: "Off the CPU",
        columns: [
            FUNCTION,
            column("After", "after"),
            column("Before", "before"),
            column("Region", "region"),
            TOTAL,
            MOST_ON,
        ],
        link: toLongest((run, row) =>
            row.function ? functionSearch(run, "[off-CPU]", row.function) : "",
        ),
    },
    kernel: {
        title: "Kernel",
        columns: [
            FUNCTION,
            SOURCE,
            column("Doing", "action"),
            column("File", "target"),
            TOTAL,
            column("Blocked", "blocked_s", seconds),
            MOST_ON,
        ],
        link: toFunction,
    },
    phases: {
        title: "Phases",
        columns: [
            column("Phase", "name"),
            column("Iterations", "iterations", count),
            ...TOTAL_OF_THREADS,
            MEAN,
            LONGEST,
            IN_MPI,
            WAIT,
            MOST_ON,
        ],
        link: toNamed("phase"),
    },
    marks: {
        title: "Events",
        columns: [column("Event", "name"), COUNT, RANKS],
        link: toNamed("event"),
    },
    values: {
        title: "Values",
        columns: [
            column("Value", "name"),
            COUNT,
            column("Least", "min", valueText),
            column("Mean", "mean", valueText),
            column("Most", "max", valueText),
            column("Not finite", "not_finite", count),
            RANKS,
        ],
        link: toNamed("value"),
    },
    flows: {
        title: "Flows",
        columns: [
            column("Flow", "name"),
            column("Hand-offs", "hand_offs", count),
            column("Pick-ups", "pick_ups", count),
            column("Linked", "linked", count),
            column("Mean delay", "mean_delay_s", seconds),
            column("Longest delay", "max_delay_s", seconds),
        ],
        link: toNamed("flow"),
    },
    notes: {
        title: "Notes",
        columns: [
            column("Event", "name"),
            column("Text", "text"),
            RANK,
            column("Time", "time_s", (time) => moment(time * 1e9, 1e3)),
        ],
        link:
            ({event}, {guide}) =>
            () =>
                guide.showEvent(event),
        read: readNotes,
    },
    ranks: {
        title: "Ranks",
        columns: [
            RANK,
            column("Node", "host"),
            column("Cores", "cores"),
            column("Threads", "threads", count),
            CALLS,
            column("Length", "wall_s", seconds),
            IN_MPI,
            WAIT,
            column("Off the CPU", "off_cpu_s", seconds),
            column("In the kernel", "system_s", seconds),
            column("Page faults", "page_faults", count),
        ],
        link: toThread,
    },
    threads: {
        title: "Threads",
        columns: [
            RANK,
            column("Thread", "thread", String),
            column("Role", "role"),
            inNs("Computing", "compute"),
            inNs("In calls, not waiting", "mpi"),
            inNs("Waiting", "wait"),
        ],
        link: toThread,
        isThere: (run) => run.threads.length > run.ranks.size,
        read: readThreads,
    },
};
