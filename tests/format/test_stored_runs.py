"""Every build must give the figures that the build which made a stored run gave."""

import json
import tarfile
from pathlib import Path

import pytest

from harness import Run

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))

# What is counted and timed. The rest is judgement, which may improve.
FIGURES = {
    "run": None, "messages": None, "collectives": None, "pairs": None, "message_sizes": None,
    "communicators": None, "regions": None, "functions": None, "deadlock": None, "clock": None,
    "marks": None, "values": None, "notes": None,
    "phases": "name iterations total_s",
    "ranks": "rank host wall_s mpi_s calls threads last_call since_last_call_s",
    "calls": "name calls bytes total_s min_s max_s per_rank",
    "sites": "call function file line calls total_s",
}


def assert_same(found, stored, keys=None):
    """Later builds may add keys."""
    if isinstance(stored, dict):
        for key in keys.split() if keys else stored:
            assert_same(found[key], stored[key])
    elif isinstance(stored, list):
        assert len(found) == len(stored)
        for one, other in zip(found, stored):
            assert_same(one, other, keys)
    else:
        assert found == pytest.approx(stored, rel=1e-6, abs=2e-9)


@pytest.fixture(scope="module")
def runs(site, tmp_path_factory):
    """Each run merged afresh, with the summary that it came with."""
    folder = tmp_path_factory.mktemp("stored")
    for archive in ARCHIVES:
        with tarfile.open(archive) as contents:
            contents.extractall(folder)
    pairs = {}
    for path in folder.glob("*/*"):
        stored = json.loads((path / "summary.json").read_text())
        site.command("report", path)
        site.command("merge", path)
        pairs[f"{path.parent.name}/{path.name}"] = Run(site, path), stored
    return pairs


def test_the_format_that_is_written_has_a_stored_run(site, tmp_path, runs):
    site.command("run", "--dir", "run", "--merge", "off", site.build("life.c"), "ring",
                 folder=tmp_path)
    version = (tmp_path / "run/run").read_text().splitlines()[1].replace(" ", "-")
    assert f"{version}/finished" in runs


def test_the_figures_stay_the_same(runs):
    assert len(runs) >= 5
    for run, stored in runs.values():
        for name, keys in FIGURES.items():
            assert_same(run.summary[name], stored[name], keys)
        if stored["live"]:
            assert_same(run.summary["live"]["threads"], stored["live"]["threads"])


def test_format_1_holds_what_its_programs_did(runs):
    finished, deadlocked, remote, profile = (runs[f"format-1/{name}"][0] for name in (
        "finished", "deadlocked", "deadlocked-remote", "killed-profile"))
    assert (finished.counts()["MPI_Send"], finished.rows("regions")["round"]["calls"]) == (10, 10)
    assert finished.summary["run"]["recording_cost"] is None
    assert len(finished.dump("messages")) == 12 and "simmer" in finished.rows("functions")
    assert all(runs["format-1/annotations"][0].summary[name]
               for name in ("marks", "values", "notes", "phases"))
    assert deadlocked.summary["deadlock"]["ranks"] == [0, 2]
    assert remote.summary["deadlock"]["ranks"] == [0, 1]
    assert profile.counts()["MPI_Send"] == 10000 and "simmer" in profile.rows("functions")
