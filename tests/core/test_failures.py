"""Whatever goes wrong for the profiler, the job completes, and is told once."""

import os
import re
import time

import pytest

from harness import (HANG_SECONDS, MAPPINGS, WITHOUT_PRIVILEGE, Run, assert_all_linked,
                     both_mappings, complaints, joined)

ROUNDS = 6000  # More than a chunk.


@pytest.fixture(scope="module")
def program(site):
    return site.build("weathering.c")


@pytest.fixture(scope="module")
def expected(site, program, tmp_path_factory):
    """What two ranks print without the library."""
    return site.execute(site.launcher(2, program, ROUNDS), tmp_path_factory.mktemp("bare")).stdout


def sabotaged(site, *command):
    saboteur = site.build("saboteur.c", "-shared", "-fPIC", name="saboteur.so")
    return site.launcher(2, *site.preloading(saboteur), site.mpiprof, "run", "--dir=run", *command)


@pytest.fixture
def on_a_small_disk(site, tmp_path):
    """Runs a job on a disk of 16 MiB that has so many KiB free, and keeps what it wrote."""
    (tmp_path / "disk").mkdir()
    apart = ["unshare", "--mount"] if os.geteuid() == 0 else ["unshare", "--mount", "-r"]
    mount = "mount -t tmpfs -o size=16m none disk"
    if site.execute([*apart, "sh", "-c", mount], tmp_path, status=None).returncode:
        pytest.skip("needs a mount namespace")

    def execute(free_kib, job):
        script = (f'{mount} && cd disk && head -c {(16384 - free_kib) << 10} /dev/zero > filler && '
                  '"$@" && { cp -r run .. || true; }')
        return Run(site, tmp_path / "run", site.execute([*apart, "sh", "-c", script, "-", *job],
                                                        tmp_path))

    return execute


@pytest.mark.parametrize("mapping, free_kib", [
    ("folder", 0), ("memory", 0), ("folder", 4), ("memory", 8), ("folder", 64)])
def test_a_disk_that_is_full_at_the_start(site, on_a_small_disk, program, expected, mapping,
                                          free_kib):
    job = site.profiled(2, "--dir=run", f"--mapping={mapping}", program, ROUNDS)
    done = on_a_small_disk(free_kib, job).done
    assert done.stdout == expected
    (warning,) = complaints(done)
    assert "no space left on device" in warning and "unprofiled" in warning


@both_mappings
@pytest.mark.parametrize("moment", ["middle", "end"])
@pytest.mark.parametrize("trouble, cause", [("fill", "no space left"), ("limit", "file too large")])
def test_a_disk_that_fills_up(request, site, tmp_path, program, expected, mapping, trouble, cause,
                              moment):
    job = site.profiled(2, "--dir=run", f"--mapping={mapping}", program, ROUNDS, trouble, moment)
    run = (request.getfixturevalue("on_a_small_disk")(16384, job) if trouble == "fill"
           else Run(site, tmp_path / "run", site.execute(job, tmp_path)))
    assert run.done.stdout == expected
    recorder = [line for line in complaints(run.done) if "Recording stops here" in line]
    merge = [line for line in complaints(run.done) if "mpiprof merge run" in line]
    assert len(recorder) <= 1 and len(merge) <= 1 and complaints(run.done) == recorder + merge
    assert (recorder if moment == "middle" else recorder + merge)
    assert all(cause in line for line in recorder + merge)
    summary = run.report()
    assert summary["run"]["complete"] == (not recorder) or moment == "end"
    assert run.counts()["MPI_Isend"] >= (20 if moment == "middle" else 2 * (ROUNDS + 20))


@both_mappings
@pytest.mark.parametrize("parent, cause", [("theirs", "permission denied"),
                                           ("file", "not a directory")])
def test_an_unwritable_folder(site, tmp_path, program, expected, mapping, parent, cause):
    (tmp_path / "theirs").mkdir(mode=0o555)
    (tmp_path / "file").touch()
    job = site.profiled(2, f"--dir={parent}/run", f"--mapping={mapping}", program, ROUNDS)
    done = site.execute([*WITHOUT_PRIVILEGE, *job], tmp_path)
    assert done.stdout == expected
    assert complaints(done) == [
        f"mpiprof: cannot write {parent}/run: {cause}; set MPIPROF_DIR. Running unprofiled."]


@both_mappings
def test_a_rank_that_has_no_folder_says_why(site, tmp_path, program, expected, mapping):
    (tmp_path / "file").touch()
    done = site.execute(joined(site.profiled(1, "--dir=run", program, ROUNDS),
                               site.profiled(1, "--dir=file/run", program, ROUNDS)),
                        tmp_path, {"MPIPROF_MAPPING": mapping})
    assert done.stdout == expected
    assert [line for line in complaints(done) if "cannot" in line] == [
        "mpiprof: cannot write file/run: not a directory; set MPIPROF_DIR. Running unprofiled."]


@pytest.mark.parametrize("one, other", [MAPPINGS, MAPPINGS[::-1]])
def test_settings_that_differ_between_ranks(site, tmp_path, program, expected, one, other):
    first = [f"--mapping={one}", "--clock=monotonic", "--sample-hz=0", "--merge-timeout=1h"]
    second = [f"--mapping={other}", "--mode=profile", "--merge=off", "--duration=1ms"]
    done = site.execute(joined(*(site.profiled(1, "--dir=run", *options, program, ROUNDS)
                                 for options in (first, second))), tmp_path)
    assert done.stdout == expected and not complaints(done)
    assert Run(site, tmp_path / "run").counts()["MPI_Isend"] == 2 * (ROUNDS + 20)


