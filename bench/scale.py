#!/usr/bin/env python3
"""Merges a synthetic run of many ranks with one worker and with two, within 1,024 open files."""

from __future__ import annotations

import json
import os
import shutil
import sys
from pathlib import Path

from common import MIB, Target, bench_for, execute, judge, parser_for, print_table, size_of
from usage import MAX_SCRATCH_BYTES_PER_CALL, Usage, watch

GROWTH = 10
MAX_FILES = 1024


def merge_both_ways(prefix: Path, run: Path) -> list[Usage]:
    core = min(os.sched_getaffinity(0))
    usages, summaries = [], set()
    for launcher in ["taskset", "-c", str(core)], ["mpirun", "-n", "2", "--bind-to", "core"]:
        usages.append(watch(["prlimit", f"--nofile={MAX_FILES}", *launcher,
                             prefix.resolve() / "bin/mpiprof", "merge", run],
                            run.parent, "mpiprof", 0.1))
        summary = json.loads((run / "summary.json").read_text())
        del summary["findings"], summary["efficiency"]  # More workers afford more replays.
        summaries.add(json.dumps(summary))
        (run / "summary.json").unlink()
    if len(summaries) > 1 or '"critical_path": null' in summaries.pop():
        sys.exit("scale.py: the two merges differ, or did not finish")
    return usages


def main() -> None:
    parser = parser_for(__doc__, rounds=0, peers=False, baseline=True)
    parser.add_argument("--ranks", type=int, default=4096)
    parser.add_argument("--calls", type=float, default=1e9,
                        help="of all ranks in the longer run (default 1e9). From about 3e9 on, "
                             "even the shorter one is too long for the merge to replay")
    options = parser.parse_args()
    prefixes = {"mpiprof": options.prefix, "Baseline": options.baseline}
    rows = []
    usages: dict[str, list[list[Usage]]] = {tool: [] for tool in prefixes if prefixes[tool]}
    with bench_for(options) as bench:
        for calls in round(options.calls / GROWTH), round(options.calls):
            for tool in usages:
                run = bench.folder / f"{tool}-{calls}"
                execute([options.prefix.resolve().parent / "bench/generate", run, "halo",
                         options.ranks, calls], bench.folder)
                run_bytes = size_of(run)
                usages[tool].append(merge_both_ways(prefixes[tool], run))
                shutil.rmtree(run)
                rows += [[f"{calls:,}", f"{run_bytes / MIB:,.0f}", tool, str(workers),
                          f"{usage.wall_s:.0f}", f"{usage.memory_bytes / MIB:.0f}",
                          str(usage.files), f"{usage.scratch_bytes / calls:.1f}"]
                         for workers, usage in enumerate(usages[tool][-1], 1)]
    print_table(["Calls", "Run (MiB)", "Tool", "Workers", "Time (s)", "Memory (MiB)", "Open files",
                 "Scratch (bytes per call)"], rows)
    (short, _), (alone, paired) = usages["mpiprof"]
    targets = [Target("Time of two workers against one", 1 / 1.8, paired.wall_s / alone.wall_s),
               Target(f"Time at {GROWTH} times the calls", 1.2 * GROWTH,
                      alone.wall_s / short.wall_s),
               Target(f"Memory at {GROWTH} times the calls", 1.2,
                      alone.memory_bytes / short.memory_bytes),
               Target("Scratch bytes per call", MAX_SCRATCH_BYTES_PER_CALL,
                      max(alone.scratch_bytes, paired.scratch_bytes) / options.calls)]
    if options.baseline:
        baseline = usages["Baseline"][-1][0]
        targets += [Target("Time against the baseline", 1, alone.wall_s / baseline.wall_s),
                    Target("Memory against the baseline", 1,
                           alone.memory_bytes / baseline.memory_bytes)]
    judge(targets)


if __name__ == "__main__":
    main()
