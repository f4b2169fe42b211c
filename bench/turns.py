"""Times jobs that run side by side, but take short turns on the cores.

A shared machine's speed changes by several percent within a minute, so two runs one after the other
cannot tell 1%. Jobs that take turns meet the same speeds. A hypervisor may also stop a core for
longer than a turn, and that time is not counted."""

from __future__ import annotations

import contextlib
import os
import random
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Sequence

from common import ENVIRONMENT, Word
from usage import family_of

TURN_S = 0.05
STEAL_COLUMN = 8
CPUS = os.sched_getaffinity(0)
JOB_CPUS = sorted(CPUS)[:2]


def stolen_since_boot_s() -> list[float]:
    """For each core of the job. The kernel counts a stop at its end, so this first runs on each."""
    for cpu in JOB_CPUS:
        os.sched_setaffinity(0, {cpu})
    os.sched_setaffinity(0, CPUS)
    rows = {row[0]: row for row in map(str.split, Path("/proc/stat").read_text().splitlines())}
    return [int(rows[f"cpu{cpu}"][STEAL_COLUMN]) / os.sysconf("SC_CLK_TCK") for cpu in JOB_CPUS]


class Player:
    """A job that runs only in its turns. Its output goes to a file in its folder."""

    def __init__(self, command: Sequence[Word], folder: Path) -> None:
        self.words = [str(word) for word in command]
        self.folder = folder
        self.process: subprocess.Popen[bytes] | None = None
        self.wall_s = 0.0

    def send(self, leader: int, number: int) -> None:
        """A process gets the signal before its children are listed, so that a stop misses none."""
        while True:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # One has just ended.
                for process in family_of(Path("/proc", str(leader))):
                    os.kill(int(process.name), number)
                return

    def play(self, turn_s: float) -> bool:
        """Returns whether it has more to do."""
        before_s = stolen_since_boot_s()
        if self.process:
            self.send(self.process.pid, signal.SIGCONT)
        else:
            with open(self.folder / "output", "w") as output:
                self.process = subprocess.Popen(self.words, cwd=self.folder, env=ENVIRONMENT,
                                                stdout=output, stderr=output)
        start_s = time.monotonic()
        with open(os.pidfd_open(self.process.pid)) as ending:
            select.select([ending], [], [], turn_s)
        stolen_s = max(now - then for now, then in zip(stolen_since_boot_s(), before_s))
        self.wall_s += time.monotonic() - start_s - stolen_s
        if self.process.poll() is None:
            self.send(self.process.pid, signal.SIGSTOP)
            return True
        if self.process.returncode:
            sys.exit(f"{Path(sys.argv[0]).name}: {' '.join(self.words)} failed:\n"
                     + (self.folder / "output").read_text())
        return False

    def abandon(self) -> None:
        if self.process and self.process.poll() is None:
            self.send(self.process.pid, signal.SIGCONT)
            self.process.terminate()


def play_all(players: Sequence[Player]) -> None:
    """The turns vary in length, to stay out of step with the programs."""
    playing = random.sample(players, len(players))
    try:
        while playing:
            turn_s = TURN_S * random.uniform(0.5, 1.5)
            playing = [player for player in playing if player.play(turn_s)]
    finally:
        for player in players:
            player.abandon()
