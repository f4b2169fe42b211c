"""The running program's question for its critical path."""

import pytest

from harness import ROOT, assert_all_linked, both_mappings


def record(site, folder, ranks, scenario, *options):
    return site.profile(folder, ranks, *options, site.build("epochs.c", linked=True), scenario)


@pytest.mark.alone
@both_mappings
def test_each_answer_is_the_path_so_far(site, tmp_path, mapping):
    run = record(site, tmp_path, 2, "turns", f"--mapping={mapping}")
    printed = run.printed()
    for name, counts in ("first", [1, 2, 3]), ("second", [1, 2, 3, 4]):
        timed = printed[f"timed_{name}"]
        assert printed[f"count_{name}"] == counts
        assert printed[f"time_{name}"] == pytest.approx([sum(timed[:n]) for n in counts], rel=0.05)
    assert printed["count_aside"][-1] == 1
    assert printed["count_outer"][-1] == 2
    assert printed["time_outer"][-1] >= sum(printed["timed_outer"])
    assert run.counts()["mpiprof_critical_path"] == 8 and "MPI_Iprobe" not in run.counts()
    assert_all_linked(run, 12)


def test_a_query_reads_only_what_is_new(site, tmp_path):
    read = record(site, tmp_path, 1, "often").printed()["read"]
    assert min(read[-3:]) < 2 * min(read[:3])


@pytest.mark.parametrize("option", ["--mode=profile", "--mode=off", "--max-size=1k"])
def test_without_a_trace_all_ranks_get_no_answer(site, tmp_path, option):
    run = record(site, tmp_path, 2, "turns", option)
    assert run.printed()["regions"][-2:] == [-1, -1]
    assert run.done.stderr.count("cannot be followed") == (option != "--mode=off")


@pytest.mark.alone
def test_the_example_finishes_sooner_after_reordering(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build(ROOT / "examples/reorder.c", linked=True))
    (before_s,), (after_s,) = run.printed()["before"], run.printed()["after"]
    assert after_s < before_s
    starts = [row["name"] for row in run.dump("spans") if row["begin_rank"] == "0"]
    assert starts == ["prepare mesh", "prepare field"] * 3 + ["prepare field", "prepare mesh"] * 3
