"""What a job and the commands ask of file systems, and what they do when one is full, on a mock."""

import json
import os
import shutil
import signal
from collections import Counter

import pytest

from harness import ROOT, Run, assert_all_linked, complaints
from live.jobs import Job, build, flowing

NFS, LUSTRE, GPFS, ZFS, TMPFS = "6969", "0bd00bd0", "47504653", "2fc12fc1", "01021994"
ROUNDS = 300000  # Enough for scratch files and the analysed trace to outgrow QUOTA.

pytestmark = pytest.mark.unsanitized


def mock(site):
    return site.build("mock_disks.c", "-shared", "-fPIC", name="mock_disks.so", with_mpi=False)


def disks(place, *entries, **more):
    return {"DISKS": " ".join(":".join(map(str, entry)) for entry in entries),
            "DISK_LOG": str(place / "log"), **more}


def operations(place):
    lines = (place / "log").read_text().splitlines()
    return [(name, float(time), path) for name, time, path in
            (line.split(" ", 2) for line in lines)]


def start(site, place, variables, *command):
    place.mkdir(exist_ok=True)
    return site.start(site.launcher(2, *site.preloading(mock(site)), site.mpiprof, "run",
                                    "--dir=run", *command), place, variables)


def test_the_operations_of_a_rank_are_as_few_as_the_docs_say(site, tmp_path):
    """Sleeping longer than asked only raises the bounds."""
    docs = flowing((ROOT / "docs/clusters.md").read_text())
    assert "| Writes to the stream | 60," in docs and "| Writes to the tail | 120 | 120 |" in docs
    assert "| `fdatasync` | 0 | 24 |" in docs
    jobs = {kind: start(site, tmp_path / kind,
                        disks(tmp_path / kind, (tmp_path / kind / "run", kind, 0)),
                        "--merge=off", site.build("relay.c"), 70, 0.05)
            for kind in (NFS, LUSTRE, GPFS, ZFS)}
    for kind, job in jobs.items():
        site.finish(job)
        own = [(name, time, path[-4:]) for name, time, path in operations(tmp_path / kind)
               if "/ranks/0/1." in path]
        minutes = (own[-1][1] - own[0][1]) / 60
        counts = Counter((name, file) for name, _, file in own)
        assert {file for _, file in counts} == {"ream", "tail"}
        assert counts["open", "tail"] == counts["close", "tail"] == counts["close", "ream"] == 1
        assert 0 < counts["write", "ream"] <= 60 * minutes + 6
        assert 0 < counts["write", "tail"] <= 120 * minutes + 4
        syncs = counts["sync", "ream"] + counts["sync", "tail"]
        assert 4 <= syncs <= 24 * minutes + 4 if kind == NFS else syncs == 0
        if kind == NFS:  # Others must see that it has ended while it waits for them.
            assert [name for name, _, file in own if file == "ream"][-2:] == ["sync", "close"]


def test_a_rank_whose_heartbeats_lag_is_not_called_silent(site, tmp_path):
    """A stopped rank stands for one whose writes are still in its node's cache."""
    variables = {**disks(tmp_path, (tmp_path / "run", NFS, 0)), "LD_PRELOAD": str(mock(site))}
    with Job(site, tmp_path, "auto", 2, build(site, "life.c"), "stuck", 1,
             variables=variables) as job:
        job.until_settled(0.1)
        job.signal_ranks(signal.SIGSTOP, most=1)
        job.until(lambda text: "(silent)" in text)
        assert max(row["silent_s"] or 0 for row in job.status_json()["live"]["threads"]) > 8


@pytest.mark.parametrize("more", [{}, {"DISK_FAILS_AT_CLOSE": "1"}], ids=["sync", "close"])
def test_a_quota_that_nfs_tells_of_late(site, tmp_path, more):
    variables = disks(tmp_path, (tmp_path / "run/ranks/0/1.stream", NFS, 20000),
                      (tmp_path / "run", NFS, 0), **more)
    run = Run(site, tmp_path / "run", site.finish(
        start(site, tmp_path, variables, site.build("life.c"), "ring", 20000)))
    (warning,) = complaints(run.done)
    assert "1.stream: disk quota exceeded" in warning
    assert not run.report()["run"]["complete"]


