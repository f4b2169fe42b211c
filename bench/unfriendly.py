#!/usr/bin/env python3
"""Runs the programs that are hardest on a tracer at two sizes, to see how their cost grows."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Iterator, NamedTuple

from common import MIB, Bench, Job, Target, bench_for, judge, median_of, parser_for, print_table

GROWTH = 10
# Sorting and cache misses add a little to a linear cost, and noise more. A quadratic one gives 100.
MAX_GROWTH = 1.5 * GROWTH


class Case(NamedTuple):
    title: str
    unit: str
    ranks: int
    size: int  # The larger.


CASES = {
    "new_tags": Case("Tags and sizes that never repeat", "calls", 2, 2_000_000),
    "requests": Case("Outstanding requests, ten times over", "requests", 1, 100_000),
    "communicators": Case("Communicators", "at once", 2, 10_000),
    "master": Case("A master and 7 workers", "tasks", 8, 1_000_000),
    "threads": Case("Eight threads in MPI", "calls", 1, 4_000_000),
    "deep_stack": Case("Deep stacks under long calls", "frames", 2, 1_000),
    "pauses": Case("Quick calls to self", "calls", 1, 10_000_000),
}


def figure(jobs: list[Job], name: str) -> float:
    return median_of(jobs, lambda job: job.greatest(name))


def measure(bench: Bench, program: Path, name: str, targets: list[Target],
            pauses: list[list[str]]) -> Iterator[list[str]]:
    case = CASES[name]
    added_s = []
    for size in case.size // GROWTH, case.size:
        jobs = bench.in_turns(
            bench.tools, lambda tool: bench.launch(tool, case.ranks, program, name, size))

        def added(what: str) -> float:
            return figure(jobs["mpiprof"], what) - figure(jobs["Bare"], what)

        added_s.append(added("whole_s"))
        if name == "pauses":
            pauses.append([f"{size:,}", *(f"{figure(results, 'pause_s') * 1e3:.2f}"
                                          for results in jobs.values())])
            targets.append(Target(f"The longest pause in {size:,} calls, in ms", 0.3,
                                  figure(jobs["mpiprof"], "pause_s") * 1e3))
        yield [case.title, f"{size:,} {case.unit}", f"{figure(jobs['Bare'], 'run_s'):.3f}",
               f"{added('run_s'):.3f}", f"{added('whole_s'):.3f}",
               f"{added('peak_bytes') / MIB:.1f}",
               f"{median_of(jobs['mpiprof'], lambda job: job.written_bytes) / MIB:.1f}"]
    targets.append(Target(f"{case.title}: time added at {GROWTH} times the size, as a ratio",
                          MAX_GROWTH, added_s[1] / added_s[0] if min(added_s) > 0 else math.nan))


def main() -> None:
    parser = parser_for(__doc__, rounds=3, peers=False)
    parser.add_argument("--only", action="append", choices=CASES, help="may be repeated")
    options = parser.parse_args()
    targets: list[Target] = []
    pauses: list[list[str]] = []
    with bench_for(options) as bench:
        program = bench.build("cases.c")
        print_table(["Case", "Size", "Bare (s)", "Added (s)", "With finalize (s)",
                     "Memory added (MiB)", "Folder (MiB)"],
                    [row for name in options.only or CASES
                     for row in measure(bench, program, name, targets, pauses)])
    if pauses:
        print_table(["Calls", "Longest pause, bare (ms)", "With mpiprof (ms)"], pauses)
    judge(targets)


if __name__ == "__main__":
    main()
