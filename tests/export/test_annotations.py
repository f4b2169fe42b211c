"""Expected values are those that tests/programs/annotated.c and pauses.c spell out."""

from collections import Counter

import pytest

ODD = '=a,"b"\n<i>&</script> é\\xff'


@pytest.fixture
def annotated(record):
    return record(2, "annotated.c", "everything")


def test_moments_have_their_names_and_texts(annotated, timeline):
    exported = timeline(annotated, "--ranks=1")
    assert Counter((one.name, one.facts.get("text")) for one in exported.of_kind("mark")) == {
        ("stepped", None): 3, ("note", ODD): 1, (ODD, "x" * 1023): 1, ("(null)", None): 1}
    assert [(one.facts["text"], one.end_text) for one in exported.slices
            if one.name == "with text"] == [(ODD, "done")]
    assert [(one.name, one.facts["id"]) for one in exported.of_kind("pick_up")] == [
        ("parcel", 3), (ODD, 1)]
    assert [one.name for one in exported.of_kind("hand_off")] == [ODD]


def test_values_and_memory(annotated, timeline):
    counters = timeline(annotated).counters
    values = {key: [value for _, value in readings] for key, readings in counters.items()}
    assert (values[0, "residual"], values[1, "residual"], values[1, ODD]) == (
        [-0.5, 0.5, 1.5], [9.5, 10.5, 11.5], [1])
    assert counters[1, "resident memory"] == [
        (max(int(row["time_ns"]), 0), int(row["bytes"]))
        for row in annotated.dump("memory") if row["rank"] == "1"]
    assert max(values[1, "resident memory"]) > max(values[0, "resident memory"]) + (48 << 20)


def test_phases_pairs_and_intervals_lie_in_lanes(annotated, timeline):
    exported = timeline(annotated)
    found = [one for one in exported.slices if one.kind in ("phase", "pair", "interval")]
    assert not any(one.outer for one in found)
    assert sorted((one.rank, one.start, one.end, one.kind, one.name, one.facts.get("text", ""),
                   str(one.facts.get("id", one.facts.get("iteration", "")))) for one in found
                  ) == sorted(
        (int(row["begin_rank"]), int(row["begin_ns"]), int(row["end_ns"]), row["kind"],
         row["name"].lstrip("'"), row["text"], row["id"])
        for row in annotated.dump("spans") if row["kind"] not in ("region", "flow"))
    assert exported.counts("pair") == {"to thread": 2, "overlapping": 4, "to rank": 1}
    assert exported.counts("phase") == {"setup": 2, "step": 6, ODD: 2}
    assert exported.times("interval")["afterwards"] == pytest.approx(2 * 0.025e9, abs=100)
    assert [one.facts["end_rank"] for one in found if one.name == "to rank"] == [1]
    assert sum("pairs" in name for name in exported.tracks) == 2 * 2


def test_a_part_of_the_time_cuts_lanes_and_keeps_the_memory(annotated, timeline):
    (pair,) = [row for row in annotated.dump("spans") if row["name"] == "to rank"]
    from_ns = int(pair["begin_ns"]) + 10**7
    exported = timeline(annotated, f"--from={from_ns / 1e9:.9f}",
                        f"--to={(from_ns + 10**7) / 1e9:.9f}")
    assert [(one.end - one.start, one.calls) for one in exported.slices
            if one.name == "to rank"] == [(10**7, 0)]
    assert exported.counters[0, "resident memory"][0][0] == from_ns
    assert (0, "residual") not in exported.counters


def test_perfetto_joins_the_ends_of_flows(annotated, export):
    flows = [(given.name, given.rank, taken.rank)
             for given, taken in export(annotated, "perfetto").flows
             if given.name != "thread_sleep"]  # The program also joins its threads.
    assert sorted(flows) == [(ODD, 0, 0), (ODD, 1, 1), ("parcel", 0, 1)]


def test_mistakes_are_shown_as_such(record, timeline):
    exported = timeline(record(1, "annotated.c", "mistakes"))
    pairs = {one.name: one for one in exported.of_kind("pair")}
    assert "ambiguous" in pairs["twice"].facts and "unfinished" in pairs["endless"].facts
    assert pairs["unbegun"].calls == 0 and exported.counts("pick_up") == {"stray": 1}


def test_ranks_that_pause_at_different_moments(record, timeline):
    """Each message's size is its place in its channel, and each rank prints those it recorded."""
    run = record(2, "pauses.c", "ring", 1)
    (last,) = [row for row in run.dump("messages") if row["sender"] == "0"][80:81]
    to_ns = int(last["recv_ns"]) + 1
    exported = timeline(run, f"--to={to_ns / 1e9:.9f}")
    printed = [(run.folder.parent / f"printed.{rank}").read_text().splitlines() for rank in (0, 1)]
    assert [one.bytes for one in exported.messages if one.sender == 0][:80] == [
        place for place in range(1, int(last["bytes"]))
        if f"sent0 {place}" in printed[0] and f"taken1 {place}" in printed[1]]
    pauses = [(int(row["from_ns"]), int(row["to_ns"])) for row in run.dump("pauses")
              if row["rank"] == "0" and int(row["to_ns"]) < to_ns]
    assert [(one.start, one.end) for one in exported.slices
            if one.name == "[paused]" and one.rank == 0][:len(pauses)] == pauses


def test_regions_leave_out_pauses_as_in_the_report(record, timeline):
    run = record(2, "pauses.c", "skip", options=("--paused", "on"))
    exported = timeline(run)
    assert exported.counts() == run.counts() and "MPI_Allreduce" not in run.counts()
    assert exported.counts("region") == {"all": 2}
    assert exported.times("region")["all"] == pytest.approx(
        run.rows("regions")["all"]["total_s"] * 1e9, rel=1e-3)
    assert exported.times("mpiprof")["[paused]"] == pytest.approx(
        sum(rank["paused_s"] for rank in run.summary["ranks"]) * 1e9, rel=1e-3)


def test_folded_stacks_have_the_pauses(record, export):
    run = record(2, "pauses.c", "skip", options=("--paused", "on"))
    ranks = run.summary["ranks"]
    for options in [], ["--to=1h"]:
        stacks = export(run, "folded", *options)
        assert stacks["[paused]", ] == pytest.approx(
            sum(rank["paused_s"] for rank in ranks) * 1e9, rel=1e-3)
        assert stacks.total() == pytest.approx(
            sum(rank["wall_s"] for rank in ranks) * 1e9, rel=1e-2)
        assert stacks.under("measured") and not stacks.under("warm_up")


WINDOW = "--start-after", "0.3s", "--duration", "0.3s"


def test_the_time_outside_the_trace_window_is_marked(record, timeline):
    run = record(2, "pauses.c", "steady", options=WINDOW)
    exported = timeline(run, "--ranks=0")
    before, after = [one for one in exported.slices if one.name == "[not traced]"]
    # A call that reaches into the window is shown whole.
    assert before.end - before.start < 0.301e9 and after.start - before.start > 0.599e9
    assert all(before.end <= one.start and one.end <= after.start
               for one in exported.slices if one.kind in ("mpi", "region"))
    assert len(timeline(run).messages) == run.summary["messages"]["linked"] > 0


def test_folded_stacks_have_the_calls_outside_the_trace_window(record, export):
    run = record(2, "pauses.c", "steady", options=WINDOW)
    assert export(run, "folded").own()["MPI_Sendrecv"] == pytest.approx(
        run.rows("calls")["MPI_Sendrecv"]["total_s"] * 1e9, rel=1e-3)
