"""Jobs that make more calls than their size cap holds, against their own timers and payloads."""

import json
import shutil

import pytest

from export.export_readers import READERS
from harness import Run, assert_causes_add_up, both_mappings, line_of
from live.jobs import Job
from page_reader import Page

pytestmark = pytest.mark.alone

LAPS = 100_000
MANY_LAPS = 1_000_000  # They take longer than the checkpoint, and so hold several slices.
CAP_BYTES = 512 << 10
ROOMY_CAP_BYTES = 4 << 20  # For 50 slices or more. With 5, chance can halve a predicted saving.
SIZES = 251


@pytest.fixture(scope="module")
def program(site):
    return site.build("long_run.c", linked=True)


@pytest.fixture(scope="module")
def thinned(site, program, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("long"), 2, "--max-size", CAP_BYTES, program,
                        "finish", MANY_LAPS)


def barrier_of(summary):
    (site,) = [row for row in summary["sites"] if row["call"] == "MPI_Barrier"
               and row["line"] == line_of("long_run.c", "Ends the checkpoint")]
    return site


def assert_checkpoint_is_found(run, waited_s):
    summary = run.summary
    assert summary["estimate"]["thinned"]
    assert barrier_of(summary)["wait_s"] == pytest.approx(waited_s, rel=0.1)
    blame = run.rows("blame", "function")["checkpoint"]
    assert blame["ranks"] == [1] and 0.4 * waited_s < blame["caused_wait_s"] < 1.1 * waited_s


def assert_links_are_right(run):
    """A message's size tells its lap, and both ends have recorded that."""
    messages = run.dump("messages")
    assert len(messages) > 100
    posts = {row["event"]: row for row in run.dump("events")}
    for message in messages:
        assert posts[message["send_event"]]["bytes"] == posts[message["recv_event"]]["bytes"]


def test_a_stall_between_slices_is_found_and_the_totals_are_exact(thinned):
    assert_checkpoint_is_found(thinned, *thinned.printed()["waited"])
    summary = thinned.summary
    assert_causes_add_up(summary)
    assert thinned.counts()["MPI_Allreduce"] == 2 * MANY_LAPS
    assert thinned.rows("regions")["step"]["calls"] == 2 * MANY_LAPS
    assert [(row["messages"], row["bytes"]) for row in thinned.dump("matrix")] == 2 * [
        (str(MANY_LAPS), str(sum(lap % SIZES for lap in range(MANY_LAPS))))]
    assert all(row["wait_s"] <= row["total_s"] * 1.001 for row in summary["sites"] if row["wait_s"])
    when = thinned.rows("findings")["checkpoint"]["when"]
    assert when["end_s"] - when["start_s"] == pytest.approx(*thinned.printed()["waited"], rel=0.1)
    assert "Waits and their causes are estimated from" in thinned.done.stderr
    assert not thinned.warnings("MAX_SIZE")


def test_the_streams_keep_within_the_cap_and_span_the_run(thinned):
    assert sum(path.stat().st_size for path in thinned.folder.glob("ranks/*/*")) <= CAP_BYTES
    assert {path.suffix for path in thinned.folder.glob("ranks/*/*")} == {".stream"}
    bins = sorted({(row["start_s"], row["end_s"]) for row in thinned.summary["utilization"]})
    assert [start for start, _ in bins] == [0, *(end for _, end in bins[:-1])]
    assert bins[-1][1] == pytest.approx(thinned.summary["run"]["wall_s"])
    assert_links_are_right(thinned)


def test_a_merge_gives_the_same(site, thinned, tmp_path):
    again = Run(site, shutil.copytree(thinned.folder, tmp_path / "run"))
    site.command("merge", again.folder)
    for key in "estimate", "messages", "waits":
        assert again.summary[key] == thinned.summary[key]


def test_the_ranks_waits_add_up_to_the_runs(thinned):
    def waits(*options):
        return {row["name"]: row["wait_s"] for row in ask(thinned, "report", *options)["calls"]}

    whole, first, second = waits(), waits("--ranks=0"), waits("--ranks=1")
    for call in "MPI_Barrier", "MPI_Allreduce", "MPI_Waitall":
        assert first[call] + second[call] == pytest.approx(whole[call], rel=0.25, abs=0.02)


