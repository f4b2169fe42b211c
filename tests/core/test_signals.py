"""A program's signals are what they are without the library, and sampling goes on."""

import re

import pytest

from harness import Run, complaints

WORK_S = 0.3
# A sample also stands for what ran since the one before. That may be a tick of the kernel's, five
# periods after brief sleeps, or the 23 ticks that are left to a timer of the program's own.
SLACK_S, SLACK_AFTER_SLEEPS_S, SLACK_BESIDE_A_TIMER_S = 0.012, 0.03, 0.1
pytestmark = pytest.mark.alone


@pytest.fixture
def signals(site):
    return site.build("signals.c", "-lrt", "-Wl,-z,now")


@pytest.mark.parametrize("arguments", [
    "early_handlers", "late_handlers", "blocks_all", "masked_waits", "sleeps",
    "jumps_out_of_a_sleep", "changes_ids_and_cancels", "times_its_thread", "adopts_orphans",
    *(pytest.param(f"old_thread 1024 {stack}", marks=pytest.mark.unsanitized("frames are larger"))
      for stack in ("", 2048, 8192))])
def test_the_program_sees_no_difference(site, tmp_path, signals, arguments):
    bare = site.execute(site.launcher(1, signals, *arguments.split()), tmp_path)
    run = site.profile(tmp_path, 1, signals, *arguments.split())
    assert run.done.stdout == bare.stdout and not re.search("cut short [1-9]", bare.stdout)
    assert not complaints(run.done) and not run.warnings("sampl")
    work = run.rows("functions")["work"]
    assert work["total_s"] == pytest.approx(
        run.own_time_s(), abs=SLACK_AFTER_SLEEPS_S if arguments == "sleeps" else SLACK_S)
    assert work["self_s"] > 0.9 * work["total_s"]  # The rest is spent reading the clock.


@pytest.mark.parametrize("idle_thread", [[], [1]], ids=["alone", "with an idle thread"])
def test_a_program_that_profiles_itself(site, tmp_path, signals, idle_thread):
    run = site.profile(tmp_path, 1, signals, "profiles_itself", *idle_thread)
    (in_main,), (elsewhere,) = run.printed()["in_main"], run.printed()["elsewhere"]
    assert in_main >= 0.75 * 4 * WORK_S / 0.01
    assert elsewhere <= (0.15 * in_main if idle_thread else 0)
    assert run.rows("functions")["work"]["total_s"] == pytest.approx(
        run.own_time_s(), abs=SLACK_BESIDE_A_TIMER_S if idle_thread else SLACK_S)


@pytest.mark.unsanitized("gprof's handler is not instrumented")
def test_gprof_sees_its_time(site, tmp_path):
    program = site.build("signals.c", "-lrt", "-pg", name="gprofiled")
    done = site.execute(site.profiled(1, "--dir", "run", program, "changes_ids_and_cancels"),
                        tmp_path)
    listing = site.execute(["gprof", "-b", "-p", program], tmp_path).stdout
    (seconds,) = re.findall(r"^ *\S+ +\S+ +(\S+) .* work$", listing, re.MULTILINE)
    assert float(seconds) >= 0.5 * WORK_S
    assert Run(site, tmp_path / "run", done).rows("functions")["work"]["self_s"] > 0
