// Builds elements. Text from a run only ever becomes text nodes and attribute values, never markup.

import {track} from "./tasks.js";

/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {Child | Child[]} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} name A tag, and any classes, as in "td.text".
 * @param {Content[]} children
 */
export function element(name, ...children) {
    const [tag, ...classes] = name.split(".");
    const made = document.createElement(/** @type {Tag} */ (tag));
    made.classList.add(...classes.filter(Boolean));
    fill(made, ...children);
    return made;
}

/**
 * @param {Element} parent
 * @param {Content[]} children
 */
export function fill(parent, ...children) {
    parent.replaceChildren();
    for (const child of children.flat()) if (child) parent.append(child);
}

/**
 * As `fill`. The keyboard's focus goes to the control that takes the place of the one which had it.
 * @param {HTMLElement} parent
 * @param {Content[]} children
 */
export function refill(parent, ...children) {
    const old = document.activeElement;
    if (!old || old === parent || !parent.contains(old)) return fill(parent, ...children);
    const alike = () =>
        [...parent.querySelectorAll(`${old.tagName}:enabled`)].filter(
            (one) => one.className === old.className,
        );
    const place = alike().indexOf(old);
    fill(parent, ...children);
    const heirs = alike().map((one, index) => ({
        one: /** @type {HTMLElement} */ (one),
        distance: Math.abs(index - place) + (one.textContent === old.textContent ? 0 : 1e6),
    }));
    parent.tabIndex = -1;
    (heirs.sort((a, b) => a.distance - b.distance)[0]?.one ?? parent).focus({preventScroll: true});
}

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} classes
 * @param {() => unknown} action The page has not settled until a promise that it returns has.
 * @param {Content[]} children
 */
export function button(classes, action, ...children) {
    const made = element(`button.${classes}`, ...children);
    made.addEventListener("click", () => track(Promise.resolve(action())));
    return made;
}

/**
 * @template {HTMLElement} T
 * @param {T} target
 * @param {Record<string, string>} style
 */
export function styled(target, style) {
    for (const [name, value] of Object.entries(style)) target.style.setProperty(name, value);
    return target;
}

/**
 * @template {HTMLElement} T
 * @param {T} target
 * @param {string} title
 */
export function titled(target, title) {
    target.title = title;
    return target;
}

/**
 * @template {Element} T
 * @param {T} target
 * @param {"pressed" | "current" | "invalid" | "expanded"} state
 * @param {boolean} holds
 */
export function marked(target, state, holds) {
    target.setAttribute(`aria-${state}`, String(holds));
    return target;
}

/**
 * A row of a table. Cells that are false or undefined are left out.
 * @param {"th" | "td"} tag
 * @param {Content[]} cells
 */
export function tableRow(tag, ...cells) {
    return element(
        "tr",
        cells.map((cell) => (cell || cell === "") && element(tag, cell)),
    );
}

/** @param {string} colour */
export function swatch(colour) {
    return styled(element("span.swatch"), {background: `var(--${colour})`});
}

/**
 * A bar whose parts are shares of its width.
 * @param {[string, number][]} parts Colours and shares.
 */
export function bar(parts) {
    return element(
        "span.bar",
        parts.map(([colour, share]) =>
            styled(element("span"), {background: `var(--${colour})`, width: `${100 * share}%`}),
        ),
    );
}

/**
 * Pairs of a term and its value. Those without a value are left out.
 * @param {[Content, Content][]} pairs
 */
export function facts(pairs) {
    return element(
        "dl.facts",
        pairs
            .filter(([, value]) => value)
            .flatMap(([term, value]) => [element("dt", term), element("dd", value)]),
    );
}

/**
 * Buttons of which one is pressed.
 * @param {Record<string, string>} titles
 * @param {string} chosen
 * @param {(key: string) => void} choose
 */
export function choice(titles, chosen, choose) {
    return element(
        "span.choice",
        Object.entries(titles).map(([key, title]) =>
            marked(
                button("", () => choose(key), title),
                "pressed",
                key === chosen,
            ),
        ),
    );
}

/**
 * A command for the shell, which one click selects.
 * @param {string} text
 */
export function command(text) {
    return element("code.command", text);
}

/**
 * Tells what is typed into a box. Esc empties it.
 * @param {HTMLInputElement} box
 * @param {(text: string) => void} onInput
 */
export function listenToBox(box, onInput) {
    box.addEventListener("input", () => onInput(box.value));
    box.addEventListener("keydown", (key) => key.key === "Escape" && onInput((box.value = "")));
    return box;
}

/**
 * Shows the tooltip beside the pointer, or without content hides it.
 * @param {MouseEvent | null} pointer
 * @param {Content[]} content
 */
export function showTip(pointer, ...content) {
    const tip = byId("tip");
    fill(tip, ...content);
    tip.hidden = !pointer || !tip.firstChild;
    if (!pointer || tip.hidden) return;
    /** @type {(at: number, size: number, room: number) => string} */
    const place = (at, size, room) =>
        `${Math.max(4, at + 16 + size < room ? at + 16 : at - 12 - size)}px`;
    styled(tip, {
        left: place(pointer.clientX, tip.offsetWidth, innerWidth),
        top: place(pointer.clientY, tip.offsetHeight, innerHeight),
    });
}

/**
 * @template {HTMLElement} T
 * @param {T} target
 * @param {(pointer: MouseEvent) => Child[]} describe
 */
export function withTip(target, describe) {
    target.addEventListener("mousemove", (pointer) => showTip(pointer, describe(pointer)));
    target.addEventListener("mouseleave", () => showTip(null));
    return target;
}

/**
 * Sizes a canvas for the screen's pixels, and clears it. Its context then takes CSS pixels.
 * @param {HTMLElement} target
 * @param {number} width
 * @param {number} height
 */
export function contextOf(target, width, height) {
    const canvas = /** @type {HTMLCanvasElement} */ (target);
    const scale = devicePixelRatio;
    const size = {width: Math.round(width * scale), height: Math.round(height * scale)};
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    styled(canvas, {width: `${width}px`, height: `${height}px`});
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.clearRect(0, 0, width, height);
    context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
    context.textBaseline = "middle";
    context.textAlign = "left";
    context.imageSmoothingEnabled = false;
    return context;
}
