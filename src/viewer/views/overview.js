// The answer: findings, efficiency, utilization over time, and what waits are charged to.

import {placeOf} from "../data/labels.js";
import {pathSearch, searchFor, siteSearch} from "../data/search.js";
import {hangOf, partOf, pathParts} from "../data/summary.js";
import {bar, button, command, element, facts, titled} from "../dom.js";
import {counted, named, percent, rankList, seconds, shortName} from "../format.js";
import {lastSeen} from "./last_seen.js";
import {card, notes, wholeRunNote, wideCard} from "./parts.js";
import {utilization} from "./utilization.js";

const MAX_ROWS = 5;

const EFFICIENCIES = [
    ["parallel", "Parallel efficiency", "The share of all ranks' time that is spent computing"],
    ["load_balance", "Load balance", "The mean rank's computing, against the busiest rank's"],
    ["communication", "Communication", "The share of the run in which the busiest rank computes"],
    ["serialisation", "Serialisation", "What is left of communication on an ideal network"],
    ["transfer", "Transfer", "The run's length on an ideal network, against its real one"],
];

/** For a run with several threads in a rank. */
const OF_THREADS = [
    ["mpi", "MPI", "The share of the ranks' time that is not lost in MPI"],
    ["threads", "Threads", "The share of that in which their threads work"],
    ["thread_serial", "Serial code", "What is left once threads have idled through serial code"],
    ["thread_balance", "Thread balance", "What is left of that once they have waited at barriers"],
    ["thread_synchronisation", "Synchronisation", "What is left after locks and the runtime"],
];

/**
 * What a click on a finding, or on a row of blame, does, if it has something to show.
 * @param {App} app
 * @param {Summary[]} causes
 * @param {Summary} cause
 */
function actionFor({run, guide}, causes, cause) {
    if (cause.worst) return run.manifest.has_waits && (() => guide.showWait(causes, cause));
    return showing(guide, searchFor(run, cause.name ?? cause.function));
}

/**
 * @param {App["guide"]} guide
 * @param {string} search
 */
function showing(guide, search, onPath = false) {
    return search !== "" && (() => guide.showLongest(search, onPath));
}

/** @param {App} app */
function findings(app) {
    const {summary, manifest} = app.run;
    const preamble = notes(manifest.sentences.preamble.split(/\n(?! )/));
    const hang = hangOf(app.run);
    const inMpi = `${Math.round(100 * manifest.shares.mpi)}% of the run is spent in MPI`;
    const headline = element("h2", hang || manifest.sentences.waiting || inMpi);
    return element(
        "section.card.answer",
        hang ? [headline, ...preamble] : [...preamble, headline],
        lastSeen(app),
        !summary.findings &&
            element(
                "p.faint",
                app.run.isTraced
                    ? "The summary has no findings yet. mpiprof merge finishes the analysis."
                    : "This run was recorded with MPIPROF_MODE=profile, so it has no findings and no timeline.",
            ),
        (summary.findings ?? []).map((/** @type {Summary} */ finding) => {
            const action = actionFor(app, summary.findings, finding);
            const content = [
                element("span", finding.text),
                element(
                    "span.saving",
                    finding.saving_s > 0 && [
                        element("b", seconds(finding.saving_s)),
                        finding.is_bound ? "to save at most" : "to save",
                    ],
                    action && element("span.link", "Show the worst"),
                ),
            ];
            return action ? button("finding", action, content) : element("div.finding", content);
        }),
    );
}

/** @param {Summary} summary */
function efficiency({efficiency: figures, ranks}) {
    const hasThreads = ranks.some((/** @type {Summary} */ rank) => rank.busy_threads > 1);
    const [parallel, ...ofMpi] = EFFICIENCIES;
    const [mpi, ...ofThreads] = OF_THREADS;
    const wanted = hasThreads ? [parallel, mpi, ...ofMpi, ...ofThreads] : EFFICIENCIES;
    const known = wanted.filter(([key]) => typeof figures?.[key] === "number");
    const measures = known.map(([key, title, meaning]) => {
        const figure = element("b", `${Math.round(100 * figures[key])}%`);
        const content = [element("span", title), figure, bar([["mpi", figures[key]]])];
        return titled(element(`div.measure.${key}`, content), meaning);
    });
    const note = element(
        "p.faint",
        hasThreads
            ? "Parallel efficiency is MPI times threads, and MPI is load balance times communication."
            : "Parallel efficiency is load balance times communication.",
    );
    return known.length > 0 && card("Efficiency", measures, note);
}

/**
 * @param {string} title
 * @param {string} colour
 * @param {{name: string, note?: string, time: number, action?: (() => unknown) | false}[]} rows
 */
