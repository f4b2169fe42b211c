import pytest

from harness import assert_all_linked

pytestmark = pytest.mark.threaded


@pytest.fixture
def play(site, tmp_path):
    return lambda scenario, ranks: site.profile(tmp_path, ranks, site.build("threaded.c"), scenario)


def assert_sizes_agree(run):
    """The sender's count and the receiver's status tell of the same message."""
    events = {event["event"]: event for event in run.dump("events")}
    messages = run.dump("messages")
    assert [(row["bytes"], row["tag"]) for row in messages] == [
        (events[row["recv_event"]]["bytes"], events[row["recv_event"]]["tag"]) for row in messages]
    return messages


def test_threads_that_communicate_at_once(play):
    run = play("at_once", 2)
    assert_all_linked(run, 2 * 4 * 300)
    assert_sizes_agree(run)


def test_requests_that_another_thread_completes(play):
    run = play("hand_over", 1)
    assert_all_linked(run, 30000)
    assert all(row["send_event"].split("e")[0] != row["recv_event"].split("e")[0]
               for row in assert_sizes_agree(run))


@pytest.mark.unsanitized(reason="freed memory is held back")
def test_thousands_of_threads_in_bounded_memory(play):
    run = play("short_lived", 1)
    assert_all_linked(run, 2000)
    assert run.summary["ranks"][0]["threads"] == 2001
    assert run.printed()["growth_kib"][0] < 8192


def test_a_datatype_that_is_freed_during_a_send(play):
    assert [(row["sender"], row["bytes"]) for row in play("free_in_use", 2).dump("messages")] == [
        ("1", "4000")]


def test_a_thread_that_a_callback_starts(play):
    assert_all_linked(play("from_callback", 1), 1)


@pytest.mark.alone
def test_the_programs_own_use_of_signals(play):
    run = play("signals", 1)
    assert run.warnings("sampl") == run.warnings("this build has ThreadSanitizer")
    assert run.rows("functions")["signals"]["self_s"] == pytest.approx(0.6, rel=0.1)
