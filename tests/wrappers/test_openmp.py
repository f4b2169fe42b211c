"""OpenMP's constructs are recorded alike on both runtimes, as the programs count them."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest

from harness import PROGRAMS, Run, assert_all_linked, both_mappings, line_of

# Sleeping threads get on with fewer cores than there are threads.
VARIABLES = {"OMP_WAIT_POLICY": "passive", "OMP_CANCELLATION": "true", "KMP_WARNINGS": "off"}
DELAY_NS = 40e6
BARRIERS = "omp barrier", "omp implicit barrier"

pytestmark = pytest.mark.unsanitized("the runtimes are not built for it")
both_runtimes = pytest.mark.parametrize("compiler", ["gcc", "clang"])


def program(site, compiler, *more):
    return site.build("openmp.c", "-fopenmp", *more, "-latomic", compiler=compiler)


def profile(site, folder, *command, status=0, **variables):
    return site.profile(folder, 1, *command, variables={**VARIABLES, **variables}, status=status)


def threads_of(run):
    """Each thread's events, once they are seen to keep the order that the format promises."""
    threads = defaultdict(list)
    for event in run.dump("events"):
        event.update(enter=int(event["enter_ns"]), exit=int(event["exit_ns"]),
                     flags=event["flags"].split())
        threads[int(event["thread"])].append(event)
    for events in threads.values():
        whole = [event for event in events if "part" not in event["flags"]]
        assert [event["exit"] for event in whole] == sorted(event["exit"] for event in whole)
        calls = [event for event in whole if event["kind"] not in ("construct", "overhead")]
        assert all(first["exit"] <= then["enter"] for first, then in zip(calls, calls[1:]))
    return threads


def calls_in_events(threads):
    return sum(int(event["calls"]) for events in threads.values() for event in events
               if event["name"].startswith("omp "))


def calls_by_program(run, workers):
    """Without tasks. A share has two calls, and each worker is idle once more at the end."""
    counts = Counter({name: values[0] for name, values in run.printed().items()})
    acquired = counts["criticals"] + counts["locks"] + counts["ordereds"]
    return 2 * counts["shares"] + counts["barriers"] + 2 * acquired + workers


def assert_counts(run, team_size, summary=None):
    """A barrier counts once for its whole team."""
    found = Counter()
    for row in (summary or run.summary)["constructs"]:
        found[row["construct"]] += row["count"]
    counts = Counter({name: values[0] for name, values in run.printed().items()})
    assert +found == +Counter({
        "omp parallel": counts["regions"], "omp barrier": counts["barriers"] / team_size,
        "omp critical": counts["criticals"], "omp lock": counts["locks"],
        "omp ordered": counts["ordereds"], "omp task": counts["tasks"],
        "omp taskwait": counts["taskwaits"]})


@both_runtimes
@pytest.mark.parametrize("mode, more", [("trace", []), ("profile", ["early pool"])])
def test_every_construct_is_counted(site, tmp_path, compiler, mode, more):
    run = profile(site, tmp_path, "--mode", mode, program(site, compiler), "every", *more)
    assert run.printed()["tasks"][0] > 600
    assert_counts(run, 3)
    if mode == "trace":
        assert len(threads_of(run)) == 3


def test_gcc_s_calls_of_llvm_s_runtime_count_once(site, tmp_path):
    libraries = site.execute(["ldd", program(site, "clang")]).stdout.split()
    (runtime,) = [word for word in libraries if "/libomp" in word]
    run = profile(site, tmp_path, program(site, "gcc", runtime, "-Wl,--no-as-needed"), "nested")
    assert calls_in_events(threads_of(run)) == calls_by_program(run, workers=3)


def test_fortran(site, tmp_path):
    run = profile(site, tmp_path, site.build("openmp.f90", "-fopenmp"))
    assert run.printed()["regions"] == [7]
    assert_counts(run, 3)


