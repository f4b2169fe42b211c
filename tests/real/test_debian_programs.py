"""Unmodified programs, checked against Open MPI's own counters and the programs' own timers."""

import os
import re
import shutil

import pytest

from harness import assert_all_linked

pytestmark = pytest.mark.usefixtures("system_mpi", "open_mpi")

MELT = "/usr/share/lammps/examples/melt/in.melt"
HPCC_INPUT = "/usr/share/doc/hpcc/examples/_hpccinf.txt"


def monitored_pairs(site, folder, ranks, *command):
    site.execute(site.launcher(ranks, *command), folder, {
        "OMPI_MCA_pml": "ob1,monitoring",
        "OMPI_MCA_pml_monitoring_enable": "2",
        "OMPI_MCA_pml_monitoring_enable_output": "3",
        "OMPI_MCA_pml_monitoring_filename": str(folder / "monitor"),
    })
    text = "".join(path.read_text() for path in folder.glob("monitor.*.prof"))
    return sorted(re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", text, re.MULTILINE))


def test_lammps_messages_equal_open_mpis_counts(site, tmp_path):
    command = "lmp", "-in", MELT, "-log", "none"
    expected = monitored_pairs(site, tmp_path, 4, *command)
    run = site.profile(tmp_path, 4, *command)
    assert len(expected) >= 8
    assert [(row["sender"], row["receiver"], row["bytes"], row["messages"])
            for row in run.dump("matrix")] == expected
    messages = run.summary["messages"]
    assert messages["linked"] == sum(int(pair[3]) for pair in expected)
    assert messages["bytes"] == sum(int(pair[2]) for pair in expected)
    assert messages["unmatched_sends"] == messages["unmatched_receives"] == 0


@pytest.mark.alone
def test_lammps_pair_time(site, tmp_path):
    script = re.sub(r"run\s+250", "run 3000", open(MELT).read())
    (tmp_path / "in.melt").write_text(script)
    run = site.profile(tmp_path, 2, "lmp", "-in", "in.melt", "-log", "none")
    (pair_s,) = re.findall(r"^Pair +\| \S+ +\| (\S+)", run.done.stdout, re.MULTILINE)
    functions = run.rows("functions")
    sampled_s = functions["LAMMPS_NS::PairLJCut::compute(int, int)"]["total_s"] / 2
    # LAMMPS's timer runs on while another process has the core.
    off_cpu_s = sum(rank["off_cpu_s"] for rank in run.summary["ranks"]) / 2
    assert 0.9 * (float(pair_s) - off_cpu_s) <= sampled_s <= 1.1 * float(pair_s)


@pytest.mark.alone
def test_lammps_pair_time_on_the_path_of_a_thinned_trace(site, tmp_path):
    """Its slices are too short to hold more than a few samples."""
    script = re.sub(r"run\s+250", "run 25000", open(MELT).read()).replace(" 0 10", " 0 6")
    (tmp_path / "in.melt").write_text(script)
    run = site.profile(tmp_path, 2, "--max-size=512K", "lmp", "-in", "in.melt", "-log", "none")
    (pair_s,) = re.findall(r"^Pair +\| \S+ +\| (\S+)", run.done.stdout, re.MULTILINE)
    first = run.summary["critical_path"]["functions"][0]
    off_cpu_s = sum(rank["off_cpu_s"] for rank in run.summary["ranks"])
    assert run.summary["estimate"]["thinned"] and "PairLJCut::compute" in first["name"]
    assert 0.8 * (float(pair_s) - off_cpu_s) <= first["time_s"] <= 1.25 * float(pair_s)


def test_hpcc(site, tmp_path):
    shutil.copy(HPCC_INPUT, tmp_path / "hpccinf.txt")
    text = (tmp_path / "hpccinf.txt").read_text()
    for name, value in ("Ns", 400), ("Ps", 1):
        text = re.sub(rf"(?m)^\d+( +{name})$", rf"{value}\1", text)
    (tmp_path / "hpccinf.txt").write_text(text)
    run = site.profile(tmp_path, 2, "hpcc")
    assert "Success=1" in (tmp_path / "hpccoutf.txt").read_text()
    assert "mpiprof: hpcc, 2 ranks" in run.done.stderr
    assert run.counts()["MPI_Cancel"] > 0
    messages = run.summary["messages"]
    assert messages["linked"] > 1000
    assert_all_linked(run, messages["linked"])


WATER = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
STEPS = "nsteps = 200\ndt = 0.001\ncoulombtype = PME\nnstenergy = 50\nld-seed = 1\n"


def test_gromacs_with_threads_gives_the_same_result(site, tmp_path):
    (tmp_path / "topol.top").write_text(WATER)
    (tmp_path / "grompp.mdp").write_text(STEPS)
    site.execute(["gmx", "solvate", "-cs", "-box", 3.2, 3.2, 3.2, "-o", "conf.gro", "-p"], tmp_path)
    site.execute(["gmx", "grompp"], tmp_path)
    command = "gmx_mpi", "mdrun", "-ntomp", 2, "-reprod", "-pin", "off", "-c"
    variables = {"OMP_WAIT_POLICY": "passive", "OMPI_MCA_mpi_yield_when_idle": "1"}
    site.execute(site.launcher(2, *command, "bare.gro"), tmp_path, variables)
    run = site.profile(tmp_path, 2, *command, "profiled.gro", variables=variables)
    assert (tmp_path / "profiled.gro").read_text() == (tmp_path / "bare.gro").read_text()
    assert run.summary["messages"]["linked"] > 1000
    assert_all_linked(run, run.summary["messages"]["linked"])
    assert len({(row["rank"], row["thread"]) for row in run.dump("samples")}) >= 4
    if len(os.sched_getaffinity(0)) < 4:
        kinds = [finding["kind"] for finding in run.summary["findings"]]
        assert "oversubscription" in kinds and "machine" not in kinds
