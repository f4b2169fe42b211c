"""The programs burn known amounts of CPU time."""

import re
import shutil

import pytest

from harness import line_of

pytestmark = pytest.mark.alone


def about(seconds):
    return pytest.approx(seconds, rel=0.1, abs=0.03)


def sampled(site, *flags):
    return site.build("sampled.c", "-fopenmp", *flags, linked=True)


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-fno-pie", "-no-pie")])
def test_self_and_total_time(site, tmp_path, flags):
    run = site.profile(tmp_path, 1, sampled(site, *flags), "caller")
    functions = run.rows("functions")
    for name, seconds in ("heavy_work", 0.6), ("light_work", 0.3), ("inlined_work", 0.3):
        assert functions[name]["self_s"] == about(seconds)
        assert functions[name]["module"] == "sampled"
        assert functions[name]["file"].endswith("/tests/programs/sampled.c")
        assert functions[name]["line"] == line_of("sampled.c", f"void {name}(void)")
    assert functions["caller"]["self_s"] == about(0)
    assert functions["caller"]["total_s"] == about(1.2)
    assert functions["main"]["total_s"] == about(1.2)

    (rank,) = run.summary["ranks"]
    assert sum(row["self_s"] for row in run.summary["functions"]) == pytest.approx(
        rank["wall_s"] - rank["mpi_s"], rel=0.01)
    assert any(re.search(";main;play;caller;inlined_work$", row["stack"])
               for row in run.dump("samples"))


def test_every_application_thread_is_sampled(site, tmp_path):
    run = site.profile(tmp_path, 1, sampled(site), "threads")
    functions = run.rows("functions")
    assert functions["late_thread"]["self_s"] == about(0.4)
    assert functions["heavy_work"]["self_s"] == about(0.6)
    assert functions["early_thread"]["total_s"] == about(0.6)
    assert functions["light_work"]["self_s"] == about(3 * 0.3)
    assert run.summary["ranks"][0]["threads"] == 5


def test_a_thread_that_stays_in_the_c_library_has_its_callers(site, tmp_path):
    samples = site.profile(tmp_path, 1, sampled(site), "filling").dump("samples")
    stacks = [row["stack"] for row in samples if row["thread"] == "1" and "memset" in row["stack"]]
    assert stacks and all(";fill_memory;" in stack for stack in stacks)


def test_code_that_is_loaded_and_unloaded(site, tmp_path):
    shutil.copy(site.build("plugin.c", "-shared", "-fPIC", name="plugin.so"), tmp_path)
    run = site.profile(tmp_path, 1, sampled(site), "plugin")
    for name in "hidden_work", "plugin_work":
        assert run.rows("functions")[name]["module"] == "plugin.so"
        assert run.rows("functions")[name]["self_s"] == about(0.3)
    assert run.rows("sites", "call")["MPI_Barrier"]["line"] == line_of("plugin.c", "the plugin */")


def test_stripped_code_is_grouped_by_function(site, tmp_path):
    symbols = site.execute(["nm", sampled(site)]).stdout
    (address,) = re.findall(r"^0*([0-9a-f]+) t heavy_work$", symbols, re.MULTILINE)
    site.execute(["strip", sampled(site), "-o", tmp_path / "bare"])
    run = site.profile(tmp_path, 1, "./bare", "caller")
    heavy = run.rows("functions")[f"bare+0x{address}"]
    assert heavy["self_s"] == about(0.6)
    assert heavy["file"] is None


def test_cpp_names_and_exceptions(site, tmp_path):
    run = site.profile(tmp_path, 1, site.build("templates.cpp"))
    advance = run.rows("functions")["physics::Solver<double>::advance(double, char const*)"]
    assert advance["self_s"] == about(0.3)


def test_off_cpu_time_is_placed(site, tmp_path):
    run = site.profile(tmp_path, 1, sampled(site), "sleeping")
    (slept_s,) = run.printed()["slept"]
    place, *queued = [row for row in run.summary["off_cpu"] if row["region"] == "output"]
    assert sum(row["total_s"] for row in (place, *queued)) == about(slept_s)
    assert place["action"] == "sleep"
    assert place["after"] == f"MPI_Barrier (sampled.c:{line_of('sampled.c', 'before the sleep')})"
    assert place["before"] == f"MPI_Comm_rank (sampled.c:{line_of('sampled.c', 'after the sleep')})"
    assert run.rows("functions")["[off-CPU]"]["self_s"] >= 0.9 * slept_s
    assert run.rows("functions")["sleeping"]["self_s"] == about(0.2)


def test_the_sampler_can_be_turned_off(site, tmp_path):
    run = site.profile(tmp_path, 1, "--sample-hz", "0", sampled(site), "sleeping")
    assert run.summary["functions"] == run.dump("samples") == []
    assert run.summary["ranks"][0]["off_cpu_s"] is None
    assert run.counts()["MPI_Barrier"] == 10
