// Mouse, touch and keyboard on the timeline.

import {clamp} from "../format.js";
import {byId, showTip} from "../dom.js";
import {Latest, track} from "../tasks.js";
import {GUTTER} from "./frame.js";
import {MAP_HEIGHT} from "./margins.js";
import {pick, SLACK_PIXELS, tipFor} from "./picking.js";

/** @typedef {{x: number, y: number}} Point From the gutter's right edge, and the canvas's top. */
/** @typedef {(now: Point, before: Point, start: Point) => void} Move */

const ZOOM_PER_WHEEL_PIXEL = 0.003;
const ZOOM_PER_KEY = 1.5;
const PAN_PER_KEY = 0.15;

/** @param {MouseEvent} pointer */
function pointOf(pointer) {
    const {left, top} = /** @type {Element} */ (pointer.currentTarget).getBoundingClientRect();
    return {x: pointer.clientX - left - GUTTER, y: pointer.clientY - top};
}

/**
 * The times at some points, earliest first.
 * @param {Axis} axis
 * @param {Point[]} points
 */
function timesOf(axis, ...points) {
    return points.map(({x}) => axis.ns(clamp(x, 0, axis.width))).sort((a, b) => a - b);
}

/**
 * Tells a drag from a click. `begin` returns what to do with each move.
 * @param {HTMLElement} target
 * @param {(start: Point, pointer: PointerEvent) => Move} begin
 * @param {(point: Point) => void} click
 */
function onDrag(target, begin, click) {
    /** @type {{start: Point, last: Point, move: Move, moved: boolean} | null} */
    let drag = null;
    target.addEventListener("pointerdown", (pointer) => {
        if (pointer.button) return;
        const start = pointOf(pointer);
        drag = {start, last: start, move: begin(start, pointer), moved: false};
        target.setPointerCapture(pointer.pointerId);
    });
    target.addEventListener("pointermove", (pointer) => {
        const now = pointOf(pointer);
        if (!drag) return;
        const distance = Math.hypot(now.x - drag.start.x, now.y - drag.start.y);
        if (!drag.moved && distance < SLACK_PIXELS) return;
        drag.move(now, drag.last, drag.start);
        Object.assign(drag, {last: now, moved: true});
    });
    target.addEventListener("pointerup", () => drag && !drag.moved && click(drag.start));
    target.addEventListener("lostpointercapture", () => (drag = null));
}

