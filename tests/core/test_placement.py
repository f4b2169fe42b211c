import os
import re
import socket
from pathlib import Path

import pytest

from harness import Run, assert_all_linked


def one_cpu_of_each_core():
    def siblings(cpu):
        return Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()

    return sorted({siblings(cpu): cpu for cpu in os.sched_getaffinity(0)}.values())


CPUS = one_cpu_of_each_core()
needs_two_cores = pytest.mark.skipif(len(CPUS) < 2, reason="needs two cores")


def run_with_prefixes(site, folder, prefixes, *command):
    """One rank for each prefix, which is a command that starts the rank."""
    words = [site.tool("mpirun"), "--bind-to", "none"]
    for prefix in prefixes:
        words += ["-n", 1, *prefix, site.mpiprof, "run", "--dir", "run", *command, ":"]
    return Run(site, folder / "run", site.execute(words[:-1], folder))


def run_on(site, folder, *cpus):
    prefixes = [["taskset", "-c", cpu] if cpu is not None else [] for cpu in cpus]
    return run_with_prefixes(site, folder, prefixes, site.build("life.c"), "ring")


@needs_two_cores
def test_ranks_with_a_core_each(site, tmp_path):
    run = run_on(site, tmp_path, CPUS[1], CPUS[0])
    for rank, cpu in zip(run.summary["ranks"], (CPUS[1], CPUS[0])):
        folder = Path(f"/sys/devices/system/cpu/cpu{cpu}")
        assert (rank["host"], rank["cpus"], rank["bound"]) == (socket.gethostname(), str(cpu), True)
        assert rank["packages"] == (folder / "topology/physical_package_id").read_text().strip()
        assert rank["numa_nodes"] == next((node.name[4:] for node in folder.glob("node*")), "0")
    assert run.summary["warnings"] == []


@needs_two_cores
@pytest.mark.parametrize("variable", ["HWLOC_XMLFILE=elsewhere.xml", "HWLOC_SYNTHETIC=core:64 pu:1",
                                      "HWLOC_THISSYSTEM=0"])
def test_a_topology_from_the_environment_does_not_hide_the_binding(site, tmp_path, variable):
    """hwloc takes it for that of another machine, where nothing is bound."""
    sets = 'cpuset="0x{0:x}" complete_cpuset="0x{0:x}" nodeset="0x1" complete_nodeset="0x1"'.format
    cores = "".join(f'<object type="Core" os_index="{cpu}" {sets(1 << cpu)}>'
                    f'<object type="PU" os_index="{cpu}" {sets(1 << cpu)}/></object>\n'
                    for cpu in range(8))
    (tmp_path / "elsewhere.xml").write_text(
        f'<topology version="2.0">\n<object type="Machine" os_index="0" {sets(255)}>\n'
        f'<object type="NUMANode" os_index="0" {sets(255)}/>\n{cores}</object>\n</topology>\n')
    prefixes = [["taskset", "-c", cpu, "env", variable] for cpu in CPUS[:2]]
    run = run_with_prefixes(site, tmp_path, prefixes, site.build("life.c"), "ring")
    assert [(rank["cpus"], rank["bound"]) for rank in run.summary["ranks"]] == [
        (str(cpu), True) for cpu in CPUS[:2]]
    assert run.summary["warnings"] == []


def test_ranks_that_share_a_core(site, tmp_path):
    (warning,) = run_on(site, tmp_path, CPUS[0], CPUS[0]).summary["warnings"]
    assert warning.startswith("Ranks 0-1: ranks share a core")


@needs_two_cores
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < os.cpu_count(), reason="needs every core")
def test_a_rank_that_is_not_bound(site, tmp_path):
    (warning,) = run_on(site, tmp_path, CPUS[0], None).summary["warnings"]
    assert warning.startswith("Rank 1: not bound")


@pytest.mark.alone
def test_clocks_that_are_far_apart(site, tmp_path):
    def shifted(seconds):
        own_user = [] if os.geteuid() == 0 else ["--map-current-user"]
        return ["unshare", *own_user, "--time", "--fork", f"--monotonic={seconds}"]

    if site.execute([*shifted(1), "true"], status=None).returncode:
        pytest.skip("needs time namespaces")
    run = run_with_prefixes(site, tmp_path, [[], shifted(1000), [], shifted(5000)],
                            "--clock", "monotonic", site.build("life.c"), "ring", 150)
    assert_all_linked(run, 600)
    clock = run.summary["clock"]
    assert (clock["domains"], clock["source"]) == (3, "monotonic")
    assert clock["repaired"] < 6 and clock["max_error_s"] < 1
    assert run.summary["run"]["wall_s"] < 1 + max(rank["wall_s"] for rank in run.summary["ranks"])
    assert all(int(row["send_ns"]) <= int(row["recv_ns"]) for row in run.dump("messages"))


def run_teams(site, folder, prefixes, threads, *variables):
    return run_with_prefixes(
        site, folder, [[*prefix, "env", f"OMP_NUM_THREADS={threads}", *variables]
                       for prefix in prefixes], site.build("crowded.c", "-fopenmp"))


@pytest.mark.parametrize("policy", ["active", "passive"])
def test_threads_that_share_a_core(site, tmp_path, policy):
    """With a core for each, the run would take 0.2 s."""
    run = run_teams(site, tmp_path, [["taskset", "-c", CPUS[0]]], 2, f"OMP_WAIT_POLICY={policy}")
    finding = run.summary["findings"][0]
    assert "1 rank on 1 node, 2 threads per rank, " in run.done.stderr
    assert finding["kind"] == "oversubscription"
    assert "Rank 0 has 2 threads on 1 CPU." in finding["text"]
    assert "--cpus-per-task=2" in finding["text"] and "OMP_NUM_THREADS=1" in finding["text"]
    assert 0.1 < finding["saving_s"] < run.summary["run"]["wall_s"] - 0.15


@needs_two_cores
def test_the_threads_of_two_ranks_that_share_two_cores(site, tmp_path):
    both = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}"]
    findings = run_teams(site, tmp_path, [both, both], 2).summary["findings"]
    assert findings[0]["kind"] == "oversubscription" and findings[0]["ranks"] == [0, 1]
    assert "have 4 threads on 2 CPUs." in findings[0]["text"]
    assert not [finding for finding in findings if finding["kind"] == "machine"]


@needs_two_cores
def test_threads_that_the_runtime_binds(site, tmp_path):
    """In MPI_Init the only thread there is has one core."""
    both = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}"]
    run = run_teams(site, tmp_path, [both], 2, "OMP_PROC_BIND=true")
    assert len(re.split("[,-]", run.summary["ranks"][0]["cpus"])) == 2
    assert run.summary["warnings"] == []
