#!/usr/bin/env python3
"""Merges synthetic runs of very many ranks, and measures the memory of the largest process."""

from __future__ import annotations

import shutil

from common import MIB, Target, bench_for, execute, judge, parser_for, print_table
from usage import Usage, watch

MAX_MEMORY_BYTES = 256 * MIB
CALLS_PER_RANK = 70
FEWER_RANKS = 20_000  # One process does not replay so many, so the same steps are timed.


def main() -> None:
    parser = parser_for(__doc__, rounds=0, peers=False)
    parser.add_argument("--ranks", type=int, default=65_536)
    options = parser.parse_args()
    prefix = options.prefix.resolve()
    usages: dict[tuple[int, int], Usage] = {}
    with bench_for(options) as bench:
        for ranks, processes in (FEWER_RANKS, 1), (options.ranks, 1), (options.ranks, 2):
            run = bench.folder / "run"
            execute([prefix.parent / "bench/generate", run, "slow-halo", ranks,
                     ranks * CALLS_PER_RANK], bench.folder)
            launcher = ["mpirun", "-n", str(processes)] if processes > 1 else []
            usages[ranks, processes] = watch([*launcher, prefix / "bin/mpiprof", "merge", run],
                                             bench.folder, "mpiprof", 0.1)
            shutil.rmtree(run)
    print_table(["Ranks", "Processes", "Time (s)", "Memory (MiB)"],
                [[f"{ranks:,}", str(processes), f"{usage.wall_s:.0f}",
                  f"{usage.memory_bytes / MIB:.0f}"]
                 for (ranks, processes), usage in usages.items()])
    growth = usages[options.ranks, 1].wall_s / usages[FEWER_RANKS, 1].wall_s
    judge([Target("Memory against 256 MiB", 1,
                  max(usage.memory_bytes for usage in usages.values()) / MAX_MEMORY_BYTES),
           Target("Time for each rank, against the smaller run", 1.2,
                  growth * FEWER_RANKS / options.ranks)])


if __name__ == "__main__":
    main()
