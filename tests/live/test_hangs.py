"""Each scenario of tests/programs/hangs.c is deadlocked or only slow by its own construction."""

from pathlib import Path

import pytest

from harness import PROGRAMS, both_mappings, line_of
from live.jobs import Job, build, current_calls, flowing, played_by

# The number of ranks; those in the deadlock; those stuck behind it; the chain.
DEADLOCKS = {
    "ring": (3, [0, 1, 2], [], [0, 2, 1, 0]),
    "two_and_a_bystander": (3, [0, 1], [2], [0, 1, 0]),
    "sends": (2, [0, 1], [], [0, 1, 0]),
    "wrong_tag": (2, [0, 1], [], [0, 1, 0]),
    "wrong_communicator": (1, [0], [], [0, 0]),
    "one_message_short": (2, [0, 1], [], [0, 1, 0]),
    "halo_without_a_receive": (2, [0, 1], [], [0, 1, 0]),
    "missed_collective": (3, [0, 2], [1], [0, 2, 0]),
    "missed_split": (2, [0, 1], [], [0, 1, 0]),
    "different_collectives": (2, [0, 1], [], [0, 1, 0]),
    "blocking_meets_non_blocking": (2, [0, 1], [], [0, 1, 0]),
    "different_requests": (2, [0, 1], [], [0, 1, 0]),
    "left_another_collective": (2, [1], [], [1, 0]),
    "different_roots": (2, [0, 1], [], [0, 1, 0]),
    "wildcard_takes_the_message": (2, [0, 1], [], [0, 1, 0]),
    "crossed_communicators": (2, [0, 1], [], [0, 1, 0]),
    "finalized_peer": (3, [1], [2], [1, 0]),
    "threads_all_stuck": (2, [0, 1], [], [0, 1, 0]),
    "wait_all": (3, [0, 1], [], [0, 1, 0]),
}

# The number of ranks, and what alone could end a standstill.
SLOW = {
    "wait_any": (3, None),
    "any_source": (3, None),
    "wildcard_leaves_a_message": (3, None),
    "late_to_a_collective": (3, None),
    "buffered_send": (3, None),
    "message_in_flight": (2, None),
    "slow_collective": (2, None),
    "slow_root": (2, None),
    "slow_callback": (2, None),
    "polling": (2, "polling"),
    "threads_one_asleep": (2, "threads"),
}

# Enough rounds to close chunks and to use each bucket of tags, and a way to drop the events.
LONG = {"ring": ["--mode", "profile"], "one_message_short": ["--max-size", "10k"], "sends": [],
        "wrong_tag": ["--duration", "1ms"], "wait_all": ["--start-after", "1h"]}


def play_deadlock(site, place, mapping, scenario):
    with Job(site, place, mapping, DEADLOCKS[scenario][0], "--sample-hz", 0,
             *LONG.get(scenario, []), build(site, "hangs.c"), scenario,
             6000 if scenario in LONG else 12) as job:
        job.until_settled(2.1)
        job.text = job.until(lambda text: "Deadlock" in text)
    job.after = job.report()
    return job


def play_slow(site, place, mapping, scenario):
    with Job(site, place, mapping, SLOW[scenario][0], "--sample-hz", 0, "--merge", "off",
             build(site, "hangs.c"), scenario) as job:
        job.text = job.until_settled(2.1)
        if SLOW[scenario][1]:
            job.text = job.until(lambda text: "Standstill" in text)
        job.during = job.status_json()
        job.tell("go")
        job.finish()
    return job


def rows_of(text):
    return [(row["ranks"], row["doing"], row["peer"], row["tag"]) for row in current_calls(text)]


