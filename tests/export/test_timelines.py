"""What OTF2 and Perfetto's format have in common. Most tests run for each."""

import socket
from collections import Counter

import pytest
from export_readers import Message

from harness import MAPPINGS, Run, line_of
from live.jobs import stuck_and_killed


def dumped_messages(run):
    return sorted(Message(*(int(row[key]) for key in Message._fields))
                  for row in run.dump("messages"))


def assert_calls_as_reported(exported, summary):
    assert exported.counts() == {row["name"]: row["calls"] for row in summary["calls"]}
    times = Counter()
    for call in exported.of_kind("mpi"):
        times[call.name] += 0 if "unfinished" in call.facts else call.end - call.start
    for row in summary["calls"]:
        total_ns = round(row["total_s"] * 1e9)
        assert times[row["name"]] == pytest.approx(total_ns, rel=1e-3, abs=row["calls"])


@pytest.mark.parametrize("seed", [5, 6])
def test_every_kind_of_traffic(record, timeline, seed):
    run = record(4, "traffic.c", seed, 14)
    exported = timeline(run)
    assert_calls_as_reported(exported, run.summary)
    assert exported.messages == dumped_messages(run)
    from_payloads = Counter()
    for receiver in range(4):
        for line in (run.folder.parent / f"received.{receiver}").read_text().splitlines():
            _, sender, _, tag, size = map(int, line.split())
            from_payloads[sender, receiver, tag, size] += 1
    assert not from_payloads - Counter(message[:4] for message in exported.messages)
    assert exported.hosts == dict.fromkeys(range(4), socket.gethostname())
    assert any(call.thread for call in exported.of_kind("mpi")) == (seed % 2 == 0)
    assert (f"{sum(run.counts().values()):,} calls and {run.summary['messages']['linked']:,} "
            "messages of 4 ranks") in exported.done.stdout
    assert not exported.done.stderr


def test_calls_have_their_times_and_sites(record, timeline):
    run = record(2, "life.c", "ring", 20)
    calls = timeline(run).of_kind("mpi")
    assert sorted((call.rank, call.start, call.end, call.name) for call in calls) == sorted(
        (int(row["rank"]), int(row["enter_ns"]), int(row["exit_ns"]), row["name"])
        for row in run.dump("events") if row["calls"] == "1")
    (site,) = {call.site for call in calls if call.name == "MPI_Send"}
    assert site.endswith("life.c:%d" % line_of("life.c", "the ring's send"))


def test_folded_polls_keep_their_counts_and_times(record, timeline):
    run = record(1, "life.c", "polling", 20000)
    exported = timeline(run)
    assert (exported.counts()["MPI_Iprobe"], exported.counts()["MPI_Test"]) == (40000, 20000)
    assert len(exported.slices) < 20000
    assert_calls_as_reported(exported, run.summary)
    inside = [call for call in exported.of_kind("mpi") if call.outer.name == "[polling]"]
    gaps_ns = exported.times("mpiprof")["[polling]"] - sum(one.end - one.start for one in inside)
    assert gaps_ns == pytest.approx(run.summary["ranks"][0]["polling_s"] * 1e9, rel=1e-2)


def test_a_callbacks_call_lies_inside_its_caller(record, timeline):
    run = record(2, "edges.c", "callback")
    exported = timeline(run)
    assert [call.outer.name for call in exported.slices if call.name == "MPI_Barrier"] == [
        "MPI_Comm_free"] * 2
    assert_calls_as_reported(exported, run.summary)


@pytest.mark.parametrize("scenario", ["mistakes", "threads"])
def test_regions_are_those_of_the_report(record, timeline, scenario):
    run = record(1, "markers.c", scenario)
    exported = timeline(run)
    regions = run.rows("regions")
    assert exported.counts("region") == {name: row["calls"] for name, row in regions.items()}
    assert exported.times("region") == pytest.approx(
        {name: row["total_s"] * 1e9 for name, row in regions.items()}, rel=1e-3)


def test_names_stay_text(record, timeline):
    assert set(timeline(record(1, "markers.c", "odd_names")).counts("region")) == {
        "main", "(null)", "(empty)", 'a,"b"\nc', "=1+1", "café", "bad\\xff", "n" * 1023}


def test_chosen_ranks_keep_the_messages_between_them(record, timeline):
    run = record(4, "traffic.c", 5, 14)
    exported = timeline(run, "--ranks", "1,3")
    assert sorted(exported.hosts) == [1, 3]
    assert sum(exported.counts().values()) == sum(
        rank["calls"] for rank in run.summary["ranks"][1::2])
    assert exported.messages and exported.messages == [
        message for message in dumped_messages(run) if message.sender % 2 and message.receiver % 2]


