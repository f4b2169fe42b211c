"""`mpiprof scale`, on summaries whose times are written here, and on one real study."""

import json
import math
import random
import re
import sys
from html.parser import HTMLParser

import pytest

from harness import ROOT

sys.path.insert(0, str(ROOT / "bench"))

import scaling_laws  # noqa: E402


def summary(ranks, wall_s, functions=None, threads=1, program="app", **lists):
    """The functions' times are summed over ranks and threads. By default there is one."""
    functions = functions or {"work": wall_s * ranks * threads}
    return {"schema": 1,
            "run": {"program": program, "ranks": ranks, "wall_s": wall_s, "complete": True,
                    "mode": "trace", "mpi_library": "An MPI"},
            "ranks": [{"rank": rank, "wall_s": wall_s, "busy_threads": threads}
                      for rank in range(ranks)],
            "functions": [{"name": name, "self_s": s} for name, s in functions.items()],
            "blame": [], **lists}


@pytest.fixture
def scale(site, tmp_path):
    def run(summaries, *options, status=0):
        for index, each in enumerate(summaries):
            (tmp_path / f"{index}.json").write_text(json.dumps(each))
        done = site.command("scale", *(f"{index}.json" for index in range(len(summaries))),
                            *options, folder=tmp_path, status=status)
        return " ".join((done.stderr if status else done.stdout).split())

    return run


@pytest.fixture
def study(scale):
    return lambda summaries, *options: json.loads(scale(summaries, *options, "--format", "json"))


def column(rows, key):
    return [row[key] for row in rows]


def losses(answer):
    return {(row["kind"], row["name"]): row["loss"] for row in answer["losses"]
            if abs(row["loss"]) > 1e-9}


def by_law(law, sizes):
    return [summary(n, law(n)) for n in sizes]


# 16 ranks x 10 s, and 64 ranks x 5 s: of those 320 s, 160 s are lost.
SMALL = summary(16, 10, {"assemble": 32, "solve": 128},
                regions=[{"name": "step", "self_s": 100}],
                efficiency={"parallel": 1, "load_balance": 1, "communication": 1})
LARGE = summary(64, 5, {"assemble": 128, "solve": 112},
                calls=[{"name": "MPI_Allreduce", "total_s": 80, "wait_s": 48}],
                blame=[{"function": "solve", "caused_wait_s": 48}],
                regions=[{"name": "step", "self_s": 180}],
                efficiency={"parallel": 0.75, "load_balance": 0.8, "communication": 0.9375})


def test_strong_scaling_by_hand(study, scale):
    answer = study([LARGE, SMALL])
    assert [[run[key] for key in ("ranks", "threads", "time_s", "speedup", "efficiency")]
            for run in answer["runs"]] == [[16, 1, 10, 1, 1], [64, 1, 5, 2, 0.5]]
    assert column(answer["runs"], "computation_scalability") == pytest.approx([1, 160 / 240])
    assert losses(answer) == pytest.approx({
        ("function", "assemble"): 0.3, ("wait", "solve"): 0.15, ("call", "MPI_Allreduce"): 0.1,
        ("function", "solve"): -0.05, ("region", "step"): 0.25, ("region", "[overlap]"): -0.25})
    assert column(answer["losses"], "loss") == sorted(column(answer["losses"], "loss"))[::-1]
    assert (answer["models"], answer["prediction"], answer["warnings"]) == ([], None, [])
    assert ("From 16 to 64 ranks, efficiency falls to 50%. assemble does not get faster and costs "
            "30 points; waiting for solve costs 15; MPI_Allreduce, apart from waiting, costs 10. "
            "Against that, solve gains 5 points. By region, step gets only 2.2 times as fast and "
            "costs 25 points.") in scale([SMALL, LARGE])


def test_weak_scaling_by_hand(study):
    answer = study([summary(2, 4, {"a": 6, "b": 2}), summary(8, 5, {"a": 24, "b": 16})], "--weak")
    assert [answer["runs"][1][key] for key in ("efficiency", "speedup")] == [0.8, 3.2]
    assert losses(answer) == pytest.approx({("function", "b"): 0.2})
    assert "b takes 2.0 times as long and costs 20 points" in answer["sentences"][0]


@pytest.mark.parametrize("time_s, options, advice", [
    (8, [], "give --weak"), (1, ["--weak"], "leave out --weak"), (8, ["--weak"], ""), (3, [], "")])
