"""Time in the kernel and off the CPU. The programs time their own functions."""

import json
import os
import re

import pytest

from harness import PROGRAMS, line_of

pytestmark = pytest.mark.alone

MEBIBYTE = 1 << 20


def about(seconds):
    return pytest.approx(seconds, rel=0.15, abs=0.04)


def program(site, *flags):
    return site.build("kernel.c", "-pthread", *flags)


def time_of(rows, **wanted):
    return sum(row["total_s"] for row in rows if wanted.items() <= row.items())


def findings_of(run, kind):
    return [finding for finding in run.summary["findings"] if finding["kind"] == kind]


@pytest.mark.unsanitized("a blocked thread's stack ends in its interceptors")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_blocked_time_has_its_function_line_and_file(site, tmp_path, level):
    run = site.profile(tmp_path, 1, program(site, level), "blocks")
    own = {name: values[0] for name, values in run.printed().items()}
    for rows in run.summary["kernel"], run.summary["off_cpu"]:
        assert time_of(rows, function="nap", action="sleep",
                       line=line_of("kernel.c", "nap's call")) == about(own["nap"])
        assert time_of(rows, function="run_child", action="child") == about(own["run_child"])
        assert time_of(rows, function="read_pipe", action="read", target="[pipe]") == about(
            own["read_from_child"])
        assert time_of(rows, function="checkpoint", action="write", target="state.chk",
                       line=line_of("kernel.c", "checkpoint's call")) == about(own["checkpoint"])
        assert time_of(rows, function="doze", action="sleep") == about(own["doze"])

    functions = run.rows("functions")
    for name in "nap", "run_child", "read_from_child", "checkpoint":
        assert functions[name]["total_s"] == about(own[name])
        assert functions[name]["self_s"] == about(0)
    assert functions["[off-CPU]"]["self_s"] - run.summary["ranks"][0]["queued_s"] == about(
        sum(own.values()))

    folded = site.command("export", run.folder, "--format", "folded", "-o", "-").stdout
    assert re.search(r"main;.*read_from_child;read_pipe;.*\[off-CPU\] \d+$", folded, re.MULTILINE)


def test_totals_alone_keep_the_stacks(site, tmp_path):
    run = site.profile(tmp_path, 1, program(site, "-O2"), "named", "state.chk",
                       variables={"MPIPROF_MODE": "profile"})
    assert time_of(run.summary["kernel"], function="checkpoint", target="state.chk") == about(
        run.printed()["checkpoint"][0])


def test_a_helper_that_waits_for_a_file_is_not_idle(site, tmp_path):
    rows = site.profile(tmp_path, 1, program(site, "-O2"), "helper").summary["kernel"]
    assert time_of(rows, function="checkpoint", target="state.chk") > 0.12
    assert not [row for row in rows if row["action"] in ("sleep", "thread")]


def test_the_finding_names_the_function_that_writes_and_its_file(site, tmp_path):
    run = site.profile(tmp_path, 2, program(site, "-O2"), "uneven")
    line = line_of("kernel.c", "checkpoint's call")
    (finding,) = findings_of(run, "off_cpu")
    assert f"in checkpoint (kernel.c:{line}), writing state.chk" in finding["text"]
    assert finding["ranks"] == [1]
    answer = site.command("whatif", run.folder, "--trim", "checkpoint", "--format", "json")
    assert json.loads(answer.stdout)["saving_s"] == about(run.printed()["writing"][0])


@pytest.mark.unsanitized("a blocked thread's stack ends in its interceptors")
def test_the_fortran_runtime_writes_for_its_caller(site, tmp_path):
    os.mkfifo(tmp_path / "state.chk")
    reader = site.start(["sh", "-c", "exec < state.chk; sleep 0.3; wc -c"], tmp_path)
    run = site.profile(tmp_path, 1, site.build("kernel.f90"))
    assert int(site.finish(reader).stdout) == 1600000
    rows = [row for row in run.summary["kernel"] if row["function"].startswith("checkpoint")]
    assert time_of(rows, action="write", target="state.chk") == about(
        run.printed()["checkpoint"][0])


