#!/usr/bin/env python3
"""Measures the time, memory and size of each export of a long run on two ranks."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ENVIRONMENT, HERE, size_of

CALLS_PER_ROUND = 6  # MPI_Irecv, MPI_Send and MPI_Wait on each rank.


def record(mpiprof: Path, folder: Path, calls: int) -> Path:
    source = HERE.parent / "tests/programs/life.c"
    subprocess.run(["mpicc", "-O2", "-g", "-D_GNU_SOURCE", source, "-o", folder / "life"],
                   check=True)
    done = subprocess.run(
        ["mpirun", "-n", "2", str(mpiprof), "run", "--dir", "run", "./life", "ring",
         str(calls // CALLS_PER_ROUND)],
        cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"exports.py: the job failed:\n{done.stderr}")
    subprocess.run([mpiprof, "report", folder / "run"], stdout=subprocess.DEVNULL, check=True)
    return folder / "run"


def measure(mpiprof: Path, run: Path, name: str) -> str:
    """A child of Python would start with Python's own memory as its peak, so GNU time starts it."""
    with tempfile.TemporaryDirectory(dir=run.parent) as folder:
        done = subprocess.run(
            ["time", "-f", "%e %U %S %M", str(mpiprof), "export", str(run), "--format", name,
             "-o", f"{folder}/{name}"], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"exports.py: the export to {name} failed:\n{done.stderr}")
        wall_s, user_s, system_s, peak_kib = map(float, done.stderr.splitlines()[-1].split())
        return (f"{name:10}{wall_s:10.1f}{user_s + system_s:10.1f}{peak_kib / 2**10:14.1f}"
                f"{size_of(Path(folder)) / 2**20:14.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mpiprof", type=Path, default=HERE.parent / "build/prefix/bin/mpiprof")
    parser.add_argument("--calls", type=int, default=10_000_000)
    options = parser.parse_args()
    if not options.mpiprof.is_file():
        parser.error(f"{options.mpiprof} does not exist; scripts/demo builds it")
    if not shutil.which("time"):
        parser.error("GNU time is missing; install the package time")
    with tempfile.TemporaryDirectory() as folder:
        run = record(options.mpiprof.resolve(), Path(folder), options.calls)
        print(f"{'':10}{'wall (s)':>10}{'CPU (s)':>10}{'memory (MiB)':>14}{'output (MiB)':>14}")
        for name in "otf2", "perfetto", "folded":
            print(measure(options.mpiprof, run, name), flush=True)


if __name__ == "__main__":
    main()
