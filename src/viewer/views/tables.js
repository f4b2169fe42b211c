// The summary's lists as tables that can be sorted and filtered. A row leads to its longest instance.

import {patternOf, spellingsOf} from "../data/patterns.js";
import {button, choice, element, fill, titled} from "../dom.js";
import {count, parseRankList} from "../format.js";
import {searchBox, wholeRunNote} from "./parts.js";
import {TABLES} from "./table_kinds.js";

/** @typedef {import("./table_kinds.js").Column} Column */
/** @typedef {import("./table_kinds.js").TableKind} TableKind */

const FIRST_ROWS = 200;

/**
 * `sort` is a column's title, after a minus sign for falling order. Missing values come last.
 * @param {Run} run
 * @param {Summary[]} rows
 * @param {Column[]} columns
 * @param {string} sort
 */
function sorted(run, rows, columns, sort) {
    const chosen = columns.find(({title}) => title === sort.replace(/^-/, ""));
    const direction = sort.startsWith("-") ? -1 : 1;
    if (!chosen) return rows;
    return [...rows].sort((first, second) => {
        const [a, b] = [first, second].map((row) => chosen.value(row, run) ?? null);
        if (a === null || b === null) return Number(a === null) - Number(b === null);
        return direction * (chosen.format ? a - b : a.localeCompare(b, "en", {numeric: true}));
    });
}

/**
 * Where rows have a rank, a list such as 0-3,8 chooses by that.
 * @param {Run} run
 * @param {Summary[]} rows
 * @param {Column[]} columns
 * @param {string} filter
 */
function filtered(run, rows, columns, filter) {
    if (!filter.trim()) return rows;
    const hasRank = "rank" in (rows[0] ?? {}) && parseRankList(filter);
    if (hasRank) return rows.filter(({rank}) => hasRank(rank));
    const fits = patternOf(filter);
    const texts = columns.filter(({format}) => !format);
    return rows.filter((row) =>
        texts.some(({value}) => fits(spellingsOf(value(row, run) ?? "", row.file ?? ""))),
    );
}

/**
 * @param {Store} store
 * @param {Column} column
 */
function headingOf(store, {title, format}) {
    const {sort} = store.state;
    const [first, second] = format ? [`-${title}`, title] : [title, `-${title}`];
    const heading = element(
        format ? "th" : "th.text",
        button("", () => store.change({sort: sort === first ? second : first, scroll: 0}), title),
    );
    if (sort === first || sort === second)
        heading.setAttribute("aria-sort", sort === title ? "ascending" : "descending");
    return heading;
}

/**
 * @param {App} app
 * @param {TableKind} kind
 * @param {Summary} row
 */
function lineOf(app, {columns, link, extra}, row) {
    const cells = columns.map(({value, format, shorten}, index) => {
        const content = value(row, app.run) ?? null;
        const shown = content !== null && (format?.(content) ?? shorten?.(content) ?? content);
        const action = !index && shown && link?.(row, app);
        const cell = element(
            format ? "td" : "td.text",
            action ? button("link", action, shown) : shown,
        );
        return format ? cell : titled(cell, content ?? "");
    });
    return element("tr", cells, extra && element("td", extra(row, app)));
}

/** @param {App} app */
export async function tablesView(app) {
    const {run, store} = app;
    const key = Object.hasOwn(TABLES, store.state.table) ? store.state.table : "calls";
    const {rows: all, covers} = (await TABLES[key].read?.(run)) ?? {rows: run.summary[key] ?? []};
    const isUsed = (/** @type {Column} */ {value, format}) =>
        format || !all.length || all.some((/** @type {Summary} */ row) => value(row, run));
    const kind = {...TABLES[key], columns: TABLES[key].columns.filter(isUsed)};
    const rows = sorted(run, all, kind.columns, store.state.sort);
    const body = element("tbody");
    const more = element("p.faint");
    const show = () => {
        const kept = filtered(run, rows, kind.columns, store.state.filter);
        const shown = store.state.allRows ? kept : kept.slice(0, FIRST_ROWS);
        fill(
            body,
            shown.map((row) => lineOf(app, kind, row)),
        );
        fill(
            more,
            !kept.length &&
                (rows.length ? "No row fits the filter." : "The run has none of these."),
            kept.length > shown.length &&
                button(
                    "link",
                    () => store.change({allRows: 1}),
                    `Show all ${count(kept.length)} rows`,
                ),
        );
    };
    const hint = "rank" in (rows[0] ?? {}) ? "Filter, or ranks: 0-3,8" : "Filter";
    const box = searchBox(hint, store.state.filter, (filter) => {
        store.keep({filter});
        show();
    });
    show();
    const titles = Object.fromEntries(
        Object.entries(TABLES)
            .filter(
                ([name, {isThere}]) =>
                    name === key || (isThere?.(run) ?? run.summary[name]?.length),
            )
            .map(([name, {title}]) => [name, title]),
    );
    const choose = (/** @type {string} */ table) =>
        table !== key && store.go({table, sort: "", filter: "", allRows: 0, scroll: 0});
    const headings = element(
        "tr",
        kind.columns.map((column) => headingOf(store, column)),
        kind.extra && element("th"),
    );
    return [
        element("div.controls", choice(titles, key, choose), box),
        ...(covers ?? [wholeRunNote(run)]),
        element(
            "section.card.scrolls",
            element("table.list", element("thead", headings), body),
            more,
        ),
    ];
}
