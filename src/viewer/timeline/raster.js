// Paints rows whose pixels may each hold thousands of slices. In each column of pixels, a colour's
// height is its share of that column's time, so no slice is left out and none is exaggerated.

import {COLOURS} from "../data/labels.js";
import {channels} from "../theme.js";

export const PLACE = Object.fromEntries(COLOURS.map((name, place) => [name, place]));

const MAX_MIXED_HEIGHT = 3;

export class Raster {
    canvas = document.createElement("canvas");
    image = new ImageData(1, 1);
    pixels = new Uint32Array(0);
    width = 0;
    columnPixels = 1;
    /** For each colour, and then each column: the change in its share from the column before. */
    steps = new Float64Array(0);
    /** A bit for each colour that the present row has. */
    used = 0;
    sums = new Float64Array(0);
    palette = new Float64Array(0);
    ground = [0, 0, 0];

    /**
     * @param {number} pixels
     * @param {number} height
     * @param {number} columnPixels
     */
    begin(pixels, height, columnPixels = 1) {
        const width = Math.ceil(pixels / columnPixels);
        this.columnPixels = columnPixels;
        if (this.image.width !== width || this.image.height !== height) {
            this.image = new ImageData(width, height);
            this.pixels = new Uint32Array(this.image.data.buffer);
            this.width = this.canvas.width = width;
            this.canvas.height = height;
            this.steps = new Float64Array(COLOURS.length * (width + 2));
            this.sums = new Float64Array(3 * width);
        }
        this.pixels.fill(0);
        this.palette = Float64Array.from(COLOURS.flatMap(channels));
        this.ground = channels("paper");
    }

    /**
     * Adds to a colour's share in the present row. It takes the same time for any length.
     * @param {number} place
     * @param {number} left
     * @param {number} right
     * @param {number} share
     */
    add(place, left, right, share) {
        const {steps, width} = this;
        left = Math.max(left / this.columnPixels, 0);
        right = Math.min(right / this.columnPixels, width);
        if (!(left < right)) return;
        const base = place * (width + 2);
        const first = left | 0;
        const last = right | 0;
        steps[base + first] += share * (first + 1 - left);
        steps[base + first + 1] += share * (left - first);
        steps[base + last] -= share * (last + 1 - right);
        steps[base + last + 1] -= share * (right - last);
        this.used |= 1 << place;
    }

    /** Turns the steps into shares. Returns where those of each colour in use start. */
    takeShares() {
        const {steps, width} = this;
        const places = COLOURS.map((_, place) => place).filter((place) => this.used & (1 << place));
        for (const place of places) {
            for (let at = place * (width + 2), end = at + width; ++at < end;)
                steps[at] += steps[at - 1];
        }
        return places;
    }

    /** @param {number[]} places */
    clear(places) {
        for (const place of places)
            this.steps.fill(0, place * (this.width + 2), (place + 1) * (this.width + 2));
        this.used = 0;
    }

    /** The largest share in the present row, which has one colour. Starts a new row. */
    takeLargest() {
        const places = this.takeShares();
        const start = (places[0] ?? 0) * (this.width + 2);
        const largest = Math.max(...this.steps.subarray(start, start + this.width));
        this.clear(places);
        return largest;
    }

    /**
     * For a row that is too low for a stack: each column gets the mix of its colours.
     * @param {number[]} places
     * @param {number} top
     * @param {number} height
     */
    mix(places, top, height) {
        const {steps, width, pixels, palette, ground} = this;
        const sums = this.sums.fill(0);
        for (const place of places) {
            const base = place * (width + 2);
            const [red, green, blue] = ground.map((value, i) => palette[3 * place + i] - value);
            for (let x = 0; x < width; x++) {
                const share = steps[base + x];
                sums[3 * x] += share * red;
                sums[3 * x + 1] += share * green;
                sums[3 * x + 2] += share * blue;
            }
        }
        for (let x = 0; x < width; x++) {
            const pixel = pixelOf(
                ground[0] + sums[3 * x],
                ground[1] + sums[3 * x + 1],
                ground[2] + sums[3 * x + 2],
            );
            for (let y = top; y < top + height; y++) pixels[y * width + x] = pixel;
        }
    }

    /**
     * Stacks the present row's colours from the bottom, and starts a new row. A pixel in which
     * colours meet gets their mix.
     * @param {number} top
     * @param {number} height
     */
    stack(top, height) {
        const {steps, width, pixels, palette, ground} = this;
        const places = this.takeShares();
        if (height <= MAX_MIXED_HEIGHT) this.mix(places, top, height);
        for (let x = 0; x < width && places.length && height > MAX_MIXED_HEIGHT; x++) {
            // Stores outside the image do nothing, so rows need no clipping.
            let at = (top + height - 1) * width + x;
            let left = height;
            let filled = 0;
            let red = ground[0];
            let green = ground[1];
            let blue = ground[2];
            for (let i = 0; i < places.length && left; i++) {
                const colour = 3 * places[i];
                let amount = steps[places[i] * (width + 2) + x] * height;
                while (amount > 1e-6 && left) {
                    const part = Math.min(amount, 1 - filled);
                    red += part * (palette[colour] - ground[0]);
                    green += part * (palette[colour + 1] - ground[1]);
                    blue += part * (palette[colour + 2] - ground[2]);
                    amount -= part;
                    filled += part;
                    if (filled < 1 - 1e-6) break;
                    pixels[at] = pixelOf(red, green, blue);
                    at -= width;
                    left--;
                    filled = 0;
                    red = ground[0];
                    green = ground[1];
                    blue = ground[2];
                }
            }
            if (filled) pixels[at] = pixelOf(red, green, blue);
        }
        this.clear(places);
    }

    /**
     * Draws the present row as a line over what is there, as strong as its share, and starts anew.
     * @param {number} top
     * @param {number} height
     * @param {string} colour
     */
    overlay(top, height, colour) {
        const {steps, width} = this;
        const {data} = this.image;
        const ink = channels(colour);
        const places = this.takeShares();
        for (let x = 0; x < width && places.length; x++) {
            const share = steps[places[0] * (width + 2) + x];
            const alpha = Math.min(1, Math.sqrt(share));
            for (let y = top; y < top + height && share > 1e-6; y++) {
                const at = 4 * (y * width + x);
                for (let i = 0; i < 3; i++) {
                    data[at + i] =
                        alpha * ink[i] +
                        (1 - alpha) * (data[at + 3] ? data[at + i] : this.ground[i]);
                }
                data[at + 3] = 255;
            }
        }
        this.clear(places);
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} top
     */
    drawOn(context, top) {
        this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
        const {width, height} = this.canvas;
        context.drawImage(this.canvas, 0, top, width * this.columnPixels, height);
    }
}

/**
 * Opaque, in the byte order of the machines that browsers run on.
 * @param {number} red
 * @param {number} green
 * @param {number} blue
 */
function pixelOf(red, green, blue) {
    return (255 << 24) | (byteOf(blue) << 16) | (byteOf(green) << 8) | byteOf(red);
}

/** @param {number} value */
function byteOf(value) {
    return value < 0 ? 0 : value > 255 ? 255 : (value + 0.5) | 0;
}
