import re

import pytest

from harness import ROOT, line_of

pytestmark = pytest.mark.alone

EXAMPLE = ROOT / "examples/imbalance.c"
SPREAD = {"min_s", "mean_s", "max_s", "max_rank"}


@pytest.fixture(scope="module")
def example(site, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("example"), 2, site.build(EXAMPLE, linked=True))


def test_the_example_names_its_imbalance(example):
    line = line_of(EXAMPLE, "static void relax")
    assert re.search(rf"Rank 0 causes [^:]*: it spends \S+ m?s more than the others in relax "
                     rf"\(imbalance.c:{line}\)", " ".join(example.done.stderr.split()))
    lines = example.done.stderr.splitlines()
    assert len(lines) < 50 and max(map(len, lines)) <= 100


def test_the_tables_show_the_figures_of_the_json(example):
    call = example.rows("calls")["MPI_Sendrecv"]
    assert (call["calls"], call["bytes"]) == (400, 400 * 512 * 8)
    (row,) = re.findall(r"^MPI_Sendrecv +\d.*", example.done.stderr, re.MULTILINE)
    cells = row.split()
    assert cells[1] == "400" and cells[-2:] == ["1.6", "MiB"]
    assert float(cells[2]) == pytest.approx(call["total_s"], rel=0.05)
    assert float(cells[3]) == pytest.approx(call["mean_s"], rel=0.01)
    assert call["min_s"] <= call["mean_s"] <= call["max_s"]


def test_the_json_has_the_documented_keys(example):
    summary = example.summary
    assert summary["schema"] == 1
    for name, keys in {
        "run": "program command job_id mpi_library started ranks startup_s wall_s complete",
        "ranks": "rank host cpus wall_s mpi_s wait_s last_call",
        "calls": "name calls bytes total_s mean_s min_s max_s per_rank",
        "sites": "call function file line calls total_s wait_s per_rank",
        "regions": "name calls total_s self_s mean_s per_rank",
        "functions": "name module self_s total_s per_rank",
        "messages": "linked unmatched_sends unmatched_receives ambiguous",
        "clock": "domains max_error_s repaired",
    }.items():
        row = summary[name][0] if isinstance(summary[name], list) else summary[name]
        assert set(keys.split()) <= set(row)
        assert set(row.get("per_rank", SPREAD)) == SPREAD
    assert {"efficiency", "waits", "blame", "critical_path", "findings", "deadlock"} <= set(summary)


def test_the_totals_add_up(example):
    summary = example.summary
    mpi_s = sum(rank["mpi_s"] for rank in summary["ranks"])
    for name in "calls", "sites":
        times = [row["total_s"] for row in summary[name]]
        assert times == sorted(times, reverse=True)
        assert sum(times) == pytest.approx(mpi_s)
    assert sum(int(event["exit_ns"]) - int(event["enter_ns"]) for event in example.dump("events")
               if event["calls"] == "1") / 1e9 == pytest.approx(mpi_s, rel=1e-3)
