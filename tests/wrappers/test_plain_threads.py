"""Joins, conditions, semaphores, futures and barriers become events that name their causes."""

import sys

import pytest

from harness import PROGRAMS, complaints

pytestmark = pytest.mark.threaded
beyond_tsan = pytest.mark.beyond_tsan

LATE_NS = 50_000_000


@pytest.fixture
def play(site, tmp_path):
    def run(scenario, *options):
        program = site.build("plain_threads.cpp", "-DOMPI_SKIP_MPICXX")
        played = site.profile(tmp_path, 1, *options, program, scenario)
        assert not complaints(played.done) and played.summary["run"]["complete"]
        return played
    return run


class Calls:
    """A run's calls among threads. Each cause must be an event that was entered at that time."""

    def __init__(self, run):
        self.all = {row["event"]: row for row in run.dump("events") if row["kind"] == "sync"}
        for row in self.all.values():
            row["ns"] = int(row["exit_ns"]) - int(row["enter_ns"])
        for row in self.all.values():
            if row["cause"]:
                assert abs(int(row["cause_ns"]) - int(self.cause(row)["enter_ns"])) <= 50

    def cause(self, row):
        return self.all[row["cause"]]

    def of(self, thread, name=""):
        return [row for row in self.all.values()
                if row["thread"] == str(thread) and name in row["name"]]

    def longest(self, thread, name):
        return max(self.of(thread, name), key=lambda row: row["ns"])


@pytest.mark.parametrize("scenario, name, cause", [
    ("join", "thread join", "thread end"),
    *[(way, "thread wait", "thread wake") for way in ("condition", "semaphore", "future")],
    pytest.param("c11", "thread wait", "thread wake", marks=beyond_tsan("it crashes in them"))])
def test_a_wait_names_its_cause(play, scenario, name, cause):
    run = play(scenario)
    calls = Calls(run)
    wait = calls.longest(0, name)
    assert LATE_NS / 2 < wait["ns"] <= run.printed()["waited"][0] * 1.001e9
    assert (calls.cause(wait)["name"], calls.cause(wait)["thread"]) == (cause, "1")
    start, end = calls.of(1)[0], calls.of(1)[-1]
    assert (start["name"], end["name"]) == ("thread start", "thread end")
    assert (calls.cause(start)["name"], calls.cause(start)["thread"]) == ("thread create", "0")
    assert int(calls.cause(wait)["enter_ns"]) - int(start["enter_ns"]) >= 0.99 * LATE_NS
    assert calls.cause(calls.of(0, "join")[0]) == end


def test_a_barrier_is_caused_by_its_last_arrival(play):
    calls = Calls(play("barriers"))
    causes = {}
    for row in calls.all.values():
        if row["name"] == "thread barrier":
            causes.setdefault(row["cause"], []).append(row)
    assert [len(members) for members in causes.values()] == [3] * 6
    for cause, members in causes.items():
        assert max(members, key=lambda row: int(row["enter_ns"]))["event"] == cause


def test_a_join_that_does_not_block(play):
    calls = Calls(play("joined_afterwards"))
    (join,) = calls.of(0, "join")
    assert int(join["cause_ns"]) < int(join["enter_ns"])
    assert calls.cause(join)["name"] == "thread end"


@beyond_tsan("the program's own calls of conditions go to its runtime")
def test_waits_that_nobody_ends(play):
    timed_out, open_at_the_end = Calls(play("never_woken")).of(1, "wait")
    assert not timed_out["cause"] and not open_at_the_end["cause"]
    assert open_at_the_end["ns"] >= LATE_NS / 2


def test_a_thread_that_is_older_than_the_recording(play):
    calls = Calls(play("older_than_init"))
    (wait,) = calls.of(calls.cause(calls.longest(0, "join"))["thread"], "wait")
    assert wait["ns"] >= 0.99 * LATE_NS and calls.cause(wait)["thread"] == "0"


def test_a_thread_that_wakes_for_ever_does_not_swamp_the_trace(play):
    """It has credit for 200 such events, and gets 100 more a second."""
    run = play("restless")
    assert 0 < len(Calls(run).of(1, "wait")) <= 300


def test_short_threads_get_no_recorders(play):
    """Only 1,024 do that live for less than a millisecond."""
    calls = Calls(play("many_short"))
    starts = {row["thread"]: int(row["enter_ns"]) for row in calls.all.values()
              if row["name"] == "thread start"}
    lives = [int(calls.of(thread, "end")[0]["enter_ns"]) - start
             for thread, start in starts.items()]
    assert len(calls.of(0, "create")) == 3000
    assert sum(life < 900_000 for life in lives) <= 1024


def test_of_a_large_pool_only_those_that_work_need_room(play):
    """Sixteen others get 576 KiB each. The one that works has its earlier waits."""
    run = play("crowd", "--mapping", "folder")
    assert 0 < run.printed()["live_kib"][0] < 20 * 576
    calls = Calls(run)
    wake = calls.cause(calls.longest(0, "thread wait"))
    last_wait = calls.of(wake["thread"], "wait")[-1]
    assert wake["name"] == "thread wake" and calls.cause(last_wait)["thread"] == "0"
    assert int(wake["enter_ns"]) - int(last_wait["exit_ns"]) >= 0.99 * LATE_NS


@pytest.mark.parametrize("scenario", [
    pytest.param("cancelled", marks=beyond_tsan("it misses a cancelled thread's locks")),
    "jumps_out"])
def test_a_wait_that_never_returns_leaves_no_trace_on_the_next(play, scenario):
    calls = Calls(play(scenario))
    assert calls.cause(calls.longest(0, "thread wait"))["name"] == "thread wake"


def test_recording_raises_no_floating_point_exception(play):
    assert Calls(play("without_arithmetic")).of(1, "end")


def test_nothing_is_recorded_in_a_signal_handler(play):
    calls = Calls(play("from_handlers"))
    assert calls.of(0, "wait")
    assert len([row for row in calls.all.values() if row["name"] == "thread wake"]) <= 1


@beyond_tsan("it allows no thread after a fork")
def test_a_semaphore_that_another_process_posts(play):
    (wait,) = Calls(play("across_a_fork")).of(0, "wait")
    assert wait["ns"] >= LATE_NS / 2 and not wait["cause"]


@beyond_tsan("it replaces them with the new version")
def test_conditions_of_an_old_version_are_left_alone(play):
    assert not Calls(play("old_conditions")).of(0, "wait")


def test_nothing_is_recorded_for_the_threads_of_mpi(play):
    assert not Calls(play("none")).all


@beyond_tsan("the interpreter is not built for it")
def test_python(site, tmp_path):
    pytest.importorskip("mpi4py")
    calls = Calls(site.profile(tmp_path, 1, sys.executable, PROGRAMS / "plain_threads.py"))
    waits = [row for row in calls.of(0, "wait") if row["ns"] > LATE_NS]
    assert len({calls.cause(row)["thread"] for row in waits} - {"0"}) == len(waits) == 2
