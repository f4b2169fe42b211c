// The call tree of `mpiprof tree`: down from main, up from each function, or either way from one.

import {placeOf} from "../data/labels.js";
import {patternOf, spellingsOf} from "../data/patterns.js";
import {searchFor} from "../data/search.js";
import {CallTree, functionKey} from "../data/tree.js";
import {button, choice, command, element, fill, marked, styled, tableRow, titled} from "../dom.js";
import {count, seconds, shortName} from "../format.js";
import {notes, pageNote, searchBox} from "./parts.js";
import {shareCell} from "./table_kinds.js";

/** @typedef {import("../data/tree.js").Branch} Branch */

const OPEN_SHARE = 0.03; // Of the roots' time. Larger branches are open at first.
const FIRST_FUNCTIONS = 200;
const INDENT_PIXELS = 12;

const TIME_TITLES = {self_s: "Self", mpi_s: "MPI", wait_s: "Wait", caused_wait_s: "Caused"};

/** @type {WeakMap<Summary, CallTree>} */
const known = new WeakMap();

/** @param {Summary} answer */
function treeOf(answer) {
    const tree = known.get(answer) ?? new CallTree(answer);
    known.set(answer, tree);
    return tree;
}

/**
 * The cells of a row's total, its share, and those of the other times that are known.
 * @param {Summary} figures
 * @param {number} allSeconds
 */
export function timeCells(figures, allSeconds) {
    const cell = (/** @type {number} */ time) => (time >= 1e-9 ? seconds(time) : "");
    const others = Object.keys(TIME_TITLES).filter((key) => typeof figures[key] === "number");
    const share = figures.total_s > 0 ? shareCell(figures.total_s / allSeconds) : "";
    return [cell(figures.total_s), share, ...others.map((key) => cell(figures[key]))];
}

/** @param {Summary} figures Of any row. */
export function timeTitles(figures) {
    const others = Object.entries(TIME_TITLES).filter(([key]) => typeof figures[key] === "number");
    return ["Total", "%", ...others.map(([, title]) => title)];
}

/**
 * The rows of some branches, and of those below them that are open. A branch's id is the places of
 * those that lead to it.
 * @param {Store} store
 * @param {{branch: Branch, id: string}[]} roots
 * @param {number} allSeconds
 * @param {number} openSeconds
 */
function rowsOf(store, roots, allSeconds, openSeconds) {
    const toggled = new Set(store.state.toggled.split("_").filter(Boolean));
    /** @type {(branch: Branch, id: string, depth: number) => HTMLElement[]} */
    const rowsFrom = ({code, figures, children}, id, depth) => {
        const isOpen = figures.total_s >= openSeconds !== toggled.has(id);
        const toggle = () => {
            if (!toggled.delete(id)) toggled.add(id);
            store.change({toggled: [...toggled].join("_")});
        };
        const twisty = marked(
            titled(button("twisty", toggle), isOpen ? "Close" : "Open"),
            "expanded",
            isOpen,
        );
        const focus = () =>
            store.go({root: code.name, file: code.file ?? "", toggled: "", scroll: 0});
        const name = element(
            "td.text.branch",
            children.length ? twisty : element("span.twisty"),
            code.kind === "folded" ? code.name : button("link", focus, shortName(code.name)),
            element(
                "span.faint",
                ` ${placeOf(code.file, code.line) || (code.is_user ? "" : (code.module ?? ""))}`,
            ),
        );
        const {min_s: least, max_s: most, max_rank: rank = null} = figures.per_rank ?? {};
        const spread =
            rank === null ? ["", ""] : [`${seconds(least)} to ${seconds(most)}`, String(rank)];
        const row = tableRow("td", ...timeCells(figures, allSeconds), ...spread);
        row.prepend(
            styled(titled(name, code.name), {"padding-left": `${depth * INDENT_PIXELS}px`}),
        );
        return [
            row,
            ...(isOpen ? children : []).flatMap((child, place) =>
                rowsFrom(child, `${id}.${place}`, depth + 1),
            ),
        ];
    };
    return roots.flatMap(({branch, id}) => rowsFrom(branch, id, 0));
}

