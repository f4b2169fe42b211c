// Follows the causes that the page has stored, as `mpiprof backtrace` does.

import {findEvent} from "./slice.js";

/** @typedef {{number: number, slice: Slice, relation: string}} Hop */

/**
 * @typedef {object} Chain
 * @property {Hop[]} hops The event itself comes first. Of a long chain, only the two ends.
 * @property {Cause | null} next What follows the last hop, or with `step.end`, why nothing does.
 * @property {boolean} leavesPage The page does not have `next`.
 */

const KEPT_AT_EACH_END = 2000;
const HOPS_BETWEEN_PAUSES = 20000;

/**
 * @param {Slice} slice
 * @param {number} mostHops
 * @param {(hops: number) => boolean} goOn Asked now and then.
 * @returns {Promise<Chain>}
 */
export async function follow(slice, mostHops, goOn = () => true) {
    const {run} = slice.track;
    const hops = [{number: 0, slice, relation: "start"}];
    let next = slice.cause();
    // It moves on at each power of two, so that any circle comes back to it.
    let landmark = null;
    for (let number = 1; next && !next.step.end && number <= mostHops; number++) {
        const {step, rank, thread, event} = next;
        if (
            landmark?.event === event &&
            landmark.rank === rank &&
            landmark.thread === thread &&
            landmark.step === step
        ) {
            const detail = "the chain repeats, so one of its links is wrong";
            return {hops, next: {...next, step: {end: "circle", detail}}, leavesPage: false};
        }
        if (Number.isInteger(Math.log2(number))) landmark = next;
        const found = await findEvent(run, next);
        if (!found) return {hops, next, leavesPage: true};
        hops.push({number, slice: found, relation: step.relation ?? ""});
        if (hops.length === 3 * KEPT_AT_EACH_END) hops.splice(KEPT_AT_EACH_END, KEPT_AT_EACH_END);
        next = found.cause(step.entry);
        if (number % HOPS_BETWEEN_PAUSES === 0) {
            await new Promise((resolve) => setTimeout(resolve));
            if (!goOn(number)) break;
        }
    }
    return {hops, next, leavesPage: false};
}
