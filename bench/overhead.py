#!/usr/bin/env python3
"""Compares what mpiprof, EZTrace and the floor add to an MPI call. Needs a quiet machine."""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("MPIPROF_")},
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def build(folder: Path) -> None:
    flags = ["mpicc", "-O2", "-D_GNU_SOURCE"]
    subprocess.run([*flags, HERE / "loops.c", "-o", folder / "loops", "-ldl"], check=True)
    subprocess.run(
        [*flags, "-shared", "-fPIC", HERE / "floor.c", "-o", folder / "floor.so"], check=True)


def measure(prefix: list[str], program: Path, pairs: int) -> dict[str, tuple[float, float]]:
    """For each loop, the bare nanoseconds per call and those added."""
    with tempfile.TemporaryDirectory(dir=program.parent) as traces:
        done = subprocess.run(
            ["mpirun", "-n", "2", "--bind-to", "core", *prefix, str(program), str(pairs)],
            cwd=traces, env=ENVIRONMENT, capture_output=True, text=True)
    rows = [line.split() for line in done.stdout.splitlines() if line.startswith("loop ")]
    if done.returncode or not rows:
        sys.exit(f"overhead.py: {' '.join(prefix)} failed:\n{done.stderr}")
    return {name: (float(bare), float(added)) for _, name, bare, added in rows}


def print_table(results: dict[str, list[dict[str, tuple[float, float]]]]) -> None:
    loops = list(results["floor"][0])

    def medians(tool: str, column: int) -> list[float]:
        return [statistics.median(run[loop][column] for run in results[tool]) for loop in loops]

    def row(title: str, cells: list[str]) -> None:
        print(f"{title:16}" + "".join(f"{cell:>11}" for cell in cells))

    row("ns per call", [*loops, "sum", "x floor"])
    row("bare", [f"{value:.1f}" for value in medians("floor", 0)])
    for tool in results:
        added = medians(tool, 1)
        ratio = sum(added) / sum(medians("floor", 1))
        row(f"+ {tool}", [f"{value:.1f}" for value in (*added, sum(added))] + [f"{ratio:.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=HERE.parent / "build/.libs/libmpiprof.so")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each tool (default 5)")
    parser.add_argument("--pairs", type=int, default=24, help="pairs of slices (default 24)")
    parser.add_argument("--peer", action="append", default=[], type=Path, metavar="LIBRARY",
                        help="another tool to preload; may be repeated")
    parser.add_argument("--no-eztrace", action="store_true")
    options = parser.parse_args()
    for library in options.library, *options.peer:
        if not library.is_file():
            parser.error(f"{library} does not exist; scripts/demo builds mpiprof")
    if not options.no_eztrace and not shutil.which("eztrace"):
        parser.error("EZTrace is missing; install the package eztrace, or give --no-eztrace")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build(folder)
        preloaded = {"floor": folder / "floor.so", "mpiprof": options.library}
        preloaded.update({peer.stem: peer for peer in options.peer})
        tools = {tool: ["env", f"LD_PRELOAD={path.resolve()}"] for tool, path in preloaded.items()}
        if not options.no_eztrace:
            tools["EZTrace"] = ["eztrace", "-t", "openmpi"]
        results: dict[str, list[dict[str, tuple[float, float]]]] = {tool: [] for tool in tools}
        for _ in range(options.rounds):
            for tool, prefix in tools.items():
                results[tool].append(measure(prefix, folder / "loops", options.pairs))
    print_table(results)


if __name__ == "__main__":
    main()
