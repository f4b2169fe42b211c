"""These jobs mostly wait, so all of a file are played at once, when a test first asks for its own.

A test marked `play(function)` gets, as `played`, what `function(site, folder, **parameters)` gave.
"""

from concurrent.futures import ThreadPoolExecutor

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "play(function): what the fixture `played` comes from")


@pytest.fixture(scope="module")
def plays(request, site, tmp_path_factory):
    marked = [(item, item.get_closest_marker("play")) for item in request.session.items
              if item.module is request.module]
    with ThreadPoolExecutor(32) as pool:
        return {item.nodeid: pool.submit(mark.args[0], site, tmp_path_factory.mktemp("play"),
                                         **item.callspec.params)
                for item, mark in marked if mark}


@pytest.fixture
def played(request, plays):
    return plays[request.node.nodeid].result()
