// What several views are built from.

import {partOf} from "../data/summary.js";
import {button, byId, contextOf, element, listenToBox, styled, withTip} from "../dom.js";
import {clamp, counted, rankList, seconds} from "../format.js";
import {colour, inkOn, SCALE, sequentialScale} from "../theme.js";
import {shownRanks} from "../timeline/rows.js";

const MIN_LABELLED_WIDTH = 56;

/**
 * @param {string} title
 * @param {Content[]} children
 */
export function card(title, ...children) {
    return element("section.card", element("h2", title), ...children);
}

/** @type {typeof card} */
export function wideCard(title, ...children) {
    return element("section.card.wide", element("h2", title), ...children);
}

/**
 * @param {string} placeholder
 * @param {string} value
 * @param {(text: string) => void} onInput
 */
export function searchBox(placeholder, value, onInput) {
    const box = Object.assign(element("input"), {type: "search", placeholder, value});
    box.setAttribute("aria-label", placeholder);
    return listenToBox(box, onInput);
}

/** @param {(string | false | undefined)[]} texts */
export function notes(texts) {
    return texts.map((text) => text && element("p.note", text));
}

/**
 * Says that a view is of the whole run, whatever the page was made of.
 * @param {Run} run
 */
export function wholeRunNote({summary: {run}}) {
    const words = run.pruned ? "All of this pruned copy" : "The whole run";
    return element(
        "p.covers.faint",
        `${words}: ${counted(run.ranks, "rank")}, ${seconds(run.wall_s)}.`,
    );
}

/**
 * Says that a view is of all that the page was made of.
 * @param {Run} run
 */
export function pageNote(run) {
    return run.isWhole
        ? wholeRunNote(run)
        : element(
              "p.covers.note",
              `Only ${partOf(run)}. The page was made of that part of the run.`,
          );
}

/** The width that a card of the whole view has inside. */
export function cardWidth() {
    const view = byId("view");
    const {paddingLeft, paddingRight} = getComputedStyle(view);
    const inside = view.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
    return Math.max(320, Math.floor(inside) - 34);
}

/**
 * The ranks that the timeline shows, and its selected range or else all time.
 * @param {App} app
 */
export function scopeOf({run, store}) {
    const {rangeFrom, rangeTo, ranks} = store.state;
    const hasRange = rangeFrom < rangeTo;
    const isNarrowed = run.isTraced && (hasRange || ranks.trim() !== "");
    const [from, to] = hasRange
        ? [rangeFrom, rangeTo].map((ns) => clamp(ns, run.from, run.to))
        : [run.from, run.to];
    const shown = shownRanks(run, store.state);
    const part = partOf(run, {ranks: rankList(shown.map(({number}) => number)), from, to});
    const all = button(
        "link",
        () => store.go({rangeFrom: 0, rangeTo: 0, ranks: ""}),
        run.isWhole ? "Show all" : "Show all that the page has",
    );
    return {
        from,
        to,
        ranks: shown,
        isNarrowed,
        note:
            isNarrowed && part
                ? element("p.covers.note", `Only ${part}, as chosen on the timeline. `, all)
                : pageNote(run),
    };
}

/**
 * @param {string} least
 * @param {string} most
 */
export function scaleKey(least, most) {
    const stops = SCALE.map((name) => `var(--${name})`).join(", ");
    const ramp = styled(element("span"), {background: `linear-gradient(to right, ${stops})`});
    return element("span.scale", least, ramp, most);
}

/**
 * @typedef {object} Grid
 * @property {number} columns
 * @property {number} rows
 * @property {number} width
 * @property {number} height
 * @property {(column: number, row: number) => number | null} shade From 0 to 1. Null is empty.
 * @property {(column: number, row: number) => string} text For a cell that has room for it.
 * @property {(column: number, row: number) => Child[]} describe
 * @property {(column: number, row: number) => void} click
 */

/**
 * Cells coloured by their values. Where several share a pixel, it shows the largest.
 * @param {Grid} grid
 */
export function gridOf({columns, rows, width, height, shade, text, describe, click}) {
    const [across, down] = [Math.min(columns, width), Math.min(rows, height)];
    const shades = new Float32Array(across * down).fill(-1);
    const sources = new Uint32Array(across * down);
    for (let row = 0; row < rows; row++) {
        for (let column = 0; column < columns; column++) {
            const at =
                Math.floor((row * down) / rows) * across + Math.floor((column * across) / columns);
            const value = shade(column, row) ?? -1;
            if (value < shades[at]) continue;
            shades[at] = value;
            sources[at] = row * columns + column;
        }
    }
    const image = new ImageData(across, down);
    const scale = sequentialScale();
    shades.forEach((value, at) => value >= 0 && image.data.set([...scale(value), 255], 4 * at));
    const cells = Object.assign(element("canvas"), {width: across, height: down});
    cells.getContext("2d")?.putImageData(image, 0, 0);

    const canvas = element("canvas.grid.pointing");
    const context = contextOf(canvas, width, height);
    context.drawImage(cells, 0, 0, width, height);
    context.fillStyle = colour("paper");
    for (let i = 1; i < columns && width / columns >= 8; i++)
        context.fillRect(Math.round((i * width) / columns) - 1, 0, 1, height);
    for (let i = 1; i < rows && height / rows >= 8; i++)
        context.fillRect(0, Math.round((i * height) / rows) - 1, width, 1);
    context.textAlign = "center";
    shades.forEach((value, at) => {
        if (value < 0 || width / columns < MIN_LABELLED_WIDTH || rows > down) return;
        const [column, row] = [at % columns, Math.floor(at / columns)];
        context.fillStyle = inkOn(scale(value));
        const [x, y] = [((column + 0.5) * width) / columns, ((row + 0.5) * height) / rows];
        context.fillText(text(column, row), x, y);
    });

    const cellAt = (/** @type {MouseEvent} */ {offsetX, offsetY}) => {
        const within = (/** @type {number} */ share, /** @type {number} */ count) =>
            clamp(Math.floor(share * count), 0, count - 1);
        const source =
            sources[within(offsetY / height, down) * across + within(offsetX / width, across)];
        return /** @type {[number, number]} */ ([source % columns, Math.floor(source / columns)]);
    };
    canvas.addEventListener("click", (pointer) => click(...cellAt(pointer)));
    return withTip(canvas, (pointer) => describe(...cellAt(pointer)));
}

/**
 * The numbers along one side of a grid, as many as fit.
 * @param {number[]} numbers
 * @param {number} length
 * @param {"left" | "top"} side The property that places each.
 */
export function axisOf(numbers, length, side) {
    const crowding = (numbers.length * (side === "left" ? 34 : 20)) / length;
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(crowding)));
    const labels = numbers.map((number, index) => {
        const place = {[side]: `${((index + 0.5) * length) / numbers.length}px`};
        return index % every === 0 && styled(element("span", String(number)), place);
    });
    const size = {[side === "left" ? "width" : "height"]: `${length}px`};
    return styled(element(`div.axis.${side}`, labels), size);
}
