"""An MPI may return one handle for all sends that are complete at once."""

from collections import Counter

import pytest

from harness import assert_all_linked

SENDS = 2 * 25 * 4


@pytest.mark.parametrize("library, threads, ending", [
    ("mock", "single", "all"), ("mock", "single", "each"), ("mock", "single", "freed"),
    ("mock", "multiple", "all"), ("mock", "multiple", "polled"), ("real", "single", "all")])
def test_each_request_ends_once(site, tmp_path, library, threads, ending):
    mock = site.build("sharing.c", "-DMOCK", "-shared", "-fPIC", name="libsharing.so")
    program = site.build("sharing.c", *[mock] * (library == "mock"))
    run = site.profile(tmp_path, 2, program, threads, ending)
    assert_all_linked(run, SENDS)
    events = run.dump("events")
    endings = Counter(event["request"] for event in events if event["request"])
    assert set(endings.values()) == {1}
    assert all(endings[event["event"]] for event in events if event["kind"] == "post")
    if library == "mock":
        # Nothing tells a rank's first send from an ordinary one. The others block no call.
        sends = [event for event in events if event["kind"] == "send"]
        assert len(sends) == SENDS
        assert [send for send in sends if endings[send["event"]]] == [sends[0], sends[SENDS // 2]]
