"""Jobs that tests look at while they run."""

import json
import os
import re
import signal
import threading
import time
from pathlib import Path

import pytest

from harness import HANG_SECONDS, Run

BUILDING = threading.Lock()


def descendants(process):
    found = []
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        try:
            found += map(int, children.read_text().split())
        except OSError:
            pass
    return found + [further for child in found for further in descendants(child)]


class Job(Run):
    """Use it in a `with`, which kills what is left of it."""

    def __init__(self, site, place, mapping, ranks, *command, variables=None):
        super().__init__(site, place / "run")
        self.place = place
        # Open MPI's jobs race for their folder in /tmp, and wait a second before they kill.
        (place / "tmp").mkdir(parents=True)
        self.process = site.start(
            site.profiled(ranks, "--dir", "run", *command), place,
            {"MPIPROF_MAPPING": mapping, "TMPDIR": str(place / "tmp"),
             "OMPI_MCA_odls_base_sigkill_timeout": "0", "OMPI_MCA_mpi_yield_when_idle": "1",
             "OMPI_MCA_hwloc_base_binding_policy": "none", **(variables or {})})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if not self.done:
            self.kill()

    def signal_ranks(self, number, most=None):
        for process in self.rank_processes()[:most]:
            try:
                os.kill(process, number)
            except ProcessLookupError:
                pass

    def rank_processes(self):
        found = []
        for process in descendants(self.process.pid):
            try:
                if b"libmpiprof" in Path(f"/proc/{process}/maps").read_bytes():
                    found.append(process)
            except OSError:
                pass
        return found

    def kill(self):
        """All ranks at once, so that none sees another end."""
        self.signal_ranks(signal.SIGSTOP)
        self.signal_ranks(signal.SIGKILL)
        self.finish(status=None)

    def tell(self, name):
        (self.place / name).touch()

    def finish(self, status=0):
        self.done = self.site.finish(self.process, status)

    def status(self):
        return self.site.command("status", self.folder).stdout

    def status_json(self):
        return json.loads(self.site.command("status", self.folder, "--format", "json").stdout)

    def until(self, condition):
        """The first text of `status` that meets the condition."""
        deadline = time.monotonic() + HANG_SECONDS
        text = ""
        while time.monotonic() < deadline and self.process.poll() is None:
            time.sleep(0.4)
            if (self.folder / "run").exists():
                text = self.status()
                if condition(text):
                    return text
        self.kill()
        pytest.fail(f"{text}\n{self.done.stdout}\n{self.done.stderr}")

    def until_settled(self, seconds):
        """Until every rank has been where it is for so long."""
        return self.until(lambda text: least_seconds(text) >= seconds)


def stuck_and_killed(site, place, mapping, rounds):
    """After so many rounds, rank 1 waits for a message with tag 77 that rank 0 never sends."""
    with Job(site, place, mapping, 2, site.build("life.c"), "stuck", rounds) as job:
        job.until(lambda text: least_seconds(text) > 0.5 and [
            row["doing"] for row in current_calls(text)] == ["after MPI_Wait", "in MPI_Recv"])
    return job


def current_calls(text):
    """The rows of the table of current calls, by their ranks."""
    table = text.partition("\nRanks  ")[2].partition("\n\n")[0].splitlines()[1:]
    rows = [re.split(r" {2,}", line) for line in table]
    return [dict(zip(("ranks", "doing", "where", "peer", "tag", "for", "mpi"), row))
            for row in rows if len(row) == 7]


def least_seconds(text):
    return min((float(row["for"].split("-")[0] or 0) for row in current_calls(text)), default=0)


def flowing(text):
    return " ".join(text.split())


def played_by(function):
    return pytest.mark.play.with_args(function)


def build(site, source):
    with BUILDING:
        return site.build(source, "-O1", "-rdynamic", "-Wl,--no-as-needed", linked=True)
