import json

import pytest

from harness import Run


def prune(run, *options):
    copy = Run(run.site, run.folder.parent / "copy")
    run.site.command("prune", run.folder, "-o", copy.folder, *options)
    return copy


def chain(run, event):
    done = run.site.command("backtrace", run.folder, event, "--format=json")
    answer = json.loads(done.stdout)
    return [hop["event"] for hop in answer["hops"]], answer["end"]


def kept_ranks(run):
    return sorted(int(path.stem) for path in run.folder.glob("ranks/*/*.stream"))


def test_chosen_ranks_keep_their_links_and_the_whole_summary(relay):
    copy = prune(relay, "--ranks", "1-2")
    assert kept_ranks(copy) == [1, 2]
    assert copy.dump("events") == [row for row in relay.dump("events") if row["rank"] != "0"]
    messages = copy.dump("messages")
    assert messages == [row for row in relay.dump("messages") if row["sender"] == "1"]
    whole, _ = chain(relay, messages[-1]["recv_event"])
    assert chain(copy, whole[0]) == (whole[:3], "pruned")

    summary = copy.report()
    assert summary["run"].pop("pruned") and "ranks 1-2" in summary["warnings"].pop(0)
    assert summary == relay.summary
    assert "pruned copy" in copy.site.command("report", copy.folder).stdout


@pytest.mark.parametrize("group", [(), ("--keep=outliers",)])
def test_all_ranks_can_be_asked_for(relay, group):
    assert kept_ranks(prune(relay, "--ranks=all", *group)) == [0, 1, 2]


def test_a_time_range_keeps_only_true_links(relay):
    """The range holds the receive of message 5, but not its send or any before it."""
    messages = relay.dump("messages")
    sent = {row["event"]: int(row["exit_ns"]) for row in relay.dump("events")}
    from_ns, to_ns = sent[messages[5]["send_event"]] + 1000, int(messages[17]["send_ns"])
    copy = prune(relay, f"--from={from_ns / 1e9:.9f}", f"--to={to_ns / 1e9:.9f}")
    inside = [row for row in messages if sent[row["send_event"]] >= from_ns
              and max(sent[row["send_event"]], sent[row["recv_event"]]) <= to_ns]
    assert copy.dump("messages") == inside and inside
    events, end = chain(copy, inside[-1]["recv_event"])
    assert end == "pruned" and events == chain(relay, events[0])[0][:len(events)]


def test_every_kind_of_traffic_keeps_its_links(site, tmp_path):
    run = site.profile(tmp_path, 3, site.build("traffic.c"), 5, 14)
    messages = run.dump("messages")
    from_ns, to_ns = (int(messages[len(messages) * part // 4]["send_ns"]) for part in (1, 3))
    copy = prune(run, f"--from={from_ns / 1e9:.9f}", f"--to={to_ns / 1e9:.9f}")
    kept = copy.dump("messages")
    assert kept and len(kept) < len(messages) and all(row in messages for row in kept)
    for row in kept[::len(kept) // 10 + 1]:
        events, _ = chain(copy, row["recv_event"])
        # The last may be another receive of the same call: the one whose send is not known.
        assert events[:-1] == chain(run, events[0])[0][:len(events) - 1]


@pytest.mark.parametrize("group, ranks", [
    ("representatives", [0, 1]), ("outliers", [2]), ("critical-path", [0, 2])])
def test_groups_come_from_the_summary(relay, group, ranks):
    summary = {**relay.summary, "clusters": None, "critical_path": {"length_s": 1}}
    (relay.folder / "summary.json").write_text(json.dumps(summary))
    done = relay.site.command("prune", relay.folder, "-o", relay.folder / "no", "--keep", group,
                              status=1)
    assert "does not have" in done.stderr
    summary["clusters"] = [{"representative": 0, "ranks": "0", "outliers": []},
                           {"representative": 1, "ranks": "1-2", "outliers": [2]}]
    summary["critical_path"] = {"ranks": [{"rank": 2, "time_s": 2}, {"rank": 0, "time_s": 1}]}
    (relay.folder / "summary.json").write_text(json.dumps(summary))
    assert kept_ranks(prune(relay, "--keep", group)) == ranks


def test_a_run_without_outliers_says_so(relay):
    clusters = [{"representative": 0, "ranks": "0-2", "outliers": []}]
    (relay.folder / "summary.json").write_text(json.dumps({**relay.summary, "clusters": clusters}))
    done = relay.site.command("prune", relay.folder, "-o", relay.folder / "no", "--keep=outliers",
                              status=1)
    assert "the run has no outliers" in done.stderr


def test_what_would_be_wrong_on_a_copy_is_refused(relay):
    copy = prune(relay, "--to=20ms")
    for command, *rest in (["merge"], ["whatif", "--network=ideal"], ["dump", "collectives"],
                           ["dump", "matrix"], ["prune", "--ranks=0", "-o", copy.folder / "no"]):
        assert "pruned copy" in copy.site.command(command, copy.folder, *rest, status=1).stderr
    (copy.folder / "summary.json").unlink()
    assert "pruned copy" in copy.site.command("report", copy.folder, status=1).stderr


def test_a_failure_leaves_no_copy(relay):
    stream, new = relay.folder / "ranks/0/1.stream", relay.folder.parent / "new"
    stream.write_bytes(stream.read_bytes()[:-9])
    done = relay.site.command("prune", relay.folder, "-o", new, "--ranks=0-2", status=1)
    assert "rank 1 is cut short" in done.stderr and not new.exists()
    stream.unlink()
    done = relay.site.command("prune", relay.folder, "-o", new, "--ranks=0-2", status=1)
    assert "leave rank 1 out with --ranks" in done.stderr and not new.exists()


@pytest.mark.parametrize("options, status, message", [
    ("--ranks=0", 2, "-o NEW is missing"),
    ("-o new", 2, "say what to keep"),
    ("-o new --ranks=2-1", 2, "not a list"),
    ("-o new --ranks=0 --ranks=1", 2, "more than once"),
    ("-o new --keep=all", 2, "not one of representatives"),
    ("-o new --from=soon", 2, "not a time"),
    ("-o new --from=2 --to=1", 2, "before --to"),
    ("-o new --from=1h", 1, "before --from"),
    ("-o new --ranks=3", 1, "no rank 3"),
    ("-o relay --ranks=0", 1, "cannot make relay"),
])
def test_bad_input(relay, options, status, message):
    done = relay.site.command("prune", "relay", *options.split(), folder=relay.folder.parent,
                              status=status)
    assert message in done.stderr
    assert list(relay.folder.parent.iterdir()) == [relay.folder] and kept_ranks(relay) == [0, 1, 2]
