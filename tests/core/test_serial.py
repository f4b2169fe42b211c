"""`mpiprof run --serial`, for programs that never call MPI_Init."""

import signal
import sys

import pytest

from harness import Run, complaints


@pytest.fixture(scope="module")
def program(site):
    return site.build("serial.c", "-Wno-unknown-pragmas", with_mpi=False)


@pytest.fixture(scope="module")
def with_mpi(site):
    return site.build("serial.c", "-Wno-unknown-pragmas", "-DWITH_MPI")


def profile(site, folder, *command, **options):
    done = site.command("run", "--serial", "--dir", "run", *command, folder=folder, **options)
    return Run(site, folder / "run", done)


def runs_in(folder):
    return sorted(path.parent.name for path in folder.glob("*/ranks"))


def script(folder, text):
    path = folder / "job.sh"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def assert_profiled(run, name="serial"):
    overview = run.summary["run"]
    assert (overview["program"], overview["ranks"], overview["complete"]) == (name, 1, True)
    assert run.rows("functions")["solve"]["samples"] > 0
    assert f"mpiprof: {name}, 1 rank on 1 node" in run.done.stderr


@pytest.mark.parametrize("way, status", [
    ("return", 0), ("fail", 6), ("exit", 3), ("_exit", 4), ("quick_exit", 0), ("thread_exits", 5),
    ("main_leaves", 0), ("children", 0)])
def test_every_ending_gives_one_whole_run_and_changes_nothing(site, program, tmp_path, way, status):
    run = profile(site, tmp_path, program, way, status=status)
    assert run.done.stdout == site.execute([program, way], status=status).stdout
    assert_profiled(run)
    assert runs_in(tmp_path) == ["run"] and not complaints(run.done)
    assert len(run.warnings(f"exit status {status}")) == (status != 0)
    assert "MPI_Init" not in run.done.stderr and not run.warnings("not bound")


@pytest.mark.parametrize("way, status", [("crash", -signal.SIGSEGV), ("handler", 7)])
def test_a_signal_leaves_an_incomplete_run(site, program, tmp_path, way, status):
    if way == "crash" and site.runtimes:
        pytest.skip("the sanitizer takes the signal")
    overview = profile(site, tmp_path, program, way, status=status).report()["run"]
    assert (overview["program"], overview["complete"]) == ("serial", False)


@pytest.mark.unsanitized
def test_a_program_with_its_own_malloc_may_exit(site, tmp_path):
    own = site.build("serial.c", "-Wno-unknown-pragmas", "-DWITH_MALLOC", with_mpi=False)
    assert_profiled(profile(site, tmp_path, own, "exit", status=3))


def test_other_threads_do_not_outlive_static_objects_by_the_analysis(site, program, tmp_path):
    run = profile(site, tmp_path, program, "teardown", "run/summary.json")
    assert "summary before teardown: yes" in run.done.stdout


def test_a_program_that_closes_our_files_gets_nothing_in_its_own(site, program, tmp_path):
    run = profile(site, tmp_path, program, "close_all")
    assert (tmp_path / "own").read_bytes() == b""
    assert "Recording stops here" in run.done.stderr


def test_closed_standard_streams_are_not_taken(site, program, tmp_path):
    job = f"{site.mpiprof} run --serial --dir run {program} closed <&- 2>&-"
    assert site.execute(["sh", "-c", job], tmp_path).stdout == "first descriptor 0\n"
    assert Run(site, tmp_path / "run").report()["run"]["complete"]


@pytest.mark.unsanitized
@pytest.mark.parametrize("text", [
    "mkdir out; echo a | sed s/a/b/ | awk '{print}'; {} return; rm -r out",
    "exec env A=1 nice {} return", "{0} launch {0} return",
    "{0} launch /bin/sh -c '{0} return; :'"])
def test_scripts_utilities_and_launchers_leave_no_runs(site, program, tmp_path, text):
    line = text.replace("{0}", "{}").replace("{}", str(program))
    run = profile(site, tmp_path, script(tmp_path, line))
    assert_profiled(run)
    assert run.summary["run"]["command"].endswith("serial return")
    assert runs_in(tmp_path) == ["run"] and not complaints(run.done)


