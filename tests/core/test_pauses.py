"""Pausing, the trace window and flushing."""

import json

import pytest

from harness import assert_causes_add_up, both_mappings


def record(site, folder, ranks, options, *arguments, **more):
    folder.mkdir(exist_ok=True)
    program = site.build("pauses.c", linked=True)
    run = site.profile(folder, ranks, *options, program, *arguments, **more)
    run.done.stdout = "".join(path.read_text() for path in sorted(folder.glob("printed.*")))
    return run


@pytest.mark.parametrize("ranks, seed", [(2, 1), (3, 2)])
def test_links_stay_right_when_ranks_pause_apart(site, tmp_path, ranks, seed):
    run = record(site, tmp_path, ranks, [], "ring", seed)
    printed = run.printed()
    sent = {(rank, int(place)) for rank in range(ranks) for place in printed[f"sent{rank}"]}
    taken = {((rank - 1) % ranks, int(place))
             for rank in range(ranks) for place in printed[f"taken{rank}"]}
    sizes = {event["event"]: event["bytes"] for event in run.dump("events")}
    messages = run.dump("messages")
    assert {(int(row["sender"]), int(row["bytes"])) for row in messages} == sent & taken
    assert all(sizes[row["recv_event"]] == row["bytes"] for row in messages)
    counts = run.summary["messages"]
    assert (counts["linked"], counts["half_traced"]) == (len(sent & taken), len(sent ^ taken))
    assert counts["unmatched_sends"] == counts["unmatched_receives"] == counts["ambiguous"] == 0
    assert run.summary["collectives"]["incomplete"] == 0
    assert (run.counts()["MPI_Send"], run.counts()["MPI_Wait"]) == (len(sent), len(taken))
    assert_causes_add_up(run.summary)

    sender, place = min(taken - sent)
    (event,) = [name for name, size in sizes.items()
                if size == str(place) and name.startswith(f"r{(sender + 1) % ranks}t")][-1:]
    chain = json.loads(site.command("backtrace", run.folder, event, "--format=json").stdout)
    assert (len(chain["hops"]), chain["end"]) == (1, "recording paused")
    assert "was paused" in site.command("whatif", run.folder, "--network=ideal", status=1).stderr


@pytest.mark.alone
@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_all_figures_leave_a_pause_out(site, tmp_path, mode):
    run = record(site, tmp_path, 2, ["--paused=ON", f"--mode={mode}"], "skip")
    recorded_s, computed_s = run.printed()["recorded"], run.printed()["computed"]
    (region,) = run.summary["regions"]
    assert (region["name"], region["calls"]) == ("all", 2)
    assert region["total_s"] == pytest.approx(sum(recorded_s), rel=0.05)
    assert run.counts() == {"MPI_Barrier": 2}
    functions = run.rows("functions")
    assert "warm_up" not in functions
    assert functions["measured"]["self_s"] == pytest.approx(0.25, rel=0.1)
    shares = [computed / recorded for computed, recorded in zip(computed_s, recorded_s)]
    assert run.summary["efficiency"]["parallel"] == pytest.approx(sum(shares) / 2, rel=0.1)
    assert "Recording was paused" in run.done.stderr
    assert len(run.dump("pauses")) == 4


def test_a_pause_takes_little_room(site, tmp_path):
    sizes = [(record(site, tmp_path / paused, 1, [f"--paused={paused}"], "many").folder
              / "ranks/0/0.stream").stat().st_size for paused in ("on", "off")]
    assert sizes[0] < sizes[1] / 5


@pytest.mark.alone
@both_mappings
def test_the_window_limits_the_trace_and_not_the_totals(site, tmp_path, mapping):
    options = ["--start-after=300ms", "--duration", "0.4 s", f"--mapping={mapping}"]
    run = record(site, tmp_path, 2, options, "steady")
    assert run.counts()["MPI_Sendrecv"] == run.rows("regions")["step"]["calls"] == 200
    assert run.rows("regions")["step"]["mean_s"] >= 0.01
    assert [rank["traced_s"] for rank in run.summary["ranks"]] == [pytest.approx(0.4, 1e-3)] * 2
    events = [row for row in run.dump("events") if row["rank"] == "0"]
    start_ns = int(events[0]["exit_ns"])
    sends = [row for row in events if row["kind"] == "send"]
    assert int(sends[0]["exit_ns"]) >= start_ns + 0.299e9
    assert int(sends[-1]["enter_ns"]) <= start_ns + 0.701e9
    counts = run.summary["messages"]
    assert 0 < counts["linked"] <= 82 and counts["half_traced"] < counts["linked"]
    assert counts["unmatched_sends"] == counts["unmatched_receives"] == 0
    assert "The trace covers" in run.rows("findings", "kind")["verdict"]["text"]
    assert not run.warnings("MAX_SIZE")

    answer = json.loads(
        site.command("whatif", run.folder, "--speedup=step=2", "--format=json").stdout)
    assert [answer["from_s"], answer["to_s"]] == pytest.approx([0.3, 0.7], abs=0.02)
    assert answer["predicted_s"] == pytest.approx(0.2, rel=0.1)


def test_a_flush_saves_what_memory_holds(site, tmp_path):
    run = record(site, tmp_path, 1, ["--mapping=memory"], "flush", status=None)
    assert [note["text"] for note in run.report()["notes"]] == ["last words"]
