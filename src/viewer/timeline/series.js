// Paints the rows whose slices are no periods of work: solo events, and values over time.

import {eachShare} from "../data/cover.js";
import {COLOURS} from "../data/labels.js";
import {clamp, valueText} from "../format.js";
import {colour} from "../theme.js";

/** @typedef {{top: number, height: number}} Band */

const PIXELS_PER_DIAMOND = 8;
const DIAMOND = 5;
const MIN_NAMED_ROOM = 40;

/**
 * Visits each row with the pixels that it spans. A moment gets one pixel.
 * @param {Frame} frame
 * @param {Piece[]} pieces
 * @param {(left: number, right: number, piece: Piece, row: number) => void} visit
 */
function eachRow(frame, pieces, visit) {
    eachShare(pieces, Infinity, (from, to, _label, _share, piece, row) => {
        const isMoment = piece.slices && piece.slices.from[row] === piece.slices.to[row];
        visit(frame.x(from), isMoment ? frame.x(from) + 1 : frame.x(to), piece, row);
    });
}

/**
 * Few are diamonds with their names. Many are columns, as high as their number.
 * @param {Painter} painter
 * @param {Frame} frame
 * @param {Piece[]} pieces
 * @param {Band} band
 */
export function paintMarks(painter, frame, pieces, {top, height}) {
    const {context} = frame;
    const {raster, run} = painter;
    /** @type {{left: number, right: number, label: number, perPixel: number}[]} */
    const marks = [];
    eachRow(frame, pieces, (left, right, piece, row) => {
        const label = (piece.slices ?? piece.bins).label[row];
        const perPixel = piece.slices
            ? 1
            : piece.bins.count[row] / (piece.tile.binNs * frame.scale);
        marks.push({left, right, label, perPixel});
    });
    if (pieces.some((piece) => !piece.slices) || marks.length * PIXELS_PER_DIAMOND > frame.width) {
        for (const {left, right, perPixel} of marks) raster.add(0, left, right, perPixel);
        const most = raster.takeLargest();
        for (const {left, right, label, perPixel} of marks)
            raster.add(painter.placeOf(label), left, right, perPixel / most);
        raster.stack(top, height);
        return;
    }
    const y = top + height / 2;
    marks.forEach(({left: x, label}, index) => {
        const diamond = new Path2D(
            `M${x - DIAMOND} ${y} L${x} ${y - DIAMOND} ${x + DIAMOND} ${y} ${x} ${y + DIAMOND} Z`,
        );
        context.fillStyle = colour(COLOURS[painter.placeOf(label)]);
        context.strokeStyle = colour("faint");
        context.lineWidth = 1;
        context.fill(diamond);
        context.stroke(diamond);
        const right = marks[index + 1]?.left ?? frame.width;
        const name = run.labels.all[label].short;
        const room = {left: x + DIAMOND, right: right - DIAMOND, top, height};
        if (right - x > MIN_NAMED_ROOM) painter.runs.push({...room, place: -1, name});
    });
}

/** @type {WeakMap<Track, number[] | null>} */
const knownExtents = new WeakMap();

/**
 * The least and the most of a track in the whole page. Null until that is known, or if none is finite.
 * @param {Track} track
 */
function extentOf(track) {
    const bins = knownExtents.has(track) ? null : track.root?.peek();
    if (bins) {
        const ends = Array.from(bins.bin, (_, row) => bins.extent(row) ?? []).flat();
        const least = track.kind === "memory" ? 0 : Math.min(...ends);
        knownExtents.set(track, ends.length ? [least, Math.max(...ends)] : null);
    }
    return knownExtents.get(track) ?? null;
}

/**
 * Steps from value to value. Where a pixel has several, it is filled from the least to the most.
 * @param {Frame} frame
 * @param {Track} track
 * @param {Piece[]} pieces
 * @param {Band} band
 */
export function paintValues(frame, track, pieces, {top, height}) {
    const {context, width} = frame;
    const extent = extentOf(track);
    if (!extent) return;
    const [least, most] = extent;
    const y = (/** @type {number} */ value) =>
        top +
        2 +
        (height - 5) * (most > least ? clamp((most - value) / (most - least), 0, 1) : 0.5);
    const lows = new Float64Array(width).fill(Infinity);
    const highs = new Float64Array(width).fill(-Infinity);
    eachRow(frame, pieces, (left, right, piece, row) => {
        const [low, high] = piece.slices
            ? [piece.slices.value(row), piece.slices.value(row)]
            : (piece.bins.extent(row) ?? [NaN, NaN]);
        if (!Number.isFinite(low)) return;
        for (let x = Math.max(Math.floor(left), 0); x <= Math.min(right, width - 1); x++) {
            lows[x] = Math.min(lows[x], low);
            highs[x] = Math.max(highs[x], high);
        }
    });
    context.fillStyle = colour("mpi");
    for (const isLine of [false, true]) {
        context.globalAlpha = isLine ? 1 : 0.15;
        for (let x = 0, start = 0; x < width; x++) {
            if (lows[x + 1] === lows[x] && highs[x + 1] === highs[x]) continue;
            const bottom = isLine ? y(lows[x]) + 1.5 : top + height;
            if (lows[x] <= highs[x])
                context.fillRect(start, y(highs[x]), x + 1 - start, bottom - y(highs[x]));
            start = x + 1;
        }
    }
    const words = [...new Set(extent)].map((value) => valueText(value, track.kind)).join(" to ");
    const room = context.measureText(words).width + 8;
    context.globalAlpha = 0.8;
    context.fillStyle = colour("paper");
    context.fillRect(width - room, top + height - 14, room, 14);
    context.globalAlpha = 1;
    context.fillStyle = colour("faint");
    context.fillText(words, width - room + 4, top + height - 7);
}
