import re
import shutil
from pathlib import Path

import pytest

from harness import PROGRAMS


def findings(site, program, status=0, before=(), **options):
    """Topic -> "grade: text", with what to do."""
    text = site.execute([*before, site.mpiprof, "doctor", program], status=status, **options).stdout
    found = {}
    for grade, topic, words in re.findall(r"^(\w+) +(\w+) +(.*(?:\n .*)*)", text, re.MULTILINE):
        found[topic] = f"{found.get(topic, '')}{grade}: {' '.join(words.split())}"
    return found


def compile_plainly(site, folder, source, *flags):
    (folder / "plain.c").write_text(source)
    site.execute(["gcc", "plain.c", "-o", "plain", *flags], folder, {"LD_PRELOAD": ""})
    return folder / "plain"


@pytest.mark.unsanitized("ThreadSanitizer builds do not unwind")
@pytest.mark.parametrize("linked", [False, True])
def test_a_sound_program(site, linked):
    found = findings(site, site.build("life.c", linked=linked))
    family = "Open MPI" if site.is_open_mpi else "MPICH"
    assert re.match(rf"ok: \S+ uses {family} \(\S+/libmpi\S+\), and gets the adapter for "
                    rf"{family} [\d.]+$", found["MPI"])
    assert found["Adapters"].startswith("ok") and family in found["Adapters"]
    assert found["Names"].startswith("ok") and found["Sampling"].startswith("ok")


@pytest.mark.parametrize("setting", ["auto", "monotonic"])
def test_the_clock_is_the_one_that_a_run_uses(site, tmp_path, setting):
    program, variables = site.build("life.c"), {"MPIPROF_CLOCK": setting}
    run = site.profile(tmp_path, 1, program, "ring", variables=variables)
    assert f": {run.summary['clock']['source']}," in findings(
        site, program, variables=variables)["Clock"]


def test_an_mpi_without_an_adapter(site, tmp_path):
    other = site.build("other_mpi.c", "-shared", "-fPIC", name="libmpi_other.so", with_mpi=False)
    program = compile_plainly(site, tmp_path, "int main() {}", "-Wl,--no-as-needed", other)
    text = findings(site, program, status=1)["MPI"]
    assert text.startswith("PROBLEM")
    assert all(words in text for words in ("no adapter", "--with-mpi=", str(other)))


def test_another_installation_of_the_same_mpi(site, system_mpi, tmp_path):
    (library,) = re.findall(r"\((\S+)\)", findings(site, site.build("life.c"))["MPI"])
    shutil.copy(library, tmp_path)
    program = compile_plainly(site, tmp_path, "int main() {}", "-Wl,--no-as-needed,-rpath,$ORIGIN",
                              Path(library).name, f"-Wl,-rpath-link,{Path(library).parent}")
    assert re.match(rf"ok: .*\({tmp_path}/.* which is of that family",
                    findings(site, program)["MPI"])


@pytest.mark.parametrize("flags, words", [
    (["-static"], "linked statically"), (["-static-pie"], "linked statically"),
    ([], "has MPI linked into it")])
def test_static_programs_are_refused_and_not_run(site, tmp_path, flags, words):
    source = ('#include <stdio.h>\nint PMPI_Comm_group() { return 0; }\n'
              'int main() { fopen("ran", "w"); }')
    program = compile_plainly(site, tmp_path, source, *flags)
    assert words in findings(site, program, status=1, folder=tmp_path)["MPI"]
    assert not (tmp_path / "ran").exists()


def test_a_program_that_may_load_mpi_late_is_not_run(site, tmp_path):
    source = ('#include <stdio.h>\n__attribute__((constructor)) void f() { fopen("ran", "w"); }\n'
              'int main() {}')
    program = compile_plainly(site, tmp_path, source)
    assert "loads later" in findings(site, program, folder=tmp_path)["MPI"]
    assert not (tmp_path / "ran").exists()
    plugin = site.build("life.c", "-shared", "-fPIC", name="plugin.so")
    assert findings(site, plugin)["MPI"].startswith("ok")


