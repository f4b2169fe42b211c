// All that decides what the page shows. It is kept in the URL's fragment, so a link restores it.

import {track} from "./tasks.js";

/**
 * Times are nanoseconds of the run. Equal `from` and `to` mean all of it, or for the range, none.
 * `event` and `waiter` are keys of slices. `hop` is the one being viewed, unless that is the last.
 */
const DEFAULTS = {
    tab: "overview",
    theme: "",
    from: 0,
    to: 0,
    top: 0,
    ranks: "",
    layout: "",
    folded: "",
    messages: 1,
    path: 0,
    annotations: 1,
    functions: 1,
    memory: 0,
    search: "",
    event: "",
    hops: 0,
    hop: -1,
    waiter: "",
    rangeFrom: 0,
    rangeTo: 0,
    table: "calls",
    sort: "",
    filter: "",
    allRows: 0,
    scroll: 0,
    measure: "bytes",
    pair: "",
    frame: 0,
    highlight: "",
    direction: "down",
    root: "",
    file: "",
    libraries: 0,
    toggled: "",
};

/** @typedef {typeof DEFAULTS} State */

/** Browsers refuse to change the URL as often as a wheel turns. They do allow a short burst. */
const MS_PER_SAVE = 150;
const SAVES_IN_BURST = 20;

export class Store {
    constructor() {
        /** @type {State} */
        this.state = parse(location.hash);
        /** @type {(() => void)[]} */
        this.listeners = [];
        this.nextSaveMs = -Infinity;
        this.isSaveDue = false;
        history.scrollRestoration = "manual";
        addEventListener("popstate", () => this.change(parse(location.hash)));
    }

    /**
     * Notes what the page shows already, such as how far it is scrolled.
     * @param {Partial<State>} changes
     */
    keep(changes) {
        this.state = {...this.state, ...changes};
        if (this.isSaveDue || this.isSaved) return;
        const nowMs = performance.now();
        this.nextSaveMs =
            Math.max(this.nextSaveMs, nowMs - SAVES_IN_BURST * MS_PER_SAVE) + MS_PER_SAVE;
        this.isSaveDue = this.nextSaveMs > nowMs;
        if (!this.isSaveDue) return this.save();
        const pause = new Promise((resolve) => setTimeout(resolve, this.nextSaveMs - nowMs));
        track(
            pause.then(() => {
                this.isSaveDue = false;
                this.save();
            }),
        );
    }

    /** @param {Partial<State>} changes */
    change(changes) {
        this.keep(changes);
        for (const listener of this.listeners) listener();
    }

    /**
     * A change that the browser's Back button undoes. Another tab is shown from its top.
     * @param {Partial<State>} changes
     */
    go(changes) {
        const isOtherTab = changes.tab && changes.tab !== this.state.tab;
        const next = {...this.state, ...(isOtherTab && {scroll: 0}), ...changes};
        this.save();
        if (fragmentOf(next) !== fragmentOf(this.state))
            history.pushState(null, "", fragmentOf(next));
        this.change(next);
    }

    get isSaved() {
        return (location.hash || "#") === fragmentOf(this.state);
    }

    save() {
        if (!this.isSaved) history.replaceState(null, "", fragmentOf(this.state));
    }
}

/** @param {State} state */
function fragmentOf(state) {
    const changed = Object.entries(state).filter(
        ([key, value]) => value !== DEFAULTS[/** @type {keyof State} */ (key)],
    );
    return `#${new URLSearchParams(changed.map(([key, value]) => [key, String(value)]))}`;
}

/**
 * What cannot be understood keeps its default.
 * @param {string} fragment
 */
function parse(fragment) {
    const given = new URLSearchParams(fragment.slice(1));
    /** @type {Record<string, string | number>} */
    const state = {...DEFAULTS};
    for (const [key, usual] of Object.entries(DEFAULTS)) {
        const text = given.get(key) ?? usual;
        const value = typeof usual === "string" ? text : Number(text);
        if (!Number.isNaN(value)) state[key] = value;
    }
    return /** @type {State} */ (state);
}
