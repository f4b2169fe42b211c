import shutil

import pytest

from harness import Run


@pytest.fixture(scope="session")
def recorded_relay(site, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("relay"), 3, site.build("relay.c"), 8, 0.002)


@pytest.fixture
def relay(site, recorded_relay, tmp_path):
    """A copy of a run in which a token makes 8 laps of 3 ranks, in 23 messages."""
    return Run(site, shutil.copytree(recorded_relay.folder, tmp_path / "relay"))
