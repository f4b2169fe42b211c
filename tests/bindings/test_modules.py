"""The same tour of the interface in C++, Fortran and Python, with the library and without."""

import re

import pytest

from harness import PROGRAMS, ROOT, Run

RANKS = 3
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]
FUNCTIONS = re.findall(r"^\w.*\b(mpiprof_\w+)\(", (ROOT / "include/mpiprof.h").read_text(), re.M)


@pytest.fixture
def command(site, fortran_flags):
    """Neither is linked with the library, nor made to be loaded at any address."""
    return {
        "C++": lambda: [site.build("tour.cpp", "-std=c++17", f"-I{site.prefix}/include", "-fno-pie",
                                   "-no-pie")],
        "Fortran": lambda: [site.build("tour.f90", *fortran_flags, "-no-pie")],
        "Python": lambda: [site.tool("python3"), "-B", PROGRAMS / "tour.py"],
    }


def counts(run, name, key):
    return {name: row[key] for name, row in run.rows(name).items()}


def assert_toured(run, regions, marks):
    """`regions` and `marks` are what rank 0 adds in the ways of its language."""
    printed = run.printed()
    assert printed["available"] == [1] * RANKS
    assert printed["folder"] == [len(str(run.folder))] * RANKS
    assert counts(run, "regions", "calls") == {
        "outer": 3, "inner": 9, "past": 3, "told": 6, "state": 3, "job": 1, **regions}
    assert counts(run, "marks", "count") == {"tick": 6, "note": 3, "solo": 3, **marks}
    assert counts(run, "phases", "iterations") == {"step": 6}
    assert counts(run, "flows", "linked") == {"task": 3}
    assert [run.rows("values")["level"][key] for key in ("min", "mean", "max")] == [0.5, 1.5, 2.5]
    assert [rank["workers"] for rank in run.summary["ranks"]] == [1, 0, 0]
    assert {(row["name"], row["text"]) for row in run.summary["notes"]} == {
        ("past", "then"), ("told", "why"), ("told", "how"), ("tick", "loud"), ("note", "remark"),
        ("solo", "third"), ("job", "sent")}
    assert not run.warnings('"')

    inside_s, outside_s = sum(printed["outer"][0::2]), sum(printed["outer"][1::2])
    total_s = counts(run, "regions", "total_s")
    assert 9 * 0.005 <= 1.0001 * total_s["inner"] and total_s["inner"] <= total_s["outer"]
    assert 0.9999 * inside_s <= total_s["outer"] <= 1.0001 * outside_s
    assert total_s["past"] == pytest.approx(inside_s, abs=1e-7)
    (job,) = [row for row in run.dump("spans") if row["name"] == "job"]
    assert (job["id"], job["begin_rank"], job["end_rank"]) == (str(2**40 + 7), "0", "1")
    path_s, instances = printed["path"][:2]
    assert printed["path"] == [path_s, instances] * RANKS
    assert instances == 3 and 0.0149 < path_s < total_s["inner"]


def test_cpp(site, tmp_path, command):
    run = site.profile(tmp_path, RANKS, *command["C++"]())
    assert_toured(run, {"fail": 1, "temporary": 1, "viewed": 1, "(null)": 1, "moved": 1},
                  {"caught": 1, "n" * 1023: 1})
    assert run.rows("regions")["moved"]["total_s"] > 0.0099


def test_fortran(site, tmp_path, command):
    run = site.profile(tmp_path, RANKS, *command["Fortran"]())
    assert_toured(run, {"(null)": 1, "negative": 2},
                  {"(empty)": 2, " indented": 1, "n" * 1023: 1, "ended": 1})
    kinds = run.rows("values")["kinds"]
    assert (kinds["min"], kinds["max"]) == (-3, 2**40)
    assert 3 * kinds["mean"] == pytest.approx(2**40 - 2.75, abs=0.1)


