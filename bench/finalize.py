#!/usr/bin/env python3
"""Measures how fast MPI_Finalize analyses a trace, at two lengths."""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import MIB, Bench, Job, Target, bench_for, judge, median_of, parser_for, print_table
from usage import MAX_SCRATCH_BYTES_PER_CALL, watch

RANKS = 2
GROWTH = 10
MIN_SPEEDUP = 3
MAX_NS_PER_CALL = 200


class Case(NamedTuple):
    title: str
    calls_per_size: float


CASES = {
    "ping_pong": Case("Ping-pong", 1),
    "exchange": Case("Irecv, Isend and Waitall", 1),
    "ring": Case("Sendrecv and Allreduce", 2),
}


def finalize_s(job: Job) -> float:
    return job.greatest("whole_s") - job.greatest("run_s")


def share_that_waited(job: Job) -> float:
    summary = json.loads(job.summary)
    if not summary["critical_path"]:
        sys.exit(f"finalize.py: the analysis did not finish: {summary['warnings']}")
    return float(sum(row["waits"] for row in summary["wait_paths"])
                 / sum(row["calls"] for row in summary["calls"]))


class Result(NamedTuple):
    added_s: float
    waited: float
    memory_bytes: float
    scratch_bytes_per_call: float


def measure(bench: Bench, program: Path, name: str, calls: int, bare_s: float) -> dict[str, Result]:
    """Scratch space is watched in a job of its own, since watching takes time from the ranks."""
    command = program, name, str(round(calls / CASES[name].calls_per_size))
    tools = [tool for tool in bench.tools if tool != "Bare"]
    results = {}
    for tool, jobs in bench.in_turns(tools, lambda it: bench.launch(it, RANKS, *command)).items():
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            usage = watch(bench.launcher(tool, RANKS, *command), Path(folder), program.name, 0.005)
        results[tool] = Result(median_of(jobs, finalize_s) - bare_s,
                               median_of(jobs, share_that_waited),
                               median_of(jobs, lambda job: job.greatest("peak_bytes")),
                               usage.scratch_bytes / (RANKS * calls))
    return results


def targets_for(title: str, calls: int, short: Result, long: dict[str, Result]) -> list[Target]:
    own, baseline = long["mpiprof"], long.get("Baseline")
    targets = [Target(f"{title}: ns per call", MAX_NS_PER_CALL, own.added_s / calls * 1e9),
               Target(f"{title}: time at {GROWTH} times the calls", 1.2 * GROWTH,
                      own.added_s / short.added_s),
               Target(f"{title}: scratch bytes per call", MAX_SCRATCH_BYTES_PER_CALL,
                      own.scratch_bytes_per_call)]
    if baseline:
        targets += [Target(f"{title}: time against the baseline", 1 / MIN_SPEEDUP,
                           own.added_s / baseline.added_s),
                    Target(f"{title}: memory against the baseline", 1,
                           own.memory_bytes / baseline.memory_bytes)]
    return targets


def main() -> None:
    parser = parser_for(__doc__, rounds=3, peers=False, baseline=True)
    parser.add_argument("--calls", type=int, default=10_000_000,
                        help="of each rank in the longer run (default 10,000,000)")
    parser.add_argument("--loop", action="append", choices=CASES,
                        help="may be repeated (default all)")
    options = parser.parse_args()
    rows, targets = [], []
    with bench_for(options) as bench:
        program = bench.build("cases.c")
        bare_s = median_of((bench.launch("Bare", RANKS, program, "ping_pong", 0)
                            for _ in range(bench.rounds)), finalize_s)
        for name in options.loop or CASES:
            case, results = CASES[name], []
            for calls in options.calls // GROWTH, options.calls:
                results.append(measure(bench, program, name, calls, bare_s))
                rows += [[case.title, tool, f"{calls:,}", f"{result.waited:.0%}",
                          f"{result.added_s:.2f}", f"{calls / result.added_s / 1e6:.1f}",
                          f"{result.scratch_bytes_per_call:.1f}",
                          f"{result.memory_bytes / MIB:.1f}"]
                         for tool, result in results[-1].items()]
            targets += targets_for(case.title, options.calls, results[0]["mpiprof"], results[1])
    print_table(["Loop", "Tool", "Calls per rank", "Calls that wait", "Finalize (s)",
                 "Million calls a second per rank", "Scratch (bytes per call)", "Memory (MiB)"],
                rows)
    judge(targets)


if __name__ == "__main__":
    main()