def test_a_tail_that_is_refused_is_told_of_and_costs_nothing(site, tmp_path):
    variables = disks(tmp_path, (tmp_path / "run/ranks/0/1.tail", NFS, 1),
                      (tmp_path / "run", NFS, 0))
    run = Run(site, tmp_path / "run", site.finish(
        start(site, tmp_path, variables, site.build("weathering.c"), 1, 9999, "middle")))
    assert len(run.warnings("1.tail: disk quota exceeded")) == 1
    assert_all_linked(run, 2 * 21)


@pytest.fixture(scope="module")
def original(site, tmp_path_factory):
    run = site.profile(tmp_path_factory.mktemp("long"), 2, site.build("life.c"), "ring", ROUNDS)
    site.command("merge", run.folder)
    assert_all_linked(run, 2 * ROUNDS)
    return run


class Scene:
    """A copy of the run, and a TMPDIR, on the disks that a test chooses."""

    def __init__(self, original, place):
        self.site, self.place = original.site, place
        self.run = Run(self.site, shutil.copytree(original.folder, place / "run"))
        (place / "tmp").mkdir()

    def command(self, tmp, run, rest, *words, free_kib=7 << 20, status=0):
        (self.place / "meminfo").write_text(f"MemTotal: {8 << 20} kB\nMemAvailable: {free_kib} kB")
        variables = disks(self.place, (self.place / "tmp", *tmp), (self.place / "run", *run),
                          ("/tmp", *rest), ("/var/tmp", *rest), TMPDIR=str(self.place / "tmp"),
                          DISK_MEMINFO=str(self.place / "meminfo"))
        return self.site.execute([*self.site.preloading(mock(self.site)), self.site.mpiprof,
                                  *words], self.place, variables, status)

    def used(self):
        """The folders that scratch files were written to."""
        folders = {os.path.dirname(path) for name, _, path in operations(self.place)
                   if name == "write" and "/mpiprof-scratch-" in path}
        return {folder.replace(f"{self.place}/", "") for folder in folders}


ROOMY, SMALL, QUOTA, RAM = (LUSTRE, 0), (LUSTRE, 300000), (NFS, 1700000), (TMPFS, 0)


@pytest.mark.parametrize("tmp, run, rest, used", [
    (ROOMY, ROOMY, ROOMY, {"tmp"}),
    (RAM, ROOMY, ROOMY, {"run"}),
    (RAM, RAM, ROOMY, {"/tmp"}),
    (RAM, RAM, RAM, {"tmp"}),
    (SMALL, ROOMY, RAM, {"tmp", "run"}),
    (QUOTA, ROOMY, RAM, {"tmp", "run"}),
    (SMALL, SMALL, ROOMY, {"tmp", "run", "/tmp"}),
    (RAM, SMALL, SMALL, {"run", "/tmp", "/var/tmp", "tmp"}),
])
def test_scratch_files_go_to_a_disk_that_has_room(original, tmp_path, tmp, run, rest, used):
    scene = Scene(original, tmp_path)
    scene.command(tmp, run, rest, "merge", "run")
    assert scene.used() == used
    assert scene.run.summary == original.summary
    assert not os.listdir(tmp_path / "tmp") and not list(scene.run.folder.glob("*-*"))


def test_scratch_files_leave_a_tight_job_its_memory(original, tmp_path):
    scene = Scene(original, tmp_path)
    scene.command(RAM, RAM, RAM, "merge", "run", free_kib=1 << 20, status=None)
    assert not scene.used()
    assert scene.run.warnings("set TMPDIR to a disk")
    assert scene.run.counts() == original.counts()


@pytest.mark.parametrize("run, is_kept", [(SMALL, False), (QUOTA, False), ((NFS, 0), True)])
def test_an_analysed_trace_moves_to_a_folder_that_has_room(site, original, tmp_path, run, is_kept):
    scene = Scene(original, tmp_path)
    assert not (scene.run.folder / "analysed").exists()
    question = "backtrace", "run", "r1t0e100000", "--format=json"
    answer = json.loads(scene.command(ROOMY, run, ROOMY, *question).stdout)
    assert [path.name for path in scene.run.folder.glob("analysed*")] == ["analysed"] * is_kept
    assert answer["hops"] and answer == json.loads(site.command(*question, folder=tmp_path).stdout)
