// What is drawn over the rows: messages, the critical path, a chain of causes, and the selection.

import {clamp} from "../format.js";
import {cover, eachShare, rowCount, rowsOf} from "../data/cover.js";
import {FLAGS, Slice} from "../data/slice.js";
import {colour} from "../theme.js";

/** @typedef {[number, number, number, number]} Line */

const MAX_ARROWS = 1500;
const PIXELS_PER_ARROW = 8; // On one thread.
const MAX_JUMPS = 2000;

/**
 * Adds a line to the path, cut to what can be seen, since canvases fail on huge coordinates.
 * @param {Frame} frame
 * @param {Line} line
 * @param {number} head The size of its arrowhead.
 */
function trace({context, width}, [x0, y0, x1, y1], head) {
    if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > width) return;
    const [left, right] = [x0, x1].map((x) => clamp(x, -20, width + 20));
    const slope = x1 === x0 ? 0 : (y1 - y0) / (x1 - x0);
    context.moveTo(left, y0 + slope * (left - x0));
    context.lineTo(right, y1 + slope * (right - x1));
    const angle = Math.atan2(y1 - y0, x1 - x0);
    for (const side of head && right === x1 ? [-0.45, 0.45] : []) {
        context.moveTo(x1 - head * Math.cos(angle + side), y1 - head * Math.sin(angle + side));
        context.lineTo(x1, y1);
    }
}

/**
 * Strokes the path with an edge in the paper's colour, so that it shows on any other.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} width
 */
function strokeWithHalo(context, name, width) {
    context.lineCap = "round";
    context.strokeStyle = colour("paper");
    context.lineWidth = width + 2;
    context.stroke();
    context.strokeStyle = colour(name);
    context.lineWidth = width;
    context.stroke();
    context.lineCap = "butt";
}

/**
 * The threads that the visible ones send to. Null if some are too dense for arrows.
 * @param {Frame} frame
 */
function receiversIn(frame) {
    const receivers = new Set(frame.threads);
    let messages = 0;
    const level = frame.level(frame.threads.length);
    for (const calls of frame.threads.flatMap(({first}) => first.calls ?? [])) {
        for (const piece of cover(calls, frame, level, true)) {
            if (!piece.slices) return null;
            const flags = piece.slices.column("flags");
            const peers = piece.slices.column("peer");
            const [first, last] = rowsOf(piece);
            for (let row = first; row < last; row++) {
                if (!(flags[row] & FLAGS.sends)) continue;
                for (const thread of frame.run.ranks.get(peers[row])?.threads ?? [])
                    receivers.add(thread);
                if (++messages > MAX_ARROWS) return null;
            }
        }
    }
    return receivers;
}

/**
 * Where the arrow from a cause to a slice on this track begins. Undefined if that is hidden.
 * @param {Frame} frame
 * @param {Cause} cause
 * @param {Track} track
 */
function heightOf(frame, cause, track) {
    const thread = frame.run.thread(cause.rank, cause.thread);
    return frame.y(thread, track.kind === "marks" ? thread?.first.marks : undefined);
}

/**
 * From entering the send to leaving the call that completed the receive. Or from a hand-off to its
 * pick-up.
 * @param {Frame} frame
 * @param {Track} track
 * @param {Line[]} lines
 */
function addMessagesTo(frame, track, lines) {
    const y = frame.y(track.thread, track);
    if (y === undefined) return;
    for (const chunk of track.chunks) {
        if (chunk.to < frame.from || chunk.reach > frame.to || lines.length > MAX_ARROWS) continue;
        const slices = chunk.peek();
        if (!slices) continue;
        const flags = slices.column("flags");
        const leads = slices.column("cause_lead");
        for (let row = slices.firstFrom(frame.from); row < slices.length; row++) {
            const sent = slices.to[row] - leads[row];
            if (!(flags[row] & FLAGS.receives) || sent > frame.to) continue;
            const cause = new Slice(slices, row).cause();
            const from = cause?.step.message ? heightOf(frame, cause, track) : undefined;
            if (from !== undefined && Math.max(from, y) > 0 && Math.min(from, y) < frame.height) {
                lines.push([frame.x(sent), from, frame.x(slices.to[row]), y]);
            }
        }
    }
}

/**
 * Returns how many it drew, or null if they are too many.
 * @param {Frame} frame
 */
export function drawMessages(frame) {
    const receivers = receiversIn(frame);
    /** @type {Line[]} */
    const lines = [];
    for (const {first} of receivers ?? []) {
        const flows =
            first.marks && frame.layout.trackRows.has(first.marks) ? first.marks : undefined;
        for (const track of [first.calls, first.nested, flows])
            if (track) addMessagesTo(frame, track, lines);
    }
    const most = Math.min(MAX_ARROWS, (frame.threads.length * frame.width) / PIXELS_PER_ARROW);
    if (!receivers || lines.length > most) return null;
    const {context} = frame;
    context.beginPath();
    for (const line of lines) trace(frame, line, lines.length > 400 ? 0 : 6);
    context.globalAlpha = Math.max(0.35, 1 - lines.length / 400);
    context.strokeStyle = colour("arrow");
    context.lineWidth = 1;
    context.stroke();
    context.globalAlpha = 1;
    return lines.length;
}

