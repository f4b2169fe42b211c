"""Names come from the file that the ranks ran, whatever has its path by then, and from no other."""

import os
import re
import shutil
import stat
import subprocess
import time

import pytest

from harness import HANG_SECONDS, Run, joined, line_of

SOURCE = "replaced.c"
LINE = line_of(SOURCE, "// the step")
BOTH = {("old_app", LINE, "app"), ("old_lib", LINE, "libpart.so")}
CHANGES = {"rebuilt": "mv new/app new/libpart.so .", "deleted": "rm app libpart.so"}
# Root could read a deleted library through /proc/self/map_files.
AS_A_USER = (["setpriv", "--bounding-set", "-sys_admin,-checkpoint_restore,-sys_ptrace"]
             if os.geteuid() == 0 else [])

needs_linux_5_13 = pytest.mark.skipif(
    tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (5, 13),
    reason="an older kernel cannot reach a library that is gone before mpiprof meets it")
both_kinds = pytest.mark.parametrize("build_id", ["sha1", "none"])


def install(site, folder, age, build_id="sha1", linked=True):
    """The old and the new build differ only in a name, and that is as long in both."""
    folder.mkdir(exist_ok=True)
    flag = f"-Wl,--build-id={build_id}"
    library = site.build(SOURCE, flag, f"-DSTEP={age}_lib", "-DLIBRARY", "-shared", "-fPIC",
                         "-Wl,-soname,libpart.so", name="libpart.so")
    linking = ["-Wl,--no-as-needed,-rpath,$ORIGIN", library] if linked else []
    shutil.copy(library, folder)
    shutil.copy(site.build(SOURCE, flag, f"-DSTEP={age}_app", *linking, name="app"), folder)


def prepare(site, folder, **options):
    install(site, folder, "old", **options)
    install(site, folder / "new", "new", **options)


def steps(summary):
    return {(row["function"], row["line"], row["module"])
            for row in summary["sites"] if row["call"] == "MPI_Barrier"}


def copies(run):
    return list(run.folder.glob("module-*"))


@both_kinds
@pytest.mark.parametrize("change", CHANGES)
def test_files_that_change_during_the_job(site, tmp_path, change, build_id):
    prepare(site, tmp_path, build_id=build_id)
    run = site.profile(tmp_path, 2, *AS_A_USER, "./app", "late", CHANGES[change])
    assert steps(run.summary) == BOTH
    assert not run.warnings("no names")
    assert [stat.S_IMODE(copy.stat().st_mode) for copy in copies(run)] == [0o600] * 2


@needs_linux_5_13
@both_kinds
def test_files_that_change_before_mpi_starts(site, tmp_path, build_id):
    prepare(site, tmp_path, build_id=build_id)
    run = site.profile(tmp_path, 1, *AS_A_USER, "./app", "early", CHANGES["rebuilt"])
    assert steps(run.summary) == BOTH


@needs_linux_5_13
def test_a_plugin_that_is_deleted_used_and_closed(site, tmp_path):
    prepare(site, tmp_path, linked=False)
    run = site.profile(tmp_path, 2, *AS_A_USER, "./app", "plugin", "rm libpart.so")
    assert steps(run.summary) == BOTH
    assert len(copies(run)) == 1


def test_a_closed_plugin_is_let_go(site, tmp_path):
    prepare(site, tmp_path, linked=False)
    run = site.profile(tmp_path, 1, "./app", "plugin", "true")
    assert steps(run.summary) == BOTH
    assert run.printed() == {"still_mapped": [0]}
    assert not copies(run)


def test_a_job_that_aborts(site, tmp_path):
    prepare(site, tmp_path)
    run = site.profile(tmp_path, 1, "./app", "abort", CHANGES["rebuilt"], status=3)
    assert steps(run.report()) == BOTH


def test_a_job_that_is_still_running(site, tmp_path):
    prepare(site, tmp_path)
    command = site.profiled(2, "--dir", "run", "./app", "stay", CHANGES["deleted"])
    job = site.start(command, tmp_path)
    run = Run(site, tmp_path / "run")
    try:
        deadline = time.monotonic() + HANG_SECONDS
        while not (len(copies(run)) == 2 and steps(run.report()) == BOTH):
            assert time.monotonic() < deadline and job.poll() is None
            time.sleep(0.2)
    finally:
        (tmp_path / "end").touch()
        site.finish(job)


def test_copies_keep_to_the_size_limit(site, tmp_path):
    prepare(site, tmp_path)
    run = site.profile(tmp_path, 1, "./app", "late", CHANGES["rebuilt"],
                       variables={"MPIPROF_MAX_SIZE": "8K"})
    assert not copies(run)
    assert len(run.warnings("was rebuilt")) == 2
    assert all("+0x" in function for function, _, _ in steps(run.summary))


@both_kinds
def test_a_rebuild_after_the_job_gives_no_names(site, tmp_path, build_id):
    install(site, tmp_path, "old", build_id)
    run = site.profile(tmp_path, 1, "--merge", "off", "./app", "late", "true")
    install(site, tmp_path, "new", build_id)
    site.command("merge", run.folder)
    assert all("+0x" in function for function, _, _ in steps(run.summary))
    assert len(run.warnings("was rebuilt")) == 2
    install(site, tmp_path, "old", build_id)
    site.command("merge", run.folder)
    assert steps(run.summary) == BOTH


def test_a_debug_file_of_another_build_is_not_used(site, tmp_path):
    prepare(site, tmp_path, build_id="none")
    site.execute(["objcopy", "--only-keep-debug", "new/app", "app.debug"], tmp_path)
    site.execute(["strip", "--strip-debug", "app"], tmp_path)
    run = site.profile(tmp_path, 1, "./app", "late", "true")
    assert ("old_app", None, "app") in steps(run.summary)


@both_kinds
def test_programs_in_containers(site, tmp_path, build_id):
    """Each rank has files of its own at the same paths, which the others cannot see."""
    if subprocess.run(["unshare", "--mount", "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("needs to make a mount namespace")
    (tmp_path / "opt").mkdir()
    parts = []
    for age in "old", "new", "odd":
        install(site, tmp_path / age, age, build_id)
        parts.append(site.launcher(
            1, "unshare", "--mount", "sh", "-c", f'mount --bind {age} opt && exec "$@"', "sh",
            site.mpiprof, "run", "--dir", "run", "opt/app", "late", "true"))
    site.execute(joined(joined(*parts[:2]), parts[2]), tmp_path)
    run = Run(site, tmp_path / "run")
    assert steps(run.summary) == {(f"{age}_{part}", LINE, module) for age in ("old", "new", "odd")
                                  for part, module in (("app", "app"), ("lib", "libpart.so"))}
    assert not run.warnings("no names") and not copies(run)
