// The side panel: the selected slice with its causes, and where the selected range's time went.

import {idOf, receiveOf} from "../data/slice.js";
import {totalsOf} from "../data/totals.js";
import {button, byId, command, element, fill, titled} from "../dom.js";
import {count, counted, duration, stretch} from "../format.js";
import {Latest} from "../tasks.js";
import {envelopeOf, factsOf, headingOf, largestOf, splitOf, threadName} from "./describe.js";

/** @typedef {import("../data/chain.js").Chain} Chain */
/** @typedef {import("../data/chain.js").Hop} Hop */
/** @typedef {import("../data/slice.js").Slice} Slice */
/** @typedef {import("./selection.js").Selection} Selection */

const HOPS_AT_EACH_END = 12;
const MAX_PARTS = 64;
const MAX_SUMS = 10;

/** @param {() => void} action */
function closer(action) {
    return titled(button("quiet.close", action, "×"), "Close (Esc)");
}

/**
 * @param {Selection} selection
 * @param {Hop} hop
 */
function hopRow(selection, {number, slice, relation}) {
    const row = button(
        "row",
        () => selection.look(slice),
        element("span.faint", count(number)),
        element("span.clipped", slice.label.name, element("span.faint", ` ${relation}`)),
        element("code", slice.id),
    );
    row.setAttribute("aria-current", String(slice === selection.focus));
    return row;
}

/**
 * @param {Selection} selection
 * @param {Chain} chain
 */
function endOf(selection, {hops, next, leavesPage}) {
    const {run} = selection.camera;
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
    const back = titled(
        button(
            "primary",
            () => selection.goBack(1),
            next?.step.message ? "Go to sender" : "Go to cause",
        ),
        "One hop back (B)",
    );
    const origin = titled(
        button("", () => selection.goBack(Infinity), "Go to originator"),
        "All the way back (O)",
    );
    back.disabled = origin.disabled = !selection.canGoBack;
    const rows = (/** @type {Hop[]} */ some) => some.map((hop) => hopRow(selection, hop));
    const skipped = hops[hops.length - 1].number + 1 - 2 * HOPS_AT_EACH_END;
    return [
        element("div.actions", back, origin),
        hops.length > 1 &&
            element(
                "div.hops",
                skipped <= 0
                    ? rows(hops)
                    : [
                          ...rows(hops.slice(0, HOPS_AT_EACH_END)),
                          element("div.faint", `${counted(skipped, "more hop")}`),
                          ...rows(hops.slice(-HOPS_AT_EACH_END)),
                      ],
            ),
        endOf(selection, chain),
    ];
}

/**
 * The messages of a call that handles several.
 * @param {Selection} selection
 * @param {Slice} slice
 */
function partsOf(selection, slice) {
    const parts = slice.family.filter((part) => part.get("label") && envelopeOf(part));
    return (
        parts.length > 1 &&
        element(
            "div.hops",
            element("h3", counted(parts.length, "operation")),
            parts.slice(0, MAX_PARTS).map((part) => {
                const row = button(
                    "row",
                    () => selection.select(part),
                    element("span.clipped", envelopeOf(part)),
                    element("code", part.id),
                );
                row.setAttribute("aria-current", String(part.row === slice.row));
                return row;
            }),
        )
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
        const isCall = focus?.track.kind === "calls" || focus?.track.kind === "nested";
        this.detailsTask.run(
            () => Promise.all([focus?.wait(), focus?.is("sends") ? receiveOf(focus) : null]),
            ([wait, receive]) =>
                fill(
                    byId("details"),
                    status && element("p.end", status),
                    focus && chain
                        ? [
                              closer(() => selection.select(null)),
                              headingOf(focus),
                              factsOf(focus, wait ?? null),
                              receive &&
                                  button(
                                      "link",
                                      () => selection.visit(receive),
                                      focus.track.kind === "marks"
                                          ? "Go to its pick-up"
                                          : "Go to its receive",
                                  ),
                              ...(focus.id ? chainOf(selection, chain) : []),
                              isCall && partsOf(selection, focus),
                          ]
                        : null,
                ),
        );
    }

    showRange() {
        const {camera, store} = this.selection;
        const {rangeFrom: from, rangeTo: to, ranks} = store.state;
        if (this.rangeKey === `${from} ${to} ${ranks}`) return;
        this.rangeKey = `${from} ${to} ${ranks}`;
        this.rangeTask.cancel();
        const heading = [
            closer(() => store.change({rangeFrom: 0, rangeTo: 0})),
            element("h2", `${duration(to - from)} selected`),
            element(
                "p.faint",
                `${stretch(from, to)}, summed over ${counted(camera.layout.ranks.length, "rank")}`,
            ),
        ];
        fill(byId("range"), from < to && heading);
        if (from >= to) return;
        this.rangeTask.run(
            () => totalsOf(camera.run, camera.layout.threads, from, to),
            (totals) =>
                fill(
                    byId("range"),
                    heading,
                    !totals.exact &&
                        element(
                            "p.end",
                            "The page has only sums here, so the edges of the range are estimated.",
                        ),
                    splitOf(totals),
                    largestOf(totals, "calls", ["MPI call", "Calls"], MAX_SUMS),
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
