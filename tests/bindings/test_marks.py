"""NVTX's and Kokkos's marks, with their real headers and libraries."""

from pathlib import Path

import pytest

from harness import complaints

pytestmark = pytest.mark.unsanitized

TRILINOS = Path("/usr/include/trilinos")


@pytest.fixture(scope="module")
def nvtx(site):
    headers = list(site.prefix.parent.glob("nvtx/targets/*/include"))
    if not headers:
        pytest.skip("needs NVTX's headers, which scripts/check puts beside the prefix")
    return site.build("nvtx.c", "-isystem", headers[0], "-pthread", "-ldl")


def build_kokkos(site, *flags):
    if not (TRILINOS / "Kokkos_Core.hpp").exists() or site.mpi_bin != Path("/usr/bin"):
        pytest.skip("needs libtrilinos-kokkos-dev and the system's MPI")
    return site.build("kokkos.cpp", "-O0", "-g0", "-isystem", TRILINOS, *flags,
                      "-Wl,--no-as-needed", "-ltrilinos_kokkoscore")


@pytest.fixture(scope="module")
def kokkos(site):
    return build_kokkos(site)


@pytest.fixture(scope="module")
def other_tool(site):
    return site.build("marks_tool.c", "-shared", "-fPIC", name="marks_tool.so", with_mpi=False)


def calls_of(run):
    return {name: row["calls"] for name, row in run.rows("regions").items()}


def test_nvtx_ranges_become_regions(site, nvtx, tmp_path):
    run = site.profile(tmp_path, 1, nvtx)
    assert calls_of(run) == {"program": 1, "step": 3, "\u00e9tape \U0001d70b": 3, "transfer": 1,
                             "solver:sweep": 3, "sweep": 1, "(null)": 1, "deep": 128}
    regions = run.rows("regions")
    assert 0.03 <= regions["\u00e9tape \U0001d70b"]["total_s"] <= regions["step"]["total_s"]
    assert regions["step"]["total_s"] <= run.own_time_s() * 1.01
    assert run.own_time_s() <= regions["transfer"]["total_s"] * 1.01
    assert regions["solver:sweep"]["total_s"] >= 0.02
    assert {name: row["count"] for name, row in run.rows("marks").items()} == {
        "stepped": 3, "solver:sweep": 1}
    assert not run.warnings("region") and not run.warnings("pair")
    assert run.done.stdout == site.execute(site.launcher(1, nvtx)).stdout


def test_nvtx_ranges_of_two_ranks_stay_apart(site, nvtx, tmp_path):
    run = site.profile(tmp_path, 2, nvtx)
    assert calls_of(run)["transfer"] == 2
    assert not run.warnings("transfer")


def test_the_users_nvtx_tool_stays(site, nvtx, other_tool, tmp_path):
    run = site.profile(tmp_path, 1, nvtx, variables={"NVTX_INJECTION64_PATH": str(other_tool)})
    assert "other tool: NVTX" in run.done.stdout
    assert not calls_of(run)


def test_the_setting_turns_marks_off(site, nvtx, tmp_path):
    assert not calls_of(site.profile(tmp_path, 1, "--marks", "off", nvtx))


def test_kokkos_regions_and_kernels_become_regions(site, kokkos, tmp_path):
    run = site.profile(tmp_path, 1, kokkos)
    expected = {"step": 5, "fill": 5, "add": 5, "prefix": 5, "solve": 1}
    assert expected.items() <= calls_of(run).items()
    regions = run.rows("regions")
    assert regions["step"]["total_s"] - regions["step"]["self_s"] == pytest.approx(
        sum(regions[name]["total_s"] for name in ("fill", "add", "prefix")), rel=1e-3)
    assert regions["step"]["total_s"] <= regions["solve"]["total_s"] <= run.own_time_s() * 1.01
    assert run.rows("marks")["stepped"]["count"] == 5
    assert run.done.stdout == "sum 2100000\n"
    assert "Kokkos" not in run.done.stderr.split("mpiprof:")[0] and not complaints(run.done)


@pytest.mark.parametrize("way", ["KOKKOS_PROFILE_LIBRARY", "LATE_TOOL", "--kokkos-tools-library"])
def test_the_users_kokkos_tool_stays(site, kokkos, other_tool, tmp_path, way):
    is_option = way.startswith("-")
    run = site.profile(tmp_path, 1, kokkos, *[f"{way}={other_tool}"] * is_option,
                       variables={} if is_option else {way: str(other_tool)})
    assert run.done.stdout.count("other tool: step") == 5
    assert not calls_of(run)


def test_the_programs_own_kokkos_callbacks_stay(site, tmp_path):
    run = site.profile(tmp_path, 1, build_kokkos(site, "-DOWN_CALLBACK"))
    assert run.done.stdout.count("other tool: step") == 5


def test_a_program_without_kokkos_is_told_of_no_tool(site, tmp_path):
    script = "import ctypes; print(ctypes.CDLL(None).getenv(b'KOKKOS_TOOLS_LIBS'))"
    assert site.command("run", "/usr/bin/python3", "-c", script, folder=tmp_path).stdout == "0\n"
