// Moves the view: zooming, panning, and bringing a slice into sight wherever it is.

import {byId} from "../dom.js";
import {clamp, parseRankList, rankList} from "../format.js";
import {Axis, GUTTER} from "./frame.js";
import {Layout, nodeKey, TRACKS} from "./rows.js";

const MIN_SPAN_NS = 100;
const MIN_SEEN_PIXELS = 3;
const ROOM_AROUND_ROWS = 140;

export class Camera {
    /**
     * @param {Run} run
     * @param {Store} store
     */
    constructor(run, store) {
        this.run = run;
        this.store = store;
        this.scroller = byId("scroller");
        /** @type {{key: string, layout: Layout} | null} */
        this.cached = null;
    }

    get height() {
        return Math.max(this.scroller.clientHeight, 1);
    }

    get axis() {
        const {run} = this;
        const {from, to} = this.store.state;
        const span = from < to ? this.within(from, to) : run;
        const width = Math.max(this.scroller.clientWidth - GUTTER, 1);
        return new Axis(run, span.from < span.to ? span : run, width);
    }

    get layout() {
        return this.layoutOf(this.store.state);
    }

    get top() {
        return this.scrolledTo(this.store.state.top);
    }

    /**
     * The nearest that the scroll bar allows.
     * @param {number} top
     * @param {Layout} layout
     */
    scrolledTo(top, layout = this.layout) {
        return Math.round(clamp(top, 0, layout.height - this.height));
    }

    /** @param {State} state */
    layoutOf(state) {
        const {ranks, layout, folded, annotations, memory, functions} = state;
        const key = [ranks, layout, folded, annotations, memory, functions, this.height].join(" ");
        if (this.cached?.key !== key)
            this.cached = {key, layout: new Layout(this.run, state, this.height)};
        return this.cached.layout;
    }

    /**
     * The nearest view that the page's time allows.
     * @param {number} from
     * @param {number} to
     */
    within(from, to) {
        const {run} = this;
        const span = Math.round(Math.max(to - from, MIN_SPAN_NS));
        if (span >= run.to - run.from) return {from: 0, to: 0};
        from = Math.round(clamp((from + to - span) / 2, run.from, run.to - span));
        return {from, to: from + span};
    }

    /**
     * @param {number} factor Above 1 shows more time.
     * @param {number} x The place that stays where it is.
     */
    zoom(factor, x = this.axis.width / 2) {
        const {from, to} = this.axis;
        const ns = this.axis.ns(x);
        factor = Math.max(factor, MIN_SPAN_NS / (to - from));
        this.store.change(this.within(ns - (ns - from) * factor, ns + (to - ns) * factor));
    }

    /**
     * @param {number} right
     * @param {number} down
     */
    pan(right, down) {
        const {from, to, scale} = this.axis;
        const top = this.scrolledTo(this.top + down);
        this.store.change({...this.within(from + right / scale, to + right / scale), top});
    }

    /**
     * The view that shows a time range with some of what surrounds it.
     * @param {number} from
     * @param {number} to
     * @param {number} margin As a share of the time range, on each side.
     */
    around(from, to, margin) {
        const extra = Math.max(margin * (to - from), 1000);
        return this.within(from - extra, to + extra);
    }

    /**
     * The changes that bring a thread's rows into sight, even if it is hidden or folded.
     * @param {Thread} thread
     * @param {Partial<State>} others Changes that come with these.
     * @returns {Partial<State>}
     */
    uncover(thread, others = {}) {
        const state = {...this.store.state, ...others};
        const {number, host} = thread.rank;
        const wasCompact = this.layout.compact;
        if (parseRankList(state.ranks)?.(number) === false) {
            state.ranks = rankList([
                ...this.layoutOf(state).ranks.map((rank) => rank.number),
                number,
            ]);
        }
        const keys = [`r${number}`, nodeKey(this.run, host)];
        const folded = state.folded.split(",");
        state.folded = folded.filter((key) => !keys.includes(key)).join(",");
        if (this.layoutOf(state).compact) state.layout = "detailed";
        const row = this.layoutOf(state).anchors.get(thread);
        const y = row ? row.top + row.height / 2 : state.top;
        if (wasCompact || y < state.top + 40 || y > state.top + this.height - 40) {
            state.top = this.scrolledTo(y - this.height / 2, this.layoutOf(state));
        }
        return {ranks: state.ranks, folded: state.folded, layout: state.layout, top: state.top};
    }

    /**
     * The changes that show all of a wait, on the thread that waited and on the one that was late.
     * If those are too far apart, the other ranks are hidden.
     * @param {Wait} wait
     * @returns {Partial<State>}
     */
    showWait({piece, from, to, length, lateThread}) {
        const threads = [piece.thread, lateThread ?? piece.thread];
        /** @type {Partial<State>} */
        let changes = {functions: 1, ...this.within(from - length, to + length / 2)};
        for (const thread of threads) changes = {...changes, ...this.uncover(thread, changes)};
        for (const ranks of [changes.ranks, rankList(threads.map(({rank}) => rank.number))]) {
            const layout = this.layoutOf({...this.store.state, ...changes, ranks: ranks ?? ""});
            const [a, b] = threads.map((thread) => layout.anchors.get(thread)?.top ?? 0);
            const top = this.scrolledTo((a + b - this.height) / 2, layout);
            if (Math.abs(a - b) < this.height - ROOM_AROUND_ROWS) return {...changes, ranks, top};
        }
        return changes;
    }

    /**
     * The changes that show the next time slice of a thinned run, or with -1 the one before.
     * @param {number} direction
     */
    nextTimeSlice(direction) {
        const {from, to} = this.axis;
        const views = this.run.manifest.time_slices.map(([start, end]) =>
            this.around(start, end, 0.1),
        );
        if (direction < 0) views.reverse();
        const isNext = (/** @type {{from: number, to: number}} */ view) =>
            direction > 0 ? view.from > from : view.to < to;
        return views.find(isNext) ?? views[0] ?? {};
    }

    /**
     * The changes that bring a slice into sight. The zoom stays, unless it is too small to see.
     * @param {Slice} slice
     * @returns {Partial<State>}
     */
    reveal(slice) {
        const {from, to, scale} = this.axis;
        const length = slice.to - slice.from;
        const middle = length < to - from ? slice.from + length / 2 : slice.to;
        const span =
            slice.track.kind !== "marks" && length * scale < MIN_SEEN_PIXELS
                ? Math.min(to - from, Math.max(150 * length, 20000))
                : to - from;
        const name = TRACKS.find(({kind}) => kind === slice.track.kind)?.switch;
        const switched = name ? {[name]: 1} : {};
        const isSeen = span === to - from && slice.to >= from && slice.from < to;
        return {
            ...this.uncover(slice.thread, switched),
            ...(!isSeen && this.within(middle - span / 2, middle + span / 2)),
            ...switched,
        };
    }
}
