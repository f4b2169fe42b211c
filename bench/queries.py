#!/usr/bin/env python3
"""Measures the first `view` and `whatif` of a long run, and its folder after all queries."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import (MIB, Bench, Cost, Target, Word, bench_for, cost_of, execute, judge, median_of,
                    parser_for, print_table, require, size_of)
from finalize import CASES, RANKS

MIN_SPEEDUP = {"view": 5, "whatif": 3}
MAX_FOLDER_GROWTH = 4
OPTIONS: dict[str, list[Word]] = {"view": ["-o", "page.html"], "whatif": ["--network", "ideal"],
                                  "backtrace": ["r1t0e100"]}


class Recorded(NamedTuple):
    """A run that no query has touched, and the command of the installation that wrote it."""

    mpiprof: Path
    run: Path

    def first(self, query: str) -> Cost:
        with tempfile.TemporaryDirectory(dir=self.run.parent) as name:
            folder = Path(name)
            shutil.copytree(self.run, folder / "run")
            return cost_of([self.mpiprof, query, "run", *OPTIONS[query]], folder)

    def growth(self) -> float:
        """Runs every query on the run itself, and gives the factor by which its folder grew."""
        before = size_of(self.run)
        execute([self.mpiprof, "report", self.run], self.run.parent)
        for query, options in OPTIONS.items():
            execute([self.mpiprof, query, self.run, *options], self.run.parent)
        return size_of(self.run) / before


def record(bench: Bench, prefix: Path, run: Path, *command: Word) -> Recorded:
    mpiprof = prefix.resolve() / "bin/mpiprof"
    execute(bench.launcher("Bare", RANKS, mpiprof, "run", "--dir", run, *command), bench.folder)
    return Recorded(mpiprof, run)


def compare(bench: Bench, title: str, runs: dict[str, Recorded],
            targets: list[Target]) -> list[list[str]]:
    rows = {tool: [title, tool] for tool in runs}
    for query, speedup in MIN_SPEEDUP.items():
        wall_s = {}
        for tool, usages in bench.in_turns(runs, lambda it: runs[it].first(query)).items():
            wall_s[tool] = median_of(usages, lambda usage: usage.wall_s)
            rows[tool] += [f"{wall_s[tool]:.2f}",
                           f"{median_of(usages, lambda usage: usage.cpu_s):.2f}",
                           f"{median_of(usages, lambda usage: usage.memory_bytes) / MIB:.0f}"]
        if "Baseline" in runs:
            targets.append(Target(f"{title}: {query} against the baseline", 1 / speedup,
                                  wall_s["mpiprof"] / wall_s["Baseline"]))
    growth = {tool: recorded.growth() for tool, recorded in runs.items()}
    targets.append(Target(f"{title}: growth of the folder", MAX_FOLDER_GROWTH, growth["mpiprof"]))
    return [[*rows[tool], f"{growth[tool]:.1f}"] for tool in runs]


def main() -> None:
    parser = parser_for(__doc__, rounds=3, peers=False, baseline=True)
    parser.add_argument("--calls", type=int, default=10_000_000,
                        help="of all ranks together (default 10,000,000)")
    options = parser.parse_args()
    require("time", "time")
    prefixes = {"mpiprof": options.prefix}
    if options.baseline:
        prefixes["Baseline"] = options.baseline
    rows: list[list[str]] = []
    targets: list[Target] = []
    with bench_for(options) as bench:
        program = bench.build("cases.c")
        for name, case in CASES.items():
            size = round(options.calls / RANKS / case.calls_per_size)
            with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
                runs = {tool: record(bench, prefix, Path(folder, tool), program, name, size)
                        for tool, prefix in prefixes.items()}
                rows += compare(bench, case.title, runs, targets)
    print_table(["Loop", "Tool", "`view` (s)", "CPU (s)", "Memory (MiB)", "`whatif` (s)", "CPU (s)",
                 "Memory (MiB)", "Folder, times its size"], rows)
    judge(targets)


if __name__ == "__main__":
    main()
