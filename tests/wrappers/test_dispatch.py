"""However a program reaches its MPI, its calls are recorded, or one line says why not."""

import re
import shutil

import pytest

from harness import OVER_TCP, PROGRAMS, Run, assert_all_linked, complaints

AS_LIBRARY = "-shared", "-fPIC"
no_deep_binding = pytest.mark.unsanitized("AddressSanitizer refuses RTLD_DEEPBIND")


def loader(site, scope="RTLD_LOCAL"):
    return site.build("late_loader.c", f"-DSCOPE={scope}", with_mpi=False)


def roundabout(site, *flags):
    return site.build("roundabout.c", *AS_LIBRARY, *flags, name="roundabout.so")


def libmpi(site):
    (path,) = re.findall(r"=> (\S*/libmpi\.so\S*)", site.execute(["ldd", roundabout(site)]).stdout)
    return path


def assert_has_the_barriers(run):
    assert run.counts()["MPI_Barrier"] == 20
    assert not complaints(run.done) and not run.summary["run"]["missed_calls"]
    assert_all_linked(run, 0)


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL",
                                   pytest.param("RTLD_DEEPBIND", marks=no_deep_binding)])
def test_a_plugin_that_brings_mpi(site, tmp_path, scope):
    run = site.profile(tmp_path, 2, loader(site, scope), roundabout(site))
    assert_has_the_barriers(run)
    assert run.rows("sites", "call")["MPI_Barrier"]["module"] == "roundabout.so"


@no_deep_binding
def test_a_plugin_with_deep_binding_in_a_program_that_has_mpi(site, tmp_path):
    program = site.build("late_loader.c", "-DSCOPE=RTLD_DEEPBIND", "-Wl,--no-as-needed")
    assert_has_the_barriers(site.profile(tmp_path, 2, program, roundabout(site)))


@no_deep_binding
@pytest.mark.alone
def test_the_threads_of_such_a_plugin_are_sampled(site, tmp_path):
    plugin = site.build("workers.c", *AS_LIBRARY)
    run = site.profile(tmp_path, 1, loader(site, "RTLD_DEEPBIND"), plugin, "toil")
    assert run.rows("functions")["toil"]["self_s"] == pytest.approx(1, abs=0.05)


@no_deep_binding
@pytest.mark.alone
def test_one_that_its_constructor_starts_is_found(site, tmp_path):
    plugin = site.build("workers.c", *AS_LIBRARY, "-DSTARTS_IN_CONSTRUCTOR")
    run = site.profile(tmp_path, 1, site.build("host.c", "-DSCOPE=RTLD_DEEPBIND"), plugin)
    assert 0 < run.rows("functions")["toil"]["self_s"] < 1.05


@pytest.mark.parametrize("linked", [False, True], ids=["loaded", "linked"])
def test_a_constructor_that_opens_mpi(site, tmp_path, linked):
    library = roundabout(site, "-DOPENS_IN_CONSTRUCTOR")
    program = site.build("late_loader.c", *["-Wl,--no-as-needed", library] * linked, with_mpi=False)
    assert_has_the_barriers(site.profile(tmp_path, 2, program, library))


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_calls_through_a_handle(site, tmp_path, scope):
    assert_has_the_barriers(site.profile(tmp_path, 2, site.tool("python3"), PROGRAMS / "handle.py",
                                         libmpi(site), scope))


def test_a_library_under_a_name_of_its_own(site, tmp_path):
    renamed = shutil.copy(libmpi(site), tmp_path / "libvendor_gnu_123.so.12")
    variables = {"LD_LIBRARY_PATH": str(site.mpi_bin.parent / "lib")}
    assert_has_the_barriers(site.profile(tmp_path, 2, site.tool("python3"), PROGRAMS / "handle.py",
                                         renamed, "RTLD_GLOBAL", variables=variables))


@pytest.mark.alone
def test_calls_that_go_round_the_wrappers_get_no_verdict(site, tmp_path):
    library = roundabout(site, "-DCOPIES_ADDRESS")
    program = site.build("late_loader.c", "-Wl,--no-as-needed", library, with_mpi=False)
    run = site.profile(tmp_path, 2, program, library)
    assert "MPI_Barrier" not in run.counts() and run.summary["run"]["missed_calls"]
    (finding,) = run.summary["findings"]
    assert "no verdict" in finding["text"] and run.summary["efficiency"] is None
    # Rank 1 waits too, if rank 0 loses its core.
    (warning,) = run.warnings(": some MPI calls were not recorded")
    assert warning.startswith(("Rank 0:", "Ranks 0-1:"))
    assert not re.search("healthy|spent waiting", run.done.stderr)


