// What several views read from the summary.

import {count, duration, named, timeRange} from "../format.js";
import {MPI, STUCK} from "./labels.js";

/**
 * "ranks 0-1 of 4 and the time from 1.0 s to 1.5 s of 8.00 s". Empty for the whole run.
 * @param {Run} run
 * @param {{ranks: string, from: number, to: number}} part By default, that of the page.
 */
export function partOf(run, {ranks, from, to} = {ranks: run.rankList, from: run.from, to: run.to}) {
    const wallNs = run.summary.run.wall_s * 1e9;
    return [
        ranks !== run.allRanks &&
            `${ranks ? named(ranks) : "no rank"} of ${count(run.summary.run.ranks)}`,
        (from > 0 || to < wallNs) && `the time from ${timeRange(from, to)} of ${duration(wallNs)}`,
    ]
        .filter(Boolean)
        .join(" and ");
}

/**
 * The threads that are in calls which have not returned.
 * @param {Summary} summary
 * @returns {Summary[]}
 */
function stuckThreads({live}) {
    return (live?.threads ?? []).filter((/** @type {Summary} */ {state}) => state === "inside");
}

/**
 * The words for a run that hangs, so that the waits which ended say little. Empty for any other.
 * @param {Run} run
 */
export function hangOf({summary, manifest}) {
    if (summary.deadlock) return "The run is deadlocked";
    if (summary.live?.suspected_deadlock) return "The run stands still";
    const isStuck = summary.waits && !manifest.sentences.waiting && stuckThreads(summary).length;
    return isStuck ? "The run is held up in calls that have not returned" : "";
}

/**
 * The functions and calls on the critical path, the largest first.
 * @param {Summary} summary
 * @returns {Summary[]}
 */
export function pathParts({critical_path: path}) {
    return [...(path?.functions ?? []), ...(path?.calls ?? [])].sort((a, b) => b.time_s - a.time_s);
}

/**
 * The bins of utilization, in seconds, with the time of each activity. The summary counts calls
 * that have not returned as MPI, and here they are set apart.
 * @param {Summary} summary
 */
export function utilizationBins(summary) {
    const {utilization, ranks} = summary;
    /** @type {Map<number, {from: number, to: number, times: Map<string, number>}>} */
    const bins = new Map();
    for (const {start_s: from, end_s: to, activity, time_s: time} of utilization ?? []) {
        const bin = bins.get(from) ?? {from, to, times: new Map()};
        bins.set(from, bin);
        bin.times.set(activity, time);
    }
    const inside = stuckThreads(summary);
    for (const {from, to, times} of bins.values()) {
        let stuck = 0;
        for (const {rank, time_s: time} of inside)
            stuck += Math.max(0, to - Math.max(from, ranks[rank].wall_s - time));
        const inMpi = times.get(MPI) ?? 0;
        if (stuck && inMpi)
            times.set(STUCK, Math.min(stuck, inMpi)).set(MPI, Math.max(0, inMpi - stuck));
    }
    return [...bins.values()];
}
