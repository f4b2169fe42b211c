"""One program in each language gives the same counts and links, at its own lines."""

import re

import pytest

from harness import PROGRAMS, Run, assert_all_linked, line_of

COUNTS = {"Comm_rank": 2, "Comm_dup": 2, "Comm_set_name": 2, "Irecv": 6, "Isend": 6, "Waitall": 6,
          "Send": 1, "Recv": 1, "Alltoallv": 2, "Allreduce": 2, "Comm_free": 2}
BYTES = {"Isend": 48, "Send": 16, "Alltoallv": 32, "Allreduce": 32}
LINKS = sorted([(0, 1, "MPI_COMM_WORLD", 9, 16)] + [
    (rank, 1 - rank, "solver", step, 4 * step + 4) for rank in range(2) for step in range(3)])
IN_PYTHON = {"Comm_rank": "Get_rank", "Comm_dup": "Dup", "Comm_set_name": "Set_name",
             "Comm_free": "Free"}

FORTRAN_77 = ["-DINTERFACE=77", "-fallow-argument-mismatch", "-w"]
BUILDS = {
    "C": ["same.c"],
    "C++": ["same.cpp"],
    "mpif.h": ["same.F90", *FORTRAN_77],
    "use mpi": ["same.F90", "-DINTERFACE=90"],
    "use mpi_f08": ["same.F90", "-DINTERFACE=2008"],
}


def assert_is_the_same_program(run, source, mark_of):
    # A binding may choose the large-count form of a call.
    calls = {re.sub("^MPI_|_c$", "", row["name"]): row for row in run.summary["calls"]}
    assert {name: row["calls"] for name, row in calls.items()} == COUNTS
    assert {name: row["bytes"] for name, row in calls.items() if row["bytes"]} == BYTES
    assert_all_linked(run, len(LINKS))
    assert sorted(
        (int(row["sender"]), int(row["receiver"]), row["comm_name"], int(row["tag"]),
         int(row["bytes"]))
        for row in run.dump("messages")) == LINKS
    assert {(re.sub("^MPI_|_c$", "", row["call"]), row["file"], row["line"])
            for row in run.summary["sites"]} == {
        (name, str(PROGRAMS / source), line_of(source, mark_of(name))) for name in COUNTS}
    assert run.rows("communicators")["solver"] == {
        "name": "solver", "ranks": 2, "messages": 6, "bytes": 48, "collective_calls": 4,
        "collective_bytes": 64}


@pytest.mark.parametrize("linked", [False, True], ids=["preloaded", "linked"])
@pytest.mark.parametrize("language", BUILDS)
def test_compiled_languages(site, tmp_path, language, linked):
    source, *flags = BUILDS[language]
    program = site.build(source, *flags, "-Wl,--as-needed", linked=linked)
    loader = [] if linked else [site.mpiprof, "run"]
    site.execute(site.launcher(2, *loader, program), tmp_path, {"MPIPROF_DIR": "run"})
    assert_is_the_same_program(
        Run(site, tmp_path / "run"), source.replace(".cpp", ".c"), lambda name: f"MPI_{name}(")


@pytest.mark.parametrize("interface", [90, 2008], ids=["mpi", "mpi_f08"])
def test_repeated_fortran_calls_keep_their_sites_and_sizes(site, tmp_path, interface):
    """A binding's own calls, such as those with which it sizes MPI_Alltoallv, do not count."""
    program = site.build("repeats.F90", f"-DINTERFACE={interface}", "-O0", "-w")
    run = site.profile(tmp_path, 1, program)
    expected = {"posts": (9000, 0), "sends seldom": (3000, 0), "sends often": (6000, 0),
                "waits": (9000, 0), "adds": (9000, 36_000), "compares": (9000, 36_000),
                "deals": (9000, 36_000), "looks": (9000, 0)}
    for lap in range(9000):
        mark = "sends often" if lap % 3 else "sends seldom"
        expected[mark] = expected[mark][0], expected[mark][1] + 4 * (1 + lap // 100 % 3)
    assert {row["line"]: (row["calls"], row["bytes"]) for row in run.summary["sites"]} == {
        line_of("repeats.F90", f"! {mark}"): figures for mark, figures in expected.items()}
    assert_all_linked(run, 9000)


def test_python(site, tmp_path):
    site.execute(site.profiled(2, site.tool("python3"), PROGRAMS / "same.py"), tmp_path)
    (folder,) = tmp_path.glob("same.py-*.mpiprof")
    assert_is_the_same_program(
        Run(site, folder), "same.py", lambda name: f".{IN_PYTHON.get(name, name)}(")


@pytest.mark.alone
def test_python_functions_are_sampled(site, tmp_path):
    run = site.profile(tmp_path, 2, site.tool("python3"), PROGRAMS / "functions.py")
    assert run.printed() == {"answer": [42]}
    assert_all_linked(run, 1)
    functions = run.rows("functions")
    assert (functions["größer"]["module"], functions["größer"]["line"]) == (
        "python", line_of("functions.py", "def größer"))
    for name in "größer", "solve":
        assert functions[name]["total_s"] == pytest.approx(2 * 0.5, rel=0.1)
    assert functions["größer"]["self_s"] > 0.5 > 10 * functions["solve"]["self_s"]


def test_fortran_attributes_and_callbacks(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("attributes.f90", "-O0", "-w"))
    assert run.counts() == {
        "MPI_Wtime": 4, "MPI_Comm_create_keyval": 2, "MPI_Comm_set_attr": 4, "MPI_Comm_get_attr": 2,
        "MPI_Comm_delete_attr": 2, "MPI_Comm_get_name": 2, "MPI_Barrier": 4}
    assert {row["file"] for row in run.summary["sites"]} == {str(PROGRAMS / "attributes.f90")}
    assert_all_linked(run, 0)
