// All that decides what the page shows. It is kept in the URL's fragment, so a link restores it.

/**
 * Times are nanoseconds of the run. Equal `from` and `to` mean all of it, or for the range, none.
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
    rangeFrom: 0,
    rangeTo: 0,
    table: "calls",
    sort: "",
    measure: "bytes",
};

/** @typedef {typeof DEFAULTS} State */

/** Browsers refuse to change the URL as often as a wheel turns. */
const SAVE_AFTER_MS = 250;

export class Store {
    constructor() {
        /** @type {State} */
        this.state = parse(location.hash);
        /** @type {(() => void)[]} */
        this.listeners = [];
        this.timer = 0;
        addEventListener("hashchange", () => this.change(parse(location.hash)));
    }

    /** @param {Partial<State>} changes */
    change(changes) {
        this.state = {...this.state, ...changes};
        clearTimeout(this.timer);
        this.timer = window.setTimeout(() => this.save(), SAVE_AFTER_MS);
        for (const listener of this.listeners) listener();
    }

    /**
     * A change that the browser's Back button undoes.
     * @param {Partial<State>} changes
     */
    go(changes) {
        this.save();
        history.pushState(null, "", fragmentOf({...this.state, ...changes}));
        this.change(changes);
    }

    save() {
        this.timer = 0;
        history.replaceState(null, "", fragmentOf(this.state));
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