function ranking(title, colour, rows) {
    const most = Math.max(...rows.map((row) => row.time));
    const largest = rows
        .filter((row) => row.time > 0)
        .sort((a, b) => b.time - a.time)
        .slice(0, MAX_ROWS);
    const measures = largest.map(({name, note = "", time, action}) => {
        const words = element("span.clipped", shortName(name), element("span.faint", ` ${note}`));
        const content = [
            titled(words, `${name} ${note}`),
            element("b", seconds(time)),
            bar([[colour, time / most]]),
        ];
        return action ? button("measure", action, content) : element("div.measure", content);
    });
    return largest.length > 0 && card(title, measures);
}

/**
 * The waits of a run that hangs are those that ended, and would lead away from the hang.
 * @param {App} app
 */
function waitRankings(app) {
    const {run, guide} = app;
    const {blame, sites} = run.summary;
    const whereOf = (/** @type {Summary} */ {ranks, threads, among_threads_s: among}) =>
        `on ${named(rankList(ranks ?? []))}${among > 0 && threads?.length ? `, ${named(rankList(threads), "thread")}` : ""}`;
    if (hangOf(run)) return [];
    return [
        ranking(
            "What makes others wait",
            "wait",
            (blame ?? []).map((/** @type {Summary} */ row) => ({
                name: row.function,
                note: whereOf(row),
                time: row.caused_wait_s,
                action: actionFor(app, blame, row),
            })),
        ),
        ranking(
            "Where they wait",
            "wait",
            (sites ?? []).map((/** @type {Summary} */ row) => ({
                name: row.call,
                note: placeOf(row.file, row.line) || shortName(row.function ?? ""),
                time: row.wait_s ?? 0,
                action: showing(guide, siteSearch(run, row)),
            })),
        ),
    ];
}

/** @param {App} app */
function timeRankings({run, guide}) {
    const onPath = pathParts(run.summary).map((part) => ({
        name: part.name,
        note: part.callers ? `under ${shortName(part.callers.split(" < ")[0])}` : "",
        time: part.time_s,
        action: showing(guide, pathSearch(run, part), true),
    }));
    /** @type {Summary[]} */
    const all = run.summary.libraries ?? [];
    return [
        ranking("On the critical path", "mpi", onPath),
        all.some((library) => !library.is_user) &&
            ranking(
                "Time by library",
                "rest",
                all.map(({name, self_s: time}) => ({name, time})),
            ),
    ];
}

/** @param {Run} run */
function caveats(run) {
    const {manifest, summary} = run;
    const share = run.detailedShare;
    const spanNs = (run.to - run.from) * Math.max(share, 1e-4) * 0.8;
    const from = run.detailed.find(([start]) => start === run.from)?.[1] ?? run.from;
    const lines = [
        run.isTraced &&
            share < 1 && [
                `Single events fit in this page for ${percent(share)} of its time. The rest is drawn from sums of all events. A shorter time, or fewer ranks, fits in full:`,
                command(run.commandFor(from, Math.min(run.to, from + spanNs), manifest.ranks)),
            ],
        run.isTraced &&
            !manifest.has_waits && [
                "This run is a pruned copy, so its timeline has no waits and no critical path.",
            ],
        summary.estimate && [
            summary.estimate.thinned
                ? `The timeline has long calls, and every event in ${counted(manifest.time_slices.length, "slice")}. Its Next slice button leads through them.`
                : "The timeline has every event, so its waits can differ from these estimates.",
        ],
        manifest.rowless > 0 && [
            `The timeline leaves out ${counted(manifest.rowless, "annotation")}: a thread has at most ${manifest.most_rows} rows each for regions, pairs and values.`,
        ],
        ...(summary.warnings ?? []).map((/** @type {string} */ text) => [text]),
    ].filter(Boolean);
    return (
        lines.length > 0 &&
        wideCard(
            "Notes",
            lines.map((line) => element("p.note", line)),
        )
    );
}

/** @param {Run} run */
function about({summary: {run, clock}, manifest}) {
    const {links} = manifest.sentences;
    const error = clock?.max_error_s;
    const agreement =
        error === null ? "with an error that is not known" : `which agree within ${seconds(error)}`;
    return wideCard(
        "The run",
        facts([
            ["Command", element("code", run.command)],
            ["Job", [run.job_id, run.started, run.mpi_library].filter(Boolean).join(", ")],
            ["Links", links],
            ["Clocks", clock?.domains > 1 ? `${clock.domains}, ${agreement}` : "One"],
        ]),
    );
}

/** @param {App} app */
export function overviewView(app) {
    const {run} = app;
    return [
        element(
            "div.wide",
            wholeRunNote(run),
            notes([
                !run.isWhole &&
                    `The overview and the tables are of all of it. The other views have only ${partOf(run)}.`,
            ]),
        ),
        findings(app),
        efficiency(run.summary),
        utilization(app),
        ...waitRankings(app),
        ...timeRankings(app),
        caveats(run),
        about(run),
    ];
}
