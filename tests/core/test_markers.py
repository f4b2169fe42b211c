import pytest


@pytest.fixture
def play(site, tmp_path):
    return lambda scenario, ranks=1: site.profile(
        tmp_path, ranks, site.build("markers.c", linked=True), scenario)


def assert_timed_right(run, name, calls):
    """The region lies between the program's own timers inside and outside its markers."""
    region, times = run.rows("regions")[name], run.printed()[name]
    assert region["calls"] == calls == len(times) / 2
    assert 0.9999 * sum(times[0::2]) <= region["total_s"] <= 1.0001 * sum(times[1::2])
    assert region["mean_s"] == pytest.approx(region["total_s"] / calls)


def test_names_are_the_identity_across_ranks(play):
    run = play("stages", 3)
    assert_timed_right(run, "align", 3 + 4 + 4)
    assert_timed_right(run, "dedup", 5 + 2 + 2)
    assert_timed_right(run, "alone", 1)
    alone = run.rows("regions")["alone"]
    assert alone["per_rank"] == pytest.approx(
        {"min_s": 0, "mean_s": alone["total_s"] / 3, "max_s": alone["total_s"], "max_rank": 2})


def test_markers_outside_the_run_are_harmless(play):
    run = play("stages")
    assert set(run.rows("regions")) == {"main", "align", "dedup"}
    assert 0.07 < run.rows("regions")["main"]["total_s"] <= run.summary["run"]["wall_s"]
    assert not run.warnings("region")


def test_recursion_counts_its_time_once(play):
    run = play("recursion")
    assert_timed_right(run, "leaf", 2)
    descend, leaf = (run.rows("regions")[name] for name in ("descend", "leaf"))
    assert descend["calls"] == 4
    assert 0.08 <= descend["total_s"] <= 1.0001 * run.printed()["whole"][0]
    assert descend["self_s"] == pytest.approx(descend["total_s"] - leaf["total_s"])


def test_mistakes_are_named_and_lose_no_time(play):
    run = play("mistakes", 2)
    assert [text.split(" was ")[0] for text in run.warnings("region")] == [
        f'Ranks 0-1: region "{name}"' for name in ("first", "never begun", "never ended")]
    regions = run.rows("regions")
    for name, least_s in ("first", 0.02), ("second", 0.04), ("never ended", 0.02):
        assert regions[name]["calls"] == 2
        assert regions[name]["per_rank"]["min_s"] >= least_s
    assert sum(row["self_s"] for row in regions.values()) == pytest.approx(
        regions["main"]["total_s"])
    assert "never ended" in run.done.stderr


def test_each_thread_has_its_own_regions(play):
    run = play("threads")
    assert_timed_right(run, "threaded", 6)
    waiting = run.rows("regions")["waiting"]
    assert waiting["self_s"] == waiting["total_s"]
    assert not run.warnings("region")


def test_odd_names_stay_text(play):
    run = play("odd_names")
    names = {"main", "(null)", "(empty)", 'a,"b"\nc', "café", "bad\\xff", "n" * 1023}
    assert set(run.rows("regions")) == names | {"=1+1"}
    assert {row["name"] for row in run.dump("regions")} == names | {"'=1+1"}
    text = (run.folder / "summary.txt").read_text()
    assert 'a,"b"\\nc ' in text
    assert all(len(line) <= 100 or "markers" in line for line in text.splitlines())


def test_the_number_of_names_is_bounded(play):
    regions = play("many").rows("regions")
    # Two names come first, and one of those is over before MPI_Init.
    assert len(regions) == 16384 - 1 + 1
    assert regions["(other regions)"]["calls"] == 20000 + 2 - 16384
