// The side panel: the selected slice with its causes, and where the selected range's time went.

import {idOf, receiveOf} from "../data/slice.js";
import {totalsOf} from "../data/totals.js";
import {button, byId, command, element, fill, marked, titled} from "../dom.js";
import {count, counted, duration, timeRange} from "../format.js";
import {Latest} from "../tasks.js";
import {
    envelopeOf,
    ESTIMATED,
    factsOf,
    headingOf,
    largestOf,
    splitOf,
    threadName,
} from "./describe.js";

/** @typedef {import("./selection.js").Selection} Selection */

const HOPS_AT_EACH_END = 12;
const MAX_PARTS = 64;
const MAX_SUMS = 10;

/** @param {() => void} action */
function closer(action) {
    return titled(button("quiet.close", action, "×"), "Close (Esc)");
}

/** @param {Chain} chain */
function endOf({hops, next, leavesPage}) {
    const {run} = hops[0].slice.track;
    if (!next) return null;
    if (next.step.end) return element("p.end", `End: ${next.step.end} (${next.step.detail}).`);
    const words = `Next: ${next.step.relation}, ${idOf(next)} on ${threadName(next)}.`;
    if (!leavesPage) return element("p.end.faint", words);
    return element(
        "p.end",
        `${words} This page does not have it. For the whole chain:`,
        command(`mpiprof backtrace ${run.manifest.folder} ${hops[0].slice.id} --hops all`),
    );
}

/**
 * @param {Selection} selection
 * @param {Chain} chain
 */
function chainOf(selection, chain) {
    const {hops, next} = chain;
    const words = next?.step.message ? "Go to sender" : "Go to cause";
    const back = button("primary", () => selection.goBack(1), words);
    const origin = button("", () => selection.goBack(Infinity), "Go to originator");
    back.disabled = origin.disabled = !selection.canGoBack;
    const skipped = hops[hops.length - 1].number + 1 - 2 * HOPS_AT_EACH_END;
    const shown =
        skipped > 0 ? [...hops.slice(0, HOPS_AT_EACH_END), ...hops.slice(-HOPS_AT_EACH_END)] : hops;
    const rows = shown.map(({number, slice, relation}) => {
        const name = element(
            "span.clipped",
            slice.label.name,
            element("span.faint", ` ${relation}`),
        );
        const content = [element("span.faint", count(number)), name, element("code", slice.id)];
        const row = button("row", () => selection.look(slice), content);
        return marked(/** @type {HTMLElement} */ (row), "current", slice === selection.focus);
    });
    if (skipped > 0)
        rows.splice(HOPS_AT_EACH_END, 0, element("div.faint", counted(skipped, "more hop")));
    return [
        element(
            "div.actions",
            titled(back, "One hop back (B)"),
            titled(origin, "All the way back (O)"),
        ),
        hops.length > 1 && element("div.hops", rows),
        endOf(chain),
    ];
}

/**
 * The messages of a call that handles several.
 * @param {Selection} selection
 * @param {Slice} slice
 */
function partsOf(selection, slice) {
    const parts = slice.family.filter((part) => part.get("label") && envelopeOf(part));
    const rows = parts.slice(0, MAX_PARTS).map((part) => {
        const content = [element("span.clipped", envelopeOf(part)), element("code", part.id)];
        const row = button("row", () => selection.select(part), content);
        return marked(row, "current", part.row === slice.row);
    });
    return (
        parts.length > 1 &&
        element("div.hops", element("h3", counted(parts.length, "operation")), rows)
    );
}

export class Panel {
    /** @param {Selection} selection */
    constructor(selection) {
        this.selection = selection;
        this.detailsTask = new Latest();
        this.rangeTask = new Latest();
        this.rangeKey = "";
    }

    showDetails() {
        const {selection} = this;
        const {focus, chain, status} = selection;
        const details = async () => {
            if (!focus || !chain) return [];
            const {kind} = focus.track;
            const receive = focus.is("sends") && (await receiveOf(focus));
            const words = kind === "marks" ? "Go to its pick-up" : "Go to its receive";
            return [
                closer(() => selection.select(null)),
                headingOf(focus),
                factsOf(focus, await focus.wait()),
                receive && button("link", () => selection.visit(receive), words),
                ...(focus.id ? chainOf(selection, chain) : []),
                (kind === "calls" || kind === "nested") && partsOf(selection, focus),
            ];
        };
        this.detailsTask.run(details, (content) =>
            fill(byId("details"), status && element("p.end", status), content),
        );
    }

    showRange() {
        const {camera, store} = this.selection;
        const {rangeFrom: from, rangeTo: to, ranks} = store.state;
        if (this.rangeKey === `${from} ${to} ${ranks}`) return;
        this.rangeKey = `${from} ${to} ${ranks}`;
        this.rangeTask.cancel();
        const summed = counted(camera.layout.ranks.length, "rank");
        const heading = [
            closer(() => store.change({rangeFrom: 0, rangeTo: 0})),
            element("h2", `${duration(to - from)} selected`),
            element("p.faint", `${timeRange(from, to)}, summed over ${summed}`),
        ];
        fill(byId("range"), from < to && heading);
        if (from >= to) return;
        this.rangeTask.run(
            () => totalsOf(camera.run, camera.layout.threads, from, to),
            (totals) =>
                fill(
                    byId("range"),
                    heading,
                    !totals.exact && element("p.end", ESTIMATED),
                    splitOf(totals),
                    largestOf(totals, "calls", ["Call", "Calls"], MAX_SUMS),
                    largestOf(totals, "constructs", ["OpenMP construct", "Count"], MAX_SUMS),
                    largestOf(totals, "phases", ["Phase", "Iterations"], MAX_SUMS),
                    largestOf(totals, "regions", ["Region", "Calls"], MAX_SUMS),
                    largestOf(totals, "pairs", ["Pair", "Calls"], MAX_SUMS),
                    largestOf(totals, "marks", ["Event", "Count"], MAX_SUMS),
                    largestOf(totals, "functions", ["Sampled function"], MAX_SUMS),
                    element(
                        "div.actions",
                        button("", () => store.go(camera.around(from, to, 0.02)), "Zoom in"),
                        button("", () => store.go({tab: "heat"}), "Heat map"),
                        button("", () => store.go({tab: "flame"}), "Flame graph"),
                    ),
                ),
        );
    }
}
