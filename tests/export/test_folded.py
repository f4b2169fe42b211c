from collections import Counter

import pytest

from harness import Run


def about(ns):
    return pytest.approx(ns, rel=1e-3, abs=1000)


@pytest.mark.parametrize("ranks, program, options", [
    (1, ("sampled.c", "caller"), ()),
    (4, ("traffic.c", 6, 14), ()),
    (1, ("life.c", "polling", 20000), ()),
    (2, ("life.c", "late_sender"), ()),
    (2, ("life.c", "late_sender"), ("--mode", "profile")),
    (2, ("life.c", "ring", 60000), ("--max-size", "40K")),
])
def test_widths_are_the_reports_figures(record, export, ranks, program, options):
    run = record(ranks, *program, options=options)
    stacks = export(run, "folded")
    expected, totals = Counter(), Counter()
    for row in run.summary["functions"]:
        expected[row["name"]] += row["self_s"] * 1e9
        totals[row["name"]] += row["total_s"] * 1e9
    for row in run.summary["calls"]:
        expected[row["name"]] += row["total_s"] * 1e9
    own = stacks.own()
    assert {name: own[name] for name in {*own, *expected}} == about(
        {name: expected[name] for name in {*own, *expected}})
    outside = [(frames, ns) for frames, ns in stacks.items() if not frames[-1].startswith("MPI_")]
    for name, total_ns in totals.items():
        assert sum(ns for frames, ns in outside if name in frames) == about(total_ns)


@pytest.mark.alone
def test_inlined_frames_are_there(record, export):
    stacks = export(record(1, "sampled.c", "caller"), "folded")
    paths = {frames[frames.index("main"):frames.index("inlined_work")]
             for frames in stacks if "inlined_work" in frames}
    assert paths == {("main", "play", "caller")}
    assert stacks.under("inlined_work") == pytest.approx(0.3e9, rel=0.1)


@pytest.mark.alone
def test_a_long_call_has_its_callers_and_a_sleep_is_off_the_cpu(record, export):
    """Rank 1 sleeps for 0.2 s, and rank 0 times its own wait."""
    run = record(2, "life.c", "late_sender")
    (frames, ns), = [item for item in export(run, "folded", "--ranks=0").items()
                     if item[0][-1] == "MPI_Recv"]
    assert "main" in frames and frames[-2:] == ("late_sender", "MPI_Recv")
    assert 0.1e9 < ns <= run.printed()["receiving"][0] * 1e9
    assert export(run, "folded", "--ranks=1").own()["[off-CPU]"] > 0.15e9


@pytest.mark.alone
def test_a_part_of_the_time_is_as_wide_as_it_is_long(record, export, tmp_path):
    run = record(1, "sampled.c", "caller")
    first_s = min(int(row["time_ns"]) for row in run.dump("samples")
                  if "inlined_work" in row["stack"]) / 1e9
    window = f"--from={first_s - 0.3:.9f}", f"--to={first_s - 0.1:.9f}"
    copy = Run(run.site, tmp_path / "copy")
    run.site.command("prune", run.folder, "-o", copy.folder, *window)
    for stacks in export(run, "folded", *window), export(copy, "folded"):
        assert stacks.total() == about(0.2e9)
        assert stacks.under("heavy_work") + stacks["[off-CPU]", ] == about(0.2e9)
        assert stacks.under("heavy_work") > 0


def test_the_call_at_the_edge_of_a_pruned_copy_is_time_in_mpi(record, export, tmp_path):
    run = record(2, "life.c", "late_sender")
    (receive,) = [row for row in run.dump("events") if row["name"] == "MPI_Recv"]
    to_ns = int(receive["exit_ns"]) - 1000
    copy = Run(run.site, tmp_path / "copy")
    run.site.command("prune", run.folder, "-o", copy.folder, "--ranks=0", f"--to={to_ns / 1e9:.9f}")
    assert export(copy, "folded").own()["MPI_Recv"] == about(to_ns - int(receive["enter_ns"]))


def test_without_the_sampler_the_rest_is_not_sampled(record, export):
    run = record(2, "life.c", "ring", 20, options=("--sample-hz", "0"))
    stacks = export(run, "folded")
    assert stacks["[not sampled]", ] > 0
    assert stacks.total() == about(sum(rank["wall_s"] for rank in run.summary["ranks"]) * 1e9)
