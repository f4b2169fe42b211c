"""Every link is checked against what the payloads say."""

from collections import Counter, defaultdict

import pytest

from harness import assert_all_linked


def numbered(events, kinds):
    """Gives each rank's events of these kinds the numbers that the program gave them."""
    numbers, counts = {}, defaultdict(int)
    for event in events:
        if event["kind"] in kinds and event["peer"]:
            numbers[event["event"]] = counts[event["rank"]]
            counts[event["rank"]] += 1
    return numbers


def links_of(run):
    events = run.dump("events")
    sends = numbered(events, ("send",))
    receives = numbered(events, ("receive", "post"))
    posts = {event["event"]: event["request"] or event["event"] for event in events}
    return sorted(
        (int(row["receiver"]), receives[posts[row["recv_event"]]], int(row["sender"]),
         sends[row["send_event"]], int(row["tag"]), int(row["bytes"]))
        for row in run.dump("messages"))


def links_in_payloads(folder, ranks):
    return sorted(
        (rank, *map(int, line.split()))
        for rank in range(ranks)
        for line in (folder / f"received.{rank}").read_text().splitlines())


@pytest.mark.parametrize("ranks, seed, rounds", [(2, 1, 140), (3, 2, 42), (5, 3, 28), (16, 4, 14)])
def test_random_traffic(site, tmp_path, ranks, seed, rounds):
    run = site.profile(tmp_path, ranks, site.build("traffic.c"), seed, rounds)
    truth = links_in_payloads(tmp_path, ranks)
    assert len(truth) > 40 * rounds
    assert links_of(run) == truth
    assert_all_linked(run, len(truth))

    pairs, sizes = Counter(), Counter()
    for receiver, _, sender, _, _, size in truth:
        pairs[sender, receiver] += size
        sizes[1 << size.bit_length() - 1] += 1
    assert {(int(row["sender"]), int(row["receiver"])): int(row["bytes"])
            for row in run.dump("matrix")} == pairs
    assert {row["min_bytes"]: row["messages"] for row in run.summary["message_sizes"]} == sizes
    assert run.summary["messages"]["bytes"] == sum(pairs.values())
    assert run.summary["clock"]["repaired"] == 0


@pytest.mark.alone
def test_times_of_a_message(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("life.c"), "late_sender")
    (message,) = run.dump("messages")
    (receiving_s,) = run.printed()["receiving"]
    post_ns, send_ns, recv_ns = (int(message[name]) for name in ("post_ns", "send_ns", "recv_ns"))
    assert 0 < post_ns and 0.2e9 < send_ns < recv_ns < run.summary["run"]["wall_s"] * 1e9
    total_s = run.rows("calls")["MPI_Recv"]["total_s"]
    assert (recv_ns - post_ns) / 1e9 == pytest.approx(total_s, 1e-4)
    assert 0.9 * receiving_s < (recv_ns - post_ns) / 1e9 < 1.0001 * receiving_s
