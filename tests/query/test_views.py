"""`tree`, `source` and the report of a selection, on real runs."""

import collections
import json
import os
import shutil
import tarfile
import time

import pytest

from harness import PROGRAMS, ROOT, Run, line_of

SOURCE = "two_callers.c"


def ask(run, command, *arguments):
    return json.loads(run.site.command(command, run.folder, *arguments, "--format=json").stdout)


def about(seconds):
    return pytest.approx(seconds, rel=1e-4, abs=1e-6)


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("views"), 2, site.build(SOURCE, linked=True))


def assert_tree_agrees(nodes, summary):
    self_s, outside_s, wait_s = (collections.Counter() for _ in range(3))
    above = {None: set()}
    for node in nodes:
        name = node["name"]
        self_s[name] += node["self_s"]
        wait_s[name] += node["wait_s"] or 0
        above[node["id"]] = above[node["parent"]] | {name}
        if node["kind"] in ("function", "stand_in"):
            outside_s.update(dict.fromkeys(above[node["id"]], node["self_s"]))
    expected = collections.Counter()
    for row in summary["functions"]:
        expected[row["name"]] += row["self_s"]
        if row["name"] in ("main", "assemble", "solve", "helper"):
            assert outside_s[row["name"]] == about(row["total_s"]), row
    for name, seconds in expected.items():
        assert self_s[name] == about(seconds), name
    for row in summary["calls"]:
        assert (self_s[row["name"]], wait_s[row["name"]]) == (
            about(row["total_s"]), about(row["wait_s"] or 0)), row
    assert (sum(node["wait_s"] or 0 for node in nodes if not node["depth"])
            == about(sum(row["time_s"] for row in summary["waits"] or [])))


@pytest.mark.parametrize("selection", [[], ["--ranks=1"], ["--region=late"], ["--to=0.1"]])
def test_the_tree_agrees_with_the_report(run, selection):
    assert_tree_agrees(ask(run, "tree", "--min=0", *selection)["nodes"],
                       ask(run, "report", *selection))


@pytest.mark.parametrize("selection, callers", [
    ([], {"assemble", "solve"}), (["--ranks=0"], {"assemble"}), (["--ranks=1"], {"solve"})])
def test_caused_waiting_goes_to_the_caller_that_is_uneven(run, selection, callers):
    root, *nodes = ask(run, "tree", "--up=helper", "--min=0", *selection)["nodes"]
    caused = {node["name"]: node["caused_wait_s"] for node in nodes if node["depth"] == 1}
    assert {name for name in caused if caused[name] > 0.05 * root["caused_wait_s"]} == callers
    if not selection:
        blame = run.rows("blame", "function")["helper"]
        assert root["caused_wait_s"] == about(blame["caused_wait_s"])


def test_a_selection_of_everything_has_the_figures_of_the_run(run):
    for selection in "--ranks=0-1", "--from=0":
        part = ask(run, "report", selection)
        for table, keys in [("calls", "calls bytes total_s wait_s"), ("regions", "calls total_s"),
                            ("communicators", "messages bytes collective_bytes")]:
            rows = {row["name"]: row for row in part[table]}
            assert rows.keys() == run.rows(table).keys()
            for name, row in run.rows(table).items():
                assert [rows[name][key] for key in keys.split()] == [
                    about(row[key]) for key in keys.split()]
        assert (part["pairs"], part["message_sizes"]) == (
            run.summary["pairs"], run.summary["message_sizes"])


def test_a_selection_shows_nothing_of_the_rest(site, run):
    before = {path: path.read_bytes() for path in run.folder.glob("s*")}
    part = ask(run, "report", "--region", "late", "--ranks", "0")
    assert {row["name"]: row["calls"] for row in part["calls"]} == {
        "MPI_Alltoall": 10, "MPI_Sendrecv_replace": 10}
    assert "assemble" not in [row["name"] for row in part["functions"]]
    assert (part["selection"]["ranks"], part["selection"]["region"]) == ("0", "late")
    assert {key for key, value in part.items() if value is not None} <= {
        "schema", "run", "clock", "warnings", "selection", "ranks", "calls", "sites", "regions",
        "functions", "message_sizes", "communicators", "windows", "files", "pairs", "waits",
        "libraries", "blame", "blame_paths"}
    text = site.command("report", run.folder, "--region", "late", "--ranks", "0").stdout
    assert "rank 0 of 2" in text and "in region late" in text and "Efficiency " not in text
    assert before == {path: path.read_bytes() for path in run.folder.glob("s*")}
    assert "The closest name is 'late'" in site.command(
        "tree", run.folder, "--region", "lates", status=1).stderr


