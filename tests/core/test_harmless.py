"""A program behaves as it does without the library, under the sampler at its top rate."""

import re

import pytest

from harness import MAPPINGS, assert_all_linked, both_mappings, complaints

TOP_RATE = "--sample-hz=10000"


def pytest_generate_tests(metafunc):
    if "attempt" in metafunc.fixturenames:
        metafunc.parametrize("attempt", range(metafunc.config.getoption("--hostile-runs")))


@pytest.fixture(scope="module")
def twins(site):
    return [site.build("twin.c", "-shared", "-fPIC", f"-D{name.upper()}", name=f"{name}.so")
            for name in ("first", "second")]


@pytest.fixture(scope="module")
def bare(site, tmp_path_factory):
    """The output and the exit status of a job without the library."""
    known = {}

    def outcome(ranks, *command):
        if (ranks, command) not in known:
            done = site.execute(site.launcher(ranks, *command), tmp_path_factory.mktemp("bare"),
                                status=None)
            known[ranks, command] = done.stdout, done.returncode
        return known[ranks, command]

    return outcome


@pytest.fixture
def same(site, tmp_path, bare):
    def compare(mapping, ranks, *command, status=0):
        run = site.profile(tmp_path, ranks, TOP_RATE, f"--mapping={mapping}", *command,
                           status=status)
        assert (run.done.stdout, status) == bare(ranks, *command)
        return run

    return compare


@pytest.fixture
def unruly(site):
    return site.build("unruly.c", "-lrt", "-lm")


def test_a_hostile_program(site, same, twins, attempt):
    hostile = site.build("hostile.cpp", "-Wl,-z,now")
    run = same(MAPPINGS[attempt % 2], 2, hostile, 1, *twins)
    assert run.done.stdout == "sum 48\n" and not complaints(run.done)
    assert_all_linked(run, int(re.search(r"^sent (\d+)", run.done.stderr, re.MULTILINE)[1]))
    assert run.rows("functions")["spin()"]["self_s"] > 0


@both_mappings
def test_children_that_annotate_while_a_lock_was_held(same, unruly, mapping):
    run = same(mapping, 1, unruly, "forks")
    assert run.summary["run"]["complete"]
    assert {name.split()[0] for name in run.rows("regions")} == {"parent"}


@pytest.mark.alone
@both_mappings
def test_another_library_at_the_same_address(same, unruly, twins, mapping):
    run = same(mapping, 1, unruly, "reloads", *twins)
    # The program's timer also takes in the profiler's work on each library.
    assert 0.94 < run.rows("functions")["reloads"]["total_s"] / run.own_time_s() < 1.03
    assert {row["module"] for row in run.summary["functions"] if row["name"] == "through"} == {
        "first.so", "second.so"}


@both_mappings
def test_a_signal_handler_that_ends_the_program(same, unruly, mapping):
    assert same(mapping, 1, unruly, "ends_in_a_handler", status=4).counts()["MPI_Comm_rank"] > 1e5


@both_mappings
@pytest.mark.parametrize("scenario, status", [
    ("nobody_reads_errors", 0), ("no_more_descriptors", 0), ("fails", 3)])
def test_output_and_exit_status(same, unruly, mapping, scenario, status):
    assert same(mapping, 1, unruly, scenario, status=status).done.stdout == "done\n"


@both_mappings
@pytest.mark.parametrize("ranks, source, arguments", [
    (2, "life.c", ["wander"]), (2, "edges.c", ["failed"]), (1, "threaded.c", ["signals"])])
def test_errors_signals_and_errno(site, same, mapping, ranks, source, arguments):
    assert same(mapping, ranks, site.build(source), *arguments).summary["run"]["complete"]


@both_mappings
def test_a_pending_sample_ends_no_wait(same, unruly, mapping):
    assert same(mapping, 1, unruly, "masked_waits").done.stdout == (
        "ppoll 0\npselect 0\nepoll_pwait 0\nsigsuspend 1\ndone\n")


@both_mappings
def test_a_handler_that_reads_the_clock_costs_no_call(same, unruly, mapping):
    run = same(mapping, 1, unruly, "clock_in_a_handler")
    assert [run.counts()[f"MPI_{name}"] for name in ("Irecv", "Send", "Wait")] == [500000] * 3
    assert_all_linked(run, 500000)


@both_mappings
def test_the_merge_leaves_the_floating_point_state(same, unruly, mapping):
    assert same(mapping, 1, unruly, "strict_arithmetic").summary["findings"]


@both_mappings
def test_truncated_receives(site, same, mapping):
    """Open MPI 5.0 loses an error in MPI_Waitall if it has no statuses, and then fails this program
    without the library. With the library it is still held to the standard, in test_calls.py."""
    scenario = "truncated_with_statuses" if "Open MPI) 5.0" in site.version else "truncated"
    assert same(mapping, 2, site.build("edges.c"), scenario).summary["run"]["complete"]


@pytest.mark.threaded
@both_mappings
@pytest.mark.parametrize("variables", [{}, {"CONCURRENT": "1"}], ids=["serialized", "multiple"])
def test_threads_that_are_watched_while_they_record(site, tmp_path, unruly, mapping, variables):
    run = site.profile(tmp_path, 1, f"--mapping={mapping}", unruly, "watched", variables=variables)
    assert run.counts()["MPI_Testall"] == 5 * run.rows("regions")["round"]["calls"] == 60000
    assert_all_linked(run, 24000)


def growth(run, name):
    before, after = run.printed()[name]
    return after - before


@pytest.mark.unsanitized(reason="freed memory is held back")
@both_mappings
def test_threads_without_end(site, tmp_path, unruly, mapping):
    run = site.profile(tmp_path, 1, "--mode=profile", f"--mapping={mapping}", unruly, "threads",
                       8300, 3000)
    assert (run.counts()["MPI_Barrier"], run.rows("regions")["task"]["calls"]) == (11300, 113)
    assert growth(run, "stream_bytes") < 3000 and growth(run, "peak_kib") < 2048
    assert len(run.warnings("so many threads")) == 1


@pytest.mark.unsanitized(reason="freed memory is held back")
@both_mappings
def test_communicators_without_end(site, tmp_path, unruly, mapping):
    run = site.profile(tmp_path, 1, "--max-size=1k", f"--mapping={mapping}", unruly,
                       "communicators", 90000, 30000)
    assert run.counts()["MPI_Comm_dup"] == run.counts()["MPI_Comm_free"] == 120000
    assert growth(run, "stream_bytes") < 3000
    assert len(run.warnings("so many communicators")) == 1
