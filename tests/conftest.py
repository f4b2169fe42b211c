import functools
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("harness")

from harness import OVER_UCX, ROOT, Run, Site  # noqa: E402

pytest_plugins = ["stolen_time"]


def pytest_addoption(parser):
    parser.addoption("--prefix", type=Path, default=ROOT / "build/prefix",
                     help="where the mpiprof to test is installed")
    parser.addoption("--mpi-bin", type=Path, help="the folder of the mpicc that it was built with")
    parser.addoption("--glibc", type=Path, help="the folder of a glibc to run the programs on")
    parser.addoption("--ucx", action="store_true", help="run Open MPI over UCX")
    parser.addoption("--emulated", type=Path, help="a build of scripts/check-cross")
    parser.addoption("--sanitizer", choices=["address", "thread"], help="what it was built with")
    parser.addoption("--hostile-runs", type=int, default=2, help="how often to run hostile.cpp")
    parser.addoption("--starve-every", type=int, default=0, metavar="N",
                     help="fail every Nth kind of allocation in a job, and not just a few")


def pytest_collection_modifyitems(config, items):
    sanitizer = config.getoption("--sanitizer")

    def is_wanted(item):
        return not sanitizer or not item.get_closest_marker("unsanitized") and (
            sanitizer != "thread" or item.get_closest_marker("threaded")
            and not item.get_closest_marker("beyond_tsan"))

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session")
def site(request, tmp_path_factory):
    mpi_bin = request.config.getoption("--mpi-bin") or Path(shutil.which("mpicc")).parent
    site = Site(request.config.getoption("--prefix").resolve(), mpi_bin.resolve(),
                tmp_path_factory.mktemp("programs"), request.config.getoption("--glibc"))
    if request.config.getoption("--ucx"):
        site.environment.update(OVER_UCX)
    if request.config.getoption("--sanitizer"):
        site.sanitize(request.config.getoption("--sanitizer"))
    return site


@pytest.fixture
def open_mpi(site):
    if not site.is_open_mpi:
        pytest.skip("needs Open MPI")


@pytest.fixture
def system_mpi(site):
    if not site.is_systems:
        pytest.skip("needs programs that are built for the system's MPI")


@pytest.fixture(scope="session")
def archived(site, tmp_path_factory):
    """Gives one of the stored runs that have all kinds of event between them, by its name."""
    folder = tmp_path_factory.mktemp("archived")
    with tarfile.open(ROOT / "tests/format/format-1-6ea8865.tar.xz") as archive:
        archive.extractall(folder)

    @functools.lru_cache(maxsize=None)
    def merged(name):
        run = Run(site, folder / "format-1-6ea8865" / name)
        if "pruned" not in name:
            site.command("merge", run.folder)
        return run
    return merged


@pytest.fixture(scope="session")
def recorded_relay(site, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("relay"), 3, site.build("relay.c"), 8, 0.002)


@pytest.fixture
def relay(site, recorded_relay, tmp_path):
    """A copy of a run in which a token makes 8 laps of 3 ranks, in 23 messages."""
    return Run(site, shutil.copytree(recorded_relay.folder, tmp_path / "relay"))
