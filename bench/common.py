"""What the benchmarks share: options, building and launching, alternating runs, and tables."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Iterator, Mapping, Sequence, TypeVar, Union

HERE = Path(__file__).resolve().parent
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("MPIPROF_")},
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}
MIB = 2**20

Word = Union[str, int, Path]
Result = TypeVar("Result")


def parser_for(description: str | None, rounds: int, peers: bool = True,
               baseline: bool = False) -> argparse.ArgumentParser:
    """Without `rounds`, nothing is repeated."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--prefix", type=Path, default=HERE.parent / "build/prefix",
                        help="where mpiprof is installed (default build/prefix)")
    parser.set_defaults(rounds=1, baseline=None)
    if baseline:
        parser.add_argument("--baseline", type=Path, metavar="PREFIX",
                            help="an installation of commit 6ea8865, to compare with")
    if rounds:
        parser.add_argument("--rounds", type=int, default=rounds,
                            help=f"how often each run is repeated (default {rounds})")
    if peers:
        parser.add_argument("--peer", action="append", default=[], type=Path, metavar="LIBRARY",
                            help="another tool to preload; may be repeated")
        parser.add_argument("--no-eztrace", action="store_true")
    else:
        parser.set_defaults(peer=[], no_eztrace=True)
    return parser


def require(program: str, package: str) -> None:
    if not shutil.which(program):
        sys.exit(f"{Path(sys.argv[0]).name}: {program} is missing; install the package {package}")


def execute(command: Sequence[Word], folder: Path) -> str:
    """Returns the command's output, and ends the benchmark if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{Path(sys.argv[0]).name}: {' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    memory_bytes: float


def cost_of(command: Sequence[Word], folder: Path) -> Cost:
    """A child of Python would start with Python's own memory as its peak, so GNU time starts it."""
    execute(["time", "-o", "usage", "-f", "%e %U %S %M", *command], folder)
    wall_s, user_s, system_s, peak_kib = map(float, (folder / "usage").read_text().split())
    return Cost(wall_s, user_s + system_s, peak_kib * 1024)


def size_of(path: Path) -> int:
    return sum(map(size_of, path.iterdir())) if path.is_dir() else path.stat().st_size


@dataclass(frozen=True)
class Job:
    """A job that has ended."""

    wall_s: float
    output: str
    written_bytes: int
    summary: str  # The text of mpiprof's summary.json, if it made one.

    def greatest(self, name: str) -> float:
        """Of a figure that each rank of cases.c prints."""
        lines = (line.split() for line in self.output.splitlines())
        return max(float(words[1]) for words in lines if words[:1] == [name])


@dataclass(frozen=True)
class Bench:
    folder: Path
    rounds: int
    tools: Mapping[str, Sequence[Word]]  # What goes between mpirun's options and the program.

    def build(self, source: str, *flags: Word, compiler: str = "mpicc") -> Path:
        made = self.folder / Path(source).stem
        execute([compiler, "-O2", "-g", "-D_GNU_SOURCE", "-pthread", HERE / source, "-o", made,
                 *flags], self.folder)
        return made

    def launcher(self, tool: str, ranks: int, *command: Word) -> list[Word]:
        placing = ["--bind-to", "core"] if ranks == 2 else ["--oversubscribe", "--bind-to", "none"]
        return ["mpirun", "-n", ranks, *placing, *self.tools[tool], *command]

    def launch(self, tool: str, ranks: int, *command: Word, inputs: Iterable[Path] = ()) -> Job:
        """Runs a job in a new folder, which holds copies of `inputs`."""
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            folder = Path(name)
            given = sum(size_of(Path(shutil.copy(path, folder))) for path in inputs)
            start_s = time.monotonic()
            output = execute(self.launcher(tool, ranks, *command), folder)
            wall_s = time.monotonic() - start_s
            summary = "".join(path.read_text() for path in folder.glob("*.mpiprof/summary.json"))
            return Job(wall_s, output, size_of(folder) - given, summary)

    def in_turns(self, tools: Iterable[str], measure: Callable[[str], Result],
                 rounds: int = 0) -> dict[str, list[Result]]:
        """Measures each tool once a round. Every other round goes backwards, to cancel drift."""
        results: dict[str, list[Result]] = {tool: [] for tool in tools}
        for number in range(rounds or self.rounds):
            for tool in list(results)[::-1 if number % 2 else 1]:
                results[tool].append(measure(tool))
        return results


@contextlib.contextmanager
def bench_for(options: argparse.Namespace) -> Iterator[Bench]:
    """Its tools are "Bare", "mpiprof", any "Baseline", and then the peers."""
    baseline = {"Baseline": options.baseline / "lib/libmpiprof.so"} if options.baseline else {}
    libraries = {"mpiprof": options.prefix / "lib/libmpiprof.so", **baseline,
                 **{peer.stem: peer for peer in options.peer}}
    tools: dict[str, Sequence[Word]] = {"Bare": ["env"]}
    for tool, library in libraries.items():
        if not library.is_file():
            sys.exit(f"{Path(sys.argv[0]).name}: {library} does not exist; scripts/demo builds "
                     "mpiprof, and --prefix names another installation")
        tools[tool] = ["env", f"LD_PRELOAD={library.resolve()}"]
    if not options.no_eztrace:
        require("eztrace", "eztrace, or give --no-eztrace")
        tools["EZTrace"] = ["eztrace", "-t", "openmpi"]
    with tempfile.TemporaryDirectory() as folder:
        yield Bench(Path(folder), options.rounds, tools)


def middle_half(values: Iterable[float]) -> list[float]:
    ordered = sorted(values)
    return ordered[len(ordered) // 4:len(ordered) - len(ordered) // 4]


def median_of(results: Iterable[Result], figure: Callable[[Result], float]) -> float:
    return statistics.median(map(figure, results))


def error_of(values: Sequence[float]) -> float:
    """Twice the standard error of their mean. NaN for a single value."""
    return 2 * statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else math.nan


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("| " + " | ".join(heads) + " |\n" + "|---" * len(heads) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
    print()


@dataclass(frozen=True)
class Target:
    name: str
    most: float
    measured: float  # NaN if the noise hid it.

    def verdict(self) -> str:
        if math.isnan(self.measured):
            return "**Too noisy to tell**"
        return "Met" if self.measured <= self.most else "**Missed**"


def judge(targets: Sequence[Target]) -> None:
    """Prints the verdicts, and ends with status 1 unless every target is met."""
    print_table(["Target", "At most", "Measured", ""], (
        [each.name, f"{each.most:.3g}", f"{each.measured:.4g}", each.verdict()]
        for each in targets))
    sys.exit(any(each.verdict() != "Met" for each in targets))