@pytest.mark.parametrize("mapping, options", [
    ("folder", ["--max-size=0", "--start-after=50000d", "--duration=50000d",
                "--merge-timeout=50000d"]),
    ("memory", ["--max-size=4000000T", "--start-after=1ns", "--duration=1ns", "--sample-hz=1",
                "--merge-timeout=1ns"])])
def test_absurd_settings_keep_the_totals(site, tmp_path, program, expected, mapping, options):
    done = site.execute(site.profiled(2, "--dir= my runs/first/ ", f"--mapping={mapping}", *options,
                                      program, ROUNDS), tmp_path)
    assert done.stdout == expected and not complaints(done)
    assert Run(site, tmp_path / "my runs/first").counts()["MPI_Isend"] == 2 * (ROUNDS + 20)


@pytest.mark.parametrize("mapping", ["Folder", "MEMORY"])
@pytest.mark.parametrize("on, size", [("ON", "500m"), ("1", "2 GB")])
def test_settings_as_people_type_them(site, tmp_path, program, expected, mapping, on, size):
    """A size that was taken for bytes would cut the trace short."""
    done = site.execute(site.launcher(2, *site.preloading(site.library), program, ROUNDS), tmp_path,
                        {"MPIPROF_MAPPING": mapping, "MPIPROF_MERGE": on, "MPIPROF_MAX_SIZE": size,
                         "MPIPROF_DIR": "my runs/first try/"})
    assert done.stdout == expected and not complaints(done)
    assert_all_linked(Run(site, tmp_path / "my runs/first try"), 2 * (ROUNDS + 20))


@both_mappings
def test_the_path_query_when_a_rank_is_off(site, tmp_path, program, expected, mapping):
    done = site.execute(joined(site.profiled(1, f"--mapping={mapping}", program, ROUNDS),
                               site.profiled(1, "--mode=off", program, ROUNDS)),
                        tmp_path, {"ASK": "1"})
    assert sorted(done.stdout.splitlines()) == ["answered 0", "answered 0", expected.strip()]
    assert "not every rank" in complaints(done)[0]


@both_mappings
def test_the_path_query_when_a_rank_has_failed(site, tmp_path, program, expected, mapping):
    job = joined(*(site.profiled(1, "--dir=run", f"--mapping={mapping}", program, ROUNDS, trouble,
                                 "middle") for trouble in (9999, "limit")))
    done = site.execute(job, tmp_path, {"ASK": "1"})
    assert sorted(done.stdout.splitlines()) == ["answered 0", "answered 0", expected.strip()]
    assert done.stderr.count("Recording stops here") == done.stderr.count("cannot be followed") == 1


@both_mappings
@pytest.mark.parametrize("left_s, merges", [(5, False), (-20, False), (3600, True), (-3600, True)])
def test_the_merge_minds_slurms_time_limit(site, tmp_path, program, expected, mapping, left_s,
                                           merges):
    run = site.profile(tmp_path, 2, f"--mapping={mapping}", program, ROUNDS, left_s, "end")
    assert run.done.stdout == expected
    assert (run.folder / "summary.json").exists() == merges
    assert complaints(run.done) == ([] if merges else [
        "mpiprof: the job's time limit is near, but the run is recorded. For its summary: "
        "mpiprof merge run"])
    run.report()
    assert_all_linked(run, 2 * (ROUNDS + 20))


@both_mappings
def test_nobody_waits_for_a_rank_that_is_stuck_in_the_merge(site, tmp_path, program, expected,
                                                            mapping):
    job = site.start(sabotaged(site, program, ROUNDS, 14, "end"), tmp_path,
                     {"VICTIM": "1", "STALL": "go", "MPIPROF_MAPPING": mapping})
    os.set_blocking(job.stderr.fileno(), False)
    said, deadline = b"", time.monotonic() + HANG_SECONDS
    while b"\n" not in said and time.monotonic() < deadline:
        time.sleep(0.1)
        said += job.stderr.read() or b""
    (tmp_path / "go").touch()
    done = site.finish(job)
    assert re.fullmatch(rb"mpiprof: a rank stopped answering.* mpiprof merge run\n", said)
    assert (done.stdout, done.stderr) == (expected, "")
    run = Run(site, tmp_path / "run")
    run.report()
    assert_all_linked(run, 2 * (ROUNDS + 20))


def pytest_generate_tests(metafunc):
    if "famine" in metafunc.fixturenames:
        every = metafunc.config.getoption("--starve-every")
        metafunc.parametrize("famine", range(1, 1000, every) if every else range(5, 400, 25))


def test_allocations_that_fail(site, tmp_path, program, expected, famine):
    """On either rank or both, once or for good, with either mapping."""
    variables = {"STARVE_AT": str(famine), "MPIPROF_MAPPING": MAPPINGS[famine % 2],
                 **[{"VICTIM": "0"}, {"VICTIM": "1"}, {}][famine % 3],
                 **({"STARVE_LASTING": "1"} if famine % 4 < 2 else {})}
    run = Run(site, tmp_path / "run", site.execute(sabotaged(site, program, ROUNDS), tmp_path,
                                                   variables))
    assert run.done.stdout == expected
    assert int(re.search(r"^paths (\d+)", run.done.stderr, re.MULTILINE)[1]) >= min(famine, 150)
    told = complaints(run.done)
    assert len(told) == len(set(told)) <= 3
    if not told and not run.warnings("memory"):
        assert run.counts()["MPI_Isend"] == run.rows("regions")["exchange"]["calls"]
        assert_all_linked(run, 2 * (ROUNDS + 20))