@both_runtimes
def test_reductions_copies_and_cancellation_work_as_ever(site, tmp_path, compiler):
    run = profile(site, tmp_path, program(site, compiler), "unusual")
    assert sum(row["count"] for row in run.summary["constructs"]
               if row["construct"] == "omp parallel") == 5
    assert [events[-1]["name"] for events in threads_of(run).values()] == [
        "MPI_Finalize", "omp idle", "omp idle"]


@both_runtimes
def test_each_wait_names_its_cause(site, tmp_path, compiler):
    threads = threads_of(profile(site, tmp_path, program(site, compiler), "delays"))
    events = {event["event"]: event for each in threads.values() for event in each}
    region = str(line_of("openmp.c", "the region of delays"))
    waits = Counter()
    for event in events.values():
        if event["function"] != "delays" or not event["cause"]:
            continue
        cause, cause_ns = events[event["cause"]], int(event["cause_ns"])
        assert cause_ns <= min(event["exit"], cause["exit"])
        if event["name"] in BARRIERS and "until_task" not in event["flags"]:
            assert cause["enter"] <= cause_ns and cause["cause"] in ("", cause["event"])
        # Threads that are slow to wake up make other waits, of any length.
        if cause["thread"] == "0" or event["name"] == "omp taskwait":
            waits[event["name"], cause["name"]] += cause_ns - event["enter"] > 0
        if event["name"] in ("omp idle", "omp implicit barrier"):
            assert event["line"] == region
    assert waits["omp idle", "omp fork"] == 2
    assert waits["omp barrier", "omp barrier"] >= 2
    assert waits["omp critical", "omp release"] == 1
    assert waits["omp implicit barrier", "omp taskwait"] == 1
    assert waits["omp taskwait", "omp implicit barrier"] == 1
    assert waits["omp implicit barrier", "omp implicit barrier"] == 2

    (task,) = [event for event in events.values() if event["name"] == "omp task"]
    assert task["exit"] - task["enter"] >= DELAY_NS
    finalize = threads[0][-1]
    for worker in threads[1], threads[2]:
        assert (worker[0]["name"], worker[0]["enter"]) == ("omp idle", 0)
        assert (worker[-1]["name"], worker[-1]["exit"]) == ("omp idle", finalize["exit"])
        assert worker[-1]["enter"] == threads[0][-2]["exit"] == worker[-2]["exit"]
    assert [event["flags"] for event in threads[0] if event["name"] == "omp critical"] == [
        ["in_team", "holding"]]


@both_runtimes
def test_workers_keep_their_numbers_as_threads_come_and_go(site, tmp_path, compiler):
    run = profile(site, tmp_path, program(site, compiler), "nested")
    threads = threads_of(run)
    assert sorted(threads) == [0, 1, 2, 3]
    assert calls_in_events(threads) == calls_by_program(run, workers=3)
    assert_counts(run, 2)
    samples = run.dump("samples")
    assert {"0"} < {sample["thread"] for sample in samples} <= set("0123")
    assert not [sample for sample in samples if "run_share" in sample["stack"]]


def test_spinning_is_no_work(site, tmp_path):
    """libgomp would not spin with more threads than cores."""
    run = profile(site, tmp_path, program(site, "clang"), "delays", OMP_WAIT_POLICY="active",
                  KMP_USE_YIELD="0")
    cpu_ns = Counter()
    for sample in run.dump("samples"):
        cpu_ns[sample["kind"]] += int(sample["cpu_ns"])
    assert cpu_ns["sync"] > cpu_ns["application"]


@both_runtimes
def test_short_calls_are_folded(site, tmp_path, compiler):
    run = profile(site, tmp_path, program(site, compiler), "tiny")
    assert_counts(run, 2)
    threads = threads_of(run)
    assert calls_in_events(threads) > 200_000 > 10 * sum(map(len, threads.values()))


@both_runtimes
def test_mpi_calls_end_a_fold_and_keep_their_links(site, tmp_path, compiler):
    run = profile(site, tmp_path, program(site, compiler), "mixed")
    assert_all_linked(run, 400)
    assert run.counts()["MPI_Test"] == 800
    assert run.counts()["MPI_Barrier"] == 1
    assert not [site for site in run.summary["sites"] if "src/wrappers" in (site["file"] or "")]
    assert calls_in_events(threads_of(run)) == calls_by_program(run, workers=1)


