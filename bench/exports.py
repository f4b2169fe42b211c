#!/usr/bin/env python3
"""Measures the time, memory and size of each export of a long run on two ranks."""

from __future__ import annotations

import tempfile
from pathlib import Path

from common import MIB, bench_for, cost_of, execute, parser_for, print_table, require, size_of

CALLS_PER_ROUND = 6  # MPI_Irecv, MPI_Send and MPI_Wait on each rank.


def measure(mpiprof: Path, run: Path, name: str) -> list[str]:
    with tempfile.TemporaryDirectory(dir=run.parent) as temporary:
        folder = Path(temporary)
        cost = cost_of([mpiprof, "export", run, "--format", name, "-o", name], folder)
        return [f"`{name}`", f"{cost.cpu_s:.1f}", f"{cost.memory_bytes / MIB:.1f}",
                f"{size_of(folder / name) / MIB:.4g}"]


def main() -> None:
    parser = parser_for(__doc__, rounds=0, peers=False)
    parser.add_argument("--calls", type=int, default=10_000_000)
    options = parser.parse_args()
    require("time", "time")
    mpiprof = options.prefix.resolve() / "bin/mpiprof"
    with bench_for(options) as bench:
        program = bench.build("../tests/programs/life.c")
        execute(["mpirun", "-n", 2, mpiprof, "run", "--dir", "run", program, "ring",
                 options.calls // CALLS_PER_ROUND], bench.folder)
        execute([mpiprof, "report", "run"], bench.folder)
        print_table(["Format", "CPU time (s)", "Peak memory (MiB)", "Output (MiB)"],
                    [measure(mpiprof, bench.folder / "run", name)
                     for name in ("otf2", "perfetto", "folded")])


if __name__ == "__main__":
    main()
