"""These jobs mostly wait, so all are played at once, when the first test asks for its own.

A test marked `play(function)` gets, as `played`, what `function(site, folder, **parameters)` gave.
"""

from concurrent.futures import ThreadPoolExecutor

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "play(function): what the fixture `played` comes from")


@pytest.fixture(scope="session")
def plays(request, site, tmp_path_factory):
    marked = [(item, item.get_closest_marker("play")) for item in request.session.items]
    with ThreadPoolExecutor(32) as pool:
        # The longest are in the last file.
        return {item.nodeid: pool.submit(mark.args[0], site, tmp_path_factory.mktemp("play"),
                                         **item.callspec.params)
                for item, mark in reversed(marked) if mark}


@pytest.fixture
def played(request, plays):
    return plays[request.node.nodeid].result()
