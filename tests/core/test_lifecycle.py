import shutil

import pytest

from harness import Run, assert_all_linked, both_mappings, complaints, joined


@pytest.fixture
def life(site):
    return site.build("life.c")


@pytest.mark.parametrize("way", ["preloaded", "run", "linked"])
def test_each_way_of_loading(site, tmp_path, life, way):
    command = {
        "preloaded": [*site.preloading(site.library), life],
        "run": [site.mpiprof, "run", life],
        "linked": [site.build("life.c", linked=True)],
    }[way]
    done = site.execute(site.launcher(3, *command, "ring"), tmp_path)
    (folder,) = tmp_path.iterdir()
    run = Run(site, folder)
    assert folder.name == f"life-{run.summary['run']['job_id']}.mpiprof"
    assert done.stdout == "done\n"
    assert done.stderr.count("mpiprof: life, 3 ranks on 1 node") == 1
    assert done.stderr.endswith(f"report {folder.name}\nTimeline: mpiprof view {folder.name}\n")
    assert run.counts() == {"MPI_Send": 30, "MPI_Irecv": 30, "MPI_Wait": 30, "MPI_Barrier": 3,
                            "MPI_Comm_rank": 3, "MPI_Comm_size": 3}
    assert_all_linked(run, 30)
    assert sorted(path.name for path in folder.rglob("*") if path.is_file()) == [
        "0.stream", "1.stream", "2.stream", "clocks", "run", "summary.json", "summary.txt",
        "symbols"]


@pytest.mark.parametrize("merge", ["on", "off"])
def test_a_node_of_many_ranks_leaves_one_file_of_streams(site, tmp_path, life, merge):
    run = site.profile(tmp_path, 6, f"--merge={merge}", life, "ring")
    assert [path.name for path in run.folder.glob("ranks/*/*")] == ["0-5.streams"]
    site.command("merge", run.folder)
    assert_all_linked(run, 60)
    assert len(run.dump("messages")) == 60
    site.command("prune", run.folder, "--ranks=4", "-o", tmp_path / "copy")
    assert {row["rank"] for row in Run(site, tmp_path / "copy").dump("events")} == {"4"}


def test_without_a_launcher(site, tmp_path, life):
    site.command("run", "--dir", "run", life, "ring", folder=tmp_path)
    assert_all_linked(Run(site, tmp_path / "run"), 10)


def test_destructors_may_communicate_during_finalize(site, tmp_path, life):
    run = site.profile(tmp_path, 3, life, "destructor")
    assert run.done.stdout == "done\n"
    assert_all_linked(run, 30)


def test_start_up_is_timed_apart(site, tmp_path, life):
    summary = site.profile(tmp_path, 2, life, "ring", variables={"SLOW_START": "1"}).summary
    assert all(rank["before_init_s"] >= 0.3 and rank["init_s"] > 0 for rank in summary["ranks"])
    assert summary["run"]["startup_s"] == pytest.approx(
        max(rank["before_init_s"] + rank["init_s"] for rank in summary["ranks"]))


def test_a_run_is_never_overwritten(site, tmp_path, life):
    first = site.profile(tmp_path, 2, life, "ring", 3)
    second = site.profile(tmp_path, 2, life, "ring", 4)
    assert complaints(second.done) == ["mpiprof: run already holds a run. This one goes to run.1."]
    assert_all_linked(first, 6)
    assert_all_linked(Run(site, tmp_path / "run.1"), 8)


@both_mappings
def test_two_jobs_at_once_do_not_mix(site, tmp_path, life, mapping):
    # Open MPI's own jobs race for their folder in /tmp, so each gets a place of its own.
    for count in "3", "4":
        (tmp_path / count).mkdir()
    jobs = [site.start(site.profiled(2, "--dir", "run", life, "ring", count), tmp_path,
                       {"TMPDIR": str(tmp_path / count), "MPIPROF_MAPPING": mapping})
            for count in ("3", "4")]
    for job in jobs:
        site.finish(job)
    runs = sorted((Run(site, tmp_path / name) for name in ("run", "run.1")),
                  key=lambda run: run.summary["run"]["command"])
    assert_all_linked(runs[0], 6)
    assert_all_linked(runs[1], 8)


def test_a_job_of_several_programs(site, tmp_path, life):
    other = shutil.copy(life, site.build_folder / "other")
    site.execute(joined(site.profiled(1, life, "ring"), site.profiled(2, other, "ring")), tmp_path)
    (folder,) = tmp_path.iterdir()
    run = Run(site, folder)
    assert [rank["program"] for rank in run.summary["ranks"]] == ["life", "other", "other"]
    assert_all_linked(run, 30)


@both_mappings
@pytest.mark.parametrize("bare_rank", [0, 2])
def test_the_library_on_some_ranks_only(site, tmp_path, life, bare_rank, mapping):
    profiled, bare = site.profiled(2, life, "ring"), site.launcher(1, life, "ring")
    job = joined(bare, profiled) if bare_rank == 0 else joined(profiled, bare)
    done = site.execute(job, tmp_path, {"MPIPROF_MAPPING": mapping})
    assert done.stdout == "done\n"
    warning, advice = complaints(done)
    (folder,) = tmp_path.iterdir()
    assert "not every rank" in warning and advice.endswith(f"mpiprof merge {folder.name}")
    run = Run(site, folder)
    assert not run.report()["run"]["complete"]
    assert run.counts()["MPI_Send"] == 20
    assert run.warnings(f"Rank {bare_rank}: no stream")
    assert [run.summary["messages"][key] for key in (
        "linked", "unmatched_sends", "unmatched_receives")] == [10, 10, 10]


def test_rank_zero_decides_whether_to_merge(site, tmp_path, life):
    first = site.profiled(1, "--dir", "run", life, "ring")
    others = site.profiled(2, "--dir", "run", "--merge", "off", life, "ring")
    done = site.execute(joined(first, others), tmp_path)
    assert not complaints(done)
    assert_all_linked(Run(site, tmp_path / "run"), 30)


@both_mappings
def test_bad_settings_get_one_warning_each(site, tmp_path, life, mapping):
    run = site.profile(tmp_path, 3, f"--mapping={mapping}", life, "ring",
                       variables={"MPIPROF_MODE": "fast", "MPIPROF_SAMPLE": "1"})
    assert sorted(complaints(run.done)) == [
        "mpiprof: MPIPROF_MODE: 'fast' is not trace, profile or off. Using trace.",
        "mpiprof: MPIPROF_SAMPLE is not a setting. Did you mean MPIPROF_SAMPLE_HZ?"]
    assert_all_linked(run, 30)


def test_mode_off_does_nothing(site, tmp_path, life):
    run = site.profile(tmp_path, 2, "--mode", "OFF", life, "ring")
    assert (run.done.stdout, run.done.stderr, list(tmp_path.iterdir())) == ("done\n", "", [])


@both_mappings
def test_the_merge_keeps_to_its_budget(site, tmp_path, life, mapping):
    run = site.profile(tmp_path, 2, "--merge-timeout", "0", f"--mapping={mapping}", life, "ring")
    assert run.counts()["MPI_Send"] == 20
    assert run.summary["messages"] is None and run.warnings("mpiprof merge")
    assert run.report()["messages"]["linked"] == 20
    assert run.rows("sites", "call")["MPI_Send"]["function"] == "pass_round"
