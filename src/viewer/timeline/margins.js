// What surrounds the rows: the map of the whole time, the time axis, and the names in the gutter.

import {isLoading} from "../data/packs.js";
import {byId, contextOf} from "../dom.js";
import {duration, moment, roundStep} from "../format.js";
import {colour} from "../theme.js";
import {GUTTER} from "./frame.js";
import {drawRange} from "./overlays.js";
import {Raster} from "./raster.js";
import {addEstimatedUtilization, addUtilization} from "./utilization.js";

export const MAP_HEIGHT = 44;
const MAP_TOP = 6;
const RULER_HEIGHT = 72;
const TICK_PIXELS = 110;

/** @param {Axis} axis */
function ticksOf(axis) {
    const step = roundStep(TICK_PIXELS / axis.scale);
    const first = Math.ceil(axis.from / step);
    const length = Math.floor(axis.to / step) - first + 1;
    return {step, ticks: Array.from({length}, (_, index) => (first + index) * step)};
}

export class Ruler {
    raster = new Raster();
    /** What the raster was last painted for, once all of its data had arrived. */
    painted = "";

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Axis} view
     */
    drawMap(context, view) {
        const {raster} = this;
        const {run, whole} = view;
        const height = MAP_HEIGHT - MAP_TOP - 4;
        const wanted = `${view.width} ${colour("paper")}`;
        if (this.painted !== wanted) {
            const threads = run.threads.filter((thread) => thread.isCounted);
            raster.begin(view.width, height);
            if (run.summary.estimate?.thinned && run.summary.utilization)
                addEstimatedUtilization(raster, whole);
            else addUtilization(raster, whole, threads, threads.length);
            raster.stack(0, height);
            this.painted = isLoading() ? "" : wanted;
        }
        raster.drawOn(context, MAP_TOP);
        const left = whole.x(view.from);
        const width = Math.max(whole.x(view.to) - left, 2);
        context.fillStyle = colour("paper");
        context.globalAlpha = 0.5;
        context.fillRect(0, MAP_TOP, left, height);
        context.fillRect(left + width, MAP_TOP, view.width, height);
        context.globalAlpha = 1;
        context.strokeStyle = colour("ink");
        context.lineWidth = 1;
        context.strokeRect(left + 0.5, MAP_TOP - 0.5, width - 1, height + 1);
        context.fillStyle = colour("ink");
        for (const [from, to] of run.manifest.time_slices)
            context.fillRect(
                whole.x(from),
                0,
                Math.max(whole.x(to) - whole.x(from), 1),
                MAP_TOP - 2,
            );
        context.fillStyle = colour("accent");
        for (const [from, to] of run.detailedShare < 1 ? run.detailed : []) {
            const x = whole.x(from);
            context.fillRect(x, MAP_HEIGHT - 2, Math.max(whole.x(to) - x, 2), 3);
        }
    }

    /**
     * @param {Axis} axis
     * @param {State} state
     */
    draw(axis, state) {
        const context = contextOf(byId("ruler"), GUTTER + axis.width, RULER_HEIGHT);
        const middle = (MAP_HEIGHT + RULER_HEIGHT) / 2 + 1;
        context.fillStyle = colour("faint");
        context.fillText("Utilization", 12, MAP_HEIGHT / 2 + 1);
        context.fillText(`Showing ${duration(axis.to - axis.from)}`, 12, middle);
        context.save();
        context.translate(GUTTER, 0);
        context.beginPath();
        context.rect(0, 0, axis.width, RULER_HEIGHT);
        context.clip();
        this.drawMap(context, axis);
        const {step, ticks} = ticksOf(axis);
        context.fillStyle = colour("faint");
        for (const ns of ticks) {
            context.fillRect(Math.round(axis.x(ns)), middle - 6, 1, RULER_HEIGHT);
            context.fillText(moment(ns, step), axis.x(ns) + 5, middle);
        }
        drawRange(axis, context, state, MAP_HEIGHT + 4, RULER_HEIGHT);
        context.restore();
    }
}

/**
 * What lies behind the rows.
 * @param {Frame} frame
 */
export function drawGrid(frame) {
    frame.context.fillStyle = colour("grid");
    for (const ns of ticksOf(frame).ticks)
        frame.context.fillRect(Math.round(frame.x(ns)), 0, 1, frame.height);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} room
 */
function shortened(context, text, room) {
    const width = context.measureText(text).width;
    return width <= room
        ? text
        : `${text.slice(0, Math.max(0, Math.floor((text.length * room) / width) - 2))}…`;
}

/**
 * @param {Frame} frame
 * @param {Row} row
 */
function drawTitle(frame, row) {
    const {context} = frame;
    const {font} = context;
    const y = row.top - frame.top + Math.max(Math.min(row.height, 26) / 2, 6);
    const left = (frame.layout.compact ? 12 : row.isNode ? 20 : row.fold ? 26 : 32) - GUTTER;
    const isBanner = row.isNode && !row.folded;
    context.fillStyle = colour("faint");
    if (row.fold) {
        const triangle = row.folded ? "-10 -4 v8 l5 -4" : "-12 -2 h8 l-4 5";
        context.fill(new Path2D(`M${left} ${y} m${triangle}`));
    }
    context.font = row.fold ? `600 ${font}` : font;
    context.fillStyle = colour("ink");
    const title = shortened(context, row.title ?? "", isBanner ? frame.width : -left - 6);
    const right = left + context.measureText(title).width + 8;
    context.fillText(title, left, y);
    context.font = font;
    context.fillStyle = colour("faint");
    context.textAlign = isBanner ? "left" : "right";
    const note = shortened(context, row.note ?? "", isBanner ? frame.width : -right - 8);
    context.fillText(note, isBanner ? right : -8, y);
    context.textAlign = "left";
}

/** @param {Frame} frame */
export function drawBanners(frame) {
    const {context, width} = frame;
    for (const {top, height, isNode, folded, ruled} of frame.rows) {
        context.fillStyle = colour("panel");
        if (isNode)
            context.fillRect(-GUTTER, top - frame.top, GUTTER + (folded ? 0 : width), height);
        context.fillStyle = colour("line");
        if (ruled) context.fillRect(-GUTTER, top - frame.top, GUTTER + width, 1);
    }
    for (const row of frame.rows) if (row.title || row.note) drawTitle(frame, row);
}
