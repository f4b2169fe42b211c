#!/usr/bin/env python3
"""Compares what mpiprof, its peers and the floor add to an MPI call. Needs two quiet cores."""

from __future__ import annotations

import statistics
from collections import defaultdict
from typing import Dict, NamedTuple

from common import Target, bench_for, judge, median_of, middle_half, parser_for, print_table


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


def main() -> None:
    parser = parser_for(__doc__, rounds=5)
    parser.add_argument("--slices", type=int, default=24,
                        help="of each kind, for each loop of a run (default 24)")
    options = parser.parse_args()
    with bench_for(options) as bench:
        command = bench.build("loops.c", "-ldl"), bench.build("floor.c", "-shared", "-fPIC")
        runs = bench.in_turns(
            [tool for tool in bench.tools if tool != "Bare"],
            lambda tool: parse(bench.launch(tool, 2, *command, options.slices).output))

    added = {"the floor": medians(runs["mpiprof"], "floor"),
             **{tool: medians(results, "tool") for tool, results in runs.items()}}
    sums = {tool: sum(times) for tool, times in added.items()}
    print_table(["ns per call", *runs["mpiprof"][0], "Sum", "× floor"], [
        ["Bare", *(f"{ns:.1f}" for ns in medians(runs["mpiprof"], "bare")), "", ""],
        *([f"Added by {tool}", *(f"{ns:.1f}" for ns in [*times, sums[tool]]),
           f"{sums[tool] / sums['the floor']:.2f}"] for tool, times in added.items())])
    judge([Target(f"Time added to a call, over that of {tool}", most, sums["mpiprof"] / sums[tool])
           for tool, most in (("the floor", 2), ("EZTrace", 1 / 7)) if tool in sums])


if __name__ == "__main__":
    main()
