"""Jobs under QEMU, with the library that scripts/check-cross has built for another processor."""

import re
from pathlib import Path

import pytest

from harness import PROGRAMS, Run, assert_all_linked, line_of

EMULATORS = {"aarch64-linux-gnu": "qemu-aarch64", "powerpc64le-linux-gnu": "qemu-ppc64le"}
HARMLESS_CALLS = {"clock_gettime", "getpid", "getrusage", "gettid", "rt_sigprocmask"}


class Machine:
    def __init__(self, site, build, folder):
        self.site, self.folder, self.root = site, folder, build / "root"
        self.library = build / "prefix/lib/libmpiprof.so"
        (self.target,) = [name for name in EMULATORS if (self.root / "usr/lib" / name).exists()]
        self.is_arm = self.target.startswith("aarch64")

    def build(self, source, *flags, name="program", with_mpi=True):
        libraries = self.root / "usr/lib" / self.target
        is_c = Path(source).suffix == ".c"
        mpi = [f"-I{libraries}/openmpi/include", f"-L{libraries}/openmpi/lib", "-lmpi",
               *["-lmpi_mpifh"] * (not is_c)]
        self.site.execute(
            [f"{self.target}-{'gcc' if is_c else 'gfortran'}", "-O2", "-g", "-D_GNU_SOURCE",
             PROGRAMS / source, "-o", name, *flags, *mpi * with_mpi,
             f"-Wl,-rpath-link,{libraries}:{self.root}/lib/{self.target}"], self.folder)
        return self.folder / name

    def profile(self, *command, options=()):
        # Signing by QEMU's own algorithm is many times quicker than by Arm's.
        emulator = [EMULATORS[self.target], *["-cpu", "max,pauth-impdef=on"] * self.is_arm,
                    "-L", self.root, "-E", f"LD_PRELOAD={self.library}", *options]
        done = self.site.execute(
            self.site.launcher(2, *emulator, *command), self.folder,
            {"MPIPROF_DIR": "run", "MPIPROF_MERGE": "off",
             "OMPI_MCA_btl_vader_single_copy_mechanism": "none"})
        run = Run(self.site, self.folder / "run", done)
        self.site.command("merge", run.folder)
        return run


@pytest.fixture
def machine(site, request, tmp_path):
    return Machine(site, request.config.getoption("--emulated").resolve(), tmp_path)


@pytest.mark.parametrize("source, flags", [
    ("same.c", []), ("same.F90", ["-DINTERFACE=77", "-fallow-argument-mismatch", "-w"])])
def test_calls_links_and_lines(machine, source, flags):
    run = machine.profile(machine.build(source, *flags))
    assert_all_linked(run, 7)
    assert run.counts()["MPI_Isend"] == 6
    assert run.rows("sites", "call")["MPI_Alltoallv"]["line"] == line_of(source, "MPI_Alltoallv(")


def test_a_plugin_that_brings_mpi(machine):
    plugin = machine.build("roundabout.c", "-shared", "-fPIC", name="plugin.so")
    run = machine.profile(machine.build("late_loader.c", with_mpi=False), plugin)
    assert run.counts()["MPI_Barrier"] == 20
    assert_all_linked(run, 0)


@pytest.mark.parametrize("flags", [
    [], ["-mbranch-protection=standard"],
    ["-mbranch-protection=pac-ret+leaf", "-fomit-frame-pointer"]
], ids=["plain", "signed", "signed without frame pointers"])
def test_stacks_are_whole_and_the_handler_opens_nothing(machine, flags):
    if flags and not machine.is_arm:
        pytest.skip("only Arm signs return addresses")
    run = machine.profile(machine.build("layers.c", *flags),
                          options=["-d", "strace,tid", "-D", "thread.%d"])
    samples = run.dump("samples")

    def callers(function):
        return {row["stack"].rpartition("main;")[2] for row in samples
                if row["function"] == function}

    chain = "large_frame;variable_frame;repeat;"
    assert callers("leaf") == {chain + "leaf"}
    assert all("main;" in row["stack"] for row in samples if row["function"] == "leaf")
    if machine.is_arm and "-fomit-frame-pointer" not in flags:
        assert callers("bare_leaf") == {chain + "bare_leaf"}
    else:
        assert {stack.split(";")[-2] for stack in callers("bare_leaf")} == {"repeat"}

    traces = "".join(path.read_text(errors="replace") for path in machine.folder.glob("thread.*"))
    handlers = re.findall(r"(?s)\n--- 33 .*? ---(.*?)rt_sigreturn", traces)
    assert len(handlers) > 20
    # A sample in unknown code wakes the helper thread.
    calls = re.findall(r"(?m)^\d+ (\w+)\((?!.*FUTEX_WAKE)", "".join(handlers))
    assert set(calls) <= HARMLESS_CALLS


def test_a_long_call_has_its_callers(machine):
    flags = ["-mbranch-protection=standard"] * machine.is_arm
    run = machine.profile(machine.build("layers.c", *flags))
    folded = machine.site.command("export", run.folder, "--format", "folded", "-o", "-").stdout
    assert re.search("main;meet;MPI_(Barrier|Recv) ", folded)
