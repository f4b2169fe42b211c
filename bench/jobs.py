#!/usr/bin/env python3
"""Times whole jobs, from the start of mpirun to its end, in turns with their bare runs."""

from __future__ import annotations

import json
import math
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

from common import (HERE, Bench, Target, Word, bench_for, error_of, execute, judge, parser_for,
                    print_table, require)
from turns import Player, play_all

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
    most_stated: float = math.inf  # Of the recording cost that the summary states.


def written(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def hpcc(bench: Bench) -> Case:
    require("hpcc", "hpcc")
    text = HPCC_INPUT.read_text()
    for name, value in ("Ns", 2000), ("Ps", 1):
        text = re.sub(rf"(?m)^\d+( +{name})$", rf"{value}\1", text)
    return Case("hpcc, N = 2000", 1.05, 2, ["hpcc"], [written(bench.folder / "hpccinf.txt", text)],
                with_peers=True)


def melt(bench: Bench, steps: int) -> Case:
    require("lmp", "lammps and lammps-examples")
    text = re.sub(r"run\s+250", f"run {steps}", MELT.read_text())
    return Case(f"LAMMPS, melt, {steps:,} steps", 1.01, 2,
                ["lmp", "-in", written(bench.folder / "in.melt", text), "-log", "none"])


def lammps(bench: Bench) -> Case:
    return melt(bench, 30_000)


def petsc(bench: Bench) -> Case:
    flags = execute(["pkg-config", "--cflags", "--libs", "petsc"], bench.folder).split()
    return Case("PETSc, conjugate gradients", 1.01, 2,
                [bench.build("../tests/apps/inputs/poisson.c", "-DSIDE=1400", *flags)])


def nwchem(bench: Bench) -> Case:
    """Its Global Arrays make one-sided calls."""
    require("nwchem.openmpi", "nwchem-openmpi")
    text = re.sub(r"library \S+", "library cc-pvtz",
                  (HERE.parent / "tests/apps/inputs/water.nw").read_text())
    return Case("NWChem, water", math.inf, 2,
                ["nwchem.openmpi", written(bench.folder / "water.nw", text)], most_stated=0.02)


def gromacs(bench: Bench) -> Case:
    require("gmx_mpi", "gromacs")
    written(bench.folder / "topol.top", WATER)
    written(bench.folder / "grompp.mdp", "nsteps = 2000\ncoulombtype = PME\nld-seed = 1\n")
    execute("gmx solvate -cs -box 3.2 3.2 3.2 -o conf.gro -p".split(), bench.folder)
    execute(["gmx", "grompp"], bench.folder)
    return Case("GROMACS, water, 2,000 steps", 1.02, 2,
                "gmx_mpi mdrun -ntomp 1 -pin off -notunepme -dlb no".split(),
                [bench.folder / "topol.tpr"])


def lammps_threads(bench: Bench) -> Case:
    """Debian's LAMMPS lacks the package OPENMP, and conda-forge's has it."""
    case = melt(bench, 2000)
    if "OPENMP" not in execute(["lmp", "-help"], bench.folder).split():
        sys.exit("jobs.py: this lmp lacks the package OPENMP; put conda-forge's on the PATH")
    return case._replace(title="LAMMPS, one rank of two threads", most=1.02, ranks=1,
                         command=[*case.command, "-sf", "omp", "-pk", "omp", 2])


def gromacs_threads(bench: Bench) -> Case:
    case = gromacs(bench)
    return case._replace(title="GROMACS, one rank of two threads", ranks=1,
                         command="gmx_mpi mdrun -ntomp 2 -pin on -notunepme".split())


CASES: dict[str, Callable[[Bench], Case]] = {
    prepare.__name__: prepare
    for prepare in (hpcc, lammps, petsc, nwchem, gromacs, lammps_threads, gromacs_threads)}
USUAL_CASES = [name for name in CASES if name != "lammps_threads"]


def players_in(folder: Path, case: Case, commands: Sequence[Sequence[Word]]) -> list[Player]:
    players = [Player(command, folder / str(place)) for place, command in enumerate(commands)]
    for player in players:
        player.folder.mkdir()
        for path in case.inputs:
            shutil.copy(path, player.folder)
    return players


def play_round(bench: Bench, case: Case, tool: str) -> list[float]:
    """The seconds of the bare job and of the tool's. mpiprof would take the other job's turns for
    waiting and go on to explain that, so its analysis is off."""
    commands = [bench.launcher(each, case.ranks, "env", "MPIPROF_MERGE=off", *case.command)
                for each in ("Bare", tool)]
    with tempfile.TemporaryDirectory(dir=bench.folder) as name:
        players = players_in(Path(name), case, commands)
        play_all(players)
        return [player.wall_s for player in players]


def play_alone(bench: Bench, case: Case) -> tuple[float, float]:
    """The seconds from the end of the recording to the last summary, and the cost that it states.
    """
    with tempfile.TemporaryDirectory(dir=bench.folder) as name:
        (player,) = players_in(Path(name), case,
                               [bench.launcher("mpiprof", case.ranks, *case.command)])
        execute(player.words, player.folder)
        (path,) = player.folder.glob("*.mpiprof/summary.json")
        sealed_s = max(stream.stat().st_mtime for stream in path.parent.glob("ranks/*/*.stream"))
        return (path.stat().st_mtime - sealed_s,
                json.loads(path.read_text())["run"]["recording_cost"])


def measure(bench: Bench, case: Case, control: bool, targets: list[Target]) -> Iterator[list[str]]:
    for tool in bench.tools:
        if not (control if tool == "Bare" else tool == "mpiprof" or case.with_peers):
            continue
        rounds = [play_round(bench, case, tool) for _ in range(bench.rounds)]
        analysis_s, stated = play_alone(bench, case) if tool == "mpiprof" else (0, 0)
        ratios = [(tool_s + analysis_s) / bare_s for bare_s, tool_s in rounds]
        yield [case.title, tool, str(len(rounds)),
               *(f"{statistics.fmean(times_s):.2f}" for times_s in zip(*rounds)),
               f"{analysis_s:.2f}", f"{statistics.mean(ratios):.3f} ± {error_of(ratios):.3f}",
               f"{stated:.1%}" if stated else ""]
        targets += (target for target in (
            Target(f"{case.title}, over the bare run", case.most, statistics.mean(ratios)),
            Target(f"{case.title}, stated cost", case.most_stated, stated),
        ) if tool == "mpiprof" and target.most < math.inf)


def main() -> None:
    parser = parser_for(__doc__, rounds=4)
    parser.add_argument("--only", action="append", choices=CASES, help="may be repeated")
    parser.add_argument("--control", action="store_true",
                        help="also set a bare run against another, to show the method's own error")
    options = parser.parse_args()
    targets: list[Target] = []
    with bench_for(options) as bench:
        cases = (CASES[name](bench) for name in options.only or USUAL_CASES)
        print_table(["Job", "Tool", "Rounds", "Bare (s)", "With it (s)", "Analysis (s)", "Ratio",
                     "Stated cost"],
                    (row for case in cases
                     for row in measure(bench, case, options.control, targets)))
    judge(targets)


if __name__ == "__main__":
    main()
