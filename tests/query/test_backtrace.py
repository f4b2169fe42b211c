import json
import os

import pytest

from harness import line_of


def trace(run, event, *options):
    return json.loads(
        run.site.command("backtrace", run.folder, event, "--format=json", *options).stdout)


def test_follows_the_token_back_to_its_first_send(relay):
    messages = relay.dump("messages")
    answer = trace(relay, messages[-1]["recv_event"], "--hops", "all")
    assert [hop["event"] for hop in answer["hops"]] == [
        row[end] for row in reversed(messages) for end in ("recv_event", "send_event")]
    assert [hop["rank"] for hop in answer["hops"][1::2]] == [leg % 3 for leg in range(23)][::-1]
    assert answer["end"] == "start of run"
    first = answer["hops"][-1]
    assert (first["name"], first["line"]) == ("MPI_Send", line_of("relay.c", "/* pass */"))
    assert first["time_s"] == pytest.approx(int(messages[0]["send_ns"]) / 1e9)

    text = relay.site.command("backtrace", relay.folder, messages[-1]["recv_event"], "--hops=1")
    assert text.stdout.count("relay.c:") == 2 and "End: hop limit" in text.stdout


def test_the_analysed_trace_is_a_cache(relay):
    cache = relay.folder / "analysed"
    assert not cache.exists()
    event = relay.dump("messages")[-1]["recv_event"]
    answer = trace(relay, event)
    built, contents = cache.stat().st_ino, cache.read_bytes()
    assert trace(relay, event) == answer and cache.stat().st_ino == built
    for damaged in b"", contents[:200] + b"\xff" * 8 + contents[208:]:
        cache.write_bytes(damaged)
        assert trace(relay, event) == answer and cache.read_bytes() == contents
    (relay.folder / "ranks/0/1.stream").unlink()
    assert trace(relay, event)["end"] == "stream cut"


def test_works_where_the_analysed_trace_cannot_be_stored(relay):
    event = relay.dump("messages")[-1]["recv_event"]
    (relay.folder / "analysed").unlink()
    if os.geteuid() == 0:  # Whom no permission stops.
        (relay.folder / "analysed").mkdir()
    before = sorted(relay.folder.iterdir())
    relay.folder.chmod(0o555)
    assert len(trace(relay, event)["hops"]) == 46
    relay.folder.chmod(0o755)
    assert sorted(relay.folder.iterdir()) == before


@pytest.mark.parametrize("arguments, status, message", [
    (["r0t0"], 2, "not an event id"),
    (["r0t0e1x"], 2, "not an event id"),
    (["r0t0e1", "--hops", "-1"], 2, "not a whole number"),
    (["r0t0e1", "--format", "xml"], 2, "not text or json"),
    (["r3t0e1"], 1, "no rank 3"),
    (["r0t7e1"], 1, "no events of thread 7"),
    (["r0t0e99999"], 1, "no event r0t0e99999"),
])
def test_bad_input(relay, arguments, status, message):
    done = relay.site.command("backtrace", relay.folder, *arguments, status=status)
    assert message in done.stderr and not done.stdout
