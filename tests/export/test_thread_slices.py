"""OpenMP's and plain threads on the timelines, against the table of events and the program."""

from collections import Counter

import pytest

from harness import line_of

SOURCE = "shown_threads.c"
STEP_NS = 30_000_000
SHORT = "[short OpenMP calls]"


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("threads"), 2, site.build(SOURCE, "-fopenmp"),
                        variables={"OMP_WAIT_POLICY": "passive"})


def plain_name(one):
    return one.name.removeprefix("!$").partition(" @")[0]


def among_threads(exported):
    return exported.of_kind("openmp") + exported.of_kind("thread")


def test_each_call_and_construct_is_one_slice(timeline, run):
    events = [row for row in run.dump("events") if row["kind"] in ("sync", "construct")]
    assert {"omp parallel", "omp task", "omp idle", "thread join"} <= {
        row["name"] for row in events}
    assert Counter((one.rank, one.thread, plain_name(one), one.end)
                   for one in among_threads(timeline(run)) if one.name != SHORT) == Counter(
        (int(row["rank"]), int(row["thread"]), row["name"], int(row["exit_ns"])) for row in events)


def test_short_calls_lie_apart_within_their_regions(timeline, run):
    folds = [row for row in run.dump("events") if row["kind"] == "sync_fold"]
    pieces = [one for one in timeline(run).slices if one.name == SHORT]
    assert sum(one.calls for one in pieces) == sum(int(row["calls"]) for row in folds) > 1000
    assert len(pieces) > len(folds)
    assert sum(one.end - one.start for one in pieces) < sum(
        int(row["exit_ns"]) - int(row["enter_ns"]) for row in folds)
    assert any(one.outer and plain_name(one.outer) == "omp parallel" for one in pieces)


def test_waits_have_their_kinds_and_causes(timeline, run):
    waits = [one for one in among_threads(timeline(run))
             if one.rank == 0 and one.facts.get("wait_ns", 0) > STEP_NS / 6]
    found = {(one.thread, plain_name(one), one.facts["wait"], one.facts["cause_thread"])
             for one in waits}
    assert found >= {(0, "omp implicit barrier", "thread_barrier", 1),
                     (1, "omp idle", "thread_idle", 0), (0, "thread join", "thread_sleep", 2)}
    assert all(one.facts["wait_ns"] <= one.end - one.start for one in waits)


def test_perfetto_leads_from_the_cause_to_the_wait(export, run):
    exported = export(run, "perfetto")
    flows = [(cause, wait) for cause, wait in exported.flows if cause.kind == "cause"]
    waits = [one for one in exported.slices if "wait_ns" in one.facts]
    assert Counter((cause.thread, wait.thread, wait.ns) for cause, wait in flows) == Counter(
        (one.facts["cause_thread"], one.thread, one.start + one.facts["wait_ns"]) for one in waits)
    assert "thread 1 (OpenMP)" in exported.tracks


def test_otf2_follows_score_p(site, export, run, tmp_path):
    exported = export(run, "otf2")
    region = f"!$omp parallel @{SOURCE}:{line_of(SOURCE, '// the uneven region')}"
    assert exported.counts("openmp")[region] == 2 * 2 * 3
    assert exported.counts("openmp")[f"!$omp task @{SOURCE}:{line_of(SOURCE, '// the task')}"] == 4
    counts = Counter(record.kind for record in exported.records)
    assert counts["THREAD_FORK"] == counts["THREAD_JOIN"] >= 2 * 3
    assert counts["THREAD_TEAM_BEGIN"] == counts["THREAD_TEAM_END"] == 2 * counts["THREAD_FORK"]
    assert [counts[f"THREAD_{what}"] for what in ("CREATE", "BEGIN", "END", "WAIT")] == [2] * 4
    assert {record.around for record in exported.records if "THREAD" in record.kind} <= {
        None, "shown_threads"}
    definitions = site.execute(["otf2-print", "-G", *tmp_path.glob("*/traces.otf2")]).stdout
    (line,) = [line for line in definitions.splitlines()
               if line.startswith("REGION") and region in line]
    assert "Role: PARALLEL" in line and 'Paradigm: "OpenMP"' in line


@pytest.mark.parametrize("name", ["otf2", "perfetto"])
def test_a_part_of_the_time(export, run, name):
    exported = export(run, name, "--from", "20ms", "--to", "100ms")
    assert exported.of_kind("openmp")
    assert all(20e6 <= one.start <= one.end <= 100e6 for one in exported.slices)


def test_folded_stacks_of_a_part_leave_out_waits_among_threads(export, run):
    whole = export(run, "folded").own()["[off-CPU]"]
    end = f"{run.summary['run']['wall_s'] - 0.001}s"
    assert export(run, "folded", "--to", end).own()["[off-CPU]"] == pytest.approx(whole, rel=0.2)
