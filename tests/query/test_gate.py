"""The verdicts of `mpiprof diff`, on summaries whose figures are written here."""

import itertools
import json
import re

import pytest

JOBS = itertools.count()
SPREAD = [0.99, 1.01, 1.0, 1.02, 0.98]


def summary(scale=1.0, program="heat", solve=6.0, kernel=4.0, wait=1.0, sends=100, polls=0,
            size=1000, memory=1 << 30, queued=0.0, ranks=2, names=("solve", "kernel", "step")):
    """Times are per rank. `solve` calls `kernel`, within the region `step`, and causes the waiting.
    Three more seconds go elsewhere."""
    def times(total_s, **others):
        return {"total_s": ranks * scale * total_s, "per_rank": {"max_s": scale * total_s},
                **{key: ranks * scale * value for key, value in others.items()}}

    def function(name, total_s, self_s):
        return {"name": name, "module": program, "file": f"/src/{program}.c",
                "samples": int(250 * ranks * self_s), **times(total_s, self_s=self_s),
                "per_rank": {"max_s": scale * self_s}}

    wall_s = scale * (solve + wait + 3)
    return {
        "schema": 1,
        "run": {"program": program, "command": f"./{program}", "job_id": str(next(JOBS)),
                "ranks": ranks, "wall_s": wall_s, "complete": True, "mode": "trace"},
        "ranks": [{"rank": rank, "wall_s": wall_s, "workers": 1, "queued_s": queued * wall_s,
                   "peak_memory_bytes": memory >> rank} for rank in range(ranks)],
        "regions": [{"name": names[2], "calls": 10, **times(solve + wait, self_s=1)}],
        "functions": [function(names[0], solve, solve - kernel), function(names[1], kernel, kernel),
                      function(f"{program}_rest", 3, 3)],
        "calls": [{"name": "MPI_Send", "calls": sends, "bytes": sends * size,
                   **times(wait, wait_s=wait)},
                  {"name": "MPI_Test", "calls": polls, "bytes": 0, **times(0, wait_s=0)}],
        "message_sizes": [{"messages": sends, "bytes": sends * size}],
        "waits": [{"kind": "late_receiver", "time_s": ranks * scale * wait}],
        "blame": [{"function": names[0], "caused_wait_s": ranks * scale * wait}],
    }


def repeats(scales=SPREAD, **changes):
    return [summary(scale, **changes) for scale in scales]


@pytest.fixture
def diff(site, tmp_path):
    """Each side is one summary, or a list that becomes a folder."""
    def save(side):
        path = tmp_path / f"side{next(JOBS)}"
        if isinstance(side, dict):
            path.write_text(json.dumps(side))
            return path
        path.mkdir()
        for number, run in enumerate(side):
            (path / f"{number}.json").write_text(json.dumps(run))
        return path

    def run(before, after, *thresholds, options=(), status=0):
        words = ["diff", save(before), save(after), *options]
        words += [f"--threshold={each}" for each in thresholds]
        done = site.command(*words, status=status)
        done.text = " ".join(done.stdout.split())
        if done.stdout and "--format" not in options:
            done.json = json.loads(site.command(*words, "--format=json", status=status).stdout)
        return done
    run.save = save
    return run


def test_one_run_a_side_is_held_to_the_threshold_and_says_what_it_cannot(diff):
    slower = diff(summary(), summary(1.2), "10%", status=3)
    assert "+20.0% is a regression" in slower.text
    assert "cannot tell a change from noise" in slower.text
    assert [slower.json[key] for key in ("change", "threshold", "regression", "significant")] == [
        pytest.approx(0.2), 0.1, True, None]
    assert diff(summary(), summary(1.05), "10").json["regression"] is False
    assert diff(summary(), summary(1.2)).json["regression"] is None
    assert "undecided" in diff(summary(), summary(), "10", options=["--strict"], status=1).stderr
    diff(summary(), summary(), "calls=0", options=["--strict"])


def test_a_change_within_the_noise_is_no_regression(diff):
    before, after = repeats([0.8, 1.0, 1.2]), repeats([0.95, 1.15, 1.35])
    done = diff(before, after, "10%")
    assert (done.json["verdict"], done.json["significant"]) == ("undecided", False)
    assert done.json["noise_s"] == pytest.approx(2.776 * 2 * (2 / 3) ** 0.5, rel=1e-3)
    assert "within the noise" in done.text and re.search(r"About \d+ runs a side", done.text)
    assert "Function (self)" not in done.text
    diff(before, after, "10%", options=["--strict"], status=1)


def test_a_change_beyond_the_noise_is_judged_by_its_size(diff):
    stalled = repeats([*SPREAD[:3], 2.5, 0.98])
    done = diff(stalled, repeats(solve=8, kernel=6), "10%", status=3)
    assert (done.json["before"]["runs"], done.json["change"]) == (5, pytest.approx(0.2))
    assert "kernel grows most, by 1.99 s per rank" in done.text
    done = diff(stalled, repeats(solve=8, kernel=6), "30%", options=["--strict"])
    assert (done.json["verdict"], done.json["significant"]) == ("pass", True)


