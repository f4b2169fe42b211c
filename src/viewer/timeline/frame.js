// What one picture of the timeline shows, and where: the mapping between time and pixels.

import {FAN_OUT} from "../data/cover.js";

export const GUTTER = 148;

export class Axis {
    /**
     * @param {Run} run
     * @param {{from: number, to: number}} range
     * @param {number} width Without the gutter.
     */
    constructor(run, {from, to}, width) {
        this.run = run;
        this.from = from;
        this.to = to;
        this.width = width;
        this.scale = width / (to - from);
    }

    /** The same width, for all time. */
    get whole() {
        return new Axis(this.run, this.run, this.width);
    }

    /**
     * From the gutter's right edge.
     * @param {number} ns
     */
    x(ns) {
        return (ns - this.from) * this.scale;
    }

    /** @param {number} x */
    ns(x) {
        return this.from + x / this.scale;
    }

    /**
     * Many threads get wider bins, so that the cost of a picture stays about the same.
     * @param {number} threads
     */
    widestNs(threads) {
        return (threads > 256 ? 20 : threads > 48 ? 6 : 2) / this.scale;
    }

    /** The first level whose bins are no wider than that. It may lie beyond those that exist. */
    level(threads = 1) {
        const narrowing = this.run.binNs[0] / this.widestNs(threads);
        return Math.max(0, Math.ceil(Math.log(narrowing) / Math.log(FAN_OUT)));
    }
}

export class Frame extends Axis {
    /**
     * @param {Axis} axis
     * @param {Layout} layout
     * @param {number} top How far the rows are scrolled.
     * @param {number} height
     * @param {CanvasRenderingContext2D} context Its origin is at the gutter's right edge.
     */
    constructor(axis, layout, top, height, context) {
        super(axis.run, axis, axis.width);
        this.layout = layout;
        this.top = top;
        this.height = height;
        this.context = context;
        this.rows = layout.between(top, top + height);
        this.threads = [
            ...new Set(this.rows.flatMap((row) => row.threads ?? row.track?.thread ?? [])),
        ];
        /** Hundreds of rows get wider columns in the raster. */
        this.columnPixels = layout.compact && this.rows.length > 256 ? 3 : 1;
        /** Whether some track had to be drawn from bins that are wider than it should have. */
        this.coarse = false;
    }

    /**
     * The height at which a thread's arrows end. Undefined if it is hidden.
     * @param {Thread | undefined} thread
     * @param {Track} [track] On whose row they end, if that is shown.
     */
    y(thread, track) {
        const row = track ? this.layout.rowOf(track) : thread && this.layout.anchors.get(thread);
        return row && row.top + row.height / 2 - this.top;
    }
}
