// Each rank's time in each activity, so that the ranks which differ stand out.

import {labelSearch} from "../data/search.js";
import {Totals, totalsOf} from "../data/totals.js";
import {element, facts, swatch, titled} from "../dom.js";
import {duration, percent} from "../format.js";
import {lacksOf, splitTitles} from "../timeline/describe.js";
import {axisOf, cardWidth, gridOf, notes, scaleKey, scopeOf} from "./parts.js";

/** @typedef {{name: string, colour: string, times: number[], search?: string}} Activity */

const MAX_IN_GROUP = 10;
const ROW_HEIGHT = 20;
const FIGURES_WIDTH = 160; // With the gaps. See .heat-map in style.css.
const MAX_NAMES_WIDTH = 280;
const GROUPS = {
    calls: "Calls",
    constructs: "OpenMP constructs",
    phases: "Phases",
    regions: "Regions",
    pairs: "Pairs and intervals",
    functions: "Sampled functions",
};

/**
 * @param {Totals} all
 * @param {Totals[]} ranks
 */
function groupsOf(all, ranks) {
    const split = Object.entries(splitTitles(all.run)).map(([colour, name]) => ({
        name,
        colour,
        times: ranks.map((one) => one.split[colour]),
    }));
    const largest = (/** @type {string} */ kind) =>
        all
            .listed(kind)
            .filter(([, {ns}]) => ns)
            .slice(0, MAX_IN_GROUP)
            .map(([label]) => ({
                name: label.short,
                colour: label.colour,
                search: labelSearch(label),
                times: ranks.map((totals) => totals.of(kind).get(label)?.ns ?? 0),
            }));
    const groups = Object.entries(GROUPS).map(([kind, title]) => ({
        title,
        activities: largest(kind),
    }));
    return [
        {title: "All time", activities: split},
        ...groups.filter(({activities}) => activities.length),
    ];
}

/** @param {App} app */
export async function heatView(app) {
    const {run, guide} = app;
    const {from, to, ranks, note} = scopeOf(app);
    const totals = await Promise.all(ranks.map((rank) => totalsOf(run, rank.threads, from, to)));
    const all = totals.reduce((sum, one) => sum.absorb(one), new Totals(run));
    const width =
        cardWidth() - FIGURES_WIDTH - Math.min(MAX_NAMES_WIDTH, Math.floor(cardWidth() / 4));
    const block = (/** @type {{title: string, activities: Activity[]}} */ {title, activities}) => {
        const most = activities.map(({times}) => times.reduce((a, b) => Math.max(a, b), 0));
        const means = activities.map(({times}) => times.reduce((a, b) => a + b, 0) / times.length);
        const figure = (/** @type {number} */ ns) => element("div", duration(ns));
        const names = activities.map(({name, colour}) =>
            titled(element("div.clipped", swatch(colour), name), name),
        );
        const nsAt = (/** @type {number} */ rank, /** @type {number} */ row) =>
            activities[row].times[rank];
        return [
            element("h3", title),
            element("div", names),
            gridOf({
                columns: ranks.length,
                rows: activities.length,
                width,
                height: activities.length * ROW_HEIGHT,
                shade: (rank, row) => (nsAt(rank, row) ? nsAt(rank, row) / most[row] : null),
                text: (rank, row) => duration(nsAt(rank, row)),
                describe: (rank, row) => [
                    element("h2.name", activities[row].name),
                    facts([
                        [
                            `Rank ${ranks[rank].number}`,
                            `${duration(nsAt(rank, row))}, ${percent(nsAt(rank, row) / (to - from))} of the time`,
                        ],
                        ["Mean", duration(means[row])],
                        ["Node", ranks[rank].host],
                    ]),
                ],
                click: (rank, row) =>
                    guide.showThread(ranks[rank].threads[0], activities[row].search),
            }),
            element("div.figures", means.map(figure)),
            element("div.figures", most.map(figure)),
        ];
    };
    if (!ranks.length) return [note];
    const numbers = ranks.map((rank) => rank.number);
    return [
        note,
        ...notes(lacksOf(all)),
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
                axisOf(numbers, width, "left"),
                element("div.figures.faint", "Mean"),
                element("div.figures.faint", "Most"),
                groupsOf(all, totals).flatMap(block),
            ),
        ),
    ];
}
