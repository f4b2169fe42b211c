"""Loops that poll, in real runs, against the program's own timer."""

import json

import pytest

pytestmark = pytest.mark.alone


def profile(site, tmp_path, scenario, amount):
    return site.profile(tmp_path, 2, site.build("polling.c"), scenario, amount)


@pytest.mark.parametrize("scenario, amount", [
    ("pausing", 100), ("pausing", 3000), ("timing", 1000), ("timing", 100_000),
    ("overlapping", 5), ("overlapping", 70), ("overlapping", 1000),
    ("fetching", 0), ("fetching", 30), ("looking", 30), ("listening", 0)])
def test_the_wait_is_what_the_program_timed(site, tmp_path, scenario, amount):
    run = profile(site, tmp_path, scenario, amount)
    (waited_s,), (ran_s,) = run.printed()["waited"], run.printed()["ran"]
    rank = run.summary["ranks"][1]
    assert rank["wait_s"] - rank["finalize_s"] == pytest.approx(waited_s, abs=0.05 * ran_s)
    assert run.summary["unclear_polls"] == []


def test_no_advice_rests_on_a_loop_that_may_work_or_wait(site, tmp_path):
    run = profile(site, tmp_path, "delaying", 500)
    (loop,) = run.summary["unclear_polls"]
    assert (loop["call"], loop["between"]) == ("MPI_Test", "compute")
    assert 0.8 * run.printed()["used"][0] <= loop["total_s"] <= run.printed()["waited"][0]
    assert run.summary["ranks"][1]["wait_s"] < 0.1 * loop["total_s"]
    findings = run.summary["findings"]
    assert any("cannot tell whether" in row["text"] for row in findings)
    assert not [row for row in findings if row["name"] in ("compute", "MPI_Test", "[polling]")
                or "healthy" in row["text"]]
    answer = site.command("whatif", run.folder, "--speedup=work=2", "--format=json")
    assert "poll" in json.loads(answer.stdout)["doubt"]


def test_watching_the_clock_outside_a_poll_is_work(site, tmp_path):
    findings = profile(site, tmp_path, "clocking", 30_000_000).summary["findings"]
    assert [0] in [row["ranks"] for row in findings if row["kind"] == "imbalance"]
