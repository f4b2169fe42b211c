#!/usr/bin/env python3
"""Compares what mpiprof, its peers and the floor add to an MPI call. Needs two quiet cores."""

from __future__ import annotations

import statistics
from collections import defaultdict
from typing import Dict, Iterator, NamedTuple, Sequence

from common import (HERE, Bench, Target, Word, bench_for, judge, median_of, middle_half,
                    parser_for, print_table)

# Those of loops.c, with their titles and the most that mpiprof may add, in times the floor.
STYLES = {"plain": ("From C", 1.5), "fortran": ("From Fortran", 2),
          "wildcards": ("With wildcards", 2), "multiple": ("MPI_THREAD_MULTIPLE", 2),
          "halo": ("26 neighbours", 2)}


class Loop(NamedTuple):
    """Nanoseconds per call: the bare time, and what the other two add."""

    bare: float
    floor: float
    tool: float


Run = Dict[str, Loop]


def parse(output: str) -> Run:
    slices = defaultdict(list)
    for line in output.splitlines():
        if line.startswith("loop "):
            _, name, *figures = line.split()
            bare, floor, tool = map(float, figures)
            slices[name].append((bare, floor - bare, tool - bare))
    return {name: Loop(*(statistics.mean(middle_half(column)) for column in zip(*rounds)))
            for name, rounds in slices.items()}


def medians(runs: list[Run], field: str) -> list[float]:
    return [median_of(runs, lambda run: float(getattr(run[name], field))) for name in runs[0]]


def measure(bench: Bench, command: Sequence[Word], style: str,
            targets: list[Target]) -> Iterator[list[str]]:
    """What the tool's way adds in a run without a tool, such as a Fortran binding, is taken off."""
    title, most = STYLES[style]
    runs = bench.in_turns(bench.tools if style == "plain" else ["Bare", "mpiprof"],
                          lambda tool: parse(bench.launch(tool, 2, *command, style).output))
    own = medians(runs.pop("Bare"), "tool")
    floors = medians(runs["mpiprof"], "floor")
    bares = medians(runs["mpiprof"], "bare")
    sums = {}
    for tool, results in runs.items():
        added = [ns - own_ns for ns, own_ns in zip(medians(results, "tool"), own)]
        sums[tool] = sum(added)
        for name, *figures in zip(results[0], bares, floors, added):
            yield [title, name, tool, *(f"{ns:.1f}" for ns in figures), ""]
        yield [title, "All", tool, "", f"{sum(floors):.1f}", f"{sums[tool]:.1f}",
               f"{sums[tool] / sum(floors):.2f}"]
    targets.append(Target(f"{title}, over the floor", most, sums["mpiprof"] / sum(floors)))
    if "EZTrace" in sums:
        targets.append(Target(f"{title}, over EZTrace", 1 / 7, sums["mpiprof"] / sums["EZTrace"]))


def main() -> None:
    parser = parser_for(__doc__, rounds=5)
    parser.add_argument("--slices", type=int, default=24,
                        help="of each kind, for each loop of a run (default 24)")
    parser.add_argument("--only", action="append", choices=STYLES, help="may be repeated")
    options = parser.parse_args()
    targets: list[Target] = []
    with bench_for(options) as bench:
        command = (bench.build("loops.c", HERE / "fortran_way.c", "-ldl", compiler="mpif90"),
                   bench.build("floor.c", "-shared", "-fPIC"), options.slices)
        print_table(["Style", "Loop", "Tool", "Bare (ns)", "Floor adds", "Tool adds", "× floor"],
                    (row for style in options.only or STYLES
                     for row in measure(bench, command, style, targets)))
    judge(targets)


if __name__ == "__main__":
    main()