def test_the_other_kind_of_scaling_is_suggested(study, time_s, options, advice):
    runs = [summary(n, s, efficiency={"parallel": 1}) for n, s in [(1, 8), (8, time_s)]]
    warnings = study(runs, *options)["warnings"]
    assert len(warnings) == bool(advice) and advice in "".join(warnings)


def test_threads_count_as_ranks_do(study):
    construct = {"construct": "omp for", "function": "f", "file": "/a/f.c", "line": 7,
                 "total_s": 5, "wait_s": 4}
    answer = study([summary(2, 12), summary(
        2, 4.5, {"work": 24}, threads=4, constructs=[construct],
        waits=[{"kind": "thread_barrier", "time_s": 3}, {"kind": "thread_idle", "time_s": 6}],
        blame=[{"function": "work", "caused_wait_s": 9}])])
    assert (answer["unit"], column(answer["runs"], "threads")) == ("thread", [1, 4])
    assert losses(answer) == pytest.approx({
        ("wait", "work"): 9 / 36, ("construct", "omp for at f.c:7"): 2 / 36,
        ("other", "[idle threads]"): 1 / 36})


def test_equal_cores_in_other_shapes_are_sizes_but_give_no_model(study):
    runs = [summary(ranks, 8 / ranks / threads, threads=threads)
            for ranks, threads in [(1, 4), (4, 1), (2, 2), (1, 1), (4, 2)]]
    answer = study(runs, "--predict", "16")
    assert [(run["ranks"], run["threads"]) for run in answer["runs"]] == [
        (1, 1), (4, 1), (2, 2), (1, 4), (4, 2)]
    assert answer["prediction"] is None and "the same cores" in answer["sentences"][-1]


def test_repeats_give_their_median(study):
    answer = study([summary(1, s) for s in (9, 30, 8)] + [summary(2, s) for s in (4, 6)])
    assert [[run[key] for key in ("repeats", "min_s", "time_s", "max_s")]
            for run in answer["runs"]] == [[3, 8, 9, 30], [2, 4, 5, 6]]
    assert "The repeats on 1 rank differ" in answer["warnings"][0]


def test_a_folder_stands_for_its_runs(site, study, tmp_path):
    answer = study([SMALL, LARGE])
    whole = json.loads(site.command("scale", tmp_path, "--format", "json").stdout)
    assert whole["losses"] == answer["losses"]


def test_blocked_time_goes_to_its_function(study):
    answer = study([summary(1, 8), summary(
        2, 8, {"work": 8, "[off-CPU]": 5},
        off_cpu=[{"function": "dump", "total_s": 4}, {"total_s": 1}],
        blame=[{"function": "[off-CPU]", "caused_wait_s": 3}],
        blame_paths=[{"function": "[off-CPU]", "caused_wait_s": 3,
                      "callers": "dump (io.c:3) < main (a.c:9)"}])])
    assert losses(answer) == pytest.approx({
        ("function", "dump"): 4 / 16, ("wait", "dump"): 3 / 16, ("function", "[off-CPU]"): 1 / 16})


def test_a_stripped_library_is_one_part(study):
    runs = [summary(1, 8, {"fft": 6, "work": 2}),
            summary(2, 5, {"libfft.so+0x40": 7, "fft": 1, "work": 2})]
    for row in runs[0]["functions"][:1] + runs[1]["functions"][:2]:
        row["library"] = "libfft"
    assert losses(study(runs)) == pytest.approx({("function", "libfft"): 0.2})


def test_runs_are_compared_by_what_all_of_them_have(study):
    answer = study([{**SMALL, "blame": None, "functions": [], "regions": []},
                    {**LARGE, "regions": []}])
    assert losses(answer) == pytest.approx({("call", "MPI_Allreduce"): 0.25,
                                            ("function", "[not sampled]"): 0.25})
    assert len(answer["warnings"]) == 2


def test_pauses_are_left_out_and_a_lack_of_cores_is_said(study):
    paused, crowded = summary(1, 10, {"work": 6}), summary(2, 4)
    paused["ranks"][0].update(paused_s=4, finalize_s=0)
    crowded["ranks"][1]["queued_s"] = 2
    answer = study([paused, crowded])
    assert column(answer["runs"], "efficiency") == [1, 0.75]
    assert column(answer["runs"], "short_of_cores") == [False, True]
    assert "short of cores on 2 ranks" in answer["warnings"][0]


