// Opens the run, and shows the view that the state names.

import {follow} from "./data/chain.js";
import {arrivals} from "./data/packs.js";
import {openRun} from "./data/run.js";
import {findEvent, parseId} from "./data/slice.js";
import {totalsOf} from "./data/totals.js";
import {button, byId, element, fill, marked, refill, showTip} from "./dom.js";
import {counted, seconds} from "./format.js";
import {Store} from "./state.js";
import {Latest, perFrame, settled} from "./tasks.js";
import {applyTheme, otherTheme, system} from "./theme.js";
import {Timeline} from "./timeline/timeline.js";
import {flameView} from "./views/flame.js";
import {heatView} from "./views/heat.js";
import {messagesView} from "./views/messages.js";
import {overviewView} from "./views/overview.js";
import {sourceView} from "./views/source.js";
import {tablesView} from "./views/tables.js";
import {treeView} from "./views/tree.js";

/**
 * @typedef {object} App
 * @property {Run} run
 * @property {Store} store
 * @property {Timeline} timeline
 * @property {Timeline["guide"]} guide
 */

/** @type {Record<string, {title: string, needs?: "isTraced" | "hasSource", make?: (app: App) => Content | Promise<Content>}>} */
const TABS = {
    overview: {title: "Overview", make: overviewView},
    timeline: {title: "Timeline", needs: "isTraced"},
    messages: {title: "Messages", make: messagesView},
    tree: {title: "Call tree", make: treeView},
    source: {title: "Source", needs: "hasSource", make: sourceView},
    flame: {title: "Flame graph", make: flameView},
    heat: {title: "Heat map", needs: "isTraced", make: heatView},
    tables: {title: "Tables", make: tablesView},
};

const DAMAGED =
    "Some of this file's data is damaged. Copy the file again, or make it again with mpiprof view.";

/** @param {Run} run */
function showTitle({summary, manifest}) {
    const program = manifest.sentences.programs;
    const {ranks, wall_s: wall, complete} = summary.run;
    const hosts = new Set(
        summary.ranks.map((/** @type {{host: string}} */ rank) => rank.host).filter(Boolean),
    );
    const words = `${counted(ranks, "rank")} on ${counted(hosts.size, "node")}${manifest.sentences.threads}, ${seconds(wall)}${complete ? "" : ", incomplete"}`;
    document.title = `${program}, ${words} - mpiprof`;
    fill(
        byId("title"),
        element("span.brand", "mpiprof"),
        element("b", program),
        element("span.faint", words),
    );
}

/** Holds any view but the timeline, and keeps its place when it is made anew. */
class Pane {
    /** @param {Store} store */
    constructor(store) {
        this.store = store;
        this.element = byId("view");
        this.making = new Latest();
        this.isMade = false;
        const onScroll = () =>
            this.isMade && store.keep({scroll: Math.round(this.scroller.scrollTop)});
        this.element.addEventListener("scroll", onScroll, {capture: true});
    }

    /** A long table scrolls by itself, under its headings. */
    get scroller() {
        return this.element.querySelector(".scrolls") ?? this.element;
    }

    /**
     * @param {string} tab
     * @param {(() => Content | Promise<Content>) | undefined} make
     */
    show(tab, make) {
        const pane = this.element;
        if (pane.className !== tab) fill(pane, make && element("p.faint", "Adding up…"));
        Object.assign(pane, {hidden: !make, className: tab});
        this.isMade = false;
        this.making.cancel();
        if (!make) return;
        this.making.run(
            async () => make(),
            (content) => {
                const {scrollLeft} = this.scroller;
                refill(pane, content);
                this.scroller.scrollTo(scrollLeft, this.store.state.scroll);
                this.isMade = true;
            },
        );
    }
}

/** @param {App} app */
function start(app) {
    const {run, store, timeline} = app;
    const tabs = Object.entries(TABS).filter(([, {needs}]) => !needs || run[needs]);
    const buttons = tabs.map(([tab, {title}]) => button("", () => store.go({tab}), title));
    const pane = new Pane(store);
    const show = () => {
        const {tab, theme} = store.state;
        const chosen = tabs.find(([name]) => name === tab)?.[1];
        if (!chosen) {
            store.change({tab: "overview"});
            return;
        }
        const {make} = chosen;
        applyTheme(theme);
        byId("theme").textContent = otherTheme() === "dark" ? "Dark" : "Light";
        tabs.forEach(([name], index) => marked(buttons[index], "current", name === tab));
        byId("timeline").hidden = Boolean(make);
        showTip(null);
        pane.show(tab, make && (() => make(app)));
        if (!make) timeline.update();
    };
    showTitle(run);
    fill(byId("tabs"), buttons);
    byId("theme").addEventListener("click", () => store.change({theme: otherTheme()}));
    store.listeners.push(show);
    system.addEventListener("change", show);
    addEventListener("resize", perFrame(show));
    show();
}

/** @param {string} text */
function showProblem(text) {
    byId("problem").hidden = !text;
    byId("problem").textContent = text;
}

async function open() {
    applyTheme("");
    arrivals.addEventListener("error", () => showProblem(DAMAGED));
    if (!("DecompressionStream" in window)) {
        showProblem("This browser is too old for the page. It needs one from 2023 or later.");
        return null;
    }
    const run = await openRun([...document.querySelectorAll(".blobs")]);
    const store = new Store();
    const timeline = new Timeline(run, store);
    const app = {run, store, timeline, guide: timeline.guide};
    showProblem("");
    start(app);
    if (run.manifest.event && !location.hash) app.guide.showEvent(run.manifest.event);
    await settled();
    return {...app, settled, findEvent, follow, parseId, totalsOf};
}

// For tests, the benchmark and the console.
Object.assign(window, {mpiprof: open()});
