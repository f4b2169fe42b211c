"""What a compiler makes of an OpenMP construct is shown as the function that holds it."""

import re

import pytest

from harness import PROGRAMS, line_of

SOURCE = "outlined.cpp"
OUTLINED = re.compile(r"omp_fn|omp_outlined|omp_task_entry|OpenMP construct")


def profile(site, folder, compiler, flags):
    site.execute([site.tool("mpicxx"), "-fopenmp", "-DOMPI_SKIP_MPICXX", *flags.split(),
                  PROGRAMS / SOURCE, "-o", "app", *site.runtime_flags, *site.program_flags],
                 folder, site.compiling_with(compiler))
    run = site.profile(folder, 1, "./app", variables={"OMP_WAIT_POLICY": "passive"})
    assert not OUTLINED.search((run.folder / "symbols").read_text(errors="replace"))
    return run


def the_function(run, pattern):
    (row,) = [row for row in run.summary["functions"] if re.search(pattern, row["name"])]
    return row


def constructs_of(run):
    return {(row["name"], row["function"], int(row["line"] or 0))
            for row in run.dump("events") if row["kind"] == "construct"}


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-g -O0"), ("g++", "-g -O2"), ("g++", "-g -O2 -flto"),
    ("clang++", "-g -O0"), ("clang++", "-g -O2"), ("clang++", "-g -O2 -fno-pie -no-pie")])
def test_a_function_and_its_constructs_make_one_row(site, tmp_path, compiler, flags):
    run = profile(site, tmp_path, compiler, flags)
    for pattern, mark in [(r"solve<int>", "solve"), (r"solve<double>", "solve"),
                          (r"^nest\(\)$", "nest"), (r"^merged\(\)$", "merged")]:
        assert the_function(run, pattern)["line"] == line_of(SOURCE, f"// defines {mark}")
    assert the_function(run, r"^main::.*operator\(\)")["self_s"] > 0
    assert run.rows("functions")["main"]["self_s"] < 0.03
    assert constructs_of(run) >= {
        (name, the_function(run, pattern)["name"], line_of(SOURCE, f"// {mark}"))
        for name, pattern, mark in [
            ("omp parallel", r"solve<int>", "loop of solve"),
            ("omp parallel", r"solve<double>", "loop of solve"),
            ("omp parallel", r"^nest", "region of nest"), ("omp task", r"^nest", "task of nest"),
            ("omp parallel", r"^merged", "region of merged"),
            ("omp parallel", r"^main::.*operator", "region of the lambda")]}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_without_debug_information(site, tmp_path, compiler):
    run = profile(site, tmp_path, compiler, "-O2")
    for pattern in r"solve<int>", r"solve<double>", r"^nest\(\)$":
        assert the_function(run, pattern)["self_s"] > 0


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran(site, tmp_path, level):
    run = site.profile(tmp_path, 1, site.build("outlined.f90", "-fopenmp", level),
                       variables={"OMP_WAIT_POLICY": "passive"})
    for name in "solve", "weather":
        row = the_function(run, name)
        assert (row["name"], row["line"]) == (name, line_of("outlined.f90", f"! defines {name}"))
    assert constructs_of(run) == {
        ("omp parallel", "solve", line_of("outlined.f90", "! loop of solve")),
        ("omp parallel", "weather", line_of("outlined.f90", "! region of weather"))}
    assert not OUTLINED.search((run.folder / "symbols").read_text(errors="replace"))