@pytest.mark.parametrize("figure, changes, growth", [
    ("step", {"solve": 7.4}, 0.2), ("region:step", {"wait": 2.4}, 0.2),
    ("solve", {"solve": 7.2, "kernel": 5.2}, 0.2), ("self:solve", {"kernel": 3}, 0.5),
    ("function : kernel (heat.c)", {"kernel": 5}, 0.25), ("call:Send", {"wait": 2}, 1),
    ("waiting", {"wait": 2}, 1), ("waiting:MPI_Send", {"wait": 2}, 1),
    ("calls", {"sends": 120, "polls": 999}, 0.2), ("calls:MPI_Send", {"sends": 120}, 0.2),
    ("Messages", {"sends": 150}, 0.5), ("bytes", {"size": 1200}, 0.2),
    ("bytes:mpi_send", {"size": 1200}, 0.2), ("memory", {"memory": 3 << 29}, 0.5),
])
def test_each_figure_has_a_threshold_of_its_own(diff, figure, changes, growth):
    answer = diff(repeats(), repeats(**changes), f"{figure} = 10 %", "50%", status=3).json
    assert [(row["verdict"], row["threshold"]) for row in answer["figures"][:2]] == [
        ("regression", 0.1), ("pass", 0.5)]
    assert answer["figures"][0]["change"] == pytest.approx(growth)
    assert diff(repeats(), repeats(), f"{figure}=10%").json["verdict"] == "pass"


def test_counts_are_exact_and_leave_polls_out(diff):
    diff(summary(polls=5), summary(polls=5000), "calls=0")
    diff(summary(), summary(sends=129), "calls=29%")
    done = diff(summary(sends=10**9), summary(sends=10**9 + 1), "messages=0", status=3)
    assert "+1 is a regression" in done.text
    assert "+7 is a" in diff(summary(), summary(polls=7), "calls:MPI_Test=500%", status=3).text


def test_samples_alone_raise_no_alarm(diff):
    """With 10 samples of 4,500, the function's time is uncertain by a third."""
    done = diff(summary(kernel=0.02), summary(kernel=0.03), "kernel=10%")
    assert done.json["verdict"] == "undecided"
    diff(summary(kernel=2), summary(kernel=3), "kernel=10%", status=3)


def test_a_change_of_one_sample_is_not_listed(diff):
    short = {"solve": 0.2, "wait": 0}
    assert "kernel" not in diff(summary(kernel=0.1, **short), summary(kernel=0.105, **short)).text
    assert "kernel" in diff(summary(kernel=0.1, **short), summary(kernel=0.11, **short)).text


def test_the_later_of_two_thresholds_counts(diff):
    diff(summary(), summary(1.2), "5%", "time=25%")


def test_totals_waiting_and_its_causes_are_shown(diff):
    done = diff(summary(), summary(solve=8, kernel=6, wait=2))
    solve, = [row for row in done.json["functions"] if row["name"] == "solve"]
    assert (solve["change_s"], solve["before_total_s"], solve["after_total_s"]) == (0, 6, 8)
    assert [(row["name"], row["change_s"]) for row in done.json["waits"] + done.json["causes"]] == [
        ("late_receiver", 1), ("solve", 1)]
    assert re.search(r"^Function \(total\).*\nsolve +6.000 +8.000 +\+2.000\n", done.stdout, re.M)
    assert "A rank waits 1.00 s more, and solve causes 1.00 s more." in done.text


def test_a_chain_of_callers_has_one_total(diff):
    sides = [summary(), summary(solve=8, kernel=6)]
    for side in sides:
        solve = side["functions"][0]
        side["functions"] += [{**solve, "name": name, "self_s": 0.01 * depth, "per_rank": {},
                               "total_s": solve["total_s"] + 0.01 * depth}
                              for depth, name in enumerate(["drive", "main", "_start"], 1)]
    table = diff(*sides).stdout.split("Function (total)")[1].split("\n\n")[0]
    assert [line.split()[0] for line in table.splitlines()[1:]] == ["solve"]


def test_different_programs_pass_no_gate(diff):
    other = summary(0.5, "wave", ranks=4, names=("march", "flux", "cycle"))
    done = diff(summary(), other)
    assert "different programs" in done.text and "scaling efficiency" not in done.text
    done = diff(summary(), other, "10%", "bytes=0", status=1)
    assert "different programs" in done.stderr and done.json["regression"] is None
    assert done.text.count("The gate cannot judge") == 1
    assert diff(summary(), other, "10%", options=["--same-program"]).json["scaling_efficiency"] == 1
    diff(summary(), summary(program="heat-new"), "10%")


@pytest.mark.parametrize("side", [0, 1])
def test_a_run_that_was_short_of_cores_passes_no_gate(diff, side):
    sides = [repeats(), repeats()]
    sides[side][2] = summary(queued=0.3)
    assert "1 of the 5 runs" in diff(*sides).text
    for figure in "time", "solve", "calls", "memory":
        done = diff(*sides, f"{figure}=10%", status=1)
        assert "2.json was short of cores" in done.stderr
        assert done.json["figures"][0]["refusal"] == "short_of_cores"


