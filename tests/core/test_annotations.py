"""Every kind of annotation, in every output, against the program's own timers."""

import pytest

from harness import assert_all_linked

pytestmark = pytest.mark.alone

ODD = '=a,"b"\n<i>&</script> \u00e9\\xff'


def record(site, folder, ranks, *arguments):
    *options, scenario = arguments
    return site.profile(folder, ranks, *options, site.build("annotated.c", linked=True), scenario)


@pytest.fixture(scope="module")
def traced(site, tmp_path_factory):
    return record(site, tmp_path_factory.mktemp("traced"), 2, "everything")


@pytest.fixture(scope="module")
def profiled(site, tmp_path_factory):
    return record(site, tmp_path_factory.mktemp("profiled"), 2, "--mode=profile", "everything")


@pytest.fixture(params=["traced", "profiled"])
def run(request):
    return request.getfixturevalue(request.param)


def about(seconds):
    return pytest.approx(seconds, rel=0.1)


def test_totals_of_pairs(run):
    regions, printed = run.rows("regions"), run.printed()
    for name, calls in ("to thread", 2), ("overlapping", 4):
        assert regions[name]["calls"] == calls
        assert regions[name]["total_s"] == about(sum(printed[name.replace(" ", "_")]))
    assert regions["afterwards"]["total_s"] == pytest.approx(2 * 0.025, abs=1e-6)
    assert (regions["kernel"]["calls"], regions["with text"]["calls"]) == (6, 2)


def test_a_pair_between_ranks_needs_a_trace(traced, profiled):
    row = traced.rows("regions")["to rank"]
    assert (row["calls"], row["total_s"]) == (1, about(traced.printed()["to_rank"][0]))
    (span,) = [row for row in traced.dump("spans") if row["name"] == "to rank"]
    assert (span["id"], span["begin_rank"], span["end_rank"]) == ("3", "0", "1")
    assert span["end_host"] == traced.summary["ranks"][1]["host"]
    assert not traced.warnings("to rank")
    assert "to rank" not in profiled.rows("regions") and profiled.warnings('"to rank" is left out')


def test_values_and_events(run):
    assert run.rows("values")["residual"] == {
        "name": "residual", "count": 6, "min": -0.5, "mean": 5.5, "max": 11.5, "not_finite": 2,
        "ranks": 2}
    assert {name: row["count"] for name, row in run.rows("marks").items()} == {
        "stepped": 6, "note": 2, ODD: 2, "(null)": 2}


def test_phases(run):
    step = run.rows("phases")["step"]
    assert (step["iterations"], step["total_s"]) == (6, about(sum(run.printed()["step"])))
    assert step["total_s"] - step["mpi_s"] == about(run.rows("regions")["kernel"]["total_s"])
    assert run.rows("phases")["setup"]["iterations"] == 2


def test_a_table_for_each_phase(traced):
    step = traced.rows("phases")["step"]
    rows = [row for row in traced.summary["phase_activities"] if row["phase"] == "step"]
    times = {row["name"]: row["time_s"] for row in rows}
    assert sum(row["time_s"] for row in rows if row["kind"] != "region") == about(step["total_s"])
    assert times["solve"] == pytest.approx(3 * (0.08 + 0.02), rel=0.15)
    assert times["[waiting]"] == step["wait_s"] > 0
    assert "In phase step" in (traced.folder / "summary.txt").read_text()
    assert [row["id"] for row in traced.dump("spans") if row["name"] == "step"] == list("012012")


def test_flows_are_linked(traced):
    flow = traced.rows("flows")["parcel"]
    assert (flow["hand_offs"], flow["pick_ups"], flow["linked"]) == (1, 1, 1)
    assert flow["mean_delay_s"] == about(traced.printed()["to_rank"][0])
    assert_all_linked(traced, 0)


@pytest.mark.unsanitized(reason="shadow memory counts too")
def test_memory(run):
    first, second = (rank["peak_memory_bytes"] for rank in run.summary["ranks"])
    assert second - first == about(64 << 20)
    readings = [int(row["bytes"]) for row in run.dump("memory") if row["rank"] == "1"]
    assert max(readings) - readings[0] == about(64 << 20) and readings[-1] < first + (16 << 20)
    assert "Peak memory: from" in run.done.stderr


def test_odd_names_and_texts_stay_text(traced):
    notes = {(row["name"], row["text"]) for row in traced.summary["notes"]}
    assert notes == {("note", ODD), ("with text", ODD), ("with text", "done"), (ODD, "x" * 1023),
                     ("overlapping", "first"), ("afterwards", "given")}
    for table in "values", "flows", "phases", "marks", "events", "spans":
        assert "'" + ODD in [row["name"] for row in traced.dump(table)], table
    events = traced.dump("events")
    assert [row["text"] for row in events if row["name"] == "note"] == ["'" + ODD] * 2
    assert [row["value"] for row in events if row["name"] == "residual"][:4] == [
        "-0.5", "0.5", "1.5", "nan"]
    assert str(2**64 - 1) in [row["id"] for row in events]
    text = (traced.folder / "summary.txt").read_text()
    assert text.count('"b"\\n<i>') >= 4 and '"b"\n' not in text


def test_mistakes_are_told(site, tmp_path):
    run = record(site, tmp_path, 1, "mistakes")
    for part in ('"twice" were open under one id', '"endless" was begun and not ended',
                 '"unbegun" was ended where', '"stray" was picked up', "intervals are left out"):
        assert len(run.warnings(part)) == 1, part
    assert {name: row["calls"] for name, row in run.rows("regions").items()} == {
        "twice": 2, "endless": 1, "(null)": 1}


def test_millions_of_names_take_bounded_memory(site, tmp_path):
    run = record(site, tmp_path, 1, "millions")
    marks = run.rows("marks")
    assert len(marks) <= 16384 + 1 and sum(row["count"] for row in marks.values()) == 2000000
    (tmp_path / "few").mkdir()
    few = record(site, tmp_path / "few", 1, "mistakes")
    peaks = [each.summary["ranks"][0]["peak_memory_bytes"] for each in (run, few)]
    assert peaks[0] - peaks[1] < 32 << 20