def test_every_view_has_the_stall(site, thinned, tmp_path):
    (waited_s,) = thinned.printed()["waited"]
    folder = thinned.folder
    assert "checkpoint" in site.command("tree", folder).stdout
    assert "thinned" in site.command("view", folder, "-o", tmp_path / "page.html").stdout
    assert Page(tmp_path / "page.html").tracks
    site.command("export", folder, "--format=perfetto", "-o", tmp_path / "exported")
    slices = READERS["perfetto"](site, tmp_path / "exported").slices
    longest_ns = max(one.end - one.start for one in slices if one.name == "MPI_Barrier")
    assert longest_ns * 1e-9 == pytest.approx(waited_s, rel=0.1)
    assert "[not traced]" in {one.name for one in slices}
    site.command("prune", folder, "-o", tmp_path / "copy", "--from=10ms")
    assert_links_are_right(Run(site, tmp_path / "copy"))


def ask(run, command, *options):
    return json.loads(run.site.command(command, run.folder, *options, "--format=json").stdout)


def assert_half_the_checkpoint_is_saved(run):
    answer = ask(run, "whatif", "--speedup=checkpoint=2")
    assert answer["saving_s"] == pytest.approx(run.printed()["waited"][0] / 2, rel=0.15)
    assert answer["error_s"] is not None
    return answer


def test_whatif_predicts_from_long_calls_and_from_slices(thinned):
    assert assert_half_the_checkpoint_is_saved(thinned)["from_s"] is None
    text = thinned.site.command("whatif", thinned.folder, "--network=ideal").stdout
    assert "give or take" in text


def test_with_free_messages_a_rank_still_needs_its_time_outside_mpi(site, program, tmp_path):
    run = site.profile(tmp_path, 2, "--max-size", ROOMY_CAP_BYTES, program, "finish", MANY_LAPS)
    assert run.summary["estimate"]["thinned"]
    ideal = ask(run, "whatif", "--network=ideal")
    slowest = run.summary["ranks"][1]
    outside_s = slowest["wall_s"] - slowest["mpi_s"]
    assert 0.9 * outside_s < ideal["predicted_s"] < outside_s + slowest["mpi_s"] / 2


def test_a_window_has_its_whole_time_and_the_stall_in_it(thinned):
    when = thinned.rows("findings")["checkpoint"]["when"]
    from_s, to_s = when["start_s"] + 0.02, when["end_s"] - 0.02
    part = ask(thinned, "report", f"--from={from_s}", f"--to={to_s}")
    assert part["selection"]["time_s"] == pytest.approx(2 * (to_s - from_s), rel=0.02)
    assert barrier_of(part)["wait_s"] == pytest.approx(to_s - from_s, rel=0.02)
    assert part["functions"][0]["name"] == "checkpoint"


@both_mappings
def test_a_deadlock_at_the_end_is_explained(site, program, tmp_path, mapping):
    with Job(site, tmp_path, mapping, 2, "--max-size", CAP_BYTES, program, "hang", LAPS) as job:
        job.until(lambda text: "Deadlock" in text)
    site.command("merge", job.folder)
    assert job.summary["deadlock"]["ranks"] == [0, 1]
    assert job.counts()["MPI_Allreduce"] == 2 * LAPS
    assert_checkpoint_is_found(job, *job.printed()["waited"])
    assert_links_are_right(job)
    assert assert_half_the_checkpoint_is_saved(job)["from_s"] == 0


def test_a_job_that_dies_at_full_speed_keeps_its_last_call(site, program, tmp_path):
    run = site.profile(tmp_path, 2, "--max-size", CAP_BYTES, "--mapping=folder", program, "die",
                       LAPS, status=None)
    site.command("merge", run.folder)
    assert run.summary["ranks"][1]["last_call"]["name"] == "MPI_Barrier"
    met = [row for row in run.dump("events") if (row["rank"], row["kind"]) == ("1", "collective")]
    assert [row["name"] for row in met[-2:]] == ["MPI_Allreduce", "MPI_Barrier"]
    assert_links_are_right(run)


@pytest.mark.threaded
def test_threads_that_call_at_once(site, program, tmp_path):
    run = site.profile(tmp_path, 1, "--max-size", CAP_BYTES // 2, program, "threads", LAPS)
    assert run.summary["estimate"]["thinned"] and run.counts()["MPI_Isend"] == 2 * LAPS
    assert [row["messages"] for row in run.dump("matrix")] == [str(2 * LAPS)]
    assert_links_are_right(run)
