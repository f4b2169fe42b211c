// Light and dark. The colours are those of style.css, read back for the canvases.

import {clamp} from "./format.js";

export const system = matchMedia("(prefers-color-scheme: dark)");

/** @type {Map<string, string>} */
const known = new Map();

/** @param {string} wanted "light", "dark", or "" for the system's choice. */
export function applyTheme(wanted) {
    const theme =
        wanted === "light" || wanted === "dark" ? wanted : system.matches ? "dark" : "light";
    if (document.documentElement.dataset.theme !== theme) known.clear();
    document.documentElement.dataset.theme = theme;
}

export function otherTheme() {
    return document.documentElement.dataset.theme === "dark" ? "light" : "dark";
}

/**
 * As "#rrggbb".
 * @param {string} name
 */
export function colour(name) {
    const value =
        known.get(name) ??
        getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    known.set(name, value);
    return value;
}

/** @param {string} name */
export function channels(name) {
    return [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));
}

/**
 * Black or white, whichever is easier to read on the colour.
 * @param {string | number[]} background Its name, or red, green and blue.
 */
export function inkOn(background) {
    const values = typeof background === "string" ? channels(background) : background;
    const [red, green, blue] = values.map((value) => (value / 255) ** 2.2);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 ? "#111111" : "#ffffff";
}

export const SCALE = ["s0", "s1", "s2", "s3", "s4"];

/** Gives the colour of a share from 0 to 1, on a scale whose lightness only goes one way. */
export function sequentialScale() {
    const stops = SCALE.map(channels);
    return (/** @type {number} */ share) => {
        const at = clamp(share, 0, 1) * (stops.length - 1);
        const low = Math.min(Math.floor(at), stops.length - 2);
        return stops[low].map((value, i) => value + (stops[low + 1][i] - value) * (at - low));
    };
}
