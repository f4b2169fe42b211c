#!/usr/bin/env python3
"""Measures how fast MPI_Finalize analyses a trace, at two lengths."""

from __future__ import annotations

import json
import sys
from typing import NamedTuple

from common import Job, Target, bench_for, judge, median_of, parser_for, print_table

GROWTH = 10
MAX_NS_PER_CALL = 200


class Case(NamedTuple):
    title: str
    calls_per_size: float


CASES = {
    "ping_pong": Case("Ping-pong", 1),
    "exchange": Case("Irecv, Isend and Waitall", 1),
    "ring": Case("Sendrecv and Allreduce", 2),
}


def finalize_s(job: Job) -> float:
    return job.greatest("whole_s") - job.greatest("run_s")


def share_that_waited(job: Job) -> float:
    summary = json.loads(job.summary)
    if not summary["critical_path"]:
        sys.exit(f"finalize.py: the analysis did not finish: {summary['warnings']}")
    return float(sum(row["waits"] for row in summary["wait_paths"])
                 / sum(row["calls"] for row in summary["calls"]))


def main() -> None:
    parser = parser_for(__doc__, rounds=3, peers=False)
    parser.add_argument("--calls", type=int, default=10_000_000,
                        help="of each rank in the longer run (default 10,000,000)")
    options = parser.parse_args()
    rows, targets = [], []
    with bench_for(options) as bench:
        program = bench.build("cases.c")
        bare_s = median_of((bench.launch("Bare", 2, program, "ping_pong", 0)
                            for _ in range(bench.rounds)), finalize_s)
        for name, case in CASES.items():
            ns_per_call = []
            for calls in options.calls // GROWTH, options.calls:
                size = round(calls / case.calls_per_size)
                jobs = [bench.launch("mpiprof", 2, program, name, size)
                        for _ in range(bench.rounds)]
                added_s = median_of(jobs, finalize_s) - bare_s
                ns_per_call.append(added_s / calls * 1e9)
                rows.append([case.title, f"{calls:,}", f"{median_of(jobs, share_that_waited):.0%}",
                             f"{added_s:.2f}", f"{calls / added_s / 1e6:.1f}"])
            targets += [Target(f"{case.title}: ns per call", MAX_NS_PER_CALL, ns_per_call[1]),
                        Target(f"{case.title}: against a tenth of the calls, as a ratio", 1.2,
                               ns_per_call[1] / ns_per_call[0])]
    print_table(["Loop", "Calls per rank", "Calls that wait", "Finalize (s)",
                 "Million calls a second per rank"], rows)
    judge(targets)


if __name__ == "__main__":
    main()
