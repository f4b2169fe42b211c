"""Trace-back, blame and replay through task queues and communication threads."""

import json

import pytest

pytestmark = pytest.mark.alone


@pytest.fixture(scope="module", params=["sleep", "spin"])
def run(site, tmp_path_factory, request):
    program = site.build("queues.c", linked=True)
    return site.profile(tmp_path_factory.mktemp("queues"), 2, program, request.param)


def ask(run, command, *arguments):
    return json.loads(run.site.command(command, run.folder, *arguments, "--format=json").stdout)


def test_one_hop_reaches_the_sending_worker_and_lists_the_relays(run):
    events = run.dump("events")
    for item in "012":
        (start,) = [row["event"] for row in events
                    if (row["kind"], row["name"], row["id"]) == ("pick_up", "incoming", item)]
        (origin,) = [row["event"] for row in events
                     if (row["kind"], row["name"], row["id"]) == ("hand_off", "outgoing", item)]
        hops = ask(run, "backtrace", start, "--hops=1")["hops"]
        assert [(hop["rank"], hop["name"], hop["relation"], hop["relay"]) for hop in hops] == [
            (1, "incoming", "start", False), (1, "incoming", "its hand-off", True),
            (1, "MPI_Recv", "receive before", True), (0, "MPI_Send", "its send", True),
            (0, "outgoing", "pick-up before", True), (0, "outgoing", "its hand-off", False)]
        assert hops[-1]["event"] == origin


def test_the_worker_is_blamed_and_idle_relays_are_no_loss(run):
    waited_s = sum(run.printed()["waited"])
    waits = run.rows("waits", "kind")
    assert waits["late_hand_off"]["time_s"] == pytest.approx(waited_s, rel=0.05)
    assert "late_sender" not in waits
    blamed = [row for row in run.summary["blame"] if row["region"] == "produce"]
    assert {row["function"] for row in blamed} >= {"produce"}
    assert all(row["ranks"] == [0] for row in blamed if row["function"] == "produce")
    # The rest of the wait is the item's way through the relays, which may lose their cores.
    unproduced_s = sum(run.printed()["unproduced"])
    assert sum(row["caused_wait_s"] for row in blamed) == pytest.approx(unproduced_s, rel=0.04)
    first = run.summary["blame"][0]
    assert first["waiting_in"]["call"] == "the pick-up of incoming"
    assert (first["worst"]["rank"], first["worst"]["thread"]) == (1, 0)
    assert run.summary["efficiency"]["load_balance"] == pytest.approx(0.5, abs=0.02)
    path = {row["name"]: row for row in run.summary["critical_path"]["regions"]}["produce"]
    assert path["count"] == 3
    assert path["time_s"] == pytest.approx(sum(run.printed()["produced"]), rel=0.02)


def test_a_faster_producer_shortens_the_wait_behind_the_relays(run):
    produced_s = sum(run.printed()["produced"])
    saving_s = ask(run, "whatif", "--speedup=produce=2")["saving_s"]
    assert saving_s == pytest.approx(produced_s / 2, rel=0.02)