@pytest.mark.alone
def test_python(site, tmp_path, command):
    run = site.profile(tmp_path, RANKS, *command["Python"]())
    # Each stretch between two suspensions is a call.
    steps = {"echo": 4 + 2, "give_way": 2, "fetch": 3 * 2, "stream": 4 + 5 + 3}
    assert_toured(
        run, {"Solver.make": 1, "Solver.fail": 3, "negative": 1, "waiting": 3, **steps},
        {"café": 1, "a\\x00b": 1, "a\\x00c": 1, "bad\\xff": 2, "lone\\ud800": 1, "(empty)": 1,
         "(null)": 1, "42": 1, "n" * 1023: 1, "mutable": 1})
    total_s = counts(run, "regions", "total_s")
    assert total_s["echo"] <= run.printed()["generators"][0]
    assert total_s["waiting"] > 2 * 0.099
    asleep = [row for row in run.dump("spans") if row["name"] == "waiting"]
    assert int(asleep[1]["begin_ns"]) < int(asleep[0]["end_ns"])
    assert total_s["fetch"] < total_s["waiting"] / 2


@pytest.mark.parametrize("language", ["C++", "Fortran", "Python"])
def test_nothing_happens_without_the_library(site, tmp_path, command, pkg_config, language):
    (python_path,) = pkg_config("--variable=pythondir", "mpiprof")
    done = site.execute(site.launcher(RANKS, *command[language]()), tmp_path,
                        {"PYTHONPATH": python_path})
    printed = Run(site, None, done).printed()
    assert (printed["available"], printed["folder"]) == ([0] * RANKS, [0] * RANKS)
    assert "path" not in printed and min(printed["outer"]) >= 0.0149
    assert "mpiprof" not in done.stderr and not list(tmp_path.iterdir())


def test_the_library_may_be_linked(site, tmp_path, fortran_flags):
    program = site.build("tour.f90", *fortran_flags, "-Wl,--as-needed", linked=True)
    site.execute(site.launcher(RANKS, program), tmp_path, {"MPIPROF_DIR": "run"})
    assert Run(site, tmp_path / "run").rows("regions")["inner"]["calls"] == 9


def test_run_keeps_the_users_python_path_first(site):
    done = site.command("run", "printenv", "PYTHONPATH", variables={"PYTHONPATH": "/mine"})
    assert done.stdout == f"/mine:{site.prefix}/share/mpiprof/python\n"


def test_each_module_has_every_function(site):
    assert len(FUNCTIONS) >= 28
    for file, reached in [("include/mpiprof.hpp", r"\({}[,)]"),
                          ("include/mpiprof.f90", '"{short}"'),
                          ("share/mpiprof/python/mpiprof.py", r'"(mpiprof_)?{short}"')]:
        text = (site.prefix / file).read_text()
        missing = {name for name in FUNCTIONS
                   if not re.search(reached.format(name, short=name[len("mpiprof_"):]), text)}
        # Python reaches this one through its form with a text.
        assert missing <= ({"mpiprof_end"} if file.endswith(".py") else set())


@pytest.mark.parametrize("compiler, standard", [
    ("mpicc", "c89"), ("mpicc", "c11"), ("mpicxx", "c++98"), ("mpicxx", "c++20")])
def test_markers_can_be_compiled_out(site, tmp_path, compiler, standard):
    source = tmp_path / ("all.c" if compiler == "mpicc" else "all.cpp")
    source.write_text((PROGRAMS / "disabled.c").read_text())
    assert not [name for name in FUNCTIONS if f"{name}(" not in source.read_text()]
    build = [site.tool(compiler), f"-std={standard}", *STRICT, f"-I{site.prefix}/include", source]
    site.execute([*build, "-fsyntax-only"])
    site.execute([*build, "-DMPIPROF_DISABLE", "-o", "all", *site.runtime_flags,
                  *site.program_flags], tmp_path)
    assert "mpiprof" not in site.execute(["nm", "all"], tmp_path).stdout
    site.execute([tmp_path / "all"])


@pytest.mark.parametrize("flags", [["-std=c++11"], ["-std=c++20", "-DMPIPROF_DISABLE"]], ids=str)
def test_the_cpp_header_gives_no_warning(site, tmp_path, flags):
    (tmp_path / "use.cpp").write_text(
        '#include <mpiprof.hpp>\nvoid use() { MPIPROF_FUNCTION(); MPIPROF_SCOPE("a", "b"); }\n')
    site.execute([site.tool("mpicxx"), *flags, *STRICT, "-Wold-style-cast", "-O1",
                  f"-I{site.prefix}/include", "-c", "use.cpp"], tmp_path)
    needed = site.execute(["nm", "-u", "use.o"], tmp_path).stdout
    assert "mpiprof" not in needed
    assert ("dlsym" in needed) == ("-DMPIPROF_DISABLE" not in flags)
