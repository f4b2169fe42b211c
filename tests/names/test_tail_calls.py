"""An MPI call that ends a function is reported in that function, and never at a line without it."""

import json
from collections import Counter

import pytest

from harness import line_of

SOURCE = "tail_calls.c"
BUILDS = {
    "plain": [],
    "small": ["-Os"],
    "at a fixed address": ["-fno-pie", "-no-pie"],
    "without stubs": ["-fno-plt"],
}


def line(mark):
    return line_of(SOURCE, f"// {mark}:")


# Call, function, line, and calls of each rank.
SITES = [
    ("MPI_Barrier", "plain", line("plain"), 2),
    ("MPI_Barrier", "barrier_or_probe", line("not_probing"), 1),
    ("MPI_Probe", "barrier_or_probe", line("probing"), 1),
    ("MPI_Barrier", "inner_link", line("inner_link"), 1),
    ("MPI_Barrier", "inlined", line("inlined"), 1),
    ("MPI_Barrier", "has_cold_part", line("has_cold_part"), 1),
    ("MPI_Barrier", "two_ways", None, 1),
    ("MPI_Bcast", "pointed_to", line("pointed_to"), 1),
    ("MPI_Barrier", "ends_in_pointer", None, 1),
    ("MPI_Comm_size", "main", line("mpi_pointer"), 1),
    ("MPI_Comm_rank", "ask_rank", line("ask_rank"), 1),
    ("MPI_Comm_rank", "main", None, 1),
    ("MPI_Barrier", "library_barrier", line("library_barrier"), 1),
]


def profile(site, folder, *flags):
    library = site.build(SOURCE, "-DLIBRARY", "-shared", "-fPIC", name="libtail.so")
    return site.profile(folder, 2, site.build(SOURCE, *flags, library))


def sites_of(run):
    return Counter((row["call"], row["function"], row["line"], row["calls"] // 2)
                   for row in run.summary["sites"])


@pytest.fixture(scope="module")
def plain(site, tmp_path_factory):
    return profile(site, tmp_path_factory.mktemp("tail_calls"))


@pytest.mark.parametrize("build", BUILDS)
def test_each_call_has_its_own_line_or_none(site, tmp_path, plain, build):
    run = profile(site, tmp_path, *BUILDS[build]) if BUILDS[build] else plain
    expected = Counter(SITES)
    if build == "without stubs":  # Every MPI function's address is taken, so any may be pointed to.
        del expected["MPI_Bcast", "pointed_to", line("pointed_to"), 1]
        expected["MPI_Bcast", "main", None, 1] = 1
    assert sites_of(run) == expected
    assert run.rows("sites", "function")["library_barrier"]["module"] == "libtail.so"


def test_symbols_alone_give_the_function(site, tmp_path):
    found = {(call, function) for call, function, _, _ in sites_of(profile(site, tmp_path, "-g0"))}
    assert found == {(call, "holds_inlined" if function == "inlined" else function)
                     for call, function, _, _ in SITES}


@pytest.mark.unsanitized("ThreadSanitizer builds do not unwind")
def test_the_functions_that_were_left_are_among_the_callers(site, plain):
    callers = (f"outer_link ({SOURCE}:{line('outer_link')}) < "
               f"be_late ({SOURCE}:{line('be_late')}) < main")
    assert callers in json.dumps(plain.summary["wait_paths"])
    site.command("export", plain.folder, "--format", "folded", "-o", plain.folder / "stacks")
    assert "main;be_late;outer_link;inner_link;MPI_Barrier " in (
        plain.folder / "stacks").read_text()


def test_single_events_have_the_same_places(plain):
    wanted = {call for call, _, _, _ in SITES}
    assert Counter(
        (row["name"], row["function"], int(row["line"]) if row["line"] else None)
        for row in plain.dump("events") if row["name"] in wanted and row["rank"] == "0") == {
            (call, function, number): calls for call, function, number, calls in SITES}
