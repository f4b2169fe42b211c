"""Runs an application bare and profiled, and wants the same results and a sound profile."""

import re
import shutil
import time

from apps.applications import APPLICATIONS, INPUTS
from harness import Run, assert_all_linked, complaints

RANKS = 2


def prepare(site, application, folder):
    folder.mkdir()
    for word in application.command.split():
        if "/" not in word and (INPUTS / word).is_file():
            shutil.copy(INPUTS / word, folder)
    if application.prepare:
        application.prepare(site, folder)


def execute(site, application, folder, *prefix):
    """Keeps what the job prints in its folder. Returns the ended job, and its wall time."""
    job = site.launcher(RANKS, *prefix, *application.command.split())
    variables = {"OMP_NUM_THREADS": "1", **(application.variables or {})}
    start = time.monotonic()
    done = site.execute(job, folder, variables, status=None)
    wall_s = time.monotonic() - start
    (folder / "stdout.txt").write_text(done.stdout)
    (folder / "stderr.txt").write_text(done.stderr)
    return done, wall_s


def results(application, folder):
    printed = re.findall(application.results, (folder / "stdout.txt").read_text(), re.MULTILINE)
    written = [(folder / name).read_text() for name in application.result_files]
    return [text for text in printed + written if text]


def false_warnings(run, threads):
    """Those of placement are true on a machine that has no core for each thread."""
    ranks = run.summary["ranks"]
    has_own_cores = threads == 1 and RANKS == len(
        {rank["cores"] for rank in ranks if rank["bound"]})
    return [text for text in run.summary["warnings"] + complaints(run.done)
            if has_own_cores or not re.search("not bound|share a core", text)]


def verdict(run):
    """The first sentence under the summary's title."""
    paragraph = (run.folder / "summary.txt").read_text().split("\n\n")[1]
    return re.split(r"(?<=\.) ", " ".join(paragraph.split()))[0]


def table_row(name, run, bare_s, profiled_s):
    cells = [name, APPLICATIONS[name].kind, f"{sum(run.counts().values()):,}",
             f"{run.summary['messages']['linked']:,}", f"{bare_s:.2f} s", f"{profiled_s:.2f} s",
             verdict(run)]
    return f"| {' | '.join(cells)} |\n"


def assert_profiles_unchanged(site, name, folder):
    """Leaves the jobs' folders `bare` and `profiled`, `report.txt`, and `row.md` if all is well."""
    application = APPLICATIONS[name]
    prepare(site, application, folder / "bare")
    shutil.copytree(folder / "bare", folder / "profiled")

    bare, bare_s = execute(site, application, folder / "bare")
    assert bare.returncode == 0, f"it fails without mpiprof:\n{bare.stdout}\n{bare.stderr}"
    expected = results(application, folder / "bare")
    assert expected, f"it gave no results:\n{bare.stdout}"

    profiled, profiled_s = execute(site, application, folder / "profiled",
                                   site.mpiprof, "run", "--dir", "run")
    assert profiled.returncode == bare.returncode, profiled.stderr
    assert results(application, folder / "profiled") == expected

    run = Run(site, folder / "profiled/run", profiled)
    (folder / "report.txt").write_text(site.command("report", run.folder).stdout)
    assert re.search(rf"mpiprof: .*, {RANKS} ranks on 1 node", profiled.stderr)
    assert application.call in run.counts()
    assert_all_linked(run, run.summary["messages"]["linked"])
    assert false_warnings(run, application.threads) == []
    sampled = {(row["rank"], row["thread"]) for row in run.dump("samples")}
    assert len({rank for rank, _ in sampled}) == RANKS
    assert len(sampled) >= RANKS * application.threads
    (folder / "row.md").write_text(table_row(name, run, bare_s, profiled_s))