@played_by(play_deadlock)
@both_mappings
@pytest.mark.parametrize("scenario", DEADLOCKS)
def test_a_deadlock_is_found_live_and_after_the_kill(played, mapping, scenario):
    _, ranks, blocked, chain = DEADLOCKS[scenario]
    assert played.after["deadlock"] == {"ranks": ranks, "blocked": blocked, "chain": chain}
    assert not played.after["run"]["complete"]
    sentences = {
        "ring": "Deadlock of ranks 0-2: rank 0 waits for rank 2, which waits for rank 1, which "
                "waits for rank 0.",
        "wrong_communicator": "Deadlock of rank 0: rank 0 waits for a call that only it could "
                              "make.",
        "missed_collective": "for MPI_Allreduce, collective 2 on MPI_COMM_WORLD. Rank 2 has not "
                             "reached it.",
        "different_collectives": "Rank 1 has made another call in its place",
        "different_requests": "Rank 1 has made another call in its place",
        "left_another_collective": "Rank 0 has made another call in its place",
        "finalized_peer": "Deadlock of rank 1: rank 1 waits for rank 0, which has reached "
                          "MPI_Finalize. Rank 2 is stuck behind it.",
    }
    sentence = sentences.get(scenario, "rank 0 waits for rank 1, which waits for rank 0.")
    assert sentence in flowing(played.text)
    assert sentence in flowing((played.folder / "summary.txt").read_text())
    assert "spent waiting" not in (played.folder / "summary.txt").read_text()
    tables = {
        "two_and_a_bystander": [("0", "in MPI_Recv", "1", "7"), ("1", "in MPI_Recv", "0", "7"),
                                ("2", "in MPI_Recv", "any", "any")],
        "missed_collective": [("2", "in MPI_Recv", "0", "7"),
                              ("0-1", "in MPI_Allreduce", "-", "-")],
        "halo_without_a_receive": [("0", "in MPI_Waitall", "1", "9"),
                                   ("1", "in MPI_Waitall", "0", "9")],
    }
    if scenario in tables:
        assert rows_of(played.text) == tables[scenario]
    if scenario == "sends":
        assert {row["where"] for row in current_calls(played.text)} == {
            f"sends (hangs.c:{line_of('hangs.c', 'the large send')})"}
    if scenario == "one_message_short":
        assert played.warnings("MPIPROF_MAX_SIZE")
        assert [(each["tag"], each["matched"])
                for each in played.after["live"]["threads"][0]["awaits"]] == [
                    (7, True), (7, False), (8, True)]


@played_by(play_slow)
@both_mappings
@pytest.mark.parametrize("scenario", SLOW)
def test_a_slow_job_is_not_called_deadlocked(played, mapping, scenario):
    assert played.during["deadlock"] is None and "eadlock" not in played.text
    live, unless = played.during["live"], SLOW[scenario][1]
    assert live["suspected_deadlock"] == (
        unless and {"ranks": [0, 1], "blocked": [], "chain": [0, 1, 0], "unless": [unless]})
    assert [(row["call"], row["waiting"], row["absent"]) for row in live["collectives"]] == {
        "late_to_a_collective": [("MPI_Allreduce", [0, 2], [1])],
        "slow_root": [("MPI_Barrier", [1], [0])],
    }.get(scenario, [])
    if scenario == "polling":
        assert rows_of(played.text) == [("0", "polling MPI_Iprobe", "1", "8"),
                                        ("1", "polling MPI_Test", "0", "7")]
        assert live["threads"][1]["line"] == line_of("hangs.c", "the poll")


def play_fence(site, place, mapping):
    with Job(site, place, mapping, 2, "--sample-hz", 0, build(site, "hangs.c"),
             "fence_meets_free") as job:
        job.until(lambda text: "Deadlock" in text)
    return job.report()


@played_by(play_fence)
@pytest.mark.parametrize("mapping", ["folder"])
def test_a_fence_that_meets_a_free_differs_whether_or_not_the_calls_return(played, mapping):
    assert 0 in played["deadlock"]["ranks"]
    assert played["collectives"]["mismatched"] == 1 or [1] in [
        row["differing"] for row in played["live"]["collectives"]]


def play_python(site, place, mapping):
    if site.mpi_bin != Path("/usr/bin"):
        return None
    with Job(site, place, mapping, 2, "/usr/bin/python3", PROGRAMS / "hang.py") as job:
        return job.until(lambda text: "Deadlock" in text)


@played_by(play_python)
@both_mappings
def test_a_deadlock_in_python(system_mpi, played, mapping):
    assert [(row["where"], row["peer"], row["tag"]) for row in current_calls(played)] == [
        (f"exchange (hang.py:{line_of('hang.py', 'comm.recv')})", peer, "4") for peer in "10"]