@both_runtimes
def test_pauses_callbacks_and_children_are_left_out(site, tmp_path, compiler):
    run = profile(site, tmp_path, program(site, compiler), "unrecorded")
    assert run.printed()["regions"] == [3]
    assert_counts(run, 2)


@both_mappings
def test_a_killed_run_has_its_totals_and_its_idle_workers(site, tmp_path, mapping):
    run = profile(site, tmp_path, "--mapping", mapping, program(site, "gcc"), "killed", status=None)
    assert_counts(run, 3, run.report())
    threads = threads_of(run)
    assert calls_in_events(threads) == calls_by_program(run, workers=2)
    assert threads[1][-1]["name"] == threads[2][-1]["name"] == "omp idle"


def test_a_worker_may_exit(site, tmp_path):
    run = profile(site, tmp_path, program(site, "gcc"), "exits", status=3)
    assert threads_of(run)[0][-1]["name"] == "omp implicit barrier"


@both_runtimes
def test_a_call_of_mpi_that_never_returns_ends_with_its_share(site, tmp_path, compiler):
    run = profile(site, tmp_path, program(site, compiler), "abandons")
    assert_counts(run, 2)
    assert calls_in_events(threads_of(run)) == calls_by_program(run, workers=1)


def test_describing_a_library_is_not_the_program_s_work(site, tmp_path):
    run = profile(site, tmp_path, program(site, "gcc"), "many_mappings")
    assert run.summary["kernel"]
    assert "maps" not in [row["target"] for row in run.summary["kernel"]]


def test_deep_tasks_take_little_more_of_the_stack(site, tmp_path):
    command = program(site, "gcc"), "deep"
    bare = Run(site, None, site.execute(site.launcher(1, *command))).printed()["stack_kib"]
    run = profile(site, tmp_path, *command)
    assert run.printed()["stack_kib"][0] - bare[0] < 64
    assert run.warnings("nested 100 deep")


def test_each_copy_of_libgomp_gets_its_own_calls(site, tmp_path):
    """Wheels rename their copy, and the name by which their modules ask for it."""
    plugin = site.build("openmp_plugin.c", "-fopenmp", "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN")
    (runtime,) = [word for word in site.execute(["ldd", plugin]).stdout.split()
                  if "/libgomp" in word]
    for letter in "xy":
        name = f"libgom{letter}.so.1"
        for original, copy in (Path(runtime), name), (plugin, f"{letter}.so"):
            (tmp_path / copy).write_bytes(
                original.read_bytes().replace(b"libgomp.so.1", name.encode()))
    run = profile(site, tmp_path, site.build("openmp_plugin.c", "-DHOST"), "./x.so", "./y.so",
                  plugin)
    assert run.printed()["regions"] == [30]
    assert_counts(run, 2)
    assert calls_in_events(threads_of(run)) == calls_by_program(run, workers=1)


@pytest.mark.parametrize("place", ["program", "library", "preloaded", "variable"])
def test_another_ompt_tool_goes_first(site, tmp_path, place):
    tool = site.build("ompt_tool.c", "-shared", "-fPIC", name="tool.so", with_mpi=False)
    more = {"program": [PROGRAMS / "ompt_tool.c"], "library": ["-Wl,--no-as-needed", tool]}
    variables = {"preloaded": {"LD_PRELOAD": str(tool)},
                 "variable": {"OMP_TOOL_LIBRARIES": str(tool)}}
    run = profile(site, tmp_path, program(site, "clang", *more.get(place, [])), "mixed",
                  **variables.get(place, {}))
    assert run.printed()["seen"] == [3]
    assert run.warnings("takes only one OMPT tool")


@both_runtimes
def test_it_can_be_turned_off(site, tmp_path, compiler):
    run = profile(site, tmp_path, "--threads", "off", program(site, compiler), "every")
    assert [event["kind"] for event in run.dump("events")] == ["life", "life"]