/** @param {Finder} finder */
export function listenForInput(finder) {
    const {selection, camera} = finder;
    const {store} = camera;
    const hovering = new Latest();
    /** @type {number | undefined} Where the pointer is, for zooming with keys. */
    let pointerX;

    function hideTip() {
        hovering.cancel();
        showTip(null);
    }

    /** @type {Move} */
    const pan = (now, before) => camera.pan(before.x - now.x, before.y - now.y);

    /** @type {Move} */
    const selectRange = (now, _, start) => {
        const [rangeFrom, rangeTo] = timesOf(camera.axis, start, now).map(Math.round);
        store.change({rangeFrom, rangeTo});
    };

    /** @type {Move} */
    const selectView = (now, _, start) => {
        const [from, to] = timesOf(camera.axis.whole, start, now);
        store.change(camera.within(from, to));
    };

    /** @param {Point} point */
    function centre(point) {
        const {axis} = camera;
        if (point.x >= 0) camera.pan(axis.x(axis.whole.ns(point.x)) - axis.width / 2, 0);
    }

    /** @param {WheelEvent} wheel */
    function onWheel(wheel) {
        const {x} = pointOf(wheel);
        const unit = wheel.deltaMode ? 30 : 1;
        const [across, down] = [wheel.deltaX * unit, wheel.deltaY * unit];
        wheel.preventDefault();
        hideTip();
        if (wheel.shiftKey || Math.abs(across) > Math.abs(down)) camera.pan(across || down, 0);
        else if (x < 0 || wheel.altKey) camera.pan(0, down);
        else camera.zoom(Math.exp(down * ZOOM_PER_WHEEL_PIXEL * (wheel.ctrlKey ? 3 : 1)), x);
    }

    /** @param {Point} point */
    function rowAt({y}) {
        const {layout, top} = camera;
        return layout.between(top + y, top + y + 0.01).at(0);
    }

    /**
     * @param {Point} point
     * @param {boolean} isDouble
     */
    function onClick(point, isDouble) {
        const row = rowAt(point);
        hideTip();
        if (row?.fold && (point.x < 0 || !row.track)) {
            const keys = store.state.folded.split(",").filter((key) => key && key !== row.fold);
            store.change({folded: [...keys, ...(row.folded ? [] : [row.fold])].join(",")});
        } else if (row?.threads?.length) {
            store.go(camera.uncover(row.threads[0]));
        } else if (row?.track && point.x >= 0) {
            track(
                pick(camera.axis, row.track, point.x).then((slice) =>
                    slice && isDouble ? selection.visitCause(slice) : selection.select(slice),
                ),
            );
        } else {
            selection.select(null);
        }
    }

    /** @param {MouseEvent} pointer */
    function hover(pointer) {
        const point = pointOf(pointer);
        const row = rowAt(point);
        pointerX = point.x >= 0 ? point.x : undefined;
        byId("tracks").classList.toggle(
            "pointing",
            Boolean(row?.threads || (row?.fold && point.x < 0)),
        );
        if (!row || point.x < 0 || pointer.buttons) hideTip();
        else
            hovering.run(
                () => tipFor(camera.axis, row, point.x),
                (content) => showTip(pointer, content),
            );
    }

    function fit() {
        const {focus} = selection;
        const {rangeFrom, rangeTo} = store.state;
        if (focus)
            store.go({
                ...camera.uncover(focus.thread),
                ...camera.around(focus.from, focus.to, 0.5),
            });
        else if (rangeFrom < rangeTo) store.go(camera.around(rangeFrom, rangeTo, 0.02));
    }

    function clear() {
        if (selection.focus || selection.wait || selection.status) selection.select(null);
        else if (store.state.rangeFrom < store.state.rangeTo)
            store.change({rangeFrom: 0, rangeTo: 0});
        else store.change({search: ""});
    }

    /** @param {KeyboardEvent} key */
    function onKey(key) {
        if (store.state.tab !== "timeline" || key.ctrlKey || key.metaKey || key.altKey) return;
        if (key.target instanceof HTMLInputElement) {
            if (key.key === "Escape") byId("scroller").focus();
            return;
        }
        const across = PAN_PER_KEY * camera.axis.width;
        /** @type {[string[], () => void][]} */
        const bindings = [
            [["w", "+", "="], () => camera.zoom(1 / ZOOM_PER_KEY, pointerX)],
            [["s", "-"], () => camera.zoom(ZOOM_PER_KEY, pointerX)],
            [["a", "arrowleft"], () => camera.pan(-across, 0)],
            [["d", "arrowright"], () => camera.pan(across, 0)],
            [["arrowup"], () => camera.pan(0, -PAN_PER_KEY * camera.height)],
            [["arrowdown"], () => camera.pan(0, PAN_PER_KEY * camera.height)],
            [["pageup"], () => camera.pan(0, -camera.height)],
            [["pagedown"], () => camera.pan(0, camera.height)],
            [["0", "home"], () => store.go({from: 0, to: 0})],
            [["f"], fit],
            [["b"], () => track(selection.goToCause())],
            [["o"], () => selection.extend(Infinity)],
            [["m"], () => store.change({messages: Number(!store.state.messages)})],
            [["c"], () => store.change({path: Number(!store.state.path)})],
            [["n"], () => finder.step(key.shiftKey ? -1 : 1)],
            [["]"], () => store.go(camera.nextTimeSlice(1))],
            [["["], () => store.go(camera.nextTimeSlice(-1))],
            [["/"], () => finder.box.select()],
            [["escape"], clear],
        ];
        const binding = bindings.find(([names]) => names.includes(key.key.toLowerCase()));
        if (!binding) return;
        key.preventDefault();
        hideTip();
        binding[1]();
    }

    const tracks = byId("tracks");
    onDrag(
        tracks,
        (_, pointer) => (pointer.shiftKey ? selectRange : pan),
        (point) => onClick(point, false),
    );
    onDrag(
        byId("ruler"),
        (start) => (start.y < MAP_HEIGHT ? selectView : selectRange),
        (point) =>
            point.y < MAP_HEIGHT ? centre(point) : store.change({rangeFrom: 0, rangeTo: 0}),
    );
    for (const canvas of [tracks, byId("ruler")]) {
        canvas.addEventListener("wheel", onWheel, {passive: false});
    }
    tracks.addEventListener(
        "dblclick",
        (pointer) => pointOf(pointer).x > 0 && onClick(pointOf(pointer), true),
    );
    tracks.addEventListener("mousemove", hover);
    tracks.addEventListener("mouseleave", () => {
        pointerX = undefined;
        hideTip();
    });
    addEventListener("keydown", onKey);
}
