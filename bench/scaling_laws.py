#!/usr/bin/env python3
"""Measures how well `mpiprof scale --predict` finds known laws under noise, at four times the
largest size. It writes summaries of runs that never ran, so it needs no cores."""

from __future__ import annotations

import json
import math
import random
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, NamedTuple

from common import Target, judge, parser_for, print_table

Law = Callable[[float], float]

NOISE = 0.02


def power(exponent: float) -> Law:
    return lambda n: math.pow(n, exponent)


SHARED, CONSTANT, LINEAR = power(-1), power(0), power(1)

# The laws of a program's parts. Those of weak scaling have nothing that is shared.
PROGRAMS: dict[str, list[Law]] = {
    "Amdahl's law": [SHARED, CONSTANT],
    "Trees": [SHARED, CONSTANT, math.log2],
    "A gather": [SHARED, CONSTANT, LINEAR],
    "A 3D grid": [SHARED, power(-2 / 3), math.log2],
    "A 2D grid of ranks": [SHARED, power(-0.5), power(0.5)],
    "Waiting for rank 0": [SHARED, lambda n: 1 - 1 / n, lambda n: n - 1],
    "Uncommon powers": [SHARED, power(-0.25), power(1.5)],
    "Weak, trees": [CONSTANT, math.log2],
    "Weak, all to all": [CONSTANT, math.log2, LINEAR],
}


class Outcome(NamedTuple):
    error: float
    in_range: bool
    width: float


def write_summary(path: Path, ranks: int, seconds: list[float]) -> None:
    """Each part is a function, with this time on each rank."""
    path.write_text(json.dumps({
        "schema": 1,
        "run": {"program": "app", "ranks": ranks, "wall_s": sum(seconds), "complete": True},
        "functions": [{"name": f"part{index}", "self_s": each * ranks}
                      for index, each in enumerate(seconds)]}))


def trial(mpiprof: Path, folder: Path, name: str, sizes: int, as_one: bool,
          chance: random.Random) -> Outcome | None:
    """At the largest size, each part after the first takes from 10% to 60% as long as that."""
    first = chance.choice([1, 2, 4, 16])
    counts = [first << doublings for doublings in range(sizes)]
    laws = PROGRAMS[name]
    weights = [(chance.uniform(0.1, 0.6) if index else 1) * 10 / law(counts[-1])
               for index, law in enumerate(laws)]
    for ranks in counts:
        parts = [weight * law(ranks) for weight, law in zip(weights, laws)]
        parts = [sum(parts)] if as_one else parts
        write_summary(folder / f"{ranks}.json", ranks,
                      [each * chance.gauss(1, NOISE) for each in parts])
    wanted = 4 * counts[-1]
    answer = subprocess.run(
        [str(mpiprof), "scale", *(f"{folder}/{ranks}.json" for ranks in counts), "--format", "json",
         "--predict", str(wanted), *(["--weak"] if name.startswith("Weak") else [])],
        check=True, capture_output=True).stdout
    found = json.loads(answer)["prediction"]
    true_s = sum(weight * law(wanted) for weight, law in zip(weights, laws))
    if not found:
        return None
    return Outcome(abs(found["time_s"] / true_s - 1), found["low_s"] <= true_s <= found["high_s"],
                   (found["high_s"] - found["low_s"]) / found["time_s"])


def row(label: str, results: list[Outcome | None]) -> list[str]:
    given = [result for result in results if result]
    errors = sorted(result.error for result in given)
    return [label, f"{len(given)} of {len(results)}", str(sum(error <= 0.1 for error in errors)),
            f"{statistics.median(errors):.1%}", f"{errors[-1]:.0%}",
            str(sum(result.in_range for result in given)),
            f"{statistics.median(result.width for result in given):.0%}"]


def main() -> None:
    parser = parser_for(__doc__, rounds=100, peers=False)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    rows, missed = [], []
    with tempfile.TemporaryDirectory() as folder:
        for as_one, sizes in [(False, 4), (False, 6), (True, 4), (True, 6)]:
            results = [
                trial(options.prefix / "bin/mpiprof", Path(folder), name, sizes, as_one, chance)
                for name in PROGRAMS for _ in range(options.rounds)]
            rows.append(row(f"{'All in one function' if as_one else 'A function each'}, "
                            f"{sizes} sizes", results))
            missed += [] if as_one else [not each or each.error > 0.1 for each in results]
    print_table(["Laws", "Predicted", "Within 10%", "Median error", "Worst", "In the range",
                 "Its median width"], rows)
    judge([Target("The share that misses 10%, with a function for each law", 0.01,
                  statistics.mean(missed))])


if __name__ == "__main__":
    main()
