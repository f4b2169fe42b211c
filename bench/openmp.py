#!/usr/bin/env python3
"""Measures what mpiprof adds to OpenMP's constructs, on both runtimes. Needs two quiet cores."""

from __future__ import annotations

import os
import shutil
import signal
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Dict, List

from common import (ENVIRONMENT, HERE, Bench, Target, bench_for, execute, judge, parser_for,
                    print_table, require, size_of)

COMPILERS = {"libgomp": "gcc", "LLVM": "clang"}
MOST = {"Region": 1.15, "Barrier": 1.15}
CONSTRUCTS_PER_SLICE = 5 * 4000  # Those of two threads, as in openmp.c.

Times = Dict[str, List[float]]


def build(bench: Bench, compiler: str) -> Path:
    require(compiler, f"{compiler} and its OpenMP runtime")
    made = bench.folder / f"openmp-{compiler}"
    execute(["env", f"OMPI_CC={compiler}", f"MPICH_CC={compiler}", "mpicc", "-O2", "-g", "-fopenmp",
             HERE / "openmp.c", "-o", made], bench.folder)
    return made


def wait_for_stop(process: subprocess.Popen[bytes]) -> None:
    if not os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]):
        sys.exit("openmp.py: the program has ended early")


def measure(bench: Bench, program: Path, slices: int) -> dict[str, Times]:
    """Without a launcher, so that each process is a child of this one."""
    variables = {**ENVIRONMENT, "OMP_PROC_BIND": "true", "MPIPROF_DIR": f"{program}.mpiprof"}
    shutil.rmtree(variables["MPIPROF_DIR"], ignore_errors=True)
    processes = {}
    for tool, prefix in bench.tools.items():
        with open(f"{program}.{tool}.txt", "w") as output:
            processes[tool] = subprocess.Popen(
                [str(word) for word in (*prefix, program, slices)], cwd=bench.folder,
                env=variables, stdout=output, stderr=subprocess.DEVNULL)
        wait_for_stop(processes[tool])

    def run_slice(tool: str) -> None:
        processes[tool].send_signal(signal.SIGCONT)
        wait_for_stop(processes[tool])

    bench.in_turns(processes, run_slice, slices)
    times: dict[str, Times] = {tool: defaultdict(list) for tool in processes}
    for tool, process in processes.items():
        process.send_signal(signal.SIGCONT)
        process.wait()
        for name, ns in map(str.split, Path(f"{program}.{tool}.txt").read_text().splitlines()):
            times[tool][name].append(float(ns))
    return times


def main() -> None:
    parser = parser_for(__doc__, rounds=5, peers=False)
    parser.add_argument("--slices", type=int, default=20, help="in each run (default 20)")
    options = parser.parse_args()
    rows, sizes, targets = [], [], []
    with bench_for(options) as bench:
        for runtime, compiler in COMPILERS.items():
            program = build(bench, compiler)
            runs = [measure(bench, program, options.slices) for _ in range(options.rounds)]
            for name in runs[0]["Bare"]:
                pairs = [pair for run in runs
                         for pair in zip(run["Bare"][name], run["mpiprof"][name])]
                ratio = statistics.median(tool / bare for bare, tool in pairs)
                rows.append([runtime, name, f"{statistics.median(bare for bare, _ in pairs):.0f}",
                             f"{statistics.median(tool - bare for bare, tool in pairs):.0f}",
                             f"{ratio:.2f}"])
                if name in MOST:
                    targets.append(Target(f"{name} on {runtime}, over bare", MOST[name], ratio))
            folder_bytes = size_of(Path(f"{program}.mpiprof"))
            sizes.append([runtime, f"{options.slices * CONSTRUCTS_PER_SLICE:,}",
                          f"{folder_bytes / 1024:.0f}"])
    print_table(["Runtime", "Construct", "Bare (ns)", "Added (ns)", "Ratio"], rows)
    print_table(["Runtime", "Constructs", "Folder (KiB)"], sizes)
    judge(targets)


if __name__ == "__main__":
    main()