def test_a_missing_library_is_named(site, tmp_path):
    library = compile_plainly(site, tmp_path, "int x;", "-shared", "-Wl,-soname,libgone.so.3")
    program = compile_plainly(site, tmp_path, "int main() {}", "-Wl,--no-as-needed",
                              library.rename(tmp_path / "gone.so"))
    assert "needs libgone.so.3, which is not found" in findings(site, program, status=1)["MPI"]


def test_scripts(site, tmp_path):
    script = tmp_path / "job"
    script.write_text("#!/usr/bin/env -S A=b sh -e\ntouch ran\n")
    assert "is a script for sh." in findings(site, script, folder=tmp_path)["MPI"]
    assert not (tmp_path / "ran").exists()
    script.write_text("#!/no/such/shell\n")
    assert "/no/such/shell, which is not here" in site.command("doctor", script, status=1).stderr


def test_python_is_judged_by_its_mpi4py(site, system_mpi, tmp_path):
    script = tmp_path / "app"
    script.write_text("#!/usr/bin/python3\n")
    assert findings(site, script)["MPI"].startswith("ok: mpi4py uses")
    other = site.build("other_mpi.c", "-shared", "-fPIC", name="libmpi_other.so", with_mpi=False)
    (tmp_path / "mpi4py").mkdir()
    compile_plainly(site, tmp_path, "int x;", "-shared", "-Wl,--no-as-needed", other).rename(
        tmp_path / "mpi4py/MPI.abi3.so")
    found = findings(site, "/usr/bin/python3", status=1, variables={"PYTHONPATH": str(tmp_path)})
    assert found["MPI"].startswith("PROBLEM: mpi4py uses")


@pytest.mark.parametrize("commands, words", [
    ("strip --strip-debug life", "note: Functions have names, but no files"),
    ("strip life", "note: Only exported functions"),
    ("objcopy --only-keep-debug life life.debug; strip life; "
     "objcopy --add-gnu-debuglink=life.debug life", "ok: Debug information"),
])
def test_debug_information(site, tmp_path, commands, words):
    program = shutil.copy(site.build("life.c"), tmp_path)
    site.execute(["sh", "-ec", commands], tmp_path)
    assert findings(site, program)["Names"].startswith(words)


def test_sampling_that_is_forbidden_or_turned_off(site):
    program = site.build("life.c")
    found = findings(site, program, before=["prlimit", "--sigpending=0"])
    assert found["Sampling"].startswith("note: Not allowed")
    found = findings(site, program, variables={"MPIPROF_SAMPLE_HZ": "0", "MPIPROF_MOD": "x"})
    assert "Turned off" in found["Sampling"] and "mean MPIPROF_MODE?" in found["Settings"]


@pytest.mark.parametrize("wanted", ["/proc/absent/run", "file/run"])
def test_a_folder_that_cannot_be_written(site, tmp_path, wanted):
    program = site.build("life.c")
    (tmp_path / "file").touch()
    found = findings(site, program, status=1, folder=tmp_path, variables={"MPIPROF_DIR": wanted})
    assert found["Folder"].startswith(f"PROBLEM: The run cannot be written to {wanted}")
    assert "Folder" not in findings(site, program, folder=tmp_path,
                                    variables={"MPIPROF_DIR": "new/run"})
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("name, status, words", [
    ("absent", 1, "no such file"), (".", 1, "not a program"), ("/dev/null", 1, "not a program"),
    (PROGRAMS / "life.c", 1, "not a program, a script"), ("mpirun", 2, "is a launcher")])
def test_what_is_no_program(site, name, status, words):
    assert words in site.command("doctor", name, status=status).stderr


@pytest.mark.parametrize("size", [3, 63, 64, 1000, -100])
def test_a_cut_file_is_no_program(site, tmp_path, size):
    (tmp_path / "cut").write_bytes(site.build("life.c").read_bytes()[:size])
    assert "not a program" in site.command("doctor", tmp_path / "cut", status=1).stderr


def test_a_moved_prefix_tries_its_own_library(site, tmp_path):
    moved = shutil.copytree(site.prefix, tmp_path / "moved", symlinks=True)
    (moved / "lib/libmpiprof.so").write_text("damaged")
    done = site.execute([moved / "bin/mpiprof", "doctor", site.build("life.c")], status=1)
    assert f"does not load: {moved}/lib/libmpiprof.so" in " ".join(done.stdout.split())