@pytest.mark.parametrize("with_mpi", [True, False])
def test_only_what_exists_seems_to(site, with_mpi):
    program = site.build("probing.c", "-fPIC", "-Wl,--no-as-needed", with_mpi=with_mpi)
    bare = site.execute([program]).stdout
    assert ("MPI_Send 1 1 1" in bare) == with_mpi and " 0 0 0" in bare
    assert site.execute([*site.preloading(site.library), program]).stdout == bare


@pytest.mark.parametrize("beside_mpi", [True, False])
def test_nor_to_a_plugin(site, beside_mpi):
    """An MPI that was loaded locally is out of its sight."""
    plugin = site.build("probing.c", *AS_LIBRARY, with_mpi=False)
    script = "import ctypes, sys; [*map(ctypes.CDLL, sys.argv[1:])][-1].main()"
    command = [site.tool("python3"), "-c", script, *[libmpi(site)] * beside_mpi, plugin]
    bare = site.execute(command).stdout
    assert "MPI_Init 0 0 0" in bare
    assert site.execute([*site.preloading(site.library), *command]).stdout == bare


def other_mpi(site, *flags):
    return site.build("other_mpi.c", *AS_LIBRARY, *flags, name="libmpi_other.so", with_mpi=False)


@pytest.mark.parametrize("way", ["preloaded", "linked", "loaded late"])
def test_an_mpi_without_an_adapter(site, tmp_path, way):
    def user(*flags, **options):
        return site.build("other_mpi.c", "-DUSER", *flags, "-Wl,--no-as-needed", other_mpi(site),
                          with_mpi=False, **options)

    command = {"preloaded": lambda: [site.mpiprof, "run", user()],
               "linked": lambda: [user(*site.link_flags)],
               "loaded late": lambda: [site.mpiprof, "run", loader(site), user(*AS_LIBRARY)]}[way]()
    done = site.execute(site.launcher(2, *command), tmp_path)
    assert sorted(done.stdout.splitlines()) == 2 * ["barrier on 2.5"] + 2 * ["opened with 1"]
    (line,) = done.stderr.splitlines()
    assert re.fullmatch(rf"mpiprof: .*\({other_mpi(site)}\).* no adapter\..*--with-mpi=.*", line)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("damage", ["removed", "of another version", "cut short"])
@pytest.mark.parametrize("language", ["C", "Python"])
def test_an_installation_without_a_usable_adapter(site, tmp_path, damage, language):
    prefix = shutil.copytree(site.prefix, tmp_path / "prefix", symlinks=True)
    for folder in (prefix / "lib/mpiprof/adapters").iterdir():
        if damage == "removed":
            shutil.rmtree(folder)
        elif damage == "cut short":
            (folder / "libmpiprof-mpi.so").write_text("")
        else:
            (folder / "about").write_text("0.0.1" + (folder / "about").read_text())
    command = ([site.build("life.c"), "ring"] if language == "C"
               else [site.tool("python3"), PROGRAMS / "same.py"])
    done = site.execute(site.launcher(2, prefix / "bin/mpiprof", "run", *command), tmp_path)
    assert done.stdout == site.execute(site.launcher(2, *command)).stdout
    (line,) = done.stderr.splitlines()
    assert line.endswith("Running unprofiled.")
    assert ("--with-mpi" in line) == (damage != "cut short")


def test_a_serial_stand_in_beside_the_real_mpi(site, tmp_path):
    """As a sequential solver brings one along into Python."""
    solver = site.build("other_mpi.c", "-DUSER", *AS_LIBRARY, "-O0", "-Wl,--no-as-needed",
                        site.build("other_mpi.c", *AS_LIBRARY, "-DSERIAL", name="libseq.so",
                                   with_mpi=False), name="solver.so", with_mpi=False)
    script = ("import ctypes, sys; solver, parallel = map(ctypes.CDLL, sys.argv[1:]); "
              "solver.start(0, None); parallel.start(0, None)")
    run = site.profile(tmp_path, 2, site.tool("python3"), "-c", script, solver, roundabout(site))
    assert run.done.stdout.count("barrier on 2.5") == 2
    assert_has_the_barriers(run)


