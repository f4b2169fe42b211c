#!/usr/bin/env python3
"""Merges a synthetic run of many ranks with one worker and with two, within 1,024 open files."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from common import (ENVIRONMENT, MIB, Target, Word, bench_for, execute, judge, parser_for,
                    print_table, size_of)

GROWTH = 10
MAX_FILES = 1024


@dataclass
class Usage:
    """The most that one process held, and the most scratch space that all held together."""

    wall_s: float = 0
    memory_bytes: int = 0
    files: int = 0
    scratch_bytes: int = 0


def family_of(process: Path) -> Iterator[Path]:
    yield process
    for children in process.glob("task/*/children"):
        for child in children.read_text().split():
            yield from family_of(process.parent / child)


def look_at(leader: int, usage: Usage) -> None:
    scratch_bytes = 0
    for process in family_of(Path("/proc", str(leader))):
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        if "mpiprof" in status["Name"] and "VmHWM" in status:
            files = list((process / "fd").iterdir())
            usage.memory_bytes = max(usage.memory_bytes, int(status["VmHWM"].split()[0]) << 10)
            usage.files = max(usage.files, len(files))
            scratch_bytes += sum(file.stat().st_size for file in files
                                 if "mpiprof-scratch" in os.readlink(file))
    usage.scratch_bytes = max(usage.scratch_bytes, scratch_bytes)


def watch(command: Sequence[Word]) -> Usage:
    words = ["prlimit", f"--nofile={MAX_FILES}", *map(str, command)]
    usage = Usage()
    start_s = time.monotonic()
    with subprocess.Popen(words, env=ENVIRONMENT, stdout=subprocess.DEVNULL) as job:
        while job.poll() is None:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It has moved on.
                look_at(job.pid, usage)
            time.sleep(0.1)
    usage.wall_s = time.monotonic() - start_s
    if job.returncode:
        sys.exit(f"scale.py: {' '.join(words)} failed")
    return usage


def merge_both_ways(prefix: Path, run: Path) -> list[Usage]:
    core = min(os.sched_getaffinity(0))
    usages, summaries = [], set()
    for launcher in ["taskset", "-c", str(core)], ["mpirun", "-n", "2", "--bind-to", "core"]:
        usages.append(watch([*launcher, prefix / "bin/mpiprof", "merge", run]))
        summaries.add((run / "summary.json").read_text())
        (run / "summary.json").unlink()
    if len(summaries) > 1 or '"critical_path": null' in summaries.pop():
        sys.exit("scale.py: the two merges differ, or did not finish")
    return usages


def main() -> None:
    parser = parser_for(__doc__, rounds=0, peers=False)
    parser.add_argument("--ranks", type=int, default=4096)
    parser.add_argument("--calls", type=float, default=1e9,
                        help="of all ranks in the longer run (default 1e9). From about 4e8 on, "
                             "even the shorter one is too long for the merge to replay")
    options = parser.parse_args()
    rows, usages = [], []
    with bench_for(options) as bench:
        for calls in round(options.calls / GROWTH), round(options.calls):
            run = bench.folder / str(calls)
            execute([options.prefix.resolve().parent / "bench/generate", run, "halo", options.ranks,
                     calls], bench.folder)
            usages.append(merge_both_ways(options.prefix, run))
            rows += [[f"{calls:,}", f"{size_of(run) / MIB:,.0f}", str(workers),
                      f"{usage.wall_s:.0f}", f"{usage.memory_bytes / MIB:.0f}", str(usage.files),
                      f"{usage.scratch_bytes / MIB:,.0f}"]
                     for workers, usage in enumerate(usages[-1], 1)]
    print_table(["Calls", "Run (MiB)", "Workers", "Time (s)", "Memory (MiB)", "Open files",
                 "Scratch (MiB)"], rows)
    (short, _), (alone, paired) = usages
    judge([Target("Time of two workers against one", 1 / 1.8, paired.wall_s / alone.wall_s),
           Target(f"Time at {GROWTH} times the calls", 1.2 * GROWTH, alone.wall_s / short.wall_s),
           Target(f"Memory at {GROWTH} times the calls", 1.2,
                  alone.memory_bytes / short.memory_bytes)])


if __name__ == "__main__":
    main()
