// The lines of `mpiprof source`, one function at a time.

import {placeOf} from "../data/labels.js";
import {button, element, marked, tableRow, titled} from "../dom.js";
import {counted, seconds, shortName} from "../format.js";
import {notes, pageNote} from "./parts.js";
import {timeCells, timeTitles} from "./tree.js";

const MIN_LINELESS_SHARE = 0.01;

/** @type {Record<string, string>} */
const STATES = {
    missing: "The file could not be read. If it has moved, give --source-dir.",
    changed: "The file has changed since the build, so its text is left out.",
    newer: "The file was written after the build, so its text is left out.",
    unchecked: "The run does not say whether the program was built from this version of the file.",
};

/**
 * @param {App} app
 * @param {Summary} listing
 * @param {number} allSeconds
 */
function listingOf({run, store, guide}, listing, allSeconds) {
    const {name, file, total_s: total, lineless_s: lineless} = listing;
    /** @type {Summary[]} */
    const lines = listing.lines;
    const sites = new Set(run.manifest.sites.flatMap((site) => (site[1] === file ? site[2] : [])));
    const rows = lines.map((line, index) => {
        const show = () => guide.showLongest(`"${file}:${line.line}"`);
        const number =
            run.isTraced && sites.has(line.line)
                ? button("link", show, String(line.line))
                : String(line.line);
        const row = tableRow(
            "td",
            ...timeCells(line, allSeconds),
            number,
            element("code", line.text ?? ""),
        );
        row.classList.toggle("after-gap", index > 0 && lines[index - 1].line + 1 < line.line);
        return row;
    });
    const callers = () => store.go({tab: "tree", root: name, file, direction: "up", toggled: ""});
    return element(
        "div.listing",
        element(
            "div.controls",
            titled(element("h2.name", shortName(name)), name),
            element(
                "span.faint.name",
                `${file}: ${seconds(total)} in all, and ${seconds(listing.self_s)} in its own code.`,
            ),
            button("link", callers, "Callers"),
        ),
        notes([
            STATES[listing.state],
            lineless > MIN_LINELESS_SHARE * total &&
                `No line is known for ${seconds(lineless)} of that.`,
        ]),
        element(
            "section.card.scrolls",
            element(
                "table.list.lines",
                element("thead", tableRow("th", ...timeTitles(listing), "Line", "")),
                element("tbody", rows),
            ),
        ),
    );
}

/** @param {App} app */
export async function sourceView(app) {
    const {run, store} = app;
    const {error, selection, functions, more_functions: more} = await run.answers[2]();
    if (error) return [pageNote(run), element("p.faint", `There are no source lines: ${error}.`)];
    /** @type {Summary[]} */
    const listings = functions;
    const {root, file} = store.state;
    const namesakes = listings.filter(({name}) => name === root);
    const chosen =
        namesakes.find((listing) => listing.file === file) ?? namesakes[0] ?? listings[0];
    const rows = listings.map((listing) => {
        const choose = () =>
            store.go({root: listing.name, file: listing.file, toggled: "", scroll: 0});
        const words = element(
            "span.clipped",
            shortName(listing.name),
            element("span.faint", ` ${placeOf(listing.file, listing.line)}`),
        );
        return marked(
            titled(button("row", choose, words, seconds(listing.total_s)), listing.name),
            "current",
            listing === chosen,
        );
    });
    return [
        pageNote(run),
        ...notes([
            ...selection.lacks,
            root && !namesakes.length && `The page has no lines of ${shortName(root)}.`,
        ]),
        element(
            "div.browser",
            element(
                "section.card.index",
                rows,
                more > 0 &&
                    element("p.faint", `mpiprof source has ${counted(more, "more function")}.`),
            ),
            listingOf(app, chosen, selection.time_s),
        ),
    ];
}
