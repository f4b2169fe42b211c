"""What is printed can be typed back."""

import re

import pytest

from harness import line_of


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("typed"), 2,
                        site.build("two_callers.c", linked=True))


@pytest.mark.parametrize("command, plain, others", [
    ("whatif", "--speedup=early=3", ["--speedup=early = 3", "--speedup='early'=3x",
                                     '--speedup="region early=3"', "--speedup=EARLY=3 times\r"]),
    ("whatif", "--network=ideal", ["--network=IDEAL", "--network=ideal_network"]),
    ("backtrace", "r0t0e5", ["R0T0E5", " `r0t0e5`\r"]),
    ("dump", "wait_events", ["Wait-Events", "wait events "]),
    ("backtrace r1t0e30", "--hops=all", ["--hops=unlimited", "--hops=1,000"]),
    ("export --format=folded -o -", "--ranks=1", ["--ranks=rank 1", "--ranks=\u201cRanks 1\u201d"]),
    ("export --format=folded -o -", "--to=0.05", ["--to=50.0\u00a0ms", "--to=5.0e-2 s"]),
    ("view -o -", "--max-size=1G", ["--max-size=unlimited", "--max-size=1.0 GiB"]),
])
def test_other_forms_give_the_same_answer(site, run, command, plain, others):
    name, *words = command.split()
    expected = site.command(name, run.folder, *words, plain).stdout
    for other in others:
        assert site.command(name, run.folder, *words, other).stdout == expected, other


def test_a_function_is_taken_as_the_report_shows_it(site, run):
    label = re.search(r"^helper \(\S+\)", site.command("report", run.folder).stdout, re.M)[0]
    assert (site.command("whatif", run.folder, "--speedup", f"{label}=3").stdout
            == site.command("whatif", run.folder, "--speedup", "helper=3").stdout)
    refusal = site.command("whatif", run.folder, "--balance", "hleper", status=1).stderr
    assert "The closest name is 'helper'." in refusal


@pytest.mark.parametrize("file", ["summary.json", "summary.txt", "run", "ranks/0/1.stream"])
def test_a_file_of_a_run_stands_for_it(site, run, file):
    expected = site.command("report", run.folder).stdout
    assert site.command("report", run.folder / file).stdout == expected
    assert site.command("report", file, folder=run.folder).stdout == expected


def test_limits_can_be_lifted(site, tmp_path):
    run = site.profile(tmp_path, 2, "--max-size", "unlimited", "--merge-timeout", "Unlimited",
                       "--duration", "unlimited", site.build("life.c"), "ring")
    assert run.summary["messages"]["linked"] == 20 and run.summary["critical_path"]


def test_collective_volume_stands_beside_the_messages(site, run):
    text = site.command("report", run.folder).stdout
    assert "sent 39.1 KiB in collectives, and 20 B in point-to-point messages.\n" in text
    assert re.search(r"^MPI_Alltoall +20 +39\.1 KiB +2\.0 KiB$", text, re.M)


def test_unnamed_communicators_have_a_row_for_each_place(run):
    rows = run.rows("communicators")
    first, second = (rows[f"(from MPI_Comm_dup at two_callers.c:{line_of('two_callers.c', mark)})"]
                     for mark in ("first copy", "second copy"))
    assert (first["collective_bytes"], first["messages"]) == (40000, 0)
    assert (second["collective_bytes"], second["messages"]) == (0, 20)