def test_losses_add_up_whatever_the_runs(study):
    chance = random.Random(1)
    for _ in range(25):
        runs = [summary(ranks, chance.uniform(1, 9),
                        {name: chance.uniform(0, ranks) for name in chance.sample("abcdef", 3)},
                        threads=chance.choice([1, 1, 3]),
                        regions=[{"name": "r", "self_s": chance.random()}],
                        blame=[{"function": "a", "caused_wait_s": chance.random()}])
                for ranks in [1, 20, *chance.choices([1, 3, 7, 20], k=4)]]
        options = chance.choice([[], ["--weak"]])
        answer = study(runs, *options)
        lost = pytest.approx(1 - answer["runs"][-1]["efficiency"])
        assert sum(column(answer["losses"], "loss")) == lost
        assert sum(row["loss"] for row in answer["losses"] if row["kind"] != "region") == lost
        assert losses(study(runs[::-1], *options)) == pytest.approx(losses(answer))


def test_exact_laws_are_found_with_the_size_that_stops_paying(study):
    runs = [summary(n, 1000 / n + n / 10, {"solve": 1000, "gather": n * n / 10})
            for n in (2, 4, 8, 16)]
    answer = study(runs, "--predict", "1,000 ranks")
    assert {row["name"]: row["formula"] for row in answer["models"]} == {
        "solve": "1000/n", "gather": "0.1 n"}
    found = answer["prediction"]
    assert found["low_s"] < found["time_s"] == pytest.approx(101) and found["high_s"] > 101
    # 500/n + n/5 = 0.9 (1000/n + n/10), and the least time where the two parts are equal.
    assert answer["stops_paying_at"] == math.ceil(math.sqrt(400 / 0.11))
    assert answer["fastest_at"] == 100
    assert "over 4 times the largest size" in " ".join(answer["sentences"])


def test_perfect_scaling_never_stops_paying(study):
    answer = study(by_law(lambda n: 64 / n, (1, 2, 4, 8)))
    assert (answer["stops_paying_at"], answer["fastest_at"], losses(answer)) == (None, None, {})
    assert answer["sentences"][0] == "From 1 to 8 ranks, efficiency stays at 100%."


@pytest.mark.parametrize("times", [(8, 4, 2, 5), (8, 4, 2, 1, 0.5, 2), (3, 9, 2, 7, 4),
                                   (16, 8, 1, 0.5, 0.25)])
def test_no_model_is_given_that_fails_the_check(study, times):
    answer = study([summary(1 << index, s) for index, s in enumerate(times)], "--predict", "99")
    assert (answer["models"], answer["prediction"], answer["stops_paying_at"]) == ([], None, None)
    assert answer["unmodelled"] == [{"name": "work", "kind": "function"}] and answer["miss"] > 0.15


def test_parts_that_trade_time_are_modelled_together(study):
    runs = [summary(n, 60 / n, {"a": a, "b": 40 - a, "c": 20})
            for n, a in [(1, 5), (2, 35), (4, 5), (8, 35)]]
    answer = study(runs, "--predict", "30")
    assert {row["name"]: row["formula"] for row in answer["models"]} == {
        "[the rest]": "40/n", "c": "20/n"}
    assert answer["prediction"]["time_s"] == pytest.approx(2)


def test_a_noisy_division_does_not_spoil_an_exact_whole(study):
    runs = [summary(n, 2 / n + 0.2, {"a": n * (2 / n + 0.2 - s), "b": n * s})
            for n, s in [(1, 0), (2, 0.03), (4, 0.056), (8, 0.082)]]
    assert study(runs, "--predict", "32")["prediction"]["time_s"] == pytest.approx(0.2625)


def test_a_small_part_without_a_law_leaves_the_model_of_the_whole_run(study):
    runs = [summary(n, (95 + odd) / n, {"work": 95, "odd": odd})
            for n, odd in [(1, 8), (2, 2), (4, 8), (8, 2), (16, 8)]]
    answer = study(runs, "--predict", "50")
    assert column(answer["models"], "name") == ["[the run]", "work"]
    assert answer["prediction"]["time_s"] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("sizes", [4, 5])
def test_the_prediction_target(site, tmp_path, sizes):
    """Within 10% at four times the largest size, for known laws with 2% of noise."""
    chance = random.Random(sizes)
    outcomes = [scaling_laws.trial(site.mpiprof, tmp_path, name, sizes, False, chance)
                for name in scaling_laws.PROGRAMS for _ in range(8)]
    assert all(outcomes) and sum(outcome.in_range for outcome in outcomes) >= 0.95 * len(outcomes)
    assert sum(outcome.error > 0.1 for outcome in outcomes) <= 1