def test_each_program_of_a_script_has_a_run(site, program, tmp_path):
    profile(site, tmp_path, script(tmp_path, f"{program} return; {program} return"))
    assert runs_in(tmp_path) == ["run", "run.1"]


def test_work_before_an_exec_is_kept(site, program, tmp_path):
    run = profile(site, tmp_path, program, "long_then_exec")
    assert runs_in(tmp_path) == ["run", "run.1"]
    assert not run.report()["run"]["complete"]


@pytest.mark.unsanitized
def test_a_utility_is_profiled_only_if_it_is_named(site, tmp_path):
    done = profile(site, tmp_path, script(tmp_path, "ls")).done
    assert not runs_in(tmp_path) and "put it directly before the program" in done.stderr
    assert profile(site, tmp_path, "ls").summary["run"]["program"] == "ls"


def test_without_the_option_it_is_suggested(site, program, tmp_path):
    done = site.command("run", program, "return", folder=tmp_path)
    assert "`mpiprof run --serial`" in done.stderr
    profile(site, tmp_path, "--mode", "off", program, "return")
    assert not runs_in(tmp_path)


def test_an_unwritable_folder_leaves_the_program_alone(site, program, tmp_path):
    done = site.command("run", "--serial", "--dir", "/dev/null/run", program, "exit", status=3)
    assert "Running unprofiled" in done.stderr and "first descriptor" in done.stdout


def test_openmp_threads_are_followed(site, tmp_path):
    threaded = site.build("serial.c", "-fopenmp", with_mpi=False)
    run = profile(site, tmp_path, threaded, "return", variables={"OMP_NUM_THREADS": "3"})
    assert_profiled(run)
    assert run.summary["ranks"][0]["busy_threads"] == 3
    assert run.summary["constructs"]


@pytest.mark.unsanitized
def test_a_python_script_has_its_functions(site, tmp_path):
    (tmp_path / "sum.py").write_text(
        "import time\ndef solve():\n    while time.process_time() < 0.4:\n"
        "        sum(range(9999))\nsolve()\n")
    run = profile(site, tmp_path, sys.executable, "sum.py")
    assert run.summary["run"]["program"] == "sum.py"
    assert run.rows("functions")["solve"]["total_s"] > 0


@pytest.mark.unsanitized
def test_a_child_that_asks_for_a_run_gets_one(site, program, tmp_path):
    child = [str(site.mpiprof), "run", "--dir", "child", str(program), "return"]
    profile(site, tmp_path, sys.executable, "-c", f"import subprocess; subprocess.run({child})")
    assert runs_in(tmp_path) == ["child", "run"]


def test_a_program_that_only_asks_whether_mpi_is_open(site, with_mpi, tmp_path):
    run = profile(site, tmp_path, with_mpi, "return")
    assert_profiled(run)
    assert run.counts() == {"MPI_Initialized": 1}


def test_a_lone_program_that_opens_mpi_after_all_has_its_calls(site, with_mpi, tmp_path):
    run = site.profile(tmp_path, 1, "--serial", with_mpi, "mpi")
    assert_profiled(run)
    assert run.counts()["MPI_Sendrecv_replace"] == run.summary["messages"]["linked"] == 3
    assert len(run.dump("pauses")) == 1 and not run.summary["ranks"][0]["ends_paused"]
    assert run.warnings("MPI_Init after all") and runs_in(tmp_path) == ["run"]


def test_the_option_changes_nothing_for_several_ranks(site, with_mpi, tmp_path):
    run = site.profile(tmp_path, 2, "--serial", with_mpi, "mpi")
    assert run.summary["run"]["ranks"] == 2 and run.counts() == {"MPI_Sendrecv_replace": 6}
    assert runs_in(tmp_path) == ["run"] and not complaints(run.done)


def test_a_forked_child_that_opens_mpi_leaves_the_run_alone(site, with_mpi, tmp_path):
    run = site.profile(tmp_path, 1, "--serial", with_mpi, "mpi_in_child")
    assert_profiled(run)
    assert run.counts() == {"MPI_Initialized": 1}
    assert "a child of the serial program opens MPI" in run.done.stderr