def test_parts_of_the_time_add_up_to_the_whole(record, timeline):
    run = record(4, "traffic.c", 5, 14)
    whole = timeline(run)
    times = sorted(message.send_ns for message in whole.messages)
    cuts = [0, times[len(times) // 2] + 1, 10**12]
    counts, lengths = Counter(), Counter()
    for from_ns, to_ns in zip(cuts, cuts[1:]):
        part = timeline(run, f"--from={from_ns / 1e9:.9f}", f"--to={to_ns / 1e9:.9f}")
        assert all(from_ns <= one.start <= one.end <= to_ns for one in part.slices)
        assert part.messages and set(part.messages) <= {
            one for one in whole.messages if from_ns <= one.send_ns and one.recv_ns < to_ns}
        counts += part.counts()
        lengths += part.times()
    assert (counts, lengths) == (whole.counts(), +whole.times())


def test_a_pruned_copy_has_what_it_kept(record, timeline, tmp_path):
    run = record(4, "traffic.c", 5, 14)
    times = sorted(message.send_ns / 1e9 for message in dumped_messages(run))
    copy = Run(run.site, tmp_path / "copy")
    run.site.command("prune", run.folder, "-o", copy.folder, "--ranks=1-3",
                     f"--from={times[len(times) // 4]:.9f}", f"--to={times[-100]:.9f}")
    exported = timeline(copy)
    assert sorted(exported.hosts) == [1, 2, 3] and "pruned copy" in exported.done.stderr
    assert exported.messages and exported.messages == dumped_messages(copy)
    assert sum(exported.counts().values()) == sum(int(row["calls"]) for row in copy.dump("events"))


def test_a_full_trace_says_where_it_ends(record, timeline):
    run = record(2, "life.c", "ring", 60000, options=("--max-size", "40K"))
    last_ns = max(int(row["exit_ns"]) for row in run.dump("events") if row["rank"] == "0")
    exported = timeline(run, "--ranks=0", f"--from={(last_ns - 1000) / 1e9:.9f}")
    (rest,) = [one for one in exported.slices if one.name == "[not traced]"]
    assert rest.start == last_ns and "[not traced]" in exported.done.stderr
    assert rest.end - rest.start < run.summary["ranks"][0]["wall_s"] * 1e9 and rest.end > last_ns


@pytest.fixture(scope="module", params=MAPPINGS)
def killed(request, site, tmp_path_factory):
    return stuck_and_killed(site, tmp_path_factory.mktemp("killed"), request.param, 50)


def test_a_killed_run_shows_where_it_was_stuck(killed, timeline):
    exported = timeline(killed)
    assert_calls_as_reported(exported, killed.report())
    assert len(exported.messages) == 100 and "incomplete" in exported.done.stderr
    (stuck,) = [call for call in exported.slices if "unfinished" in call.facts]
    assert (stuck.rank, stuck.name, stuck.facts["peer"], stuck.facts["tag"], stuck.calls) == (
        1, "MPI_Recv", 0, 77, 0)


def test_folded_stacks_of_a_killed_run_have_the_time_it_was_stuck(killed, export):
    stuck_s = killed.report()["ranks"][1]["since_last_call_s"]
    assert export(killed, "folded").own()["MPI_Recv"] == pytest.approx(stuck_s * 1e9, rel=1e-3)


@pytest.mark.alone
def test_perfetto_has_the_sampled_functions(record, export):
    """The program burns 0.6 s in one function, and 0.3 s in one that is inlined."""
    run = record(1, "sampled.c", "caller")
    exported = export(run, "perfetto")
    samples = exported.of_kind("sample")
    assert {one.outer.name for one in samples if one.name == "inlined_work"} == {"caller"}
    for name, burnt_ns in ("heavy_work", 0.6e9), ("inlined_work", 0.3e9):
        assert exported.times("sample")[name] == pytest.approx(burnt_ns, rel=0.1)


@pytest.mark.alone
def test_perfetto_has_blocked_time_under_its_stack(record, export):
    run = record(1, "kernel.c", "blocks")
    own_ns = {name: values[0] * 1e9 for name, values in run.printed().items()}
    times = export(run, "perfetto").times("sample")
    for name in "nap", "run_child":
        assert times[name] == pytest.approx(own_ns[name], rel=0.15, abs=0.04e9)
    assert times["[off-CPU]"] > own_ns["nap"] + own_ns["run_child"]


def test_perfetto_names_events_as_backtrace_takes_them(record, export):
    run = record(2, "life.c", "ring", 20)
    arrivals = {receive.facts["event"] for _, receive in export(run, "perfetto").flows}
    assert arrivals == {row["recv_event"] for row in run.dump("messages")}