def test_functions_by_total_have_the_spread_of_that(site, run):
    functions = ask(run, "report", "--sort=total")["functions"]
    assert functions == sorted(functions, key=lambda row: -row["total_s"])
    rows = {row["name"]: row for row in functions}
    for name, rank in ("assemble", 0), ("solve", 1):
        assert rows[name]["total_per_rank"]["max_rank"] == rank
        assert rows[name]["total_per_rank"]["max_s"] > 0.9 * rows[name]["total_s"]
    assert "  Total (s)  Self (s)  %" in site.command("report", run.folder, "--sort=total").stdout


def test_a_profile_has_a_tree_without_waits(site, tmp_path):
    run = site.profile(tmp_path, 2, "--mode", "profile", site.build(SOURCE, linked=True))
    tree = ask(run, "tree", "--min=0")
    assert_tree_agrees(tree["nodes"], run.summary)
    assert tree["nodes"][0]["wait_s"] is None and "waits are not" in tree["selection"]["lacks"][0]
    assert "Wait" not in site.command("tree", run.folder).stdout
    assert "no events" in site.command("tree", run.folder, "--to=1ms", status=1).stderr


def test_a_pruned_copy_has_its_functions_and_no_waits(site, run, tmp_path):
    ends = [int(row["end_ns"]) for row in run.dump("spans") if row["name"] == "early"]
    window = "--ranks=0", f"--from={min(ends)}ns", f"--to={max(ends)}ns"
    site.command("prune", run.folder, "-o", tmp_path / "copy", *window)
    (kept,), (whole,) = (ask(each, "tree", "--down=helper", "--depth=1", *window)["nodes"]
                         for each in (Run(site, tmp_path / "copy"), run))
    assert kept["wait_s"] is None and kept["total_s"] == pytest.approx(whole["total_s"], rel=0.25)


def test_a_script_calls_mpi_from_its_own_function(site, tmp_path):
    run = site.profile(tmp_path, 2, site.tool("python3"), PROGRAMS / "functions.py")
    (call,) = run.counts().keys() & {"MPI_Allgather", "MPI_Allgather_c"}
    nodes = ask(run, "tree", f"--up={call}", "--min=0")["nodes"]
    assert [node["name"] for node in nodes] == [call, "solve", "<module>"]


def test_a_library_shows_its_entry_and_what_ran(site, tmp_path):
    """The C library's qsort has several functions between its entry and the comparison."""
    (tmp_path / "sort.c").write_text("""#include <mpi.h>
        #include <stdlib.h>
        static int values[1 << 18];
        static int compare(const void *a, const void *b) {
            for (volatile int turn = 0; turn < 50; turn++) continue;
            return *(int *)a - *(int *)b;
        }
        int main(void) {
            MPI_Init(NULL, NULL);
            for (unsigned i = 0; i < 1 << 18; i++) values[i] = i * 2654435761U >> 8;
            qsort(values, 1 << 18, sizeof *values, compare);
            return MPI_Finalize();
        }""")
    run = site.profile(tmp_path, 1, site.build(tmp_path / "sort.c", "-O0"))
    folded, whole = (ask(run, "tree", "--up=compare", "--min=0", *more)["nodes"]
                     for more in ([], ["--libraries"]))
    assert [(node["depth"], node["is_user"]) for node in folded] == [
        (0, True), (1, False), (2, True)]
    assert len(whole) >= len(folded) and whole[0]["total_s"] == about(folded[0]["total_s"])


def assert_estimates_agree(tree, summary):
    for row in summary["calls"]:
        nodes = [node for node in tree["nodes"] if node["name"] == row["name"]]
        assert sum(node["self_s"] for node in nodes) == about(row["total_s"])
        if row["wait_s"] is None:
            assert row["name"] in " ".join(tree["selection"]["lacks"])
        else:
            assert sum(node["wait_s"] or 0 for node in nodes) == pytest.approx(
                row["wait_s"], abs=row["wait_error_s"] + 1e-6)


