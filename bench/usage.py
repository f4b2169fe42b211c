"""Watches the memory, open files and scratch space of a job while it runs."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from common import ENVIRONMENT, Word

MAX_SCRATCH_BYTES_PER_CALL = 12


@dataclass
class Usage:
    """The most that one process held, and the most scratch space that all held together."""

    wall_s: float = 0
    memory_bytes: int = 0
    files: int = 0
    scratch_bytes: int = 0


def family_of(process: Path) -> Iterator[Path]:
    yield process
    for children in process.glob("task/*/children"):
        for child in children.read_text().split():
            yield from family_of(process.parent / child)


def look_at(leader: int, program: str, usage: Usage) -> None:
    scratch_bytes = 0
    for process in family_of(Path("/proc", str(leader))):
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        if program in status["Name"] and "VmHWM" in status:
            files = list((process / "fd").iterdir())
            usage.memory_bytes = max(usage.memory_bytes, int(status["VmHWM"].split()[0]) << 10)
            usage.files = max(usage.files, len(files))
            scratch_bytes += sum(file.stat().st_size for file in files
                                 if "mpiprof-scratch" in os.readlink(file))
    usage.scratch_bytes = max(usage.scratch_bytes, scratch_bytes)


def watch(command: Sequence[Word], folder: Path, program: str, period_s: float) -> Usage:
    """Runs a command, and looks at those of its processes that have `program` in their names."""
    words = [str(word) for word in command]
    usage = Usage()
    start_s = time.monotonic()
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(words, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL,
                              stderr=errors) as job:
            while job.poll() is None:
                # A process may end, or close a file, at any moment.
                with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
                    look_at(job.pid, program, usage)
                time.sleep(period_s)
        usage.wall_s = time.monotonic() - start_s
        errors.seek(0)
        if job.returncode:
            sys.exit(f"{Path(sys.argv[0]).name}: {' '.join(words)} failed:\n{errors.read()}")
    return usage
