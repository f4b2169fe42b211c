"""PAPI's counters per region, against page faults that the program causes on purpose."""

import pytest

from harness import assert_all_linked

FAULTS, CLOCK = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"
OTHER_FAULTS = 300  # Per rank, at most: stacks, code and the profiler's buffers.
EXPECTED = {"outer": (5000, 1000), "inner": (4000, 4000), "threaded": (6000, 6000),
            "paused": (2000, 2000)}


@pytest.fixture(scope="module")
def has_papi(site):
    return b"built without PAPI" not in site.library.read_bytes()


@pytest.fixture(scope="module")
def program(site, mpe_flags):
    return site.build("counters.c", *mpe_flags, linked=True)


@pytest.fixture(scope="module")
def shared(site, mpe_flags, has_papi, tmp_path_factory):
    """A run of a program that uses PAPI itself."""
    if not has_papi:
        pytest.skip("needs a build with PAPI")
    program = site.build("counters.c", "-DOWN_PAPI", "-lpapi", *mpe_flags, linked=True)
    run = site.profile(tmp_path_factory.mktemp("shared"), 2, "--counters",
                       f"{FAULTS}, NO_SUCH_EVENT,{CLOCK},{FAULTS}", program, "with_mpe")
    if "own" not in run.printed():
        pytest.skip("this machine lets PAPI count nothing")
    return run


def assert_faults(run, ranks, expected):
    rows = {row["region"]: row for row in run.summary["counters"] if row["counter"] == FAULTS}
    assert set(rows) == {"main", *expected}
    for region, counts in expected.items():
        for key, count in zip(("count", "self_count"), counts):
            assert count <= rows[region][key] / ranks < count + OTHER_FAULTS, (region, key)
        assert rows[region]["ranks"] == ranks
        assert rows[region]["per_s"] == pytest.approx(
            rows[region]["count"] / rows[region]["counted_s"])
    assert rows["main"]["self_count"] >= ranks * 1000
    assert rows["main"]["count"] == sum(
        row["self_count"] for region, row in rows.items() if region != "threaded")


def test_counts_in_trace_mode(shared):
    assert_faults(shared, 2, {**EXPECTED, "shared": (2000, 2000), "state": (2000, 2000)})
    assert_all_linked(shared, 0)


def test_counts_in_profile_mode(site, tmp_path, shared, program):
    run = site.profile(tmp_path, 1, "--mode", "profile", "--counters", FAULTS, program)
    assert_faults(run, 1, EXPECTED)


def test_the_programs_own_counting_is_not_disturbed(shared):
    first, second = shared.printed()["own"]
    assert 2000 <= min(first, second) and max(first, second) < 2000 + OTHER_FAULTS


def test_an_event_that_the_machine_lacks_gets_one_warning(shared):
    (warning,) = shared.warnings("MPIPROF_COUNTERS")
    assert warning.startswith("Ranks 0-1: NO_SUCH_EVENT of MPIPROF_COUNTERS is not counted")
    assert shared.done.stderr.count("NO_SUCH_EVENT") == 1


def test_counters_are_in_every_output(site, shared):
    assert {row["counter"] for row in shared.summary["counters"]} == {FAULTS, CLOCK}
    assert [int(row["count"]) for row in shared.dump("counters")] == [
        row["count"] for row in shared.summary["counters"]]
    lines = map(str.split, site.command("report", shared.folder).stdout.splitlines())
    assert ["inner", FAULTS] in [words[:2] for words in lines]


def test_readings_are_no_events_of_the_program(site, tmp_path, shared, program):
    plain = site.profile(tmp_path, 2, program, "with_mpe")
    assert plain.printed()["mapped"] == [0, 0] and plain.summary["counters"] == []

    def names(run):
        return [row["name"] for row in run.dump("events")
                if row["name"] not in ("shared", "mpiprof")]

    assert sorted(names(shared)) == sorted(names(plain))


def test_a_build_without_papi_says_so(site, tmp_path, has_papi, program):
    if has_papi:
        pytest.skip("needs a build without PAPI")
    run = site.profile(tmp_path, 2, "--counters", FAULTS, program)
    assert len(run.warnings("built without PAPI")) == 1 and run.summary["counters"] == []
