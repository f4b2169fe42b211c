#!/usr/bin/env python3
"""Measures what mpiprof adds to a call of mpi4py. Run it with a Python that has that module."""

from __future__ import annotations

import sys

from common import HERE, Target, bench_for, judge, median_of, parser_for, print_table

LOOPS = {"probe": "`Iprobe`", "allreduce": "`Allreduce`", "buffers": "`Irecv`, `Send` and `Wait`",
         "objects": "`send` and `recv` of an object"}


def main() -> None:
    options = parser_for(__doc__, rounds=7, peers=False).parse_args()
    with bench_for(options) as bench:
        jobs = bench.in_turns(bench.tools, lambda tool: bench.launch(
            tool, 1, sys.executable, HERE / "python_loops.py"))
    rows, targets = [], []
    for name, title in LOOPS.items():
        bare_ns, tool_ns = (median_of(each, lambda job: job.greatest(name))
                            for each in jobs.values())
        rows.append([title, f"{bare_ns:.0f}", f"{tool_ns - bare_ns:.0f}"])
        targets.append(Target(f"Added to {title}, in ns", max(100, bare_ns / 10),
                              tool_ns - bare_ns))
    print_table(["Loop", "Bare (ns)", "Added (ns)"], rows)
    judge(targets)


if __name__ == "__main__":
    main()
