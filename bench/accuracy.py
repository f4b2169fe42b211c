#!/usr/bin/env python3
"""Checks waits, findings and predictions against generated programs that time themselves."""

from __future__ import annotations

import argparse
import dataclasses
import json
import math
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from common import HERE, Bench, Target, bench_for, execute, judge, parser_for, print_table

MAX_RANKS, MAX_THREADS = 8, 4
ATTEMPTS = 2
MEDIAN_ERROR, TAIL_ERROR = 5, 10  # The targets, in per cent.
FIGURES = {
    "waits": "Waits",
    "efficiency": "Parallel efficiency, in points",
    "finding": "The first finding's saving",
    "balance": "The saving by `whatif --balance`",
    "speedup": "The saving by `whatif --speedup`",
}


class Disturbed(Exception):
    """By the program's own clocks, something else had a rank's core, so the truth is not known."""


@dataclass(frozen=True)
class Outcome:
    seed: int
    program: str
    is_planted: bool
    finding: str
    lost: float  # The most that a rank was kept off its core, in per cent of a job.
    is_right: bool  # The first finding names what was planted, or there is no advice on nothing.
    errors: dict[str, float]  # For each of FIGURES, in per cent of the truth.

    def is_miss(self) -> bool:
        return not self.is_right or any(error > TAIL_ERROR for error in self.errors.values())

    def __str__(self) -> str:
        errors = ", ".join(f"{name} {error:.1f}%" for name, error in self.errors.items())
        return f"Seed {self.seed}: {self.program}\n  {self.finding}\n  {errors or 'No delay'}"


def error_of(found_s: float | None, true_s: float) -> float:
    return 100 * abs((found_s or 0) / true_s - 1)


def measure(bench: Bench, options: argparse.Namespace, program: Path, seed: int) -> Outcome:
    with tempfile.TemporaryDirectory(dir=bench.folder) as name:
        folder = Path(name)
        lost: list[float] = []

        def run(tool: str, *words: str) -> Any:
            command = bench.launcher(tool, options.ranks, program, seed, options.work,
                                     options.threads, *words)
            timers = json.loads(execute(command, folder))
            lost.append(100 * timers["lost_share"])
            if lost[-1] > options.max_lost:
                raise Disturbed
            return timers

        def ask(command: str, *words: str) -> Any:
            mpiprof = options.prefix.resolve() / "bin/mpiprof"
            recorded = next(folder.glob("*.mpiprof"))
            return json.loads(
                execute([mpiprof, command, recorded, *words, "--format", "json"], folder))

        truth = run("mpiprof")
        summary = ask("report")
        first, function = summary["findings"][0], truth["function"]
        if not function:
            advises = any(each["name"] or each["saving_s"] for each in summary["findings"]
                          if each["kind"] != "hot_spot")
            return Outcome(seed, truth["program"], False, first["text"], max(lost), not advises, {})

        changed = run("Bare", "changed")
        balanced_s = truth["run_s"] - changed["balanced_s"]
        errors = {
            "efficiency": 100 * abs(summary["efficiency"]["parallel"] - truth["efficiency"]),
            "finding": error_of(first["saving_s"], balanced_s),
            "speedup": error_of(ask("whatif", "--speedup", f"{function}=2")["saving_s"],
                                truth["run_s"] - changed["faster_s"]),
        }
        if options.threads == 1:  # The program times the waits of its first thread only.
            wrong_s = sum(abs(rank["wait_s"] - true_s)
                          for rank, true_s in zip(summary["ranks"], truth["waits_s"]))
            errors["waits"] = 100 * wrong_s / sum(truth["waits_s"])
            errors["balance"] = error_of(ask("whatif", "--balance", function)["saving_s"],
                                         balanced_s)
        is_right = first["name"] == function and (
            len(first["ranks"]) >= min(2, options.ranks) if truth["rank"] < 0
            else first["ranks"] == [truth["rank"]])
        return Outcome(seed, truth["program"], True, first["text"], max(lost), is_right, errors)


def gather(options: argparse.Namespace, seeds: range) -> dict[int, Outcome]:
    outcomes = {}
    if options.results and options.results.exists():
        stored = (Outcome(**json.loads(line)) for line in options.results.read_text().splitlines())
        outcomes = {outcome.seed: outcome for outcome in stored}
    with bench_for(options) as bench, open(options.results or os.devnull, "a") as results:
        program = bench.build("planted.c", "-fopenmp", str(HERE.parent / "tests/support/planted.c"))
        for seed in ATTEMPTS * list(seeds):
            if seed in outcomes:
                continue
            try:
                outcomes[seed] = measure(bench, options, program, seed)
            except Disturbed:
                print(f"Seed {seed}: a rank lacked its core", file=sys.stderr)
                continue
            if outcomes[seed].is_miss():
                print(outcomes[seed], file=sys.stderr)
            print(json.dumps(dataclasses.asdict(outcomes[seed])), file=results, flush=True)
    return outcomes


def wrong_share(title: str, most: float, outcomes: Sequence[Outcome]) -> list[Target]:
    wrong = sum(not outcome.is_right for outcome in outcomes)
    name = f"{title} ({wrong} of {len(outcomes)}), %"
    return [Target(name, most, 100 * wrong / len(outcomes))] if outcomes else []


def main() -> None:
    parser = parser_for(__doc__, rounds=0, peers=False)
    parser.add_argument("--count", type=int, default=200, help="how many programs (default 200)")
    parser.add_argument("--first-seed", type=int, default=1, metavar="SEED")
    parser.add_argument("--ranks", type=int, default=2, choices=range(1, MAX_RANKS + 1),
                        help="each needs a core of its own (default 2)")
    parser.add_argument("--threads", type=int, default=1, choices=range(1, MAX_THREADS + 1),
                        help="OpenMP threads on each rank, each with a core (default 1)")
    parser.add_argument("--work", type=int, default=200, metavar="MILLISECONDS",
                        help="how long each rank works, without the delay (default 200)")
    parser.add_argument("--max-lost", type=float, default=2, metavar="PERCENT",
                        help="judge no job in which a rank lacked its core for longer (default 2)")
    parser.add_argument("--results", type=Path, metavar="FILE",
                        help="run only the seeds that this file lacks, add them, and judge all")
    options = parser.parse_args()
    if options.ranks * options.threads == 1:
        parser.error("one rank needs several threads")
    seeds = range(options.first_seed, options.first_seed + options.count)
    by_seed = gather(options, seeds)
    outcomes = list(by_seed.values())

    planted = [outcome for outcome in outcomes if outcome.is_planted]
    targets = [Target("Programs that never had their cores", 0, len(set(seeds) - set(by_seed)))]
    targets += wrong_share("Planted causes that the first finding misses", 2, planted)
    targets += wrong_share("Programs without a delay that get advice", 1,
                           [outcome for outcome in outcomes if not outcome.is_planted])
    rows = []
    for key, title in FIGURES.items():
        if not (errors := sorted(each.errors[key] for each in planted if key in each.errors)):
            continue
        median, tail = statistics.median(errors), errors[math.ceil(0.95 * len(errors)) - 1]
        rows.append([title, *(f"{error:.1f}%" for error in (median, tail, errors[-1]))])
        targets += [Target(f"{title}: median error, %", MEDIAN_ERROR, median),
                    Target(f"{title}: 95th percentile, %", TAIL_ERROR, tail)]
    print_table(["Error", "Median", "95th percentile", "Worst"], rows)
    judge(targets)


if __name__ == "__main__":
    main()
