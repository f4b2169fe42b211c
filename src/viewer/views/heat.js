// Each rank's time in each activity, so that the ranks which differ stand out.

import {Totals, totalsOf} from "../data/totals.js";
import {element, facts, swatch, titled} from "../dom.js";
import {duration, percent} from "../format.js";
import {SPLIT_TITLES} from "../timeline/describe.js";
import {axisOf, cardWidth, gridOf, scaleKey, scopeOf} from "./parts.js";

/** @typedef {{name: string, colour: string, times: number[], search?: string}} Activity */

const MAX_IN_GROUP = 10;
const ROW_HEIGHT = 20;
const MARGINS = 440; // The names, and the figures on the right. See .heat in style.css.
const GROUPS = {
    calls: "MPI calls",
    phases: "Phases",
    regions: "Regions",
    pairs: "Pairs and intervals",
    functions: "Sampled functions",
};

/**
 * @param {import("../data/run.js").Run} run
 * @param {Totals[]} ranks
 * @returns {[string, Activity[]][]}
 */
function groupsOf(run, ranks) {
    const all = ranks.reduce((sum, totals) => sum.absorb(totals), new Totals(run));
    const splits = ranks.map((totals) => totals.split);
    const split = Object.entries(SPLIT_TITLES)
        .filter(([key]) => key !== "wait" || run.manifest.has_waits)
        .map(([colour, name]) => ({
            name,
            colour,
            times: splits.map((one) => one[/** @type {keyof typeof one} */ (colour)]),
        }));
    return [
        ["All time", split],
        ...Object.entries(GROUPS).map(
            ([kind, title]) =>
                /** @type {[string, Activity[]]} */ ([
                    title,
                    all
                        .listed(kind)
                        .filter(([, {ns}]) => ns)
                        .sort(([, a], [, b]) => b.ns - a.ns)
                        .slice(0, MAX_IN_GROUP)
                        .map(([label]) => ({
                            name: label.short,
                            colour: label.colour,
                            search: `"${label.name}"`,
                            times: ranks.map((totals) => totals.of(kind).get(label)?.ns ?? 0),
                        })),
                ]),
        ),
    ];
}

/** @param {import("../main.js").App} app */
export async function heatView(app) {
    const {run, store} = app;
    const {from, to, ranks, note} = scopeOf(app);
    const totals = await Promise.all(ranks.map((rank) => totalsOf(run, rank.threads, from, to)));
    const width = Math.max(200, cardWidth() - MARGINS);
    const block = (/** @type {string} */ title, /** @type {Activity[]} */ activities) => {
        const most = activities.map(({times}) => times.reduce((a, b) => Math.max(a, b), 0));
        const means = activities.map(({times}) => times.reduce((a, b) => a + b, 0) / times.length);
        const column = (/** @type {string[]} */ texts) =>
            element(
                "div.figures",
                texts.map((text) => element("div", text)),
            );
        return [
            element("h3", title),
            element(
                "div",
                activities.map(({name, colour}) =>
                    titled(element("div.clipped", swatch(colour), name), name),
                ),
            ),
            gridOf({
                columns: ranks.length,
                rows: activities.length,
                width,
                height: activities.length * ROW_HEIGHT,
                shade: (rank, row) =>
                    activities[row].times[rank] ? activities[row].times[rank] / most[row] : null,
                text: (rank, row) => duration(activities[row].times[rank]),
                describe: (rank, row) => [
                    element("h2.name", activities[row].name),
                    facts([
                        [
                            `Rank ${ranks[rank].number}`,
                            `${duration(activities[row].times[rank])}, ${percent(activities[row].times[rank] / (to - from))} of the time`,
                        ],
                        ["Mean", duration(means[row])],
                        ["Node", ranks[rank].host],
                    ]),
                ],
                click: (rank, row) => {
                    store.go({tab: "timeline", search: activities[row].search ?? ""});
                    store.change(app.timeline.camera.uncover(ranks[rank].threads[0]));
                },
            }),
            column(means.map(duration)),
            column(most.map(duration)),
        ];
    };
    if (!ranks.length) return [note];
    return [
        note,
        totals.some((one) => !one.exact) &&
            element(
                "p.note",
                "The page has only sums here, so the edges of the range are estimated.",
            ),
        element(
            "section.card",
            element(
                "div.controls",
                element("h2", "Time by rank and activity"),
                element("span.faint", scaleKey("0", "the most in its row")),
            ),
            element(
                "div.heat-map",
                element("div.figures.faint", "Rank"),
                axisOf(
                    ranks.map((rank) => rank.number),
                    width,
                    "left",
                ),
                element("div.figures.faint", "Mean"),
                element("div.figures.faint", "Most"),
                groupsOf(run, totals)
                    .filter(([, activities]) => activities.length)
                    .flatMap(([title, activities]) => block(title, activities)),
            ),
        ),
    ];
}
