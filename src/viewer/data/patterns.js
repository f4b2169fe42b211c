// Tells whether a text that was typed means a name, in any of the forms in which it is shown.

import {shortName, withoutParameters} from "../format.js";
import {placeOf} from "./labels.js";

/** @typedef {{name: string, forms: string[], paths: string[]}} Spellings */

/** @param {string} text */
function plain(text) {
    return text.toLowerCase().replace(/\s+/g, " ").replace(/ ?, ?/g, ",");
}

/**
 * @param {string} name
 * @returns {string}
 */
function withoutTemplates(name) {
    const shorter = name.replace(/<[^<>]*>/g, "");
    return shorter === name ? name : withoutTemplates(shorter);
}

/**
 * @param {string} name
 * @param {string} file
 * @param {string} place
 * @param {string} short
 * @returns {Spellings}
 */
export function spellingsOf(name, file = "", place = "", short = shortName(name)) {
    const bare = withoutParameters(name);
    const forms = [name, short, bare, name.includes("::") ? withoutTemplates(bare) : bare];
    const base = placeOf(file, 1).slice(0, -2);
    if (place)
        forms.push(
            place,
            base,
            `${place} in ${short}`,
            `${short} (${place})`,
            `${bare} (${place})`,
        );
    const paths = file ? [file, file + place.slice(base.length)] : [];
    return {name, forms: [...new Set(forms)].map(plain), paths: paths.map(plain)};
}

/**
 * What stands in quotes, if all of the text does.
 * @param {string} text
 */
export function quotedIn(text) {
    return /^["'`“‘](.*)["'`”’]$/s.exec(text.trim())?.[1];
}

/**
 * A text in quotes must be a whole name or place. Any other may be a part. An ellipsis stands for
 * what was cut from a name, and folders count only if the text has a slash.
 * @param {string} text
 * @returns {(spellings: Spellings) => boolean}
 */
export function patternOf(text) {
    const whole = quotedIn(text);
    const wanted = plain(whole ?? text.trim()).replace(/(?<=\w)(?<!operator)\(\)$/, "");
    const pieces = wanted.split(/…|\.\.\./).map((piece) => piece.replace(/[^\w\s]/g, "\\$&"));
    const body = pieces.length > 1 ? `${pieces[0]}.*${pieces.at(-1)}` : pieces[0];
    const end = whole !== undefined ? "$" : /(:|rank |tag )\d+$/.test(wanted) ? "(?!\\d)" : "";
    const pattern = new RegExp(`${whole === undefined ? "" : "(?:^|::)"}${body}${end}`);
    const hasFolder = wanted.includes("/");
    return ({forms, paths}) =>
        forms.some((form) => pattern.test(form)) ||
        (hasFolder && paths.some((path) => pattern.test(path)));
}
