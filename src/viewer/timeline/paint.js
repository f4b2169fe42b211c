// Paints the rows. Where slices are few they are boxes with names; elsewhere the raster has them.

import {cover, eachShare, rowCount, rowsOf} from "../data/cover.js";
import {COLOURS} from "../data/labels.js";
import {colour, inkOn} from "../theme.js";
import {PLACE, Raster} from "./raster.js";
import {paintMarks, paintValues} from "./series.js";
import {addUtilization} from "./utilization.js";

/** @typedef {import("./series.js").Band} Band */
/** @typedef {{left: number, right: number, top: number, height: number, place: number, name: string}} Box */

const PIXELS_PER_BOX = 5; // With less room than this for each, boxes would hide each other.
const MIN_NAMED_WIDTH = 26;
const CALL_STRIPE = 4; // Under a wait, so much of its call's colour stays.
const COARSE_BIN_PIXELS = 24;

export class Painter {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        this.raster = new Raster();
        this.places = Uint8Array.from(run.labels.all, (label) => PLACE[label.colour]);
        /** @type {Query | null} */
        this.query = null;
        /** @type {Box[]} */
        this.boxes = [];
        /** @type {Box[]} Other places that get a name. Those on the bare paper have no colour. */
        this.runs = [];
        /** @type {Map<string, number>} */
        this.nameWidths = new Map();
    }

    /** @param {number} label */
    placeOf(label) {
        return this.query && !this.query.possible[label] ? PLACE.dim : this.places[label];
    }

    /**
     * @param {Frame} frame
     * @param {Track | undefined} track
     */
    piecesOf(frame, track) {
        const pieces = track ? cover(track, frame, frame.level(), true) : [];
        frame.coarse ||= pieces.some(
            (piece) => !piece.slices && piece.tile.binNs * frame.scale > COARSE_BIN_PIXELS,
        );
        return pieces;
    }

    /**
     * Returns what gives the colour of each row of a chunk.
     * @param {Slices} slices
     * @returns {(row: number) => number}
     */
    placesIn(slices) {
        const {query, places} = this;
        const {label} = slices;
        const fits = query?.testFor(slices) ?? (() => true);
        if (slices.chunk.track.kind !== "waits")
            return (row) => (fits(row) ? places[label[row]] : PLACE.dim);
        const isOfWaits = query?.looksInto(slices.chunk.track);
        return (row) =>
            fits(row) || (!isOfWaits && query?.possible[label[row]]) ? PLACE.wait : PLACE.dim;
    }

    /**
     * Samples that follow each other in one function make one box. So do a relay's waits.
     * @param {Frame} frame
     * @param {Piece[]} pieces
     * @param {Band} band
     * @param {number} leastWidth Narrower slices are left out.
     */
    addBoxes(frame, pieces, {top, height}, leastWidth) {
        const {labels} = this.run;
        for (const piece of pieces) {
            const {slices} = piece;
            if (!slices) continue;
            const {kind} = slices.chunk.track;
            const [first, last] = rowsOf(piece);
            const placeAt = this.placesIn(slices);
            for (let row = first; row < last; row++) {
                const from = slices.from[row];
                const label = slices.label[row];
                const place = placeAt(row);
                while (
                    (kind === "functions" || kind === "idle") &&
                    row + 1 < last &&
                    slices.label[row + 1] === label &&
                    placeAt(row + 1) === place &&
                    (slices.from[row + 1] - slices.to[row]) * frame.scale < 1
                )
                    row++;
                const isPart = from === slices.to[row] && from === slices.to[row - 1];
                if (isPart || (slices.to[row] - from) * frame.scale < leastWidth) continue;
                this.boxes.push({
                    left: Math.max(frame.x(from), -2),
                    right: Math.min(frame.x(slices.to[row]), frame.width + 2),
                    top,
                    height,
                    place,
                    name: kind === "waits" && !labels.isGap[label] ? "" : labels.all[label].short,
                });
            }
        }
    }

    /**
     * Adds pieces to the raster, and names the time ranges that one label fills.
     * @param {Frame} frame
     * @param {Piece[]} pieces
     * @param {Band} band
     */
    addShares(frame, pieces, band) {
        const run = {left: 0, right: 0, label: 0};
        const nameRun = () => {
            if (run.right - run.left < MIN_NAMED_WIDTH) return;
            const name = this.run.labels.all[run.label].short;
            this.runs.push({...run, ...band, place: this.placeOf(run.label), name});
        };
        const places = new Map(
            this.query
                ? pieces.map((piece) => [piece, piece.slices && this.placesIn(piece.slices)])
                : [],
        );
        eachShare(pieces, this.run.to, (from, to, label, share, piece, row) => {
            const left = frame.x(from);
            const right = frame.x(to);
            this.raster.add(
                (this.query && places.get(piece)?.(row)) ?? this.placeOf(label),
                left,
                right,
                share,
            );
            if (share < 1 || piece.slices) return;
            if (label !== run.label || left !== run.right) {
                nameRun();
                run.left = left;
                run.label = label;
            }
            run.right = right;
        });
        nameRun();
    }

    /**
     * A wait takes its time from the call that it lies in.
     * @param {Frame} frame
     * @param {Piece[]} pieces
     */
    addWaitShares(frame, pieces) {
        const {isGap} = this.run.labels;
        eachShare(pieces, this.run.to, (from, to, label, share) => {
            const place = this.placeOf(label);
            if (place === PLACE.dim) return;
            this.raster.add(PLACE.wait, frame.x(from), frame.x(to), share);
            if (!isGap[label]) this.raster.add(place, frame.x(from), frame.x(to), -share);
        });
    }

    /**
     * @param {Frame} frame
     * @param {Track} track
     * @param {Band} band
     */
    addTrack(frame, track, band) {
        const pieces = this.piecesOf(frame, track);
        if (track.kind === "marks") return paintMarks(this, frame, pieces, band);
        if (track.kind === "values" || track.kind === "memory")
            return paintValues(frame, track, pieces, band);
        const waits = track.kind === "calls" ? this.piecesOf(frame, track.thread.first.waits) : [];
        const hasSlices = (/** @type {Piece[]} */ some) => some.every((piece) => piece.slices);
        const isDense =
            !hasSlices([...pieces, ...waits]) || rowCount(pieces) * PIXELS_PER_BOX >= frame.width;
        if (isDense) {
            this.addShares(frame, pieces, band);
            this.addWaitShares(frame, waits);
            this.raster.stack(band.top, band.height);
        }
        if (!hasSlices(waits)) return;
        this.addBoxes(frame, pieces, band, isDense ? MIN_NAMED_WIDTH : 0);
        this.addBoxes(
            frame,
            waits,
            {...band, height: band.height - CALL_STRIPE},
            isDense ? 1 : 0.25,
        );
    }

    /** @param {CanvasRenderingContext2D} context */
    drawBoxes(context) {
        let place = -1;
        for (const box of this.boxes) {
            if (box.place !== place) context.fillStyle = colour(COLOURS[(place = box.place)]);
            const width = box.right - box.left;
            const drawn = width > 4 ? width - 0.75 : Math.max(width, 1);
            context.fillRect(box.left, box.top, drawn, box.height);
        }
    }

    /** @param {CanvasRenderingContext2D} context */
    drawNames(context) {
        const inks = COLOURS.map((name) => (name === "dim" ? colour("faint") : inkOn(name)));
        for (const {left, right, top, height, place, name} of [...this.boxes, ...this.runs]) {
            if (!name || right - left < MIN_NAMED_WIDTH) continue;
            const room = right - Math.max(left, 0) - 7;
            const width = this.nameWidths.get(name) ?? context.measureText(name).width;
            this.nameWidths.set(name, width);
            const kept = Math.floor((name.length * room) / width) - 2;
            if (width > room && kept < 3) continue;
            context.fillStyle = inks[place] ?? colour("ink");
            const text = width > room ? `${name.slice(0, kept)}…` : name;
            context.fillText(text, Math.max(left, 0) + 4, top + height / 2 + 0.5, room);
        }
    }

    /** @param {Frame} frame */
    paint(frame) {
        const {context} = frame;
        this.boxes = [];
        this.runs = [];
        this.raster.begin(frame.width, frame.height, frame.columnPixels);
        for (const {track, threads, top, height} of frame.rows) {
            if (track) this.addTrack(frame, track, {top: top - frame.top, height: height - 1});
            if (!threads) continue;
            const widestNs = addUtilization(this.raster, frame, threads, frame.threads.length);
            frame.coarse ||= widestNs * frame.scale > COARSE_BIN_PIXELS;
            this.raster.stack(top - frame.top, height - Number(height > 5));
        }
        this.raster.drawOn(context, 0);
        this.drawBoxes(context);
        this.drawNames(context);
    }
}
