// The sampled call stacks, outermost at the top. A function's width is its time, running or blocked.

import {eachSlice} from "../data/cover.js";
import {patternOf, spellingsOf} from "../data/patterns.js";
import {button, element, facts, fill, styled, withTip} from "../dom.js";
import {duration, percent} from "../format.js";
import {inkOn} from "../theme.js";
import {card, cardWidth, notes, pageNote, scopeOf, searchBox} from "./parts.js";

const ROW_HEIGHT = 20;
const MIN_NAMED_WIDTH = 30;
const LACKS_SAMPLES =
    "The page lacks the single samples of what is chosen on the timeline, so it cannot show that alone.";

/**
 * Each stack's own time within a scope. Null if the page lacks single samples there.
 * @param {Run} run
 * @param {ReturnType<typeof scopeOf>} scope
 */
async function timesIn(run, {from, to, ranks}) {
    const times = new Float64Array(run.stacks.ns.length);
    const tracks = ranks
        .flatMap((rank) => rank.threads)
        .flatMap((thread) => thread.first.functions ?? []);
    if (!tracks.every((track) => track.isDetailed(from, to))) return null;
    const add = (/** @type {Track} */ track) =>
        eachSlice(track, from, to, (slices, row, ns) => {
            times[slices.column("stack")[row]] += ns;
        });
    await Promise.all(tracks.map(add));
    return times;
}

/**
 * The graph, and a box that highlights functions in it.
 * @param {App} app
 * @param {Float64Array} own
 */
function flamesOf({run, store}, own) {
    const total = own.slice();
    /** @type {number[][]} */
    const children = Array.from(own, () => []);
    for (let node = own.length - 1; node > 0; node--) {
        total[run.stacks.parent[node]] += total[node];
        if (total[node]) children[run.stacks.parent[node]].push(node);
    }
    const graph = element("div.flames");
    const pixels = cardWidth();
    const root = total[store.state.frame] ? store.state.frame : 0;
    let fits = patternOf(store.state.highlight);
    const search = searchBox("Highlight functions", store.state.highlight, (highlight) => {
        store.keep({highlight});
        fits = patternOf(highlight);
        if (total[0]) draw();
    });

    /**
     * @param {number} node
     * @param {number} depth
     * @param {number} left
     * @param {number} width Both as shares of the graph's width.
     */
    function boxOf(node, depth, left, width) {
        const label = run.labels.all[run.stacks.label[node]];
        const name = node ? label.name : "All samples outside MPI";
        const isDim = !fits(spellingsOf(name, label.file, label.place));
        const colour = isDim ? "dim" : node ? label.colour : "compute";
        const share = (/** @type {number} */ ns) => `${duration(ns)}, ${percent(ns / total[0])}`;
        const text = width * pixels > MIN_NAMED_WIDTH && (node ? label.short : name);
        const box = button("", () => store.go({frame: node}), text);
        styled(box, {
            left: `${100 * left}%`,
            width: `${100 * width}%`,
            top: `${depth * ROW_HEIGHT}px`,
            background: `var(--${colour})`,
            color: isDim ? "var(--faint)" : inkOn(colour),
        });
        return withTip(box, () => [
            element("h2.name", name),
            facts([
                ["Total", share(total[node])],
                ["Self", share(own[node])],
                ["Source", label.place],
            ]),
        ]);
    }

    /** `root` gets the whole width. */
    function draw() {
        const callers = [];
        for (let node = root; node;) callers.unshift((node = run.stacks.parent[node]));
        const boxes = callers.map((node, depth) => boxOf(node, depth, 0, 1));
        const leastNs = total[root] / pixels;
        let rows = 0;
        for (const open = [{node: root, depth: callers.length, left: 0}]; open.length;) {
            const {node, depth, left} = /** @type {(typeof open)[0]} */ (open.pop());
            boxes.push(boxOf(node, depth, left, total[node] / total[root]));
            rows = Math.max(rows, depth + 1);
            let next = left;
            for (const child of children[node].sort((a, b) => total[b] - total[a])) {
                if (total[child] >= leastNs) open.push({node: child, depth: depth + 1, left: next});
                next += total[child] / total[root];
            }
        }
        fill(styled(graph, {height: `${rows * ROW_HEIGHT}px`}), boxes);
    }

    if (total[0]) draw();
    return {graph, search, ns: total[0]};
}

/** @param {App} app */
export async function flameView(app) {
    const {run} = app;
    const scope = scopeOf(app);
    const narrowed = scope.isNarrowed ? await timesIn(run, scope) : null;
    const {graph, search, ns} = flamesOf(app, narrowed ?? run.stacks.ns);
    const lacksSamples = scope.isNarrowed && !narrowed;
    const covers = [
        lacksSamples ? pageNote(run) : scope.note,
        ...notes([lacksSamples && LACKS_SAMPLES]),
    ];
    if (!ns) return [...covers, element("p.faint", "There are no samples outside MPI here.")];
    return [
        element(
            "div.controls",
            search,
            element("span.faint", "Click a function to widen it, and the top row to go back."),
        ),
        ...covers,
        run.manifest.stacks_cut &&
            element("p.note", "There are more stacks than fit, so some end at a caller."),
        card(`${duration(ns)} of sampled time`, graph),
    ];
}
