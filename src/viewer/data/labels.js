// What slices are called, and which colour each has. The colours themselves are in style.css.

import {shortName} from "../format.js";

/**
 * @typedef {object} Label
 * @property {number} number
 * @property {string} kind
 * @property {string} name
 * @property {string} short Its name where room is scarce.
 * @property {string} file
 * @property {string} place Its file and line, if it has them.
 * @property {string} colour
 */

/** The activities of the summary's utilization that are no computing. */
export const MPI = "[MPI]";
export const WAITING = "[waiting]";

/** The kinds of call that hold a thread up, with their titles in the legend. Each has a colour of the same name. */
export const CALL_KINDS = {
    send: "Send",
    receive: "Receive, probe",
    completion: "Completion",
    collective: "Collective",
    access: "One-sided, file",
    other: "Other MPI",
    openmp: "OpenMP",
};

export const STUCK = "Has not returned";

/** The words with which a search can be held to some kinds of label. */
export const NOUNS = {
    call: [...Object.keys(CALL_KINDS), "thread", "stuck", "life"],
    function: ["function"],
    construct: ["parallel", "task"],
    region: ["region", "repeat"],
    phase: ["phase"],
    event: ["mark"],
    value: ["value"],
    flow: ["flow"],
};

/** @typedef {keyof typeof NOUNS} Noun */

const LONGEST_SHORT_NAME = 200;

export const SERIES = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"];

/** In the order in which they are stacked. */
export const COLOURS = [
    "stuck",
    "wait",
    ...Object.keys(CALL_KINDS),
    "mpi",
    ...SERIES,
    "asleep",
    "rest",
    "compute",
    "dim",
    "paper",
];

/**
 * "fem.c:212"
 * @param {string | null} file
 * @param {number | null} line
 */
export function placeOf(file, line) {
    return file && line ? `${file.slice(file.lastIndexOf("/") + 1)}:${line}` : "";
}

/** @param {{name: string}[] | null} rows */
function placesIn(rows) {
    const names = (rows ?? []).map((row) => row.name);
    return new Map([...names.entries()].reverse().map(([place, name]) => [name, place]));
}

/**
 * A construct is named after its function.
 * @param {string} kind
 * @param {string} name
 */
function shortOf(kind, name) {
    if (kind === "parallel" || kind === "task") return `${kind} in ${shortName(name)}`;
    if (kind === "stuck") return `${name}, which has not returned`;
    return kind === "function" ? shortName(name) : name.slice(0, LONGEST_SHORT_NAME);
}

export class Labels {
    /** @param {Manifest} manifest */
    constructor({labels, sites, summary}) {
        /** @type {{name: string}[]} */
        const functions = summary.functions ?? [];
        this.regionPlaces = placesIn(summary.regions);
        this.functionPlaces = placesIn(functions.filter((row) => !row.name.startsWith("[")));
        /** @type {Map<string, number>} Of phases, solo events and flows, as they come. */
        this.otherPlaces = new Map();
        /** @type {Label[]} */
        this.all = labels.map(([kind, name, file, line], number) => ({
            number,
            kind,
            name,
            short: shortOf(kind, name),
            file,
            place: placeOf(file, line),
            colour: this.colourOf(kind, name),
        }));
        /** Whether each is time in MPI or OpenMP, and whether it is other time that is not computing. */
        this.isCall = Uint8Array.from(this.all, ({kind}) => Number(kind in CALL_KINDS));
        this.isGap = Uint8Array.from(this.all, ({kind}) =>
            Number(kind === "gap" || kind === "pause" || kind === "thread"),
        );
        this.hasStuck = this.all.some(({kind}) => kind === "stuck");
        /** The names that go with each noun. */
        this.names = new Map(
            Object.entries(NOUNS).map(([noun, kinds]) => [
                noun,
                new Set(this.all.filter(({kind}) => kinds.includes(kind)).map(({name}) => name)),
            ]),
        );
        for (const [name] of sites) this.names.get("function")?.add(name);
        const hasOpenMp = this.all.some(({kind}) => kind === "openmp");
        /** What the time in calls is called. */
        this.callsTitle = hasOpenMp ? "MPI and OpenMP" : "MPI";
    }

    /**
     * The largest regions and functions get colours that differ. Beyond those, regions repeat the
     * colours, and functions share one.
     * @param {string} kind
     * @param {string} name
     */
    colourOf(kind, name) {
        if (kind in CALL_KINDS || kind === "stuck") return kind;
        if (kind === "gap") return "wait";
        if (kind === "thread") return "asleep";
        if (["life", "overhead", "idle", "pause", "memory"].includes(kind)) return "rest";
        if (kind === "function") return SERIES[this.functionPlaces.get(name) ?? -1] ?? "rest";
        const {regionPlaces: regions, otherPlaces: others} = this;
        const place = regions.get(name) ?? others.get(name) ?? regions.size + others.size;
        if (!regions.has(name)) others.set(name, place);
        return SERIES[place % SERIES.length];
    }
}
