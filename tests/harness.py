"""Builds the test programs, and runs them under an installed mpiprof."""

import csv
import io
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests/programs"
HANG_SECONDS = 120
MAPPINGS = "folder", "memory"
# Starts a command that permissions hold back. Root would write all the same.
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
# For spawning. Shared memory does not reach another job, and MPICH over UCX hangs even unprofiled.
OVER_TCP = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
            "MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo",
            "I_MPI_FABRICS": "shm:ofi"}
# Unless told to, Open MPI takes UCX only where there is a fast network.
OVER_UCX = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any",
            "UCX_TLS": "self,sm"}

both_mappings = pytest.mark.parametrize("mapping", MAPPINGS)


class Run:
    """A run's folder, and what its job printed."""

    def __init__(self, site, folder, done=None):
        self.site, self.folder, self.done = site, folder, done

    def report(self):
        return json.loads(self.site.command("report", self.folder, "--format", "json").stdout)

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    def rows(self, name, key="name"):
        return {row[key]: row for row in self.summary[name]}

    def counts(self):
        return {name: row["calls"] for name, row in self.rows("calls").items()}

    def dump(self, table, *options):
        text = self.site.command("dump", self.folder, table, *options).stdout
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def printed(self):
        """The lines of the form `name number...` that the program wrote."""
        values = {}
        # MPICH's launcher reports a killed rank on standard output, under a rule.
        for words in map(str.split, self.done.stdout.partition("\n====")[0].splitlines()):
            values.setdefault(words[0], []).extend(map(float, words[1:]))
        return values

    def own_time_s(self):
        """What a program whose output is compared with a bare run's says on standard error."""
        return float(re.search(r"^timed itself at (\S+)$", self.done.stderr, re.MULTILINE)[1])

    def warnings(self, about):
        return [text for text in self.summary["warnings"] if about in text]