@pytest.mark.unsanitized
def test_python_functions_that_block(site, system_mpi, tmp_path):
    run = site.profile(tmp_path, 1, "/usr/bin/python3", PROGRAMS / "kernel.py")
    rows, own = run.summary["kernel"], run.printed()
    assert time_of(rows, function="nap", action="sleep") == about(own["nap"][0])
    assert time_of(rows, function="read_from_child", target="[pipe]") == about(
        own["read_from_child"][0])


def test_copying_in_the_kernel_has_its_file_and_bytes(site, tmp_path):
    run = site.profile(tmp_path, 1, program(site, "-O2"), "copies")
    rows, own = run.summary["kernel"], run.printed()
    assert time_of(rows, function="load", action="read") == about(own["load"][0])
    assert time_of(rows, function="dump") == about(own["dump"][0])
    if os.uname().machine == "x86_64":
        assert {row["target"] for row in rows if row["action"] in ("read", "write") and
                row["function"] != "copies"} == {"urandom", "field.*.h5"}
    (rank,) = run.summary["ranks"]
    assert rank["read_bytes"] == pytest.approx(64 * MEBIBYTE, abs=20000)
    assert rank["written_bytes"] == pytest.approx(512 * MEBIBYTE, abs=20000)
    assert "64.0 MiB read, 512.0 MiB written" in site.command("report", run.folder).stdout


def test_a_file_name_loses_its_secrets_and_cannot_steer_a_terminal(site, tmp_path):
    name = os.fsdecode(b"\x1b[2J\xff&token=hunter2")
    run = site.profile(tmp_path, 1, program(site, "-O2"), "named", name)
    assert time_of(run.summary["kernel"], target="\x1b[2J\\xff&token=REDACTED") > 0.1
    text = site.command("report", run.folder).stdout + run.done.stderr
    assert "token=REDACTED" in text and "\x1b" not in text
    assert not any(b"hunter2" in path.read_bytes()
                   for path in run.folder.rglob("*") if path.is_file())


@pytest.mark.unsanitized
def test_the_advice_on_page_faults_saves_what_it_says(site, tmp_path):
    run = site.profile(tmp_path, 1, program(site, "-O2"), "churn")
    own = {name: values[0] for name, values in run.printed().items()}
    (rank,) = run.summary["ranks"]
    assert rank["page_faults"] == pytest.approx(own["faults"], abs=2000)
    assert rank["system_s"] == about(own["system"])
    (finding,) = findings_of(run, "page_faults")
    assert "calculate_forces" in finding["text"]

    settings = dict(re.findall(r"(MALLOC_\w+)=(\d+)", finding["text"]))
    (tmp_path / "after").mkdir()
    after = site.profile(tmp_path / "after", 1, program(site, "-O2"), "churn", variables=settings)
    assert after.printed()["faults"][0] < own["faults"] / 20
    assert own["steps"] - after.printed()["steps"][0] == pytest.approx(finding["saving_s"], rel=0.5)
    assert not findings_of(after, "page_faults")


@pytest.mark.unsanitized
def test_memory_that_is_touched_once_gets_no_such_advice(site, tmp_path):
    run = site.profile(tmp_path, 1, program(site, "-O2"), "first_touch")
    assert time_of(run.summary["kernel"], action="page_fault") > 0
    assert not findings_of(run, "page_faults")


@pytest.mark.threaded
def test_stacks_that_change_and_vanish_do_no_harm(site, tmp_path):
    """On a crowded host, every thread of a run may wake before its stack has been read."""
    for attempt in range(10):
        (tmp_path / str(attempt)).mkdir()
        run = site.profile(tmp_path / str(attempt), 1, program(site, "-O2"), "restless")
        stacks = [row["stack"] for row in run.dump("samples") if row["action"] == "sleep"]
        if stacks:
            break
    assert stacks
    true_stack = r"(.*;flit;)?(sleep_deep;)+\w*nanosleep(;\w*(sleep|syscall)\w*)*"
    assert [stack for stack in stacks if not re.fullmatch(true_stack, stack)] == []


@pytest.mark.parametrize("kernel", ["as_it_is", "without_close_range"])
def test_watching_needs_none_of_the_programs_descriptors(site, tmp_path, kernel):
    run = site.profile(tmp_path, 1, program(site, "-O2"), "no_descriptors", kernel)
    assert time_of(run.summary["kernel"], function="nap") == about(run.printed()["nap"][0])
