// The timeline: puts its parts together, and draws it whenever the state or the data changes.

import {arrivals, isLoading} from "../data/packs.js";
import {Query} from "../data/search.js";
import {findEvent, parseId, sliceAt} from "../data/slice.js";
import {
    button,
    byId,
    choice,
    command,
    contextOf,
    element,
    fill,
    marked,
    styled,
    titled,
} from "../dom.js";
import {parseRankList, rankList} from "../format.js";
import {perFrame} from "../tasks.js";
import {Camera} from "./camera.js";
import {Finder} from "./finder.js";
import {Frame, GUTTER} from "./frame.js";
import {listenForInput} from "./input.js";
import {legendOf} from "./legend.js";
import {drawBanners, drawGrid, Ruler} from "./margins.js";
import {drawChain, drawCriticalPath, drawMessages, drawOutline, drawRange} from "./overlays.js";
import {Painter} from "./paint.js";
import {Panel} from "./panel.js";
import {TRACKS} from "./rows.js";
import {Selection} from "./selection.js";

/** @typedef {{rank: number, thread: number, start_s: number, end_s: number}} Worst */

const SWITCHES = {
    messages: "Messages",
    path: "Critical path",
    annotations: "Annotations",
    functions: "Samples",
    memory: "Memory",
};
const LAYOUTS = {detailed: "Detailed", compact: "Compact"};

/**
 * Makes the buttons above the timeline. Returns a function that marks those which are on.
 * @param {Camera} camera
 */
function addSwitches(camera) {
    const {run, store} = camera;
    const switchOf = (/** @type {Track} */ {kind}) =>
        TRACKS.find((rows) => rows.kind === kind)?.switch ?? kind;
    const useful = new Set(["messages", ...run.tracks.map(switchOf)]);
    const switches = Object.entries(SWITCHES).filter(([name]) => useful.has(name));
    const isOn = (/** @type {string} */ name) =>
        Boolean(store.state[/** @type {keyof State} */ (name)]);
    const toggles = switches.map(([name, title]) =>
        button("", () => store.change({[name]: Number(!isOn(name))}), title),
    );
    const layouts = choice(LAYOUTS, "", (layout) => store.change({layout, top: 0}));
    const all = button("", () => store.go({from: 0, to: 0}), "All time");
    fill(
        byId("switches"),
        element("span.choice", toggles),
        layouts,
        titled(all, "Show all time (0)"),
    );
    return () => {
        const {compact} = camera.layout;
        const states = [...switches.map(([name]) => isOn(name)), !compact, compact];
        [...toggles, ...layouts.children].forEach((one, i) => marked(one, "pressed", states[i]));
    };
}

export class Timeline {
    /**
     * @param {Run} run
     * @param {Store} store
     */
    constructor(run, store) {
        this.run = run;
        this.store = store;
        this.scroller = byId("scroller");
        this.canvas = byId("tracks");
        this.ranksBox = /** @type {HTMLInputElement} */ (byId("ranks"));
        this.redraw = perFrame(() => this.draw());
        this.camera = new Camera(run, store);
        this.selection = new Selection(this.camera, () => {
            this.panel.showDetails();
            this.redraw();
        });
        /** @type {Panel} */
        this.panel = new Panel(this.selection);
        this.finder = new Finder(this.selection);
        listenForInput(this.finder);
        this.painter = new Painter(run);
        this.ruler = new Ruler();
        /** @type {number | null} How many messages the last picture had. Null for too many. */
        this.arrows = 0;
        this.markSwitches = addSwitches(this.camera);
        this.shown = {notice: "", top: 0};

        fill(byId("legend"), legendOf(run, store));
        arrivals.addEventListener("load", this.redraw);
        new ResizeObserver(this.redraw).observe(this.scroller);
        this.scroller.addEventListener("scroll", () => {
            const top = Math.round(this.scroller.scrollTop);
            if (Math.abs(top - this.shown.top) > 1 && this.scroller.clientHeight)
                store.change({top});
        });
        this.ranksBox.addEventListener("input", () => {
            const isList = parseRankList(this.ranksBox.value) !== null;
            marked(this.ranksBox, "invalid", !isList);
            if (isList) store.change({ranks: this.ranksBox.value, top: 0});
        });
    }