def test_stored_runs_of_every_kind_have_a_tree(site, tmp_path):
    """Among them are killed ones, and some with pauses, threads and flows."""
    for archive in (ROOT / "tests/format").glob("format-*.tar.xz"):
        with tarfile.open(archive) as contents:
            contents.extractall(tmp_path)
    for folder in sorted(tmp_path.glob("*/*/run")):
        run = Run(site, folder.parent)
        if not (run.folder / "pruned").exists():
            site.command("merge", run.folder)
            tree = ask(run, "tree", "--min=0")
            if run.summary["estimate"]:
                assert_estimates_agree(tree, run.summary)
            else:
                assert_tree_agrees(tree["nodes"], run.summary)
            assert run.summary["run"]["complete"] or "incomplete" in tree["selection"]["lacks"][0]


def test_lines_have_their_time_and_waiting(run):
    (function,) = ask(run, "source", "assemble")["functions"]
    lines = {row["line"]: row for row in function["lines"]}
    wait = lines[line_of(SOURCE, "assemble's wait")]
    barrier = run.rows("calls")["MPI_Barrier"]
    assert "MPI_Barrier(" in wait["text"]
    assert (wait["mpi_s"], wait["wait_s"]) == (about(barrier["total_s"]), about(barrier["wait_s"]))
    assert lines[line_of(SOURCE, "assemble's call")]["total_s"] > 0
    (helper,) = ask(run, "source", "helper")["functions"]
    assert sum(row["self_s"] for row in helper["lines"]) == about(
        run.rows("functions")["helper"]["self_s"])


def state_of(run, *options):
    (function,) = ask(run, "source", "assemble", *options)["functions"]
    assert any(row["total_s"] for row in function["lines"])
    return function["state"], any(row["text"] for row in function["lines"])


def built_from_a_copy(site, folder, compiler=None):
    """Returns the program, and its source. That has a tab and a code for the terminal."""
    (folder / "src").mkdir()
    source = folder / "src" / SOURCE
    source.write_text((PROGRAMS / SOURCE).read_text().replace("assemble's wait", "\t\x1b[2J"))
    site.execute([site.tool("mpicc"), "-O2", "-g", *(["-gdwarf-5"] if compiler else []), "-w",
                  source, "-o", "app", *site.link_flags, *site.runtime_flags, *site.program_flags],
                 folder, site.compiling_with(compiler))
    return folder / "app", source


def test_a_changed_file_is_not_shown_and_a_moved_one_is_found(site, tmp_path):
    program, source = built_from_a_copy(site, tmp_path)
    run = site.profile(tmp_path, 2, program)
    text = site.command("source", run.folder, "assemble").stdout
    assert "\\x1b[2J" in text and "\x1b" not in text and "\t" not in text
    moved = shutil.copytree(tmp_path / "src", tmp_path / "elsewhere/src", copy_function=shutil.copy)
    stamp = source.stat()
    source.write_text("\n" + source.read_text())
    os.utime(source, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    site.command("merge", run.folder)
    assert state_of(run) == ("changed", False)
    assert "has changed since the build" in site.command("source", run.folder).stdout
    assert state_of(run, "--show-changed") == ("changed", True)
    source.unlink()
    assert state_of(run) == ("missing", False)
    assert state_of(run, "--source-dir", moved.parent) == ("same", True)


@pytest.mark.parametrize("compiler, edited, restored", [
    (None, {"newer", "changed"}, {"newer", "same"}), ("clang", {"changed"}, {"same"})])
def test_a_file_that_changed_before_the_run(site, tmp_path, compiler, edited, restored):
    """Only the compiler's digest can vouch for it then."""
    program, source = built_from_a_copy(site, tmp_path, compiler)
    original = source.read_text()
    source.write_text("\n" + original)
    os.utime(source, (time.time() + 2,) * 2)
    run = site.profile(tmp_path, 2, program)
    state, has_text = state_of(run)
    assert state in edited and not has_text
    source.write_text(original)
    os.utime(source, (time.time() + 2,) * 2)
    assert state_of(run)[0] in restored
