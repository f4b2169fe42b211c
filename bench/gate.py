"""Measures how often `mpiprof diff` raises a false alarm, and how often it catches 20% more work.

Each trial makes fresh runs of one job by turns: a baseline, the same again, and one with a fifth
more steps. No run serves in two trials."""

from __future__ import annotations

import argparse
import collections
import itertools
import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, Sequence

from common import Bench, Job, Target, bench_for, judge, parser_for, print_table, require

SIDES = {"baseline": 1.0, "same": 1.0, "slower": 1.2}
VERDICTS = ["pass", "undecided", "refused", "regression"]
MELT = """lattice fcc 0.8442
region box block 0 10 0 10 0 10
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1.44 87287
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
fix motion all nve
run ${steps}
"""


def busy_cpus() -> float:
    """Over the next fifth of a second."""
    def idle_s() -> float:
        return int(Path("/proc/stat").read_text().split()[4]) / os.sysconf("SC_CLK_TCK")

    start_s = idle_s()
    time.sleep(0.2)
    return (os.cpu_count() or 1) - (idle_s() - start_s) / 0.2


def make_trial(bench: Bench, folder: Path, options: argparse.Namespace) -> dict[str, list[Path]]:
    """Returns the summaries of each side."""
    def launch(side: str) -> Job:
        while options.when_idle and busy_cpus() > 0.3:
            pass
        return bench.launch("mpiprof", options.ranks, "lmp", "-log", "none", "-in",
                            bench.folder / "melt.lmp", "-var", "steps",
                            round(options.steps * SIDES[side]))

    paths = {side: [folder / f"{side}-{number}.json" for number in range(bench.rounds)]
             for side in SIDES}
    if folder.exists():
        return paths
    jobs = bench.in_turns(SIDES, launch)
    folder.mkdir(parents=True)
    for side in SIDES:
        for path, job in zip(paths[side], jobs[side]):
            path.write_text(job.summary)
    return paths


def gate(mpiprof: Path, before: Sequence[Path], after: Sequence[Path], *flags: str) -> Any:
    done = subprocess.run([mpiprof, "diff", *before, "--vs", *after, "--format=json", *flags],
                          capture_output=True)
    return json.loads(done.stdout)


def exceeds(answer: Any) -> bool:
    """The verdict on the times alone, had no run been short of cores."""
    return bool(answer["change"] > answer["threshold"] and answer["significant"] is not False)


def main() -> None:
    parser = parser_for(__doc__, rounds=5, peers=False)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--steps", type=int, default=400, help="of LAMMPS, in the baseline")
    parser.add_argument("--threshold", default="10%")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="for the summaries; trials that are there are not made again")
    parser.add_argument("--when-idle", action="store_true",
                        help="start each job only once nothing else runs")
    options = parser.parse_args()
    require("lmp", "lammps")
    answers = collections.defaultdict(list)
    gates = [*((runs, "") for runs in sorted({1, min(3, options.rounds), options.rounds})),
             (options.rounds, "--allow-shared-cores")]
    with bench_for(options) as bench:
        (bench.folder / "melt.lmp").write_text(MELT)
        for trial in range(options.trials):
            paths = make_trial(bench, (options.keep or bench.folder) / f"trial-{trial}", options)
            for (runs, flags), side in itertools.product(gates, ["same", "slower"]):
                answers[runs, flags, side].append(gate(
                    options.prefix / "bin/mpiprof", paths["baseline"][:runs], paths[side][:runs],
                    "--threshold", options.threshold, *flags.split()))

    heads = ["Runs a side", "After", *map(str.capitalize, VERDICTS), "Too slow by times alone"]
    print_table(heads, (
        [f"{runs} {flags}".strip(), side,
         *(str(sum(one["verdict"] == verdict for one in found)) for verdict in VERDICTS),
         str(sum(map(exceeds, found)))] for (runs, flags, side), found in answers.items()))
    same, slower = answers[bench.rounds, "", "same"], answers[bench.rounds, "", "slower"]
    singles = [one["before"]["wall_s"] for one in answers[1, "", "same"]]
    sides = [*(one["before"] for one in same), *(one["after"] for one in same + slower)]
    print(f"A baseline run took {statistics.median(singles):.2f} s, from {min(singles):.2f} to "
          f"{max(singles):.2f}. Of {sum(side['runs'] for side in sides)} runs, "
          f"{sum(side['short_of_cores'] for side in sides)} were short of cores.\n")
    judge([Target("False alarms in 20", 1,
                  20 * sum(one["verdict"] == "regression" for one in same) / len(same)),
           Target("Slower jobs not called a regression, in 20", 1,
                  20 * sum(one["verdict"] != "regression" for one in slower) / len(slower))])


if __name__ == "__main__":
    main()
