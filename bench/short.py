#!/usr/bin/env python3
"""Measures what mpiprof adds to MPI_Init and MPI_Finalize of a short job."""

from __future__ import annotations

import statistics

from common import Job, Target, bench_for, error_of, judge, middle_half, parser_for, print_table


def parts_ms(job: Job) -> dict[str, float]:
    init_ms = job.greatest("init_s") * 1e3
    finalize_ms = (job.greatest("whole_s") - job.greatest("run_s")) * 1e3
    return {"MPI_Init": init_ms, "MPI_Finalize": finalize_ms, "Both": init_ms + finalize_ms}


def main() -> None:
    parser = parser_for(__doc__, rounds=30, peers=False, baseline=True)
    parser.add_argument("--ranks", type=int, default=2)
    options = parser.parse_args()
    with bench_for(options) as bench:
        program = bench.build("cases.c")
        jobs = bench.in_turns(
            bench.tools, lambda tool: parts_ms(
                bench.launch(tool, options.ranks, program, "ring", 4000 // options.ranks)))
    bare = jobs.pop("Bare")
    added = {tool: {part: [job[part] - other[part] for job, other in zip(results, bare)]
                    for part in bare[0]} for tool, results in jobs.items()}
    print_table(["Added (ms)", *bare[0]], (
        [tool, *(f"{statistics.mean(middle_half(ms)):.1f} ± {error_of(ms):.1f}"
                 for ms in parts.values())] for tool, parts in added.items()))
    judge([Target("Added to both, in ms", 25,
                  statistics.mean(middle_half(added["mpiprof"]["Both"])))])


if __name__ == "__main__":
    main()
