import shutil
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("harness")

from harness import ROOT, Site  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--prefix", type=Path, default=ROOT / "build/prefix",
                     help="where the mpiprof to test is installed")
    parser.addoption("--mpi-bin", type=Path, help="the folder of the mpicc that it was built with")
    parser.addoption("--glibc", type=Path, help="the folder of a glibc to run the programs on")


@pytest.fixture(scope="session")
def site(request, tmp_path_factory):
    mpi_bin = request.config.getoption("--mpi-bin") or Path(shutil.which("mpicc")).parent
    return Site(request.config.getoption("--prefix").resolve(), mpi_bin.resolve(),
                tmp_path_factory.mktemp("programs"), request.config.getoption("--glibc"))


@pytest.fixture
def open_mpi(site):
    if not site.is_open_mpi:
        pytest.skip("needs Open MPI")


@pytest.fixture
def system_mpi(site):
    if site.mpi_bin != Path("/usr/bin"):
        pytest.skip("needs programs that are built for the system's MPI")
