"""Every build must give the figures that the build which made a stored run gave.

Commit 6ea8865 made the archive of that name. The others have only summaries."""

import functools
import json
import operator
import shutil
import tarfile
from pathlib import Path

import pytest

from format.answers import QUESTIONS, REFUSED, Asker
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
# The keys and tables of an answer that are sentences.
WORDS = {"findings", "warnings", "detail"}
# Commit 6ea8865 spread a thread's wait for a core evenly, even where that left it more sleep than
# it had. A merge corrects these figures.
CORRECTED = {
    ("flows", "ranks", 0, "queued_s"): 2.953525459,
    ("varied", "ranks", 2, "queued_s"): 1.891650194,
    ("one-sided", "ranks", 0, "queued_s"): 0.000840407,
    ("one-sided", "ranks", 1, "queued_s"): 0.000554874,
}


def assert_same(found, stored, keys=None, where=(), seconds=2e-9):
    """Later builds may add keys."""
    if isinstance(stored, dict):
        for key in keys.split() if keys else stored.keys() - WORDS:
            assert key in found, where
            assert_same(found[key], stored[key], None, (*where, key), seconds)
    elif isinstance(stored, list):
        assert len(found) == len(stored), where
        for index, (one, other) in enumerate(zip(found, stored)):
            assert_same(one, other, keys, (*where, index), seconds)
    elif isinstance(stored, float):
        assert found == pytest.approx(stored, rel=1e-6, abs=seconds), where
    else:
        assert found == stored, where


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    for archive in ARCHIVES:
        with tarfile.open(archive) as contents:
            contents.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def answers(unpacked):
    """For the folder of each run, what its own build said to each question."""
    return {path.parent / name: said for path in unpacked.glob("*/answers.json")
            for name, said in json.loads(path.read_text()).items()}


@pytest.fixture(scope="module")
def runs(site, unpacked, tmp_path_factory):
    """Each run without answers, merged afresh, with the summary that it came with."""
    folder = tmp_path_factory.mktemp("merged")
    for version in unpacked.glob("format-?"):
        shutil.copytree(version, folder / version.name)
    pairs = {}
    for path in folder.glob("*/*"):
        stored = json.loads((path / "summary.json").read_text())
        site.command("report", path)
        site.command("merge", path)
        pairs[f"{path.parent.name}/{path.name}"] = Run(site, path), stored
    return pairs


def test_the_format_that_is_written_has_a_stored_run(site, tmp_path, unpacked):
    site.command("run", "--dir", "run", "--merge", "off", site.build("life.c"), "ring",
                 folder=tmp_path)
    version = (tmp_path / "run/run").read_text().splitlines()[1].replace(" ", "-")
    assert (unpacked / version / "finished").is_dir()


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


def test_format_2_holds_a_thinned_run(runs):
    run, stored = runs["format-2/thinned"]
    assert run.summary["estimate"]["thinned"] and run.counts()["MPI_Allreduce"] == 80000
    assert run.summary["blame"][0]["function"] == stored["blame"][0]["function"] == "checkpoint"


def test_commit_6ea8865_left_finished_killed_and_pruned_runs_and_answered_on_each(answers):
    said = {path.name: one for path, one in answers.items() if "6ea8865" in path.parent.name}
    facts = [one["report"]["run"] for one in said.values()]
    assert {(run["complete"], "pruned" in run) for run in facts} == {
        (True, False), (False, False), (True, True), (False, True)}
    assert REFUSED not in said["varied"]["whatif"].values()
    for name in "varied", "killed":
        assert REFUSED not in [*said[name].values(), *said[name]["dump"].values(),
                               *said[name]["backtrace"].values()]


def correct_paused_efficiency(summary):
    """Commit 6ea8865 took a rank to work in its pause. These two only met in theirs."""
    recorded_s = [rank["wall_s"] - rank["paused_s"] for rank in summary["ranks"]]
    useful_s = [time_s - rank["mpi_s"] for time_s, rank in zip(recorded_s, summary["ranks"])]
    mean_s = sum(useful_s) / len(useful_s)
    factors = {"parallel": mean_s / max(recorded_s), "load_balance": mean_s / max(useful_s),
               "communication": max(useful_s) / max(recorded_s)}
    summary["efficiency"].update(factors)
    summary["efficiency"]["executables"][0].update(factors, time_s=max(recorded_s))


def correct(name, summary):
    for (run, *keys, last), value in CORRECTED.items():
        if run == name:
            functools.reduce(operator.getitem, keys, summary)[last] = value
    if name == "annotations":
        correct_paused_efficiency(summary)


def drop_predictions_for_killed_run(found, said):
    """Commit 6ea8865 refused these. None of the changes can cost time."""
    for change in list(said):
        assert said.pop(change) == REFUSED
        answer = found[change]
        assert answer["from_s"] == 0 and answer["to_s"] == answer["measured_s"]
        assert 0 < answer["predicted_s"] <= answer["measured_s"] * 1.001


def drop_meaningless_scaling(said):
    """Commit 6ea8865 gave a scaling efficiency between any two runs."""
    before, after = said["before"], said["after"]
    if before["program"] != after["program"] or not (before["complete"] and after["complete"]):
        said["scaling_efficiency"] = None


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_command_answers_as_the_runs_own_build_did(site, answers, tmp_path, question):
    """Each is the first command that its copy of the run sees."""
    if question == "otf2" and "not in this build" in site.command("export", "--help").stdout:
        pytest.skip("needs a build with OTF2")
    assert answers
    for path, said in answers.items():
        scratch = tmp_path / path.parent.name / path.name
        for name in {path.name, "finished"}:
            shutil.copytree(path.parent / name, scratch / name)
        found = getattr(Asker(site, scratch / path.name, scratch), question)()
        if question == "merge":
            correct(path.name, said[question])
        if question == "whatif" and path.name in ("killed", "deadlocked", "deadlocked-remote"):
            drop_predictions_for_killed_run(found, said[question])
        if question == "diff":
            drop_meaningless_scaling(said[question])
        # A replay rounds each interval that it changes.
        assert_same(found, said[question], where=(path.name,),
                    seconds=1e-8 if question == "whatif" else 2e-9)
        if question in ("view", "folded") and found != REFUSED:
            assert found.keys() == said[question].keys(), path.name