def test_shared_cores_are_allowed_only_where_they_do_no_harm(diff):
    allowed = ["--allow-shared-cores"]
    crowded = repeats([2, 3], queued=0.3)
    done = diff(repeats([1, 1, 1]) + crowded, repeats([1.2] * 4), "10%", options=allowed, status=3)
    assert [done.json["before"][key] for key in ("runs", "dropped", "wall_s")] == [3, 2, 10]
    assert "2 more runs before were short of cores, and are left out" in done.text
    for figure, status in ("time", 1), ("solve", 1), ("calls", 0), ("memory", 0):
        diff(repeats([1, 1]) + crowded, repeats(), f"{figure}=10%", options=allowed, status=status)


def test_a_lack_of_cores_is_not_taken_for_a_regression_nor_hides_one(diff):
    diff(summary(), summary(1.5, queued=0.25), "10%", status=1)
    diff(summary(), summary(3, queued=0.1), "10%", status=3)
    diff(summary(), summary(sends=200, queued=0.5), "messages=0", status=3)


def test_what_is_missing_passes_no_gate(diff):
    renamed = summary(names=("solve", "kernel2", "step"))
    assert "may have been renamed" in diff(summary(), renamed, "kernel=10%", status=1).stderr
    diff(renamed, summary(), "kernel=10%", status=3)
    assert "closest name is 'kernel'" in diff(summary(), summary(), "kernle=5", status=1).stderr
    assert "closest name is 'memory'" in diff(summary(), summary(), "memroy=5", status=1).stderr
    bare = {**summary(), "functions": [], "waits": None, "blame": None}
    assert "has no samples" in diff(summary(), bare, "solve=5", status=1).stderr
    assert "has no waits" in diff(bare, summary(), "waiting=5", status=1).stderr
    answer = diff(summary(), bare).json
    assert answer["functions"] is answer["waits"] is answer["causes"] is None


def test_a_function_keeps_its_threshold_when_its_parameters_change(diff):
    before, after = (summary(solve=time_s, names=(f"calls::solve({kind})", "kernel", "step"))
                     for time_s, kind in [(6, "int"), (9, "long")])
    answer = diff(before, after, "calls::solve=10%", status=3).json
    assert answer["figures"][0]["change"] == pytest.approx(0.5)


def test_sides_may_be_lists_and_folders(site, diff, tmp_path):
    before, after = diff.save(repeats()), diff.save(repeats(solve=8))
    expected = site.command("diff", before, after).stdout
    assert site.command("diff", *before.iterdir(), "--vs", *after.iterdir()).stdout == expected
    for path in list(after.iterdir()):
        path.with_suffix(".mpiprof").mkdir()
        path.rename(path.with_suffix(".mpiprof") / "summary.json")
    (after / "job.log").write_text("no run")
    done = site.command("diff", f"{before}/", before / "0.json", "--vs", after)
    assert done.stdout == expected and "counts once" in done.stderr


def test_a_side_must_be_repeats_of_one_job(diff):
    assert "numbers of ranks" in diff([summary(), summary(ranks=4)], summary(), status=1).stderr
    other = summary(program="wave", names=("march", "flux", "cycle"))
    assert "different programs" in diff(summary(), [summary(), other], status=1).stderr
    assert "not an mpiprof run" in diff([], summary(), status=1).stderr


@pytest.mark.parametrize("words, message", [
    ("a b c", "put --vs between"), ("a b --vs", "a run on each side"),
    ("--vs a b", "a run on each side"), ("a b --strict", "needs a --threshold"),
    ("a b --format=html", "text, json, markdown"), ("a b --threshold=bytes", "not a percentage"),
    ("a b --threshold=self=5", "a name is missing"), ("a b --threshold==5", "a name is missing"),
    ("a b --threshold=region=5", "a name is missing"),
    ("a b --threshold=memory:solve=5", "takes no name"),
])
def test_wrong_usage(site, words, message):
    assert message in site.command("diff", *words.split(), status=2).stderr


def test_markdown_keeps_names_as_text(diff):
    names = "operator|(a*, b*)", "`x` <b>@all</b>\n# y", "[step](http://x)"
    text = diff(repeats(names=names), repeats(solve=9, kernel=6, names=names), "10%",
                f"{names[2]}=10%", options=["--format", "markdown"], status=3).stdout
    assert text.startswith("### mpiprof: a regression\n\n- Before: `heat`, 2 ranks, 9.95 s")
    assert "| Run time | 9.95 s | 12.9 s | +30.0% |" in text
    assert "<code>operator&#124;&#40;a&#42;&#44; b&#42;&#41;</code>" in text
    outside_code = re.sub(r"`[^`\n]*`|<code>[^<`|\n]*</code>", "", text)
    assert not re.search(r"@all|<b>|http|operator|`", outside_code)
    tables = re.findall(r"(?<=\n\n)(?:\|.*\n)+", text)
    assert len(tables) == 4
    for table in tables:
        assert len({line.count("|") for line in table.splitlines()}) == 1
        assert re.fullmatch(r"\|---(\|--:)+\|", table.splitlines()[1])
