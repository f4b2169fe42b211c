// The summary's lists as tables that can be sorted and filtered. A row leads to its longest instance.

import {searchBox} from "./parts.js";
import {placeOf} from "../data/labels.js";
import {siteSearch} from "../data/search.js";
import {bar, button, choice, element, fill, titled} from "../dom.js";
import {bytes, count, moment, percent, seconds, valueText} from "../format.js";

/**
 * A column with a format holds numbers.
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Summary, run: Run) => any} value
 * @property {(value: number) => Content} [format]
 */

const FIRST_ROWS = 200;

/** @type {(title: string, key: string, format?: Column["format"]) => Column} */
const column = (title, key, format) => ({title, value: (row) => row[key], format});

/** @type {(key: string, whole?: "calling_s" | "threads_s") => Column} */
const shareOfRun = (key, whole = "calling_s") => ({
    title: "% of run",
    value: (row, {manifest: {shares}}) => (shares[whole] ? row[key] / shares[whole] : 0),
    format: (share) => [bar([["mpi", Math.min(share, 1)]]), element("span.share", percent(share))],
});

/** @type {Column} */
const SOURCE = {title: "Source", value: (row) => placeOf(row.file, row.line) || row.module};
const CALLS = column("Calls", "calls", count);
const COUNT = column("Count", "count", count);
const RANKS = column("Ranks", "ranks", count);
const TOTAL = column("Total", "total_s", seconds);
const TOTAL_AND_SHARE = [TOTAL, shareOfRun("total_s")];
const TOTAL_OF_THREADS = [TOTAL, shareOfRun("total_s", "threads_s")];
const LONGEST = column("Longest", "max_s", seconds);
const IN_MPI = column("In MPI", "mpi_s", seconds);
const SELF = column("Self", "self_s", seconds);
const MEAN = column("Mean", "mean_s", seconds);
const WAIT = column("Wait", "wait_s", seconds);
const SENT = column("Sent", "bytes", (value) => (value ? bytes(value) : ""));

/** @type {Column[]} */
const SPREAD = [
    {title: "Least per rank", value: (row) => row.per_rank?.min_s, format: seconds},
    {title: "Most per rank", value: (row) => row.per_rank?.max_s, format: seconds},
    {title: "Most on", value: (row) => row.per_rank?.max_rank, format: String},
];

/** @type {Record<string, {title: string, columns: Column[]}>} */
const TABLES = {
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
    },
    sites: {
        title: "Sites",
        columns: [
            column("MPI call", "call"),
            column("Function", "function"),
            SOURCE,
            CALLS,
            ...TOTAL_AND_SHARE,
            WAIT,
            MEAN,
            SENT,
            SPREAD[2],
        ],
    },
    constructs: {
        title: "OpenMP",
        columns: [
            column("Construct", "construct"),
            column("Function", "function"),
            SOURCE,
            COUNT,
            column("Work", "work_s", seconds),
            column("Lost", "total_s", seconds),
            WAIT,
            SPREAD[2],
        ],
    },
    regions: {
        title: "Regions",
        columns: [column("Region", "name"), CALLS, ...TOTAL_OF_THREADS, SELF, MEAN, ...SPREAD],
    },
    functions: {
        title: "Functions",
        columns: [
            column("Function", "name"),
            SOURCE,
            SELF,
            shareOfRun("self_s", "threads_s"),
            TOTAL,
            column("Samples", "samples", count),
            ...SPREAD,
        ],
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
            SPREAD[2],
        ],
    },
    marks: {title: "Events", columns: [column("Event", "name"), COUNT, RANKS]},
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
    },
    notes: {
        title: "Notes",
        columns: [
            column("Event", "name"),
            column("Text", "text"),
            column("Rank", "rank", String),
            column("Time", "time_s", (time) => moment(time * 1e9, 1e3)),
        ],
    },
    ranks: {
        title: "Ranks",
        columns: [
            column("Rank", "rank", String),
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
    },
};

/**
 * `sort` is a column's title, after a minus sign for falling order. Missing values come last.
 * @param {Run} run
 * @param {Summary[]} rows
 * @param {Column[]} columns
 * @param {string} sort
 */
function sorted(run, rows, columns, sort) {
    const chosen = columns.find(({title}) => title === sort.replace(/^-/, ""));
    const direction = sort.startsWith("-") ? -1 : 1;
    if (!chosen) return rows;
    return [...rows].sort((first, second) => {
        const [a, b] = [first, second].map((row) => chosen.value(row, run) ?? null);
        if (a === null || b === null) return Number(a === null) - Number(b === null);
        return direction * (chosen.format ? a - b : a.localeCompare(b, "en", {numeric: true}));
    });
}

/** The filter outlives a change of the order or of the table. */
let filter = "";

/** @param {App} app */
export function tablesView({run, store, timeline}) {
    const {summary} = run;
    const {sort} = store.state;
    const key = Object.hasOwn(TABLES, store.state.table) ? store.state.table : "calls";
    const {columns} = TABLES[key];
    const rows = sorted(run, summary[key] ?? [], columns, sort);

    const headings = columns.map(({title, format}) => {
        const [first, second] = format ? [`-${title}`, title] : [title, `-${title}`];
        const heading = element(
            format ? "th" : "th.text",
            button("", () => store.change({sort: sort === first ? second : first}), title),
        );
        if (sort === first || sort === second)
            heading.setAttribute("aria-sort", sort === title ? "ascending" : "descending");
        return heading;
    });
    const visit = (/** @type {Summary} */ row) =>
        row.event
            ? timeline.showEvent(row.event)
            : timeline.showLongest(key === "sites" ? siteSearch(row) : `"${row.name}"`);
    const lineOf = (/** @type {Summary} */ row) => {
        const cells = columns.map(({value, format}, index) => {
            const content = value(row, run) ?? null;
            if (format) return element("td", content !== null && format(content));
            const isLink = !index && run.canFind(content);
            const shown = isLink ? button("link", () => visit(row), content) : content;
            return titled(element("td.text", shown), content ?? "");
        });
        return element("tr", cells);
    };
    const body = element("tbody");
    const more = element("p.faint");
    const show = (most = FIRST_ROWS) => {
        const texts = columns.filter(({format}) => !format);
        const kept = rows.filter((row) =>
            texts.some(({value}) =>
                `${value(row, run) ?? ""}`.toLowerCase().includes(filter.toLowerCase()),
            ),
        );
        fill(body, kept.slice(0, most).map(lineOf));
        fill(
            more,
            !kept.length && (rows.length ? "No row has that text." : `The run has no ${key}.`),
            kept.length > most &&
                button("link", () => show(Infinity), `Show all ${count(kept.length)} rows`),
        );
    };
    const box = searchBox("Filter", filter, (text) => {
        filter = text;
        show();
    });
    show();
    const titles = Object.fromEntries(
        Object.entries(TABLES)
            .filter(([name]) => name === key || summary[name]?.length)
            .map(([name, {title}]) => [name, title]),
    );
    return [
        element(
            "div.controls",
            choice(titles, key, (table) => store.change({table, sort: ""})),
            box,
            element("span.faint", "The whole run, summed over ranks and threads."),
        ),
        element(
            "section.card",
            element("table.list", element("thead", element("tr", headings)), body),
            more,
        ),
    ];
}
