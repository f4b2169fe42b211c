import re

import pytest

from harness import assert_all_linked, both_mappings, line_of
from live.jobs import stuck_and_killed


def test_polls_fold_with_exact_counts(site, tmp_path):
    run = site.profile(tmp_path, 1, site.build("life.c"), "polling", 200000)
    assert run.counts()["MPI_Iprobe"] == 400000
    assert run.counts()["MPI_Test"] == 200000
    assert [row["calls"] for row in run.summary["sites"] if row["call"] == "MPI_Iprobe"] == [
        200000, 200000]
    polls = [event for event in run.dump("events") if event["kind"] == "poll"]
    assert sum(int(event["calls"]) for event in polls) == 600000
    assert len(polls) < 60000
    assert_all_linked(run, 1)


def test_many_chunks_with_tags_that_do_not_repeat(site, tmp_path):
    run = site.profile(tmp_path, 1, site.build("life.c"), "new_tags", 100000)
    assert_all_linked(run, 100000)
    assert [int(row["tag"]) for row in run.dump("messages")] == [i % 30000 for i in range(100000)]
    send = run.rows("sites", "call")["MPI_Send"]
    assert (send["calls"], send["bytes"], send["function"]) == (100000, 400000, "pass_round")
    assert send["line"] == line_of("life.c", "the ring's send")


@pytest.mark.parametrize("option", [("--mode", "profile"), ("--max-size", "20k")])
@both_mappings
def test_totals_stay_exact_without_a_whole_trace(site, tmp_path, option, mapping):
    run = site.profile(tmp_path, 1, *option, f"--mapping={mapping}", site.build("life.c"), "ring",
                       300000)
    assert run.counts()["MPI_Send"] == run.counts()["MPI_Wait"] == 300000
    assert run.rows("calls")["MPI_Send"]["bytes"] == 1200000
    if "profile" in option:
        assert run.summary["messages"] is None
        assert "profile" in site.command("dump", run.folder, "events", status=1).stderr
    else:
        assert 0 < run.summary["messages"]["linked"] < 300000
        assert run.warnings("MPIPROF_MAX_SIZE")


def test_ranks_that_make_the_same_calls_close_their_chunks_at_the_same_call(site, tmp_path):
    run = site.profile(tmp_path, 1, site.build("life.c"), "ring", 20000)
    steady = 0
    closed_after = []
    for event in run.dump("events"):
        if event["kind"] == "overhead":
            closed_after.append(steady)
        steady += event["kind"] not in ("overhead", "poll", "stack")
    assert closed_after == [15361, 30721, 46081]


def test_the_summary_states_what_recording_cost(site, tmp_path):
    run = site.profile(tmp_path, 1, site.build("life.c"), "ring", 100000)
    cost = run.summary["run"]["recording_cost"]
    # No clock is read twice in under 2 ns.
    assert 300000 * 2e-9 < cost * run.summary["ranks"][0]["wall_s"] and cost <= 1
    (stated,) = re.findall(r"Recording\s+cost\s+about\s+([\d.]+)%\.", run.done.stderr)
    assert float(stated) == pytest.approx(100 * cost, abs=0.5)


def test_fork_chdir_and_errno(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("life.c"), "wander")
    assert run.counts()["MPI_Comm_size"] == 2
    assert run.counts()["MPI_Comm_rank"] == 2 * 100001
    assert_all_linked(run, 20)


@both_mappings
def test_a_killed_run_keeps_its_calls(site, tmp_path, mapping):
    run = stuck_and_killed(site, tmp_path, mapping, 7000)
    summary = run.report()
    assert not summary["run"]["complete"] and summary["run"]["recording_cost"] is None
    assert summary["ranks"][1]["last_call"] == {
        "name": "MPI_Recv", "peer": 0, "tag": 77, "returned": False}
    assert run.counts()["MPI_Send"] == run.counts()["MPI_Wait"] == 14000
    assert summary["messages"]["linked"] == 14000
    assert re.search(r"\n1 +in MPI_Recv +stuck \(life.c:\d+\) +0 +77 +\d",
                     site.command("report", run.folder).stdout)
    assert summary["ranks"][1]["mpi_s"] >= summary["ranks"][1]["since_last_call_s"] > 0.5


def test_a_limit_on_file_size_ends_only_the_recording(site, tmp_path):
    done = site.profile(tmp_path, 1, site.build("life.c"), "small_files", 300000).done
    assert "peak_kib" in done.stdout
    assert done.stderr.count("file too large. Recording stops here") == 1
