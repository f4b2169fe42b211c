"""Faults among threads in real runs, against the programs' own timers."""

import json

import pytest

from harness import assert_causes_add_up, line_of

pytestmark = [pytest.mark.alone, pytest.mark.unsanitized("the runtimes are not built for it")]

UNBOUND = {"OMPI_MCA_hwloc_base_binding_policy": "none",
           "PRTE_MCA_hwloc_default_binding_policy": "none", "I_MPI_PIN": "0"}
# Left to itself, the kernel may keep two threads that wake each other on one core.
SPREAD = {**UNBOUND, "OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}
FAULTS = {"uneven": ("uneven_loop", "thread_barrier"), "serial": ("serial_code", "thread_idle"),
          "critical": ("contention", "thread_lock"), "lock": ("contention", "thread_lock"),
          "tasks": ("uneven_tasks", "thread_barrier")}
CASES = [(compiler, "active", scenario) for compiler in ("gcc", "clang", "gfortran")
         for scenario in FAULTS if (compiler, scenario) != ("gfortran", "lock")]
CASES += [("gcc", "passive", "uneven"), ("gcc", "passive", "lock"), ("clang", "passive", "serial")]


def source_for(compiler):
    return "thread_faults.f90" if compiler == "gfortran" else "thread_faults.c"


def profile(site, folder, compiler, scenario, policy="active", ranks=1):
    program = site.build(source_for(compiler), "-fopenmp",
                         compiler="clang" if compiler == "clang" else None)
    return site.profile(folder, ranks, program, scenario,
                        variables={**(SPREAD if ranks == 1 else UNBOUND),
                                   "OMP_WAIT_POLICY": policy})


def timers_of(run):
    return json.loads(run.done.stdout)


def predict(run, *change):
    return json.loads(run.site.command("whatif", run.folder, *change, "--format", "json").stdout)


def losses(summary):
    """The findings that advise something, apart from those on the machine and on hot spots."""
    return [finding for finding in summary["findings"]
            if finding["saving_s"] and finding["kind"] not in ("machine", "hot_spot")]


@pytest.mark.parametrize("compiler, policy, scenario", CASES)
def test_a_planted_fault_is_named_and_measured(site, tmp_path, compiler, policy, scenario):
    run = profile(site, tmp_path, compiler, scenario, policy)
    truth, summary = timers_of(run), json.loads(site.command(
        "report", run.folder, "--format", "json").stdout)
    work_s = truth["innocent"] + sum(truth["planted"])
    kind, wait_kind = FAULTS[scenario]
    assert_causes_add_up(summary)
    assert summary["efficiency"]["parallel"] == pytest.approx(work_s / 2 / truth["run"], abs=0.03)
    assert wait_kind in [row["kind"] for row in summary["waits"] if row["time_s"] > 0.1]
    assert summary["blame"][0]["function"].endswith("planted")
    first = losses(summary)[0]
    assert (first["kind"], first["name"]) == (kind, summary["blame"][0]["function"])
    # Mended, the program shares the planted work evenly.
    lost_s = max(truth["planted"]) - sum(truth["planted"]) / 2
    lost_s = {"critical": sum(truth["planted"]) / 2, "lock": sum(truth["planted"]) / 2,
              "tasks": sum(truth["planted"]) * (4 / 4.5 - 1 / 2)}.get(scenario, lost_s)
    assert first["saving_s"] == pytest.approx(lost_s, rel=0.1)
    if scenario in ("uneven", "critical", "lock"):
        source = source_for(compiler)
        assert f"{source}:{line_of(source, f'mark: {scenario}')}" in first["text"]


@pytest.mark.parametrize("compiler", ["gcc", "clang", "gfortran"])
def test_even_threads_get_no_advice(site, tmp_path, compiler):
    run = profile(site, tmp_path, compiler, "none")
    truth = timers_of(run)
    assert run.summary["efficiency"]["parallel"] == pytest.approx(
        truth["innocent"] / 2 / truth["run"], abs=0.03)
    assert not losses(run.summary)
    assert predict(run, "--threads", "8")["saving_s"] == pytest.approx(
        truth["innocent"] * (1 / 2 - 1 / 8), rel=0.1)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_tiny_regions_are_to_be_merged(site, tmp_path, compiler):
    run = profile(site, tmp_path, compiler, "tiny")
    first = losses(run.summary)[0]
    assert first["kind"] == "tiny_regions"
    assert f"thread_faults.c:{line_of('thread_faults.c', 'mark: tiny')}" in first["text"]


def test_speeding_up_a_function_on_any_thread(site, tmp_path):
    run = profile(site, tmp_path, "gcc", "uneven")
    longest_s = max(timers_of(run)["planted"])
    for name in "planted", "uneven":
        around_s = timers_of(run)["innocent"] / 2 if name == "uneven" else 0
        assert predict(run, "--speedup", f"{name}=2")["saving_s"] == pytest.approx(
            (longest_s + around_s) / 2, rel=0.1)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_two_callers_share_a_loop_that_asks_the_runtime_for_the_time(site, tmp_path, compiler):
    program = site.build("shared_loop.c", "-fopenmp",
                         compiler="clang" if compiler == "clang" else None)
    run = site.profile(tmp_path, 1, program, variables={**SPREAD, "OMP_WAIT_POLICY": "active"})
    truth = {name: values[0] for name, values in run.printed().items()}
    summary = json.loads(site.command("report", run.folder, "--format", "json").stdout)
    assert summary["efficiency"]["parallel"] == pytest.approx(
        truth["worked"] / 2 / truth["run"], abs=0.03)
    totals = {row["name"]: row["total_s"] for row in summary["functions"]}
    assert totals["omp_get_wtime"] > totals.get("[OpenMP runtime]", 0)
    lines = site.command("export", run.folder, "--format", "folded", "-o", "-").stdout.splitlines()
    assert not [line for line in lines if "start_thread" in line and ";sweep" in line]
    truth["main"] = truth["even"] + truth["uneven"]
    for name in "even", "uneven", "main":  # By CPU time, since time without a core has no stack.
        assert totals[name] == pytest.approx(truth[name], rel=0.1)
        folded_ns = sum(int(line.rsplit(" ", 1)[1]) for line in lines if f";{name};" in line)
        assert folded_ns / 1e9 == pytest.approx(truth[name], rel=0.1)
    assert predict(run, "--speedup", "uneven=2")["saving_s"] == pytest.approx(
        truth["uneven"] * 4 / 5 / 2, rel=0.15)


def test_a_rank_that_sleeps_in_a_join_is_late_because_of_the_thread(site, tmp_path):
    run = profile(site, tmp_path, "gcc", "joined", ranks=2)
    planted_s = sum(timers_of(run)["planted"])
    blame = run.summary["blame"][0]
    assert (blame["function"], blame["ranks"]) == ("planted", [1])
    assert blame["caused_wait_s"] == pytest.approx(planted_s, rel=0.1)
    assert losses(run.summary)[0]["name"] == "planted"
    assert predict(run, "--speedup", "planted=2")["saving_s"] == pytest.approx(
        planted_s / 2, rel=0.1)


def test_threads_cannot_be_predicted_without_parallel_regions(site, tmp_path):
    run = profile(site, tmp_path, "gcc", "joined")
    refusal = site.command("whatif", run.folder, "--threads", "4", status=1)
    assert "OMP_NUM_THREADS" in refusal.stderr
    for count in "0", "two", "1.5":
        refusal = site.command("whatif", run.folder, "--threads", count, status=2)
        assert "--threads" in refusal.stderr
