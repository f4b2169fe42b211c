// What the colours mean, and which keys do what. A click on a name searches for it.

import {CALL_KINDS, SERIES, STUCK} from "../data/labels.js";
import {searchFor} from "../data/search.js";
import {button, element, facts, swatch, titled} from "../dom.js";
import {shortName} from "../format.js";

const MAX_EVENTS = 100;

/** @type {[string, string][]} */
const HELP = [
    ["Wheel, W, S", "Zoom"],
    ["Drag, A, D, arrows", "Pan"],
    ["Wheel on the names", "Scroll"],
    ["Shift+drag", "Select a time range"],
    ["Click", "Select"],
    ["Double click, B", "Go to its cause"],
    ["O", "Go to its originator"],
    ["F", "Zoom to the selection"],
    ["0", "Show all time"],
    ["/", "Search"],
    ["N, Shift+N", "Next, previous match"],
    ["M, C", "Messages, critical path"],
    ["Esc", "Clear"],
];

/**
 * @param {Run} run
 * @param {Store} store
 */
export function legendOf(run, store) {
    const {labels, summary} = run;
    const search = (/** @type {string} */ text) =>
        store.change({search: text === store.state.search ? "" : text});
    const plain = (/** @type {string} */ colour, /** @type {string} */ title) =>
        element("span.key", swatch(colour), title);
    /** @type {(kind: string, names: string[], nouns: import("../data/labels.js").Noun[]) => HTMLElement[]} */
    const named = (kind, names, nouns) =>
        names.map((name) => {
            const content = [
                swatch(labels.colourOf(kind, name)),
                kind === "function" ? shortName(name) : name,
            ];
            return titled(
                button("key", () => search(searchFor(run, name, nouns) || `"${name}"`), content),
                name,
            );
        });
    /** @type {(title: string, classes: string, keys: HTMLElement[]) => Child} */
    const group = (title, classes, keys) =>
        keys.length > 0 &&
        element("div", element("h3", title), element(`div.keys.${classes}`, keys));
    const namesOf = (/** @type {string} */ kind) =>
        labels.all.filter((label) => label.kind === kind).map((label) => label.name);

    const regions = new Set([...labels.regionPlaces.keys()].reverse().concat(namesOf("region")));
    const hasOwnTime = new Set(
        summary.functions?.map((/** @type {Summary} */ row) => row.self_s && row.name),
    );
    const functions = [...labels.functionPlaces]
        .filter(([name, place]) => place < SERIES.length && hasOwnTime.has(name))
        .sort(([, a], [, b]) => a - b)
        .map(([name]) => name);
    const events = [...namesOf("mark"), ...namesOf("flow")].slice(0, MAX_EVENTS);
    return [
        group("Calls", "", [
            ...Object.entries(CALL_KINDS)
                .filter(([kind]) => namesOf(kind).length)
                .map(([kind, title]) => titled(plain(kind, title), namesOf(kind).join(", "))),
            ...(namesOf("thread").length ? [plain("asleep", "Asleep for a thread")] : []),
            ...(run.manifest.has_waits ? [plain("wait", "Waiting")] : []),
            ...(labels.hasStuck ? [plain("stuck", STUCK)] : []),
        ]),
        group("Utilization, and folded rows", "", [
            plain("compute", "Computing"),
            plain("mpi", labels.callsTitle),
            plain("wait", "Waiting"),
        ]),
        group("Regions", "regions", named("region", [...regions], ["region"])),
        group("Phases", "", named("phase", namesOf("phase"), ["phase"])),
        group("Events and flows", "", named("mark", events, ["event", "flow"])),
        group("Sampled functions", "wide", [
            ...named("function", functions, ["function"]),
            ...(summary.functions?.length > functions.length && functions.length
                ? [plain("rest", "Others")]
                : []),
        ]),
        element("h3", "Mouse and keys"),
        facts(HELP),
    ];
}