class Site:
    """An installation of mpiprof, and the MPI that it was built for."""

    def __init__(self, prefix, mpi_bin, build_folder, glibc):
        self.prefix, self.mpi_bin, self.build_folder = prefix, mpi_bin, build_folder
        self.is_systems = mpi_bin == Path("/usr/bin")
        self.mpiprof = prefix / "bin/mpiprof"
        self.library = prefix / "lib/libmpiprof.so"
        self.link_flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib",
                           "-lmpiprof"]
        self.runtime_flags = [f"-Wl,{option},{mpi_bin.parent}/lib"
                              for option in ("-rpath", "-rpath-link")]
        # A library takes the glibc of whichever program loads it.
        self.program_flags = []
        if glibc:
            self.runtime_flags.append("-Wl,--disable-new-dtags")
            self.program_flags = [f"-Wl,--dynamic-linker={next(glibc.glob('ld-linux*'))}",
                                  f"-Wl,-rpath,{glibc}"]
        self.environment = {
            **{name: value for name, value in os.environ.items() if "MPIPROF_" not in name},
            "PATH": f"{mpi_bin}:{os.environ['PATH']}",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader",
            "UCX_LOG_FILE": "stderr",
        }
        self.version = self.execute([self.tool("mpirun"), "--version"]).stdout
        self.is_open_mpi = bool(re.search("Open ?(MPI|RTE)", self.version))
        self.built = {}
        self.runtimes = ""

    def sanitize(self, sanitizer):
        """For a build with -fsanitize, whose runtime must be loaded ahead of the C library."""
        if sanitizer == "thread":
            self.runtime_flags.append("-fsanitize=thread")
        else:
            self.runtimes = " ".join(
                self.execute([self.tool("mpicc"), f"-print-file-name={name}"]).stdout.strip()
                for name in ("libasan.so", "libstdc++.so"))
            # Left to start at the first malloc, it can do so inside newlocale, and spoil its lock.
            # The starter must not bring MPI along, which some programs load late.
            starter = self.build("twin.c", "-shared", "-fPIC", "-fsanitize=address",
                                 "-Wl,-z,initfirst,--as-needed", name="starter.so")
            self.environment["LD_PRELOAD"] = self.runtimes = f"{self.runtimes} {starter}"
        # MPI leaks, and programs crash on purpose and bring their own signal stacks.
        tool = f"{sanitizer[0]}san"
        name = f"{tool.upper()}_OPTIONS"
        self.environment[name] = (
            f"{os.environ.get(name, '')}:suppressions={ROOT}/tests/open_mpi.{tool}:detect_leaks=0"
            ":verify_asan_link_order=0:handle_segv=0:use_sigaltstack=0:allocator_may_return_null=1")

    def preloading(self, *libraries):
        return ["env", " ".join([f"LD_PRELOAD={libraries[0]}", *map(str, libraries[1:]),
                                 self.runtimes]).strip()]

    def tool(self, name):
        return self.mpi_bin / name

    def start(self, command, folder=None, variables=None):
        return subprocess.Popen(
            [str(word) for word in command], cwd=folder, start_new_session=True,
            env={**self.environment, **(variables or {})},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def finish(self, process, status=0):
        try:
            output, errors = process.communicate(timeout=HANG_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGTERM)
            raise
        done = subprocess.CompletedProcess(
            process.args, process.returncode, output.decode(), errors.decode(errors="replace"))
        if status not in (None, done.returncode):
            pytest.fail(f"status {done.returncode}: {done.args}\n{done.stdout}\n{done.stderr}")
        return done

    def execute(self, command, folder=None, variables=None, status=0):
        return self.finish(self.start(command, folder, variables), status)

    def command(self, *arguments, **options):
        return self.execute([self.mpiprof, *arguments], **options)

    def build(self, source, *flags, linked=False, name=None, with_mpi=True, compiler=None):
        """`compiler` takes the place of the one that mpicc would run."""
        key = (source, flags, linked, name, with_mpi, compiler)
        if key not in self.built:
            source = PROGRAMS / source
            wrapper = {".c": "mpicc", ".cpp": "mpicxx"}.get(source.suffix, "mpif90")
            folder = Path(tempfile.mkdtemp(dir=self.build_folder))
            self.execute(
                [self.tool(wrapper) if with_mpi else self.plain_compiler(),
                 "-O2", "-g", "-Wall", "-D_GNU_SOURCE", "-pthread",
                 "-o", name or source.stem, source, *flags, *(self.link_flags if linked else []),
                 "-ldl", *self.runtime_flags, *([] if "-shared" in flags else self.program_flags)],
                folder, self.compiling_with(compiler))
            self.built[key] = folder / (name or source.stem)
        return self.built[key]

    def compiling_with(self, compiler):
        """The variables for a compiler wrapper. Every MPI brings a GCC of its own."""
        if compiler in (None, "gcc", "g++"):
            return {"LD_PRELOAD": ""}
        if not self.is_systems or not shutil.which(compiler):
            pytest.skip(f"needs {compiler} and the system's MPI")
        return {"LD_PRELOAD": "", **dict.fromkeys(
            ["OMPI_CC", "OMPI_CXX", "MPICH_CC", "MPICH_CXX"], compiler)}

    def plain_compiler(self):
        return self.execute([self.tool("mpicc"), "-show"]).stdout.split()[0]

    def launcher(self, ranks, *command):
        return [self.tool("mpirun"), "-n", ranks, *command]

    def profiled(self, ranks, *command):
        return self.launcher(ranks, self.mpiprof, "run", *command)

    def profile(self, folder, ranks, *command, variables=None, status=0):
        """Runs a command under `mpiprof run`, with options for that first if there are any."""
        job = self.profiled(ranks, "--dir", "run", *command)
        done = self.execute(job, folder, variables, status)
        return Run(self, folder / "run", done)


def line_of(source, mark):
    """The number of the one line of a test program that holds `mark`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [index for index, line in enumerate(lines, 1) if mark in line]
    return number


def joined(first, second):
    """One job from two command lines of the launcher."""
    return [*first, ":", *second[1:]]


def complaints(done):
    """The lines from mpiprof, apart from the title of its summary."""
    return [line for line in done.stderr.splitlines()
            if line.startswith("mpiprof: ") and not re.search(r"\d ranks? on \d", line)]


def assert_all_linked(run, messages):
    assert run.summary["run"]["complete"]
    found = run.summary["messages"]
    assert (found["linked"], found["unmatched_sends"], found["unmatched_receives"],
            found["ambiguous"]) == (messages, 0, 0, 0)
    collectives = run.summary["collectives"]
    assert (collectives["incomplete"], collectives["mismatched"]) == (0, 0)
    assert_causes_add_up(run.summary)


def assert_causes_add_up(summary):
    def about(seconds):
        return pytest.approx(seconds, rel=1e-3, abs=1e-5)

    wait_s = sum(row["time_s"] for row in summary["waits"])
    assert sum(rank["wait_s"] for rank in summary["ranks"]) == about(wait_s)
    assert sum(row["caused_wait_s"] for row in summary["blame"]) == about(wait_s)
    assert summary["critical_path"]["length_s"] == about(summary["run"]["wall_s"])