@pytest.mark.parametrize("how, children, words",
                         [("one", 1, "two words"), ("several", 2, "nothing")])
def test_spawned_programs_get_a_run(site, tmp_path, how, children, words):
    done = site.execute(site.profiled(1, "--sample-hz=0", site.build("spawner.c"), how), tmp_path,
                        OVER_TCP)
    assert done.stdout == children * f"child with {words}\n" and not complaints(done)
    child, parent = sorted((Run(site, folder) for folder in tmp_path.iterdir()),
                           key=lambda run: "MPI_Send" in run.counts())
    assert child.counts()["MPI_Recv"] == parent.counts()["MPI_Send"] == children
    assert child.summary["run"]["program"] == "spawner" and child.summary["functions"] == []


def test_a_spawned_link_keeps_its_name_and_the_folder_its_place(site, tmp_path):
    """Python finds its virtual environment by that name."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/alias").symlink_to(site.build("spawner.c"))
    site.profile(tmp_path, 1, "sh", "-c", "cd bin; exec ./alias several", variables=OVER_TCP)
    assert Run(site, tmp_path / "run.1").summary["run"]["program"] == "alias"


@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "echo hello; /bin/true; exit 7"], 7), (["bash", "-c", "(echo hello); exit 7"], 7),
    (["/bin/echo", "hello"], 0), (["python3", "-c", "print('hello')"], 0)])
def test_a_program_that_never_opens_mpi(site, tmp_path, command, status):
    done = site.command("run", *command, folder=tmp_path, status=status)
    assert (done.stdout, list(tmp_path.iterdir())) == ("hello\n", [])
    assert re.fullmatch(r"mpiprof: nothing was recorded: .* called MPI_Init .*\n", done.stderr)
    inherited = site.execute([*site.preloading(site.library), *command], tmp_path, status=status)
    assert (inherited.stdout, inherited.stderr) == ("hello\n", "")


@pytest.mark.parametrize("flags, words", [([], "has MPI linked into it"),
                                          (["-static"], "is linked statically")])
def test_a_static_mpi_is_named_once(site, tmp_path, flags, words):
    site.execute(["gcc", "-c", PROGRAMS / "other_mpi.c", "-o", "mpi.o"], tmp_path)
    site.execute(["gcc", "-DUSER", PROGRAMS / "other_mpi.c", "mpi.o", *flags], tmp_path)
    done = site.execute(site.profiled(2, "./a.out"), tmp_path)
    (line,) = done.stderr.splitlines()
    assert words in line and done.stdout.count("barrier") == 2


@pytest.mark.parametrize("starter, words", [
    (["env", "-u", "LD_PRELOAD"], "without the LD_PRELOAD"),
    (["bash", "-c", 'LD_PRELOAD= exec "$0"'], "without the LD_PRELOAD"),
    (["sh", "-c", 'exec "$0"'], "is linked statically")])
def test_a_script_that_loses_the_library(site, tmp_path, starter, words):
    (tmp_path / "plain.c").write_text("int main(void) { return 7; }")
    site.execute(["gcc", "plain.c", *["-static"] * ("static" in words)], tmp_path)
    done = site.command("run", *starter, "./a.out", folder=tmp_path, status=7)
    (line,) = done.stderr.splitlines()
    assert re.match(rf"mpiprof: \S*/a\.out .*{words}", line)


@pytest.mark.parametrize("starter", [
    ["sh", "-c", '"$@"; exit', "sh"], ["env", "A=b"],
    ["python3", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], close_fds=False)"]])
def test_a_script_whose_program_records_is_silent(site, tmp_path, starter):
    run = site.profile(tmp_path, 2, *starter, site.build("life.c"), "ring")
    assert not complaints(run.done)
    assert_all_linked(run, 20)


def test_so_is_one_that_closes_its_descriptors(site, tmp_path):
    done = site.command("run", "--dir", "run", "python3", "-c",
                        "import subprocess, sys; subprocess.run(sys.argv[1:])",
                        site.build("life.c"), "ring", folder=tmp_path)
    assert not complaints(done)
    assert_all_linked(Run(site, tmp_path / "run"), 10)
