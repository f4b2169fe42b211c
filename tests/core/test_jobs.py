"""Two jobs never share a folder, one job never splits, and none hangs, on any site."""

import pytest

from harness import Run, assert_all_linked, complaints


@pytest.fixture
def life(site):
    return site.build("life.c")


@pytest.fixture
def mocked(site, life):
    """The command of a rank that sees the site of `site_mock.c`."""
    mock = site.build("site_mock.c", "-shared", "-fPIC", with_mpi=False)
    return [*site.preloading(site.library, mock), life, "ring"]


def mock(**variables):
    return {f"MOCK_{name}": str(value) for name, value in variables.items()}


def two_jobs(site, tmp_path, command, *variables):
    """Rank 0 of the one and rank 1 of the other come first, and so would take one folder."""
    for name in "meeting", "0", "1":
        (tmp_path / name).mkdir()
    jobs = [site.start(site.launcher(2, *command, 3 + late), tmp_path, {
        "TMPDIR": str(tmp_path / str(late)), "MPIPROF_DIR": "run", **variables[late],
        **mock(LAUNCHER=1, MEETING=tmp_path / "meeting", LATE=late)}) for late in (0, 1)]
    return [site.finish(job) for job in jobs]


SLURM = {"SLURM_JOB_ID": 77, "SLURM_STEP_NUM_TASKS": 2}
LAUNCHERS = {
    "cray_shasta": lambda job: mock(**SLURM, PMI_JOBID=77, PALS_APID=f"77.{job}", PMI_SIZE=2),
    "srun": lambda job: mock(**SLURM, PMI_JOBID=77, SLURM_STEP_ID=job),
    "Intel": lambda job: mock(I_MPI_HYDRA_UUID=f"a{job}", PMI_SIZE=2),
    "Intel's tree of sruns": lambda job: mock(**SLURM, I_MPI_HYDRA_UUID=f"a{job}", PMI_SIZE=2,
                                              SLURM_STEP_ID="0:1"),
    "mpirun_rsh": lambda job: mock(MPISPAWN_MPIRUN_ID=job, MPISPAWN_GLOBAL_NPROCS=2),
    "Flux": lambda job: mock(FLUX_JOB_ID=f"ƒ{job}", FLUX_JOB_SIZE=2),
    "unknown, in a step of srun": lambda job: mock(SLURM_JOB_ID=77, SLURM_STEP_ID=0,
                                                   SLURM_STEP_NUM_TASKS=8),
    "unknown, named by the user": lambda job: {"MPIPROF_LAUNCH_ID": f"my {job}"},
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_jobs_side_by_side(site, tmp_path, mocked, launcher):
    spread = {} if launcher.startswith("unknown, in") else mock(SPREAD=1)
    two_jobs(site, tmp_path, mocked, *({**LAUNCHERS[launcher](job), **spread} for job in (0, 1)))
    assert sorted(path.name for path in tmp_path.glob("run*")) == ["run", "run.1"]
    for folder in tmp_path.glob("run*"):
        site.command("merge", folder)  # In the job, each rank has read its own stream.
    runs = sorted((Run(site, folder) for folder in tmp_path.glob("run*")),
                  key=lambda run: run.counts()["MPI_Send"])
    assert_all_linked(runs[0], 6)
    assert_all_linked(runs[1], 8)


def test_an_unknown_launcher_on_several_nodes(site, tmp_path, mocked):
    jobs = two_jobs(site, tmp_path, mocked,
                    *(mock(SPREAD=1, PBS_JOBID=f"{job}.head") for job in (1, 2)))
    for done, messages in zip(jobs, (6, 8)):
        (advice,) = [line for line in complaints(done) if "mpiprof merge" in line]
        assert "MPIPROF_LAUNCH_ID" in done.stderr
        folder = tmp_path / advice.split()[-1]
        site.command("merge", folder)
        assert_all_linked(Run(site, folder), messages)


@pytest.mark.parametrize("variables, job_id, name", [
    ({"SLURM_JOB_ID": "4713", "SLURM_ARRAY_JOB_ID": "4711", "SLURM_ARRAY_TASK_ID": "3"},
     "4711_3", "4711_3"),
    ({"PBS_JOBID": "4711[3].head.example"}, "4711[3]", "4711_3"),
    ({"LSB_JOBID": "4711", "LSB_JOBINDEX": "0"}, "4711", "4711"),
    ({"LSB_JOBID": "4711", "LSB_JOBINDEX": "3"}, "4711[3]", "4711_3")])
def test_a_job_has_its_schedulers_id(site, tmp_path, life, variables, job_id, name):
    words = [f"{key}={value}" for key, value in variables.items()]
    site.execute(site.profiled(2, "env", *words, life, "ring"), tmp_path)
    assert Run(site, tmp_path / f"life-{name}.mpiprof").summary["run"]["job_id"] == job_id


def test_ssh_leaves_the_schedulers_id_behind(site, tmp_path, mocked):
    site.execute(site.launcher(2, *mocked), tmp_path,
                 mock(LAUNCHER=1, I_MPI_HYDRA_UUID="a", PBS_JOBID="4711.head:"))
    (folder,) = tmp_path.iterdir()
    assert_all_linked(Run(site, folder), 20)


def qstat(used):
    return f"Job Id: 7\n  resources_used.walltime = {used}\n  Resource_List.walltime = 01:00:00"


@pytest.mark.parametrize("variable, command, answer, merges", [
    ("PBS_JOBID", "qstat -f 7", qstat("00:59:55"), False),
    ("PBS_JOBID", "qstat -f 7", qstat("00:30:00"), True),
    ("PBS_JOBID", "qstat -f 7", "qstat: Unknown Job Id", True),
    ("LSB_JOBID", "bjobs -noheader -o time_left 7", "0:0 L", False),
    ("LSB_JOBID", "bjobs -noheader -o time_left 7", "1:0 L", True),
    ("LSB_JOBID", "bjobs -noheader -o time_left 7", "-", True),
    ("FLUX_JOB_ID", "flux job timeleft", "4", False),
    ("FLUX_JOB_ID", "flux job timeleft", "4294967295", True)])
def test_the_merge_minds_each_schedulers_limit(site, tmp_path, mocked, variable, command, answer,
                                               merges):
    name, words = command.split(maxsplit=1)
    (tmp_path / name).write_text(f'#!/bin/sh\necho "$*" >>asked\necho noise >&2\necho "{answer}"\n')
    (tmp_path / name).chmod(0o755)
    done = site.execute(site.launcher(2, *mocked), tmp_path, {
        "MPIPROF_DIR": "run", "PATH": f"{tmp_path}:{site.environment['PATH']}",
        **mock(LAUNCHER=1, **{variable: 7})})
    assert (tmp_path / "asked").read_text() == f"{words}\n" and "noise" not in done.stderr
    assert (tmp_path / "run/summary.json").exists() == merges
    assert ("time limit is near" in done.stderr) != merges


def test_a_scheduler_that_does_not_answer(site, tmp_path, life):
    (tmp_path / "qstat").write_text("#!/bin/sh\nexec sleep 1000\n")
    (tmp_path / "qstat").chmod(0o755)
    run = site.profile(tmp_path, 2, "env", "PBS_JOBID=7", f"PATH={tmp_path}:/usr/bin:/bin", life,
                       "ring")
    assert_all_linked(run, 20)


def test_the_remains_of_a_run(site, tmp_path, life):
    for path in site.profile(tmp_path, 2, life, "ring").folder.iterdir():
        if path.is_file():
            path.unlink()
    (line,) = complaints(site.profile(tmp_path, 3, life, "ring").done)
    assert line.endswith("This one goes to run.1.")
    assert_all_linked(Run(site, tmp_path / "run.1"), 30)


@pytest.mark.parametrize("options", [["--dir", "out/run"], []])
def test_a_script_that_changes_its_folder(site, tmp_path, life, options):
    script = 'mkdir rank$$ && cd rank$$ && exec "$0" ring'
    done = site.execute(site.profiled(2, *options, "sh", "-c", script, life), tmp_path)
    shown = done.stderr.split()[-1]
    assert not complaints(done) and not list(tmp_path.glob("rank*/*")) and shown[0] != "/"
    assert_all_linked(Run(site, tmp_path / shown), 20)


@pytest.mark.parametrize("variables", [{"SLURM_TASK_PID": "1"}, {"PMI_SIZE": "8", "PMI_RANK": "0"},
                                       {"SLURM_TASK_PID": "1", "PMIX_RANK": "0"}])
def test_a_merge_in_the_shell_of_a_step(site, relay, variables):
    (relay.folder / "summary.json").unlink()
    site.command("merge", relay.folder, variables={
        "SLURM_STEP_NUM_TASKS": "8", "SLURM_PROCID": "0", "SLURM_PTY_PORT": "4", **variables})
    assert_all_linked(relay, 23)


def test_a_rank_that_looks_too_early_on_nfs(site, tmp_path, mocked):
    done = site.execute(site.launcher(2, *mocked), tmp_path, mock(NFS=1, LATE=0))
    (folder,) = tmp_path.iterdir()
    assert not complaints(done)
    assert_all_linked(Run(site, folder), 20)


def test_waiting_ranks_read_an_old_marker_once(site, tmp_path, mocked):
    for number in range(20):
        (tmp_path / f"old-{number}.mpiprof").mkdir()
        (tmp_path / f"old-{number}.mpiprof/run").write_text(f"mpiprof run\nranks 2\njob {number}\n")
    done = site.execute(site.launcher(2, *mocked), tmp_path, mock(LATE=0))
    counts = [int(line.split()[1]) for line in done.stdout.splitlines() if "old_markers" in line]
    assert len(counts) == 2 and max(counts) <= 20 and not complaints(done)