/**
 * Where its legs can be told apart, a line that jumps between threads. Else, on each thread, a
 * line as strong as the path's share of that time.
 * @param {Frame} frame
 * @param {Raster} raster
 */
export function drawCriticalPath(frame, raster) {
    const {run, context} = frame;
    const {threads} = frame.layout;
    const level = frame.level(threads.length);
    const covers = threads.map(({first: {path}}) => (path ? cover(path, frame, level, true) : []));
    const pieces = covers.flat();
    const count = rowCount(pieces);
    if (pieces.some((piece) => !piece.slices) || count > Math.min(MAX_JUMPS, frame.width / 4)) {
        raster.begin(frame.width, frame.height, frame.columnPixels);
        const rows = new Set(frame.rows);
        threads.forEach((thread, index) => {
            const row = frame.layout.anchors.get(thread);
            if (!row || !rows.has(row) || !covers[index].length) return;
            eachShare(covers[index], run.to, (from, to, _, share) =>
                raster.add(0, frame.x(from), frame.x(to), share),
            );
            raster.overlay(Math.round(row.top - frame.top + row.height / 2) - 2, 4, "path");
        });
        raster.drawOn(context, 0);
        return;
    }
    /** @type {{from: number, to: number, y: number}[]} */
    const legs = [];
    threads.forEach((thread, index) => {
        const y = frame.y(thread);
        if (y !== undefined)
            eachShare(covers[index], run.to, (from, to) => legs.push({from, to, y}));
    });
    legs.sort((a, b) => a.from - b.from);
    context.beginPath();
    legs.forEach(({from, y}, index) => {
        const before = legs[index - 1];
        if (before?.to === from) trace(frame, [frame.x(from), before.y, frame.x(from), y], 0);
    });
    context.strokeStyle = colour("path");
    context.lineWidth = 1.25;
    context.stroke();
    context.beginPath();
    for (const {from, to, y} of legs) trace(frame, [frame.x(from), y, frame.x(to), y], 0);
    strokeWithHalo(context, "path", 3);
}

/**
 * Arrows from each cause to its effect, and to the first hop from the cause that comes next.
 * @param {Frame} frame
 * @param {Chain} chain
 */
export function drawChain(frame, {hops, next}) {
    const {context} = frame;
    context.beginPath();
    hops.forEach(({slice, number}, index) => {
        const cause = hops[index + 1];
        const y = frame.y(slice.thread, slice.track);
        if (cause?.number === number + 1) {
            const own = cause.slice.thread === slice.thread && !cause.slice.is("sends");
            const from = own && cause.slice.to <= slice.from ? cause.slice.to : cause.slice.from;
            const causeY = frame.y(cause.slice.thread, cause.slice.track);
            if (y === undefined || causeY === undefined) return;
            trace(frame, [frame.x(from), causeY, frame.x(own ? slice.from : slice.to), y], 8);
        } else if (!cause && next && next.ns !== null) {
            const causeY = heightOf(frame, next, slice.track);
            if (y !== undefined && causeY !== undefined)
                trace(frame, [frame.x(next.ns), causeY, frame.x(slice.to), y], 8);
        }
    });
    strokeWithHalo(context, "accent", 2);
}

/**
 * Marks a wait's time on the thread that was late, with an arrow to the one that waited.
 * @param {Frame} frame
 * @param {Wait} wait
 */
export function drawWait(frame, {piece, from, to, lateThread}) {
    const [y, lateY] = [piece.thread, lateThread].map((thread) => frame.y(thread));
    if (y === undefined || lateY === undefined) return;
    frame.context.beginPath();
    trace(frame, [frame.x(from), lateY, frame.x(to), lateY], 0);
    trace(frame, [frame.x(to), lateY, frame.x(to), y], 8);
    strokeWithHalo(frame.context, "accent", 2);
}

/**
 * @param {Frame} frame
 * @param {Slice} slice
 */
export function drawOutline(frame, slice) {
    const row = frame.layout.rowOf(slice.track);
    if (!row) return;
    const margin = slice.track.kind === "marks" ? 6 : 0;
    const left = Math.max(frame.x(slice.from) - margin, -10);
    const right = Math.min(frame.x(slice.to) + margin, frame.width + 10);
    if (left > right) return;
    frame.context.beginPath();
    frame.context.rect(left - 1, row.top - frame.top - 1, right - left + 2, row.height + 1);
    strokeWithHalo(frame.context, "ink", 2);
}

/**
 * @param {Axis} axis
 * @param {CanvasRenderingContext2D} context
 * @param {{rangeFrom: number, rangeTo: number}} state
 * @param {number} top
 * @param {number} height
 */
export function drawRange(axis, context, {rangeFrom, rangeTo}, top, height) {
    if (rangeFrom >= rangeTo) return;
    const [left, right] = [rangeFrom, rangeTo].map((ns) => clamp(axis.x(ns), -2, axis.width + 2));
    context.fillStyle = colour("accent");
    context.fillRect(left - 0.5, top, 1, height);
    context.fillRect(right - 0.5, top, 1, height);
    context.globalAlpha = 0.13;
    context.fillRect(left, top, right - left, height);
    context.globalAlpha = 1;
}
