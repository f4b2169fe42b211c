// The timeline: puts its parts together, and draws it whenever the state or the data changes.

import {arrivals, isLoading} from "../data/packs.js";
import {partOf} from "../data/summary.js";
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
import {counted, parseRankList, rankList} from "../format.js";
import {perFrame} from "../tasks.js";
import {Camera} from "./camera.js";
import {Finder} from "./finder.js";
import {Frame, GUTTER} from "./frame.js";
import {Guide} from "./guide.js";
import {listenForInput} from "./input.js";
import {legendOf} from "./legend.js";
import {drawBanners, drawGrid, Ruler} from "./margins.js";
import {
    drawChain,
    drawCriticalPath,
    drawMessages,
    drawOutline,
    drawRange,
    drawWait,
} from "./overlays.js";
import {Painter} from "./paint.js";
import {Panel} from "./panel.js";
import {TRACKS} from "./rows.js";
import {Selection} from "./selection.js";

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
        run.manifest.time_slices.length > 0 &&
            element(
                "span.choice",
                titled(
                    button("", () => store.go(camera.nextTimeSlice(-1)), "Previous slice"),
                    "Key: [",
                ),
                titled(
                    button("", () => store.go(camera.nextTimeSlice(1)), "Next slice"),
                    "Key: ]",
                ),
            ),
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
        this.selection = new Selection(this.camera);
        this.selection.listeners.push(this.redraw);
        this.panel = new Panel(this.selection);
        this.finder = new Finder(this.selection, this.redraw);
        this.guide = new Guide(this.finder);
        listenForInput(this.finder);
        this.painter = new Painter(run);
        this.ruler = new Ruler();
        /** @type {number | null} How many messages the last picture had. Null for too many. */
        this.arrows = 0;
        this.markSwitches = addSwitches(this.camera);
        /** @type {{notice: string, top: number | null}} Until a state is drawn, only the browser scrolls. */
        this.shown = {notice: "", top: null};

        fill(byId("legend"), legendOf(run, store));
        arrivals.addEventListener("load", this.redraw);
        new ResizeObserver(this.redraw).observe(this.scroller);
        this.scroller.addEventListener("scroll", () => {
            const top = Math.round(this.scroller.scrollTop);
            if (Math.abs(top - (this.shown.top ?? top)) > 1 && this.scroller.clientHeight)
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
        this.shown.top = null;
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
        const slices = run.manifest.time_slices.length;
        const relays = frame.layout.threads.filter(({isRelay}) => isRelay).length;
        const words = [
            !run.isWhole && `This page has only ${partOf(run)}.`,
            !frame.layout.ranks.length && `This page has the ranks ${run.manifest.ranks}.`,
            slices > 0 &&
                `The trace was thinned. It has long calls, and every event in ${counted(slices, "slice")}, marked above the utilization strip.`,
            frame.layout.compact &&
                relays > 0 &&
                `These rows leave out ${counted(relays, "relay thread")}.`,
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
        if (selection.wait) drawWait(frame, selection.wait);
        if (selection.chain) drawChain(frame, selection.chain);
        if (selection.focus) drawOutline(frame, selection.focus);
        context.restore();
        this.ruler.draw(axis, state);
        if (!isLoading()) this.showNotice(frame);
    }
}
