"""Runs the commands that the README, the docs and the manual pages show, as they stand there."""

import os
import re
import shutil
import sys

import pytest

from harness import ROOT, Run

pytestmark = [pytest.mark.usefixtures("system_mpi", "open_mpi"),
              pytest.mark.unsanitized("the pages' compiler lines have no sanitizer")]

# Building, testing and measuring mpiprof itself is what scripts/ and bench/ are for.
OWN_UPKEEP = re.compile(
    r"^(scripts/|autoreconf|\.\./configure|make |python3 -m pytest|np[mx] |node |spack |module )"
    r"|bench/", re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Programs of other packages. srun's options are Slurm's business.
STAND_INS = {
    "srun": 'while [ "${1#-}" != "$1" ]; do shift; done; exec mpirun -n 2 "$@"',
    "flamegraph.pl": "grep -c forces",
    "configure": 'test -f "${1#--with-mpe=}/include/mpe.h"',
}

# The runs that a page's transcripts are of: ranks, program and arguments.
RUNS = {
    "n2.mpiprof": (2, "relay.c", 8, 0.002),
    "n4.mpiprof": (4, "relay.c", 8, 0.002),
    "shared.mpiprof": (2, "two_callers.c"),
    "relay.mpiprof": (3, "relay.c", 8, 0.002),
    "queues.mpiprof": (2, "queues.c", "sleep"),
    "slow.mpiprof": (2, "stages.c", "barrier", 0.2, 0.01, 0),
}


def commands_in_markdown(text):
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "sh" and not OWN_UPKEEP.search(block):
            # A loop, or a line that is continued, is one command.
            yield from re.findall(r"^[^#\s].*(?:\n(?: .*|done$))*", block, re.MULTILINE)
        elif not language:
            yield from re.findall(r"^\$ (.*)", block, re.MULTILINE)


def examples_in_manual(text):
    for block in re.findall(r"^\.EX\n(.*?)^\.EE", text, re.MULTILINE | re.DOTALL):
        yield block.replace(r"\-", "-").replace(r"\&", "").replace(r"\(aq", "'")


@pytest.fixture(scope="module")
def app(site, tmp_path_factory):
    """A program that is just slow enough for samples, and a run of it."""
    program = site.build(ROOT / "examples/particles.c", "-DPARTICLES=1000", "-lm")
    return program, site.profile(tmp_path_factory.mktemp("app"), 2, program).folder


def furnish(site, app, folder, commands):
    """Gives the commands the files that they name and do not make."""
    text = " ".join(commands)
    (folder / "P").symlink_to(site.prefix)
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "app").symlink_to(app[0])
    source = "examples/mpe_states.c" if "mpiprof-mpe" in text else "examples/stages.c"
    (folder / "app.c").symlink_to(ROOT / source)
    for name, script in STAND_INS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    seen = set()
    for made, name in re.findall(r"(--dir |-o |DIR=)?\b([\w-]+\.mpiprof|RUN)\b", text):
        if name in RUNS and name not in seen:
            ranks, source, *arguments = RUNS[name]
            program = site.build(source, linked=True)
            site.profile(folder, ranks, program, *arguments).folder.rename(folder / name)
        elif name not in seen and not made:
            shutil.copytree(app[1], folder / name)
        seen.add(name)


def run_in_order(site, app, folder, commands):
    """In one shell. Returns what each printed."""
    furnish(site, app, folder, commands)
    # Whether a run is slower than a threshold, or short of cores, is up to the machine.
    gated = "3) ;; 1) echo @refused ;; "
    script = "".join(f"echo @@; {line}\ncase $? in 0) ;; {gated * ('--threshold' in line)}"
                     "*) exit 1; esac\n" for line in commands)
    variables = {"PATH": f"{site.prefix}/bin:{folder}:{site.environment['PATH']}",
                 "PKG_CONFIG_PATH": f"{site.prefix}/lib/pkgconfig"}
    done = site.execute(["bash", "-o", "pipefail", "-c", f"exec 2>&1\n{script}"], folder, variables)
    outputs = done.stdout.split("@@\n")[1:]
    for line, output in zip(commands, outputs):
        assert "@refused" not in output or " was short of cores. " in output, (line, output)
        if re.match(r"mpirun |srun ", line):
            assert re.search(r"^mpiprof: .*(ranks? on|is recorded)", output, re.M), (line, output)
    return outputs


def pages_with_commands():
    return [page for page in PAGES
            if page.name != "tutorial.md" and any(commands_in_markdown(page.read_text()))]


@pytest.mark.parametrize("page", pages_with_commands(), ids=os.path.basename)
def test_page(site, app, tmp_path, page):
    run_in_order(site, app, tmp_path, list(commands_in_markdown(page.read_text())))


@pytest.mark.parametrize("page", ["man1/mpiprof.1", "man3/mpiprof.3", "man7/mpiprof-settings.7"])
def test_manual_page(site, app, tmp_path, page):
    """Those of the command are also the examples of each --help."""
    commands = []
    for block in examples_in_manual((site.prefix / "share/man" / page).read_text()):
        source = re.match(r"/\* (\S+) \*/", block)
        if source:
            (tmp_path / source[1]).write_text(block)
        elif not block.startswith("struct"):
            commands += block.splitlines()
    assert commands
    run_in_order(site, app, tmp_path, commands)


def test_the_tutorial_fixes_the_imbalance(site, app, tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text()
    printed = "".join(run_in_order(site, app, tmp_path, list(commands_in_markdown(text))))
    assert re.findall("kinetic energy .*", printed) == re.findall("kinetic energy .*", text)
    source = (ROOT / "examples/particles.c").read_text()
    assert all(line in source for line in re.findall(r"^[-+](    .*)", text, re.MULTILINE))

    def share_of_rank_1(name):
        """In CPU time, which other load does not change."""
        cpu_ns = [0, 0]
        for sample in Run(site, tmp_path / name).dump("samples"):
            cpu_ns[int(sample["rank"])] += int(sample["cpu_ns"]) * (sample["function"] == "forces")
        return cpu_ns[1] / sum(cpu_ns)

    # The pairs are divided 3 to 1 before, and evenly after. Cores differ in speed.
    assert share_of_rank_1("before.mpiprof") > 0.625 > share_of_rank_1("after.mpiprof")


def test_the_notebook_runs(site, app, tmp_path):
    pytest.importorskip("pandas")
    (script,) = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/notebooks.md").read_text(),
                           re.MULTILINE | re.DOTALL)
    shutil.copytree(app[1], tmp_path / "app.mpiprof")
    done = site.execute([sys.executable, "-Bc", script], tmp_path,
                        {"PYTHONPATH": str(site.prefix / "share/mpiprof/python")})
    assert "forces" in done.stdout and "MPI_Allreduce" in done.stdout
