#!/usr/bin/env python3
"""Checks the recording cost that a summary states against the time that recording adds."""

from __future__ import annotations

import json
import statistics

from common import Target, bench_for, judge, median_of, parser_for, print_table

# A title, the number of ranks, and the arguments of cases.c.
CASES = (
    ("Quick calls to self", 1, "pauses", 6_000_000),
    ("Ping-pong", 2, "ping_pong", 2_000_000),
    ("A reduction every 500 steps", 2, "reductions", 500),
    ("A reduction every 5,000 steps", 2, "reductions", 5_000),
    ("A reduction every 1,000,000 steps", 2, "reductions", 1_000_000),
)
NOISE = 0.01  # Shares below this are compared as if they were this.


def main() -> None:
    options = parser_for(__doc__, rounds=5, peers=False).parse_args()
    rows, factors = [], []
    with bench_for(options) as bench:
        program = bench.build("cases.c")
        for title, ranks, name, size in CASES:
            jobs = bench.in_turns(
                bench.tools, lambda tool: bench.launch(tool, ranks, program, name, size))
            measured = statistics.median(1 - bare.greatest("run_s") / job.greatest("run_s")
                                         for bare, job in zip(jobs["Bare"], jobs["mpiprof"]))
            stated = median_of(jobs["mpiprof"],
                               lambda job: float(json.loads(job.summary)["run"]["recording_cost"]))
            rows.append([title, f"{stated:.1%}", f"{measured:.1%}"])
            ratio = max(stated, NOISE) / max(measured, NOISE)
            factors.append(max(ratio, 1 / ratio))
    print_table(["Share of the run", "Stated", "Measured"], rows)
    judge([Target("The factor between stated and measured cost, at worst", 2, max(factors))])


if __name__ == "__main__":
    main()
