#!/usr/bin/env python3
"""Measures the bytes on disk and the memory that tracing a ping-pong takes, at two lengths."""

from __future__ import annotations

from common import MIB, Job, Target, bench_for, judge, median_of, parser_for, print_table


def peak_mib(jobs: list[Job]) -> float:
    return median_of(jobs, lambda job: job.greatest("peak_bytes")) / MIB


def main() -> None:
    parser = parser_for(__doc__, rounds=1)
    parser.add_argument("--calls", type=int, default=2_000_000,
                        help="of each rank in the shorter run (default 2,000,000)")
    options = parser.parse_args()
    rows, sizes, memories = [], [], []
    with bench_for(options) as bench:
        program = bench.build("cases.c")
        for calls in options.calls, 10 * options.calls:
            jobs = bench.in_turns(
                bench.tools, lambda tool: bench.launch(tool, 2, program, "ping_pong", calls))
            bare_mib = peak_mib(jobs.pop("Bare"))
            for tool, results in jobs.items():
                size = median_of(results, lambda job: job.written_bytes) / (2 * calls)
                added_mib = peak_mib(results) - bare_mib
                rows.append([tool, f"{calls:,}", f"{size:.2f}", f"{added_mib:.1f}"])
                if tool == "mpiprof":
                    sizes.append(size)
                    memories.append(added_mib)

    print_table(["Tool", "Calls per rank", "Folder (bytes per call)", "Memory added (MiB)"], rows)
    judge([Target("The run's folder, in bytes per call of ping-pong", 1.2, max(sizes)),
           Target("Memory added to a rank, in MiB", 64, max(memories)),
           Target("The same at ten times the calls, as a ratio", 1.1, memories[1] / memories[0])])


if __name__ == "__main__":
    main()
