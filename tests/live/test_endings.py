"""A job that ends badly keeps what it did. tests/programs/endings.c knows its own counts."""

import re
import shutil
import sys
import time

import pytest

from harness import Run, both_mappings, line_of
from live.jobs import Job, build, current_calls, least_seconds, played_by

ROUNDS = 9000  # Closes two chunks on each rank.
LAST_CALLS = 1000
LIMITS = {"trace": [], "profile": ["--mode", "profile"], "capped": ["--max-size", "10k"],
          "window": ["--start-after", "1h"]}
# The program times `simmer` from one tick of the kernel to another. At this rate, a sample lies
# within a millisecond of CPU time before each, however crowded the cores are.
AT_EVERY_TICK = "--sample-hz", "1000"


def play(site, place, mapping, how, who, limit):
    with Job(site, place, mapping, 2, *LIMITS[limit], *AT_EVERY_TICK, build(site, "endings.c"), how,
             who, ROUNDS) as job:
        expected = ["in MPI_Recv"] * (who == "one") + ["after MPI_Allreduce"]
        job.until(lambda text: [row["doing"] for row in current_calls(text)] == expected and
                  least_seconds(text) >= 1.1)
        job.tell("end")
        job.finish(status=None)
    job.text = site.command("report", job.folder).stdout
    return job


@played_by(play)
@both_mappings
@pytest.mark.parametrize("how, who, limit", [
    *((how, who, "trace") for how in ("abort", "crash", "term", "kill", "exit")
      for who in ("one", "all")),
    ("handler", "one", "trace"), ("kill", "one", "profile"), ("kill", "one", "capped"),
    ("abort", "one", "profile"), ("exit", "one", "capped"), ("kill", "one", "window"),
])
def test_a_run_that_ends_badly_keeps_its_calls(played, mapping, how, who, limit):
    summary, counts = played.summary, played.counts()
    assert not summary["run"]["complete"] and ", incomplete\n" in played.text
    assert played.warnings("Ranks 0-1: the recording ends before MPI_Finalize")
    assert not played.warnings("the stream") and summary["deadlock"] is None

    assert [counts[f"MPI_{name}"] for name in ("Irecv", "Send", "Wait", "Sendrecv", "Allreduce")
            ] == [2 * ROUNDS, 2 * ROUNDS, 2 * ROUNDS, 2, 2]
    assert {name: row["calls"] for name, row in played.rows("regions").items()} == {
        "all": 2, "round": 2 * ROUNDS}
    assert played.rows("sites", "call")["MPI_Send"]["line"] == line_of("endings.c", "round's send")
    assert played.rows("calls")["MPI_Send"]["total_s"] > 2 * ROUNDS * 1e-8
    if limit == "trace":
        assert summary["messages"]["linked"] == 2 * ROUNDS + 2

    # The last calls come within a millisecond of the end.
    ending_ranks = 2 if who == "all" else 1
    if mapping == "folder" and limit == "trace":
        assert counts["MPI_Query_thread"] == ending_ranks * LAST_CALLS
    elif how in ("abort", "handler", "exit"):
        assert LAST_CALLS <= counts["MPI_Query_thread"] <= ending_ranks * LAST_CALLS
    else:
        assert counts.get("MPI_Query_thread", 0) <= ending_ranks * LAST_CALLS
    assert bool(played.warnings("may lack the last.")) == (limit != "trace")

    # Each rank burnt 0.1 s or more of CPU time, and then slept for over a second.
    functions = played.rows("functions")
    first_s, second_s = map(float, re.findall(r"simmered (\d+\.\d+)", played.done.stderr))
    assert functions["simmer"]["total_s"] == pytest.approx(first_s + second_s, abs=2 * 0.004)
    assert functions["simmer"]["self_s"] > (first_s + second_s) / 2  # The rest reads its clocks.
    assert functions["[off-CPU]"]["per_rank"]["max_s"] > 0.9
    assert played.rows("regions")["all"]["per_rank"]["min_s"] > 1.1

    if who == "one":
        first, second = summary["live"]["threads"]
        assert summary["ranks"][0]["last_call"] == {
            "name": "MPI_Recv", "peer": 1, "tag": 77, "returned": False}
        assert (first["state"], first["line"]) == ("inside", line_of("endings.c", "last receive"))
        assert 1 < first["time_s"] <= summary["ranks"][0]["mpi_s"] < summary["ranks"][0]["wall_s"]
        if how in ("abort", "handler"):
            assert second["call"] == "MPI_Abort"
            assert second["state"] == "inside" or not played.site.is_open_mpi  # MPICH's may return.
        elif how == "exit":
            assert (second["state"], second["call"]) == ("exited", "MPI_Query_thread")
        elif mapping == "folder":
            assert (second["state"], second["call"]) == ("after", "MPI_Query_thread")


