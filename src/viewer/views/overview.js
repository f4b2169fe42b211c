// The answer: findings, efficiency, utilization over time, and what waits are charged to.

import {placeOf} from "../data/labels.js";
import {siteSearch} from "../data/search.js";
import {bar, button, command, element, facts, titled} from "../dom.js";
import {counted, percent, rankList, seconds, shortName, timeRange} from "../format.js";
import {card, wideCard} from "./parts.js";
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
 * @param {Summary} row
 */
function actionFor({run, timeline}, {worst, name}) {
    if (!worst) return run.canFind(name) && (() => timeline.showLongest(`"${name}"`));
    const isInTime = worst.end_s * 1e9 >= run.from && worst.start_s * 1e9 < run.to;
    return isInTime && run.thread(worst.rank, worst.thread) && (() => timeline.showWorst(worst));
}

/** @param {App} app */
function findings(app) {
    const {summary} = app.run;
    const {waiting, mpi} = app.run.manifest.shares;
    const preamble = app.run.manifest.sentences.preamble.split(/\n(?! )/).filter(Boolean);
    const headline = `${Math.round(100 * (waiting ?? mpi))}% of the run is spent ${waiting === null ? "in MPI" : "waiting"}`;
    return element(
        "section.card.answer",
        preamble.map((text) => element("p.note", text)),
        element("h2", headline),
        !summary.findings &&
            element(
                "p.faint",
                app.run.isTraced
                    ? "The summary has no findings yet. mpiprof merge finishes the analysis."
                    : "This run was recorded with MPIPROF_MODE=profile, so it has no findings and no timeline.",
            ),
        (summary.findings ?? []).map((/** @type {Summary} */ finding) => {
            const action = actionFor(app, finding);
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
 * @param {{name: string, note?: string, time: number, action?: (() => void) | false}[]} rows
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

/** @param {App} app */
function rankings(app) {
    const {blame, critical_path: path, sites} = app.run.summary;
    return [
        ranking(
            "What makes others wait",
            "wait",
            (blame ?? []).map((/** @type {Summary} */ row) => ({
                name: row.function,
                note: `on ${row.ranks?.length === 1 ? "rank" : "ranks"} ${rankList(row.ranks ?? [])}`,
                time: row.caused_wait_s,
                action: actionFor(app, row),
            })),
        ),
        ranking(
            "Where they wait",
            "wait",
            (sites ?? []).map((/** @type {Summary} */ row) => ({
                name: row.call,
                note: placeOf(row.file, row.line) || shortName(row.function ?? ""),
                time: row.wait_s ?? 0,
                action: row.function && (() => app.timeline.showLongest(siteSearch(row))),
            })),
        ),
        ranking(
            "On the critical path",
            "mpi",
            [...(path?.functions ?? []), ...(path?.calls ?? [])].map((row) => ({
                name: row.name,
                time: row.time_s,
                action: () => app.store.go({tab: "timeline", path: 1}),
            })),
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
        !run.isWhole && [
            `The timeline, messages, flame graph and heat map have the ranks ${rankList(run.ranks.keys())} from ${timeRange(run.from, run.to)}. The overview and the tables are those of the whole run.`,
        ],
        run.isTraced &&
            share < 1 && [
                `Single events fit in this page for ${percent(share)} of its time. The rest is drawn from sums of all events. A shorter time, or fewer ranks, fits in full:`,
                command(run.commandFor(from, Math.min(run.to, from + spanNs), manifest.ranks)),
            ],
        run.isTraced &&
            !manifest.has_waits && [
                "This run is a pruned copy, so its timeline has no waits and no critical path.",
            ],
        manifest.rowless > 0 && [
            `The timeline leaves out ${counted(manifest.rowless, "annotation")}: a thread has at most ${manifest.most_rows} rows each for regions, pairs and values.`,
        ],
        ...(summary.warnings ?? []).map((/** @type {string} */ text) => [text]),
    ].filter(Boolean);
    const notes = lines.map((line) => element("p.note", line));
    return notes.length > 0 && wideCard("Notes", notes);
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
        findings(app),
        efficiency(run.summary),
        utilization(app),
        ...rankings(app),
        caveats(run),
        about(run),
    ];
}