    update() {
        const {ranks} = this.store.state;
        if (document.activeElement !== this.ranksBox) this.ranksBox.value = ranks;
        this.selection.sync();
        this.finder.sync();
        this.panel.showRange();
        this.markSwitches();
        this.redraw();
    }

    /** @param {Frame} frame */
    showNotice(frame) {
        const {run} = this;
        const {from, to} = frame;
        const lacksDetail = !run.detailed.some(([start, end]) => start <= from && to <= end);
        const ranks = rankList(frame.threads.map((thread) => thread.rank.number));
        const part =
            lacksDetail && ranks && (frame.coarse || this.store.state.from < this.store.state.to)
                ? run.commandFor(from, to, ranks)
                : "";
        const words = [
            !frame.layout.ranks.length && `This page has the ranks ${run.manifest.ranks}.`,
            lacksDetail &&
                "Single events fit in this page only where the utilization strip is underlined. Elsewhere it has their sums.",
            part && "To see all of this view:",
            !lacksDetail && this.arrows === null && "Zoom in to see messages.",
        ]
            .filter(Boolean)
            .join(" ");
        if (words + part === this.shown.notice) return;
        this.shown.notice = words + part;
        fill(byId("notice"), words, part && command(part));
    }

    draw() {
        const {camera, selection} = this;
        const {state} = this.store;
        if (state.tab !== "timeline") return;
        const {axis, layout, top, height} = camera;
        styled(byId("extent"), {height: `${Math.max(0, layout.height - height)}px`});
        const context = contextOf(this.canvas, GUTTER + axis.width, height);
        const frame = new Frame(axis, layout, top, height, context);
        this.scroller.scrollTop = this.shown.top = top;
        context.translate(GUTTER, 0);
        drawGrid(frame);
        drawBanners(frame);
        context.save();
        context.beginPath();
        context.rect(0, 0, axis.width, height);
        context.clip();
        this.painter.query = this.finder.query;
        this.painter.paint(frame);
        this.arrows = state.messages ? drawMessages(frame) : 0;
        if (state.path) drawCriticalPath(frame, this.painter.raster);
        drawRange(frame, context, state, 0, height);
        if (selection.chain) drawChain(frame, selection.chain);
        if (selection.focus) drawOutline(frame, selection.focus);
        context.restore();
        this.ruler.draw(axis, state);
        if (!isLoading()) this.showNotice(frame);
    }

    /**
     * Shows a wait, with what went before it, and selects the call that waited.
     * @param {Worst} worst
     */
    async showWorst({rank, thread: number, start_s: start, end_s: end}) {
        const {camera, selection, store} = this;
        const thread = this.run.thread(rank, number);
        const [from, to] = [Math.round(start * 1e9), Math.round(end * 1e9)];
        store.go({tab: "timeline", search: ""});
        store.change({
            ...(thread && camera.uncover(thread)),
            ...camera.within(from - (to - from), to + (to - from) / 2),
        });
        const wait = thread?.first.waits && (await sliceAt(thread.first.waits, to - 0.5, 1));
        const call = wait && (await findEvent(this.run, wait.address));
        selection.select(call?.decisivePart ?? wait ?? null);
    }

    /** @param {string} id */
    async showEvent(id) {
        const address = parseId(id);
        this.store.go({tab: "timeline", event: id, hops: 0});
        const slice = address && (await findEvent(this.run, address));
        if (slice) this.selection.visit(slice);
    }

    /**
     * Highlights all that a search finds, and goes to the longest.
     * @param {string} search
     */
    async showLongest(search) {
        const {camera, selection, store} = this;
        store.go({tab: "timeline", search});
        const slice = await new Query(this.run, search).longest(this.run.threads);
        if (slice)
            store.change({...camera.reveal(slice), ...camera.around(slice.from, slice.to, 1.5)});
        selection.select(slice?.decisivePart ?? null);
    }
}
