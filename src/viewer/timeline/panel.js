// The side panel: the selected slice with its causes, and where the selected range's time went.

import {idOf, receiveOf} from "../data/slice.js";
import {totalsOf} from "../data/totals.js";
import {button, byId, command, element, marked, refill, titled} from "../dom.js";
import {count, counted, duration, timeRange} from "../format.js";
import {Latest} from "../tasks.js";
import {factsOf, headingOf, lacksOf, largestOf, splitOf, threadName} from "./describe.js";
import {meanwhileOf} from "./meanwhile.js";
import {waitBesideChain} from "./selection.js";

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
        command(run.command("backtrace", `${hops[0].slice.id} --hops all`)),
    );
}

/**
 * @param {Selection} selection
 * @param {Chain} chain
 */
async function chainOf(selection, chain) {
    const {hops, next} = chain;
    const isLast = selection.place === hops.length - 1;
    const isBeside = !selection.place && (await waitBesideChain(hops[0].slice));
    const toSender = isLast && next?.step.message;
    const back = button(
        "primary",
        () => selection.goToCause(),
        toSender && !isBeside ? "Go to sender" : "Go to cause",
    );
    const origin = button("", () => selection.extend(Infinity), "Go to originator");
    origin.disabled = !selection.canGoBack;
    back.disabled = origin.disabled && isLast && !isBeside;
    if (!hops[0].slice.id) return [isBeside && element("div.actions", back)];
    const skipped = hops[hops.length - 1].number + 1 - 2 * HOPS_AT_EACH_END;
    const shown =
        skipped > 0 ? [...hops.slice(0, HOPS_AT_EACH_END), ...hops.slice(-HOPS_AT_EACH_END)] : hops;
    const rows = shown.map((hop) => {
        const {number, slice, relation} = hop;
        const name = element(
            "span.clipped",
            slice.label.name,
            element("span.faint", ` ${relation}`),
        );
        const content = [element("span.faint", count(number)), name, element("code", slice.id)];
        const row = button("row", () => selection.look(hop), content);
        return marked(/** @type {HTMLElement} */ (row), "current", slice === selection.focus);
    });
    if (skipped > 0)
        rows.splice(HOPS_AT_EACH_END, 0, element("div.faint", counted(skipped, "more hop")));
    return [
        element(
            "div.actions",
            titled(back, "One hop back (B)"),
            isBeside && toSender && button("", () => selection.extend(1), "Go to sender"),
            titled(origin, "All the way back (O)"),
        ),
        hops.length > 1 && element("div.hops", rows),
        !(isBeside && isLast) && endOf(chain),
    ];
}

/**
 * The messages of a call that handles several.
 * @param {Selection} selection
 * @param {Slice} slice
 */
function partsOf(selection, slice) {
    const parts = slice.family.filter((part) => part.get("label") && part.envelope);
    const rows = parts.slice(0, MAX_PARTS).map((part) => {
        const content = [element("span.clipped", part.envelope), element("code", part.id)];
        const row = button("row", () => selection.select(part), content);
        return marked(row, "current", part.row === slice.row);
    });
    return (
        parts.length > 1 &&
        element("div.hops", element("h3", counted(parts.length, "operation")), rows)
    );
}

/**
 * The wait that the selected slice has ended, if that is how it was come to.
 * @param {Selection} selection
 */
async function waitEnded({wait, chain, place, focus}) {
    const before = await chain?.hops[place - 1]?.slice.wait();
    return before && before.lateThread === focus?.thread ? before : place > 0 ? null : wait;
}

/**
 * @param {Selection} selection
 * @param {Wait} wait
 */
async function waiterOf(selection, wait) {
    const call = await wait.call();
    const link = button(
        "link",
        () => selection.visit(call),
        `${call.label.short} on ${threadName(call.address)}`,
    );
    return element(
        "p.remark.waiter",
        link,
        ` waited ${duration(wait.length)} for this (${wait.kind}).`,
    );
}

/** @param {Selection} selection */
async function detailsOf(selection) {
    const {focus, chain} = selection;
    const ended = await waitEnded(selection);
    const own = (await focus?.wait()) ?? null;
    const wait = ended ?? own;
    const receive = focus?.is("sends") && (await receiveOf(focus));
    const words = focus?.track.kind === "marks" ? "Go to its pick-up" : "Go to its receive";
    if (!focus && !wait) return [];
    return [
        closer(() => selection.select(null)),
        focus ? headingOf(focus) : wait && element("h2", threadName(wait.late)),
        focus && factsOf(focus, own),
        receive && button("link", () => selection.visit(receive), words),
        ended && (await waiterOf(selection, ended)),
        ...(chain ? await chainOf(selection, chain) : []),
        wait && (await meanwhileOf(wait)),
        focus?.track.hasCalls && partsOf(selection, focus),
    ];
}

export class Panel {
    /** @param {Selection} selection */
    constructor(selection) {
        this.selection = selection;
        this.detailsTask = new Latest();
        this.rangeTask = new Latest();
        this.rangeKey = "";
        selection.listeners.push(() => this.showDetails());
    }

    showDetails() {
        const {selection} = this;
        const {status} = selection;
        this.detailsTask.run(
            () => detailsOf(selection),
            (content) => refill(byId("details"), status && element("p.end", status), content),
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
        refill(byId("range"), from < to && heading);
        if (from >= to) return;
        this.rangeTask.run(
            () => totalsOf(camera.run, camera.layout.threads, from, to),
            (totals) =>
                refill(
                    byId("range"),
                    heading,
                    lacksOf(totals).map((text) => element("p.remark", text)),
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
