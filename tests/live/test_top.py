import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
import time

import pytest

from harness import assert_all_linked, both_mappings, line_of
from live.jobs import Job, build, current_calls, played_by


def files_of(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def shares(text, heading):
    """The mean, least and most share of each row of a table, in percent."""
    rows = text.partition(f"\n{heading}, last ")[2].partition("\n\n")[0].splitlines()[1:]
    cells = [re.split(r" {2,}", row) for row in rows]
    return {name.split(" (")[0]: (float(mean), *map(float, spread.split("-")))
            for name, mean, spread, _ in cells}


def on_a_terminal(site, *arguments, rows, columns):
    near, far = pty.openpty()
    fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
    subprocess.run([site.mpiprof, *map(str, arguments)], stdout=far, check=True, timeout=120,
                   env={"TERM": "xterm"})
    os.close(far)
    shown = b""
    # A read may give only a part, and fails once all has been read.
    with os.fdopen(near, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while piece := screen.read(4096):
            shown += piece
    return shown.decode()


def play_phases(site, place, mapping, mode):
    with Job(site, place, mapping, 2, "--mode", mode, "--merge", "off",
             build(site, "phases.c")) as job:
        job.until_settled(1.1)
        job.first = site.command("top", job.folder, "--frames", 1).stdout
        job.files = files_of(job.folder)
        job.during = job.status_json()
        job.screen = on_a_terminal(site, "top", job.folder, "--frames", 2, "--interval", "0.1",
                                   rows=12, columns=60)
        job.files_after = files_of(job.folder)
        top = site.start([site.mpiprof, "top", job.folder])
        job.tell("second")
        job.second = job.until(lambda text: list(shares(text, "Region")) == ["second"])
        job.tell("end")
        job.finish()
        job.frames = site.finish(top).stdout.split("mpiprof: ")[1:]
    return job


@played_by(play_phases)
@both_mappings
@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_top_follows_a_job(played, mapping, mode):
    # In the first phase rank 0 waits and rank 1 sleeps. In the second, rank 1 waits.
    assert [(row["ranks"], row["doing"], row["where"], row["peer"], row["tag"])
            for row in current_calls(played.first)] == [
        ("0", "in MPI_Recv", f"first (phases.c:{line_of('phases.c', 'MPI_Recv')})", "1", "5"),
        ("1", "after MPI_Comm_rank", f"rank_in (common.h:{line_of('common.h', 'Comm_rank')})",
         "-", "-")]
    assert shares(played.first, "Activity")["MPI_Recv"][1] == 0
    assert shares(played.first, "Activity")["MPI_Recv"][2] > 50
    assert shares(played.first, "Region")["first"][1] > 50
    later = shares(played.second, "Activity")
    assert later["MPI_Barrier"] == pytest.approx((50, 0, 100), abs=10)
    assert later["churn"][2] > 0 and later["churn"][1] == 0
    assert sum(mean for mean, _, _ in later.values()) == pytest.approx(100, abs=3)
    assert shares(played.second, "Region") == {"second": pytest.approx((100, 100, 100), abs=1)}

    assert played.files_after == played.files and "summary.json" not in played.files
    assert not played.during["run"]["complete"]
    assert played.during["ranks"][0]["last_call"] == {
        "name": "MPI_Recv", "peer": 1, "tag": 5, "returned": False}

    assert len(played.frames) > 2 and "\033" not in "".join(played.frames)
    assert played.frames[0].startswith("phases, 2 ranks, ")
    assert played.frames[-1].startswith("phases, 2 ranks, finished after ")
    screens = played.screen.split("\033[H")[1:]
    assert len(screens) == 2
    for lines in (re.sub(r"\033\[[KJ]", "", screen).splitlines() for screen in screens):
        assert len(lines) < 12 and max(map(len, lines)) < 60 and "phases, 2 ranks" in lines[0]


def play_watched(site, place, mapping):
    with Job(site, place, mapping, 2, build(site, "phases.c")) as job:
        job.until_settled(0.1)
        top = site.start([site.mpiprof, "top", job.folder])
        try:
            top.stdout.peek()
            top.send_signal(signal.SIGSTOP)
            job.tell("second")
            time.sleep(2)
            job.later = job.status()
            job.tell("end")
            job.finish()
        finally:
            top.send_signal(signal.SIGCONT)
            site.finish(top)
    return job


@pytest.mark.alone
@played_by(play_watched)
@both_mappings
def test_a_stuck_rank_is_seen_in_two_seconds_and_a_stopped_top_holds_nobody_up(played, mapping):
    assert ("1", "in MPI_Barrier") in [(row["ranks"], row["doing"])
                                       for row in current_calls(played.later)]
    assert played.counts() == {"MPI_Comm_rank": 2, "MPI_Send": 1, "MPI_Recv": 1, "MPI_Barrier": 2}
    assert_all_linked(played, 1)


def bytes_read_by(site, *arguments):
    """Counts the reads of the command and of its helpers, once they have ended."""
    script = 'grep rchar /proc/$$/io; "$@" >/dev/null; grep rchar /proc/$$/io'
    words = site.execute(["sh", "-c", script, "sh", site.mpiprof, *arguments]).stdout.split()
    return int(words[3]) - int(words[1])


def play_busy(site, place, mapping):
    with Job(site, place, mapping, 1, "--sample-hz", 0, "--max-size", "1G",
             build(site, "phases.c"), "busy") as job:
        stream = job.folder / "ranks/0/0.stream"
        job.until(lambda text: "busy (phases.c" in text)
        job.snapshots = [job.status_json() for _ in range(2)]
        job.tell("second")
        job.until_settled(1.1)
        job.stream_bytes = stream.stat().st_size
        job.read_bytes = bytes_read_by(site, "top", job.folder, "--frames", 3, "--interval", "0.1")
    return job


@played_by(play_busy)
@both_mappings
@pytest.mark.unsanitized(reason="the sanitizer reads files of its own")
def test_a_busy_rank_is_read_whole_and_top_skips_its_events(played, mapping):
    sends = 0
    for summary in played.snapshots:
        assert not [text for text in summary["warnings"] if "stream" in text]
        counts = {row["name"]: row["calls"] for row in summary["calls"]}
        assert counts["MPI_Irecv"] - 1 <= counts["MPI_Wait"] <= counts["MPI_Send"]
        assert summary["messages"]["linked"] == counts["MPI_Send"] >= sends
        sends = counts["MPI_Send"]
    assert played.read_bytes < 300000 < played.stream_bytes


def play_suspended(site, place, mapping):
    with Job(site, place, mapping, 2, "--merge", "off", "--paused", "on",
             build(site, "phases.c")) as job:
        job.until_settled(0.1)
        job.signal_ranks(signal.SIGSTOP, most=1)
        one_silent = job.until(lambda text: "(silent)" in text)
        job.signal_ranks(signal.SIGSTOP)
        silent = job.until(lambda text: "silent" in text.splitlines()[0])
        job.signal_ranks(signal.SIGCONT)
        job.until(lambda text: "running for" in text)
        job.tell("second")
        job.tell("end")
        job.finish()
    return one_silent, silent, job.status(), job.status_json(), files_of(job.folder)


@played_by(play_suspended)
@both_mappings
def test_a_suspended_job_and_a_finished_one(played, mapping):
    one_silent, silent, finished, summary, files = played
    assert one_silent.count("(silent)") == 1
    assert shares(one_silent, "Activity")["[paused]"] == pytest.approx((100, 100, 100), abs=1)
    assert "killed or suspended" in silent and "in MPI_Recv" in silent
    assert re.fullmatch(r"mpiprof: phases, 2 ranks, finished after .*\n\nFull report: .*\n",
                        finished)
    assert summary["run"]["complete"] and summary["live"] is None
    assert files == ["ranks", "ranks/0", "ranks/0/0.stream", "ranks/0/1.stream", "run"]


@pytest.mark.parametrize("arguments, status, message", [
    (["top"], 2, "RUN is missing"),
    (["top", "a", "--interval", "1ms"], 2, "'1ms' is not a time of 100ms or more"),
    (["top", "a", "--frames", "0"], 2, "'0' is not a whole number above zero"),
    (["top", "absent"], 1, "cannot open absent: no such file"),
    (["status", "."], 1, ". is not an mpiprof run"),
    (["status", "a", "--format", "xml"], 2, "'xml' is not text or json"),
])
def test_mistakes_get_a_clear_error(site, tmp_path, arguments, status, message):
    done = site.command(*arguments, folder=tmp_path, status=status)
    assert message in done.stderr and done.stdout == ""
