#!/usr/bin/env python3
"""Counts what the analysis's workers exchange, on synthetic runs of more and more ranks."""

from __future__ import annotations

import json

from common import bench_for, execute, parser_for, print_table

CALLS_PER_RANK = 7000
MAX_WORKERS = 256


def main() -> None:
    parser = parser_for(__doc__, rounds=0, peers=False)
    parser.add_argument("--pattern", choices=["halo", "ping-pong", "master"], default="halo")
    options = parser.parse_args()
    programs = options.prefix.resolve().parent / "bench"
    rows = []
    with bench_for(options) as bench:
        for ranks in 4, 16, 64, 256, 1024, 4096:
            run = bench.folder / str(ranks)
            count = min(ranks, MAX_WORKERS)
            execute([programs / "generate", run, options.pattern, ranks, ranks * CALLS_PER_RANK],
                    bench.folder)
            workers = json.loads(execute([programs / "analyse", run, count], run))["workers"]
            most = {key: max(worker[key] for worker in workers) for key in workers[0]}
            rows.append([f"{ranks:,}", str(count), str(most["rounds"]), f"{most['messages']:,}",
                         f"{most['sent_bytes'] / (CALLS_PER_RANK * ranks / count):.0f}",
                         f"{workers[0]['tree_bytes'] / ranks:,.0f}",
                         f"{sum(path.is_file() for path in run.rglob('*')):,}"])
    print_table(["Ranks", "Workers", "Rounds", "Messages sent", "Bytes sent per call",
                 "Bytes to worker 0 per rank", "Files"], rows)


if __name__ == "__main__":
    main()
