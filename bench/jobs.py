#!/usr/bin/env python3
"""Times whole jobs, from the start of mpirun to its end, against their bare runs."""

from __future__ import annotations

import re
import statistics
import sys
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from common import (Bench, Target, Word, bench_for, execute, judge, median_of, middle_half,
                    parser_for, print_table, require)

HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
WATER = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""


class Case(NamedTuple):
    title: str
    most: float
    ranks: int
    command: Sequence[Word]
    inputs: Sequence[Path] = ()
    with_peers: bool = False
    repeats: float = 1  # A closer target takes more rounds to tell from the noise.


def written(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def hpcc(bench: Bench) -> Case:
    require("hpcc", "hpcc")
    text = HPCC_INPUT.read_text()
    for name, value in ("Ns", 2000), ("Ps", 1):
        text = re.sub(rf"(?m)^\d+( +{name})$", rf"{value}\1", text)
    return Case("hpcc, N = 2000", 1.2, 2, ["hpcc"], [written(bench.folder / "hpccinf.txt", text)],
                with_peers=True)


def lammps(bench: Bench) -> Case:
    require("lmp", "lammps and lammps-examples")
    script = written(bench.folder / "in.melt", re.sub(r"run\s+250", "run 2000", MELT.read_text()))
    return Case("LAMMPS, melt, 2,000 steps", 1.02, 2, ["lmp", "-in", script, "-log", "none"],
                repeats=2)


def gromacs(bench: Bench) -> Case:
    require("gmx_mpi", "gromacs")
    written(bench.folder / "topol.top", WATER)
    written(bench.folder / "grompp.mdp", "nsteps = 2000\ncoulombtype = PME\nld-seed = 1\n")
    execute("gmx solvate -cs -box 3.2 3.2 3.2 -o conf.gro -p".split(), bench.folder)
    execute(["gmx", "grompp"], bench.folder)
    return Case("GROMACS, water, 2,000 steps", 1.02, 2,
                "gmx_mpi mdrun -ntomp 1 -pin off -notunepme -dlb no".split(),
                [bench.folder / "topol.tpr"], repeats=2)


def lammps_threads(bench: Bench) -> Case:
    """Debian's LAMMPS lacks the package OPENMP, and conda-forge's has it."""
    case = lammps(bench)
    if "OPENMP" not in execute(["lmp", "-help"], bench.folder).split():
        sys.exit("jobs.py: this lmp lacks the package OPENMP; put conda-forge's on the PATH")
    return case._replace(title="LAMMPS, one rank of two threads", ranks=1,
                         command=[*case.command, "-sf", "omp", "-pk", "omp", 2])


def gromacs_threads(bench: Bench) -> Case:
    case = gromacs(bench)
    return case._replace(title="GROMACS, one rank of two threads", ranks=1,
                         command="gmx_mpi mdrun -ntomp 2 -pin on -notunepme".split())


def crowd(bench: Bench) -> Case:
    return Case("64 ranks, 100 rounds of a ring", 1.5, 64, [bench.build("cases.c"), "ring", 100],
                repeats=0.5)


CASES: dict[str, Callable[[Bench], Case]] = {
    prepare.__name__: prepare
    for prepare in (hpcc, lammps, gromacs, lammps_threads, gromacs_threads, crowd)}
USUAL_CASES = [name for name in CASES if name != "lammps_threads"]


def measure(bench: Bench, case: Case, targets: list[Target]) -> list[list[str]]:
    jobs = bench.in_turns(
        bench.tools if case.with_peers else ["Bare", "mpiprof"],
        lambda tool: bench.launch(tool, case.ranks, *case.command, inputs=case.inputs),
        max(1, round(bench.rounds * case.repeats)))
    bare = jobs.pop("Bare")
    rows = []
    for tool, results in jobs.items():
        ratios = middle_half(job.wall_s / other.wall_s for job, other in zip(results, bare))
        walls = [f"{median_of(each, lambda job: job.wall_s):.2f}" for each in (bare, results)]
        rows.append([case.title, tool, str(len(bare)), *walls,
                     f"{statistics.median(ratios):.3f}", f"{ratios[0]:.3f} to {ratios[-1]:.3f}"])
        if tool == "mpiprof":
            targets.append(Target(f"{case.title}, over the bare run", case.most,
                                  statistics.median(ratios)))
    return rows


def main() -> None:
    parser = parser_for(__doc__, rounds=4)
    parser.add_argument("--only", action="append", choices=CASES, help="may be repeated")
    options = parser.parse_args()
    targets: list[Target] = []
    with bench_for(options) as bench:
        cases = [CASES[name](bench) for name in options.only or USUAL_CASES]
        print_table(["Job", "Tool", "Rounds", "Bare (s)", "With it (s)", "Ratio", "Middle half"],
                    (row for case in cases for row in measure(bench, case, targets)))
    judge(targets)


if __name__ == "__main__":
    main()