@pytest.mark.parametrize("runs, options, status, message", [
    ([SMALL], [], 2, "the second RUN is missing"),
    ([SMALL, summary(16, 9)], [], 1, "every run has 16 ranks of 1 thread"),
    ([SMALL, {**LARGE, "run": {**LARGE["run"], "complete": False}}], [], 1, "1.json is incomplete"),
    ([SMALL, summary(2, 1, program="other")], [], 1, "different programs, app and other"),
    ([SMALL, summary(2, 0)], [], 1, "1.json has no recorded time"),
    ([SMALL, {"a": 1}], [], 1, "1.json is not a run's summary.json"),
    ([SMALL, LARGE], ["missing"], 1, "missing"),
    ([SMALL, LARGE], ["--predict", "0"], 2, "'0' is not a whole number from 1"),
    ([SMALL, LARGE], ["--predict", "2.5"], 2, "'2.5' is not a whole number"),
    ([SMALL, LARGE], ["-o", "0.json"], 1, "0.json holds JSON"),
    ([SMALL, LARGE], ["-o", "nowhere/a.html"], 1, "nowhere"),
])
def test_refusals(scale, runs, options, status, message):
    assert message in scale(runs, *options, status=status)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_keeps_names_as_text(scale, tmp_path):
    name = '"><script>&amp;</script>'
    runs = [summary(n, 8 / n + 1, {"work": 8}, program=name, blame=None,
                    regions=[{"name": name, "self_s": n}]) for n in (1, 2, 4, 8)]
    scale(runs, "-o", "plots.html", "--predict", "32")
    page = Page((tmp_path / "plots.html").read_text())
    assert f"scaling of {name}" in page.text and f"By region, {name} does not" in page.text
    assert [tag for tag, _ in page.tags].count("svg") == 4
    assert not [tag for tag, named in page.tags if tag == "script" or {"src", "href"} & set(named)]
    assert "Predicted on 32: 1.25 s" in page.text

    # On the two logarithmic axes of the speed-up, the ideal is a straight line.
    lines = [[tuple(map(float, point.split(","))) for point in named["points"].split()]
             for _, named in page.tags if named.get("class") == "ideal" and "points" in named]
    (ideal,) = [line for line in lines if len(line) == 4]
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in zip(ideal, ideal[1:])]
    assert all(step == pytest.approx(steps[0], abs=0.2) for step in steps) and steps[0][1] < 0


def test_odd_numbers_in_a_summary_do_no_harm(site, scale, tmp_path):
    chance = random.Random(2)

    def spoil(value):
        if isinstance(value, dict):
            return {key: each if key in ("schema", "run") else spoil(each)
                    for key, each in value.items()}
        if isinstance(value, list):
            return [spoil(each) for each in value[:4]]
        return chance.choice([None, -1, 0, 1e300, 2**62, "", *[value] * 20])

    for _ in range(30):
        runs = [spoil({**LARGE, "run": {**LARGE["run"], "ranks": n, "wall_s": 9 / n}})
                for n in (4, 8, 16, 32)]
        scale(runs, "-o", "odd.html", "--predict", "64", status=None)
        done = site.command("scale", *sorted(tmp_path.glob("*.json")), "--format=json", status=None)
        assert done.returncode == 1 or json.loads(done.stdout)["runs"]
        if (tmp_path / "odd.html").exists():
            assert not re.search(r'="[^"]*\b(nan|inf)\b', (tmp_path / "odd.html").read_text())


def test_a_real_study_with_a_serial_baseline(site, tmp_path):
    program = site.build("serial.c", "-Wno-unknown-pragmas", "-DWITH_MPI")
    site.command("run", "--serial", "--dir", "one", program, "return", folder=tmp_path)
    two = site.profile(tmp_path, 2, program, "mpi")
    (tmp_path / "copy.json").write_bytes((two.folder / "summary.json").read_bytes())
    answer = json.loads(site.command("scale", "run/", "one", "copy.json", "--format", "json",
                                     folder=tmp_path).stdout)
    assert [(run["ranks"], run["repeats"]) for run in answer["runs"]] == [(1, 1), (2, 1)]
    assert answer["runs"][1]["time_s"] == pytest.approx(two.summary["run"]["wall_s"])
    assert "MPI_Sendrecv_replace" in column(answer["losses"], "name")
    assert sum(losses(answer).values()) == pytest.approx(1 - answer["runs"][1]["efficiency"],
                                                         abs=1e-6)
