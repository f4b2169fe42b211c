"""The way from a library's code to the user's, in real runs."""

import json

import pytest

from harness import PROGRAMS, line_of

pytestmark = pytest.mark.alone


@pytest.fixture(scope="module")
def program(site):
    library = site.build("stripped_library.c", "-shared", "-fPIC", "-s", name="libshape.so")
    return site.build("own_code.c", str(library))


@pytest.fixture(scope="module")
def uneven(site, program, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("uneven"), 2, "--user-code=-libshape", program,
                        "late")


def place(mark):
    return f"(own_code.c:{line_of('own_code.c', mark)})"


def test_the_finding_names_the_uneven_caller_and_the_line_that_waits(site, uneven):
    (finding,) = [row for row in uneven.report()["findings"] if row["kind"] == "imbalance"]
    assert f"in repack {place('/* uneven')}, mostly in transform (libshape)." in finding["text"]
    assert f"MPI_Barrier of libshape under main {place('the wait')}." in finding["text"]
    assert "smooth" not in finding["text"] and "+0x" not in finding["text"]
    assert uneven.rows("blame", "function")["transform"]["callers"].startswith("repack ")
    answer = site.command("whatif", uneven.folder, "--balance", finding["fix"]["name"],
                          "--format=json")
    assert finding["saving_s"] == pytest.approx(json.loads(answer.stdout)["saving_s"])


def test_stripped_code_counts_for_its_exported_function_and_its_library(site, uneven):
    burnt_s = 4 * (2 * 0.06 + 0.11 + 0.01)
    function = uneven.rows("functions")["transform"]
    assert (function["library"], function["total_s"]) == ("libshape", pytest.approx(burnt_s, 0.1))
    assert uneven.rows("libraries")["libshape"]["total_s"] == pytest.approx(burnt_s, rel=0.1)
    for name in "libshape", "libshape.so", "shape":
        answer = json.loads(site.command("whatif", uneven.folder, f"--speedup={name}=2",
                                         "--format=json").stdout)
        assert (answer["kind"], answer["total_s"]) == ("library", pytest.approx(burnt_s, 0.1))


def test_a_later_merge_takes_another_setting(site, program, tmp_path):
    run = site.profile(tmp_path, 2, program)
    assert run.rows("libraries")["libshape"]["is_user"]
    site.command("merge", run.folder, variables={"MPIPROF_USER_CODE": "-libshape"})
    assert not run.rows("libraries")["libshape"]["is_user"]


def test_samples_of_a_script_have_lines(site, tmp_path):
    run = site.profile(tmp_path, 1, site.tool("python3"), PROGRAMS / "lines.py")
    (burn,) = [row for row in run.summary["critical_path"]["functions"] if row["name"] == "burn"]
    assert burn["callers"].startswith(f"solve (lines.py:{line_of('lines.py', '# far')}) < ")
    lines = [row["line"] for row in run.dump("samples") if row["function"] == "burn"]
    assert max(set(lines), key=lines.count) == str(line_of("lines.py", "sum(range"))
