// Keeps count of work that is still going on, so that a script can wait for the page to settle.

import {isLoading} from "./data/packs.js";

let pending = 0;

/**
 * @template T
 * @param {Promise<T>} promise
 */
export async function track(promise) {
    pending++;
    try {
        return await promise;
    } finally {
        pending--;
    }
}

/**
 * Returns a function that makes the value when it is first asked for.
 * @template T
 * @param {() => T} make
 */
export function once(make) {
    /** @type {T | undefined} */
    let made;
    return () => (made ??= make());
}

/** Runs tasks of which only the latest matters. */
export class Latest {
    started = 0;

    /**
     * @template T
     * @param {(isCurrent: () => boolean) => Promise<T>} work
     * @param {(result: T) => void} show Not called if another task has started since.
     */
    run(work, show) {
        const number = ++this.started;
        const isCurrent = () => number === this.started;
        return track(work(isCurrent).then((result) => isCurrent() && show(result)));
    }

    cancel() {
        this.started++;
    }
}

/**
 * Returns a function that has `draw` called before the next frame, once.
 * @param {() => void} draw
 */
export function perFrame(draw) {
    let asked = false;
    return () => {
        if (asked) return;
        asked = true;
        track(
            new Promise(requestAnimationFrame).then(() => {
                asked = false;
                draw();
            }),
        );
    };
}

export async function settled() {
    do await new Promise((resolve) => setTimeout(resolve, 5));
    while (pending || isLoading());
}
