"""What `make` does in the build folder that holds the prefix. See also scripts/check-dist."""

import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT, Run

pytestmark = pytest.mark.unsanitized("only the build system is in question")


@pytest.fixture(scope="module")
def make(site):
    if not (site.prefix.parent / "config.status").exists():
        pytest.skip("needs a prefix that is inside its build folder")
    return lambda *words: site.execute(["make", "-s", "-C", site.prefix.parent, *words])


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def moved(site, make, tmp_path_factory):
    """A prefix that was staged and then moved. The helpers in it note that they were run."""
    folder = tmp_path_factory.mktemp("install")
    make("install", f"DESTDIR={folder}/stage")
    prefix = folder / "moved"
    (folder / "stage" / site.prefix.relative_to("/")).rename(prefix)
    assert not files_in(folder / "stage")
    for helper in [*prefix.glob("libexec/mpiprof/*"), *prefix.glob("lib/**/mpiprof-merge")]:
        helper.rename(f"{helper}.real")
        helper.write_text('#!/bin/sh\necho >"$0.ran"\nexec "$0.real" "$@"\n')
        helper.chmod(0o755)
    return prefix


def pkg_config(site, prefix, *words):
    variables = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return site.execute(["pkg-config", *words], variables=variables).stdout.split()


def test_destdir_is_all_that_is_written_and_uninstall_empties_it(site, make, tmp_path):
    def state():
        return {path: (site.prefix / path).lstat().st_ctime_ns for path in files_in(site.prefix)
                if "__pycache__" not in path.parts}

    before = state()
    make("install", f"DESTDIR={tmp_path}")
    staged = set(map(str, files_in(tmp_path / site.prefix.relative_to("/"))))
    assert staged >= {"bin/mpiprof", "lib/libmpiprof.so", "lib/libmpiprof.so.0",
                      "include/mpiprof.h", "share/doc/mpiprof/docs/install.md"}
    assert not [name for name in staged if name.endswith(".la")]
    make("uninstall", f"DESTDIR={tmp_path}")
    assert not files_in(tmp_path)
    assert state() == before


def test_a_moved_command_uses_its_own_library_helpers_and_module(site, moved, tmp_path):
    mpiprof = moved / "bin/mpiprof"
    (tmp_path / "link").symlink_to(mpiprof)
    shown = site.execute([tmp_path / "link", "run", "printenv", "LD_PRELOAD", "PYTHONPATH"],
                         variables={"PYTHONPATH": ""}).stdout.split()
    assert shown == [f"{moved}/lib/libmpiprof.so", f"{moved}/share/mpiprof/python"]

    def helpers_run_by(*command):
        site.execute(site.launcher(2, mpiprof, *command), tmp_path)
        notes = list(moved.rglob("*.ran"))
        for note in notes:
            note.unlink()
        return {note.stem for note in notes}

    assert helpers_run_by("run", "--dir", "run", site.build("same.c")) == {
        "mpiprof-placement", "mpiprof-symbols"}
    (tmp_path / "run/symbols").unlink()
    assert helpers_run_by("merge", "run") == {"mpiprof-merge", "mpiprof-symbols"}
    assert {row["function"] for row in Run(site, tmp_path / "run").summary["sites"]} == {"main"}


@pytest.mark.parametrize("package, source", [("mpiprof", "imbalance.c"),
                                             ("mpiprof-mpe", "mpe_states.c")])
def test_moved_pkg_config_files_lead_to_the_moved_libraries(site, moved, package, source):
    flags = pkg_config(site, moved, "--cflags", "--libs", package)
    folders = [re.search("/.*", flag)[0] for flag in flags if "/" in flag]
    assert len(folders) == 3
    assert all(os.path.realpath(folder).startswith(f"{moved}/") for folder in folders)
    program = site.build(moved / "share/doc/mpiprof/examples" / source, *flags)
    loaded = re.findall(r"libmp(?:e|iprof)\.so\S* => (\S+)", site.execute(["ldd", program]).stdout)
    assert f"{moved}/lib/libmpiprof.so.0" in map(os.path.normpath, loaded)
    assert all(path.startswith(f"{moved}/") for path in loaded)


def test_moved_pkg_config_variables_name_the_modules(site, moved):
    (python,) = pkg_config(site, moved, "--variable=pythondir", "mpiprof")
    (fortran,) = pkg_config(site, moved, "--variable=fortran_module", "mpiprof")
    assert (moved / "share/mpiprof/python").samefile(python)
    assert (moved / "include/mpiprof.f90").samefile(fortran)


def test_a_command_copied_alone_falls_back_on_the_configured_prefix(site, make, tmp_path):
    copy = shutil.copy(site.mpiprof, tmp_path)
    assert site.execute([copy, "run", "printenv", "LD_PRELOAD"]).stdout == f"{site.library}\n"


def test_version_names_the_mpi_that_the_launcher_names(site):
    lines = site.command("--version").stdout.splitlines()
    assert re.fullmatch(r"mpiprof \d+\.\d+\.\d+", lines[0])
    parts = {name: value.strip() for name, value in (line.split(":") for line in lines[1:])}
    number = re.search(r"\d+\.\d+(\.\d+)?", site.version)[0]
    assert f"{'Open MPI' if site.is_open_mpi else 'MPICH'} {number}" in parts["MPI"].split(", ")
    libraries = site.execute(["ldd", site.mpiprof]).stdout
    assert (parts["Export to OTF2"] != "no") == bool(re.search("otf2|trace-format2", libraries))
    assert "libmpi" not in libraries


def test_the_tarball_holds_every_tracked_file_and_nothing_that_was_built(make, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git clone")

    def git_files(*options):
        return set(subprocess.check_output(["git", "ls-files", *options], cwd=ROOT,
                                           text=True).splitlines())

    make("distdir", f"distdir={tmp_path}/dist")
    shipped = set(map(str, files_in(tmp_path / "dist")))
    assert git_files() - shipped == {".ci/run", ".gitignore"}
    from_autoreconf = re.compile(r"build-aux/|m4/l|(configure|Makefile.in|aclocal.m4|config.h.in)$")
    assert not {name for name in shipped - git_files("--cached", "--others", "--exclude-standard")
                if not from_autoreconf.match(name)}
