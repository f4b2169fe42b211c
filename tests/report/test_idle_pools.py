"""The spinning of a library's idle threads is neither work nor a fault."""

import os
from pathlib import Path

import pytest

from harness import Run

pytestmark = [pytest.mark.alone, pytest.mark.threaded,
              pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")]


def flags_for(site, library):
    if library == "TBB":
        return ["-DTBB", "-ltbb"] if site.is_systems and Path("/usr/include/tbb").is_dir() else None
    found = [*site.prefix.parent.glob("openblas/usr/lib/*/*/libopenblas.so.0"),
             *Path("/usr/lib").glob("*/openblas-pthread/libopenblas.so.0")]
    return found and [str(found[0]), f"-Wl,-rpath,{found[0].parent}"]


@pytest.mark.parametrize("library", [
    "OpenBLAS", pytest.param("TBB", marks=pytest.mark.beyond_tsan("TBB is not built for it"))])
def test_a_pool_that_is_mostly_idle(site, tmp_path, library):
    flags = flags_for(site, library) or pytest.skip(f"needs {library}")
    program = site.build("pools.cpp", "-DOMPI_SKIP_MPICXX", *flags)
    two = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    job = site.launcher(1, "--bind-to", "none", "taskset", "-c", two, site.mpiprof, "run",
                        "--dir", "run", program)
    run = Run(site, tmp_path / "run", site.execute(job, tmp_path))
    pool_s, own_s, cpu_s = (run.printed()[name][0] for name in ("pool_s", "own_s", "cpu_s"))
    most_work_s = own_s + pool_s + 0.03
    if cpu_s < most_work_s:
        pytest.skip("the pool had no core to spin on")
    shown_s = sum(row["self_s"] for row in run.summary["functions"] if row["name"] != "[off-CPU]")
    assert own_s * 0.9 < shown_s < most_work_s
    folded = site.command("export", run.folder, "--format", "folded", "-o", "-").stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()
               if "[off-CPU]" not in line) / 1e9 == pytest.approx(shown_s, rel=0.05)
    assert run.summary["ranks"][0]["busy_threads"] == 1
    findings = run.summary["findings"]
    assert {finding["kind"] for finding in findings} <= {"verdict", "machine", "hot_spot"}
    assert [finding["name"] for finding in findings if finding["kind"] == "hot_spot"][:1] \
        in ([], ["alone()"])