/**
 * What stands above the tree of one function.
 * @param {App} app
 * @param {Branch | null} branch
 */
function focusOf({run, store, guide}, branch) {
    const {root, direction} = store.state;
    const search = searchFor(
        run,
        root,
        branch?.code.kind === "function" ? ["function"] : ["call", "function"],
    );
    const words =
        direction === "up"
            ? "Below it are its callers, each with the time that it took on that path."
            : "Below it is what it calls.";
    return element(
        "div.controls.focus",
        titled(element("h2.name", shortName(root)), root),
        element(
            "span.faint",
            branch ? `Summed over all its callers. ${words}` : "No stack here has this.",
        ),
        search && button("link", () => guide.showLongest(search), "Timeline"),
        run.hasSource &&
            branch?.code.file &&
            button("link", () => store.go({tab: "source"}), "Source lines"),
        button(
            "link",
            () => store.go({root: "", file: "", toggled: "", scroll: 0}),
            "All functions",
        ),
    );
}

/** @param {App} app */
export async function treeView(app) {
    const {run, store} = app;
    const {root, file, libraries} = store.state;
    const direction = store.state.direction === "up" ? "up" : "down";
    const answers = await Promise.all(run.answers.slice(0, 2).map((read) => read()));
    const [{error, selection}] = answers;
    if (error) return [pageNote(run), element("p.faint", `There is no call tree: ${error}.`)];
    const [plain, opened] = answers.map(treeOf);
    const tree = libraries ? opened : plain;
    // As in the command, a question about a library's own function is about its inside.
    const from = (/** @type {string} */ key) =>
        (tree.functions.get(key)?.[0].is_user ? tree : opened).from(key, direction);
    const focused = root ? from(functionKey({name: root, file})) : null;
    const isList = !root && direction === "up";
    const branches = root ? [focused] : isList ? [...tree.functions.keys()].map(from) : tree.top;
    const roots = branches.flatMap((branch, place) => (branch ? {branch, id: String(place)} : []));
    if (isList) roots.sort((a, b) => b.branch.figures.self_s - a.branch.figures.self_s);
    const openSeconds = isList
        ? Infinity
        : OPEN_SHARE * (focused?.figures.total_s ?? selection.time_s);

    const body = element("tbody");
    const more = element("p.faint");
    const show = () => {
        const fits = patternOf(isList ? store.state.highlight : "");
        const kept = roots.filter(({branch: {code}}) =>
            fits(spellingsOf(code.name, code.file ?? "", placeOf(code.file, code.line))),
        );
        fill(body, rowsOf(store, kept.slice(0, FIRST_FUNCTIONS), selection.time_s, openSeconds));
        fill(
            more,
            kept.length > FIRST_FUNCTIONS && `and ${count(kept.length - FIRST_FUNCTIONS)} more`,
        );
    };
    show();
    const box = searchBox("Find a function", store.state.highlight, (highlight) => {
        store.keep({highlight});
        show();
    });
    const inside = button(
        "",
        () => store.go({libraries: Number(!libraries), toggled: ""}),
        "Inside libraries",
    );
    const heading = tableRow("th", "Function", ...timeTitles(tree.nodes[0]), "Per rank", "Most on");
    const turn = (/** @type {string} */ chosen) =>
        chosen !== direction && store.go({direction: chosen, toggled: "", scroll: 0});
    return [
        element(
            "div.controls",
            choice({down: "Down", up: "Up"}, direction, turn),
            element("span.choice", marked(inside, "pressed", libraries > 0)),
            isList && box,
            element(
                "span.faint",
                "Click a function for its sum over all callers.",
                !run.hasSource && " mpiprof view --with-source adds source lines.",
            ),
        ),
        pageNote(run),
        ...notes(selection.lacks),
        opened.isFolded &&
            element(
                "p.note",
                "The smallest branches are folded, so a sum over callers can be too low. This has them all:",
                command(run.command("tree", "--min 0%")),
            ),
        root && focusOf(app, focused),
        element(
            "section.card.scrolls",
            element("table.list.tree", element("thead", heading), body),
            more,
        ),
    ];
}