@both_mappings
def test_a_job_that_aborts_at_once(site, tmp_path, mapping):
    (tmp_path / "end").touch()
    with Job(site, tmp_path, mapping, 1, build(site, "endings.c"), "abort", "all", 1) as job:
        job.finish(status=3)
    assert job.report()["ranks"][0]["last_call"]["name"] == "MPI_Abort"
    assert job.counts()["MPI_Query_thread"] == LAST_CALLS


@both_mappings
@pytest.mark.parametrize("handles", [False, True])
def test_no_signal_handler_is_displaced(site, tmp_path, mapping, handles):
    def handlers(**variables):
        done = site.execute([build(site, "endings.c"), "finalize", "all", 1], tmp_path, {
            **variables, "MPIPROF_MERGE": "off", **({"HANDLE_SIGNALS": "1"} if handles else {})})
        return set(done.stdout.split()[1:])

    (tmp_path / "end").touch()
    bare, profiled = handlers(MPIPROF_MODE="off"), handlers(MPIPROF_MAPPING=mapping)
    assert not handles or len(bare) > 20
    assert bare == profiled


def play_and_move(site, place, mapping, limit):
    program = shutil.copy(build(site, "endings.c"), place)
    with Job(site, place, mapping, 1, *LIMITS[limit], program, "kill", "all", ROUNDS) as job:
        job.until_settled(1.1)
    raw = Run(site, shutil.copytree(job.folder, place / "raw"))
    job.report()
    moved = Run(site, shutil.copytree(job.folder, place / "moved"))
    shutil.copy(build(site, "hangs.c"), program)
    rebuilt = raw.report()
    (place / "endings").unlink()
    return job.summary, moved.report(), rebuilt, raw.report()


@played_by(play_and_move)
@both_mappings
@pytest.mark.parametrize("limit", ["trace", "profile"])
def test_a_killed_run_keeps_its_names_without_the_binary(played, mapping, limit):
    at_home, elsewhere, rebuilt, gone = played
    assert elsewhere == at_home
    assert "simmer" in [row["name"] for row in elsewhere["functions"]]
    assert elsewhere["live"]["threads"][0]["function"] == "work"
    for summary, reason in (rebuilt, "was rebuilt after the run"), (gone, "cannot be read here"):
        assert [text for text in summary["warnings"] if "endings" in text and reason in text]
        assert all(row["function"].startswith("endings+0x") for row in summary["sites"])


def kill_while_busy(site, place, mapping):
    """The job, and its own counts of calls two seconds before the kill and at the kill."""
    def count():
        return int.from_bytes((place / "count").read_bytes(), sys.byteorder)

    place.mkdir(parents=True, exist_ok=True)
    (place / "count").write_bytes(bytes(8))
    with Job(site, place, mapping, 1, build(site, "busy.c")) as job:
        job.until(lambda _: count() > 50000)
        earlier = count()
        time.sleep(2)
    return job, earlier, count()


@played_by(kill_while_busy)
@both_mappings
def test_a_rank_that_is_killed_amid_its_calls(played, mapping):
    job, earlier, last = played
    job.report()
    assert (last if mapping == "folder" else earlier) <= job.counts()["MPI_Sendrecv"] <= last + 1
    assert not job.warnings("the stream")
