"""Measures again where a hypervisor has spoilt a test that needs its cores.

A virtual machine can lose a core for 100 ms at a time. That changes what the job does, so no
tolerance could allow for it. Such a test must still meet all of its assertions in one run. It fails
at once if the kernel reports no stolen time, or if a job hangs or ends with the wrong status.
"""

import os
import subprocess
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

MAX_RUNS = 8
MIN_STOLEN_S = 0.05
STEAL_COLUMN = 8

stolen_from_fixture_s = {}
spoilt = []


def stolen_since_boot_s():
    return int(Path("/proc/stat").read_text().split()[STEAL_COLUMN]) / os.sysconf("SC_CLK_TCK")


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef):
    before_s = stolen_since_boot_s()
    yield
    if fixturedef.scope == "module":
        stolen_from_fixture_s[fixturedef.argname] = stolen_since_boot_s() - before_s


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call):
    report = (yield).get_result()
    report.is_final = bool(call.excinfo and call.excinfo.errisinstance(
        (pytest.fail.Exception, subprocess.TimeoutExpired)))


def run_once(item, nextitem):
    """The test's reports, and whether they are of a failure that stolen time may explain."""
    before_s = stolen_since_boot_s()
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    stolen_s = max([stolen_since_boot_s() - before_s,
                    *(stolen_from_fixture_s.get(name, 0) for name in item.fixturenames)])
    failed = [report for report in reports if report.failed]
    return reports, failed and stolen_s >= MIN_STOLEN_S and not any(
        report.is_final for report in failed)


def pytest_runtest_protocol(item, nextitem):
    if not item.get_closest_marker("alone"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for run in range(1, MAX_RUNS + 1):
        reports, is_spoilt = run_once(item, nextitem)
        if not is_spoilt or run == MAX_RUNS:
            break
        spoilt.extend(report for report in reports if report.failed)
        item.session._setupstate.teardown_exact(item.session)  # The module's jobs run again too.
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for report in spoilt:
        reason = report.longrepr.reprcrash.message.partition("\n")[0]
        terminalreporter.write_line(f"run again after stolen time: {report.nodeid}: {reason:.80}")
