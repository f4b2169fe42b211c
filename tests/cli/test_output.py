"""What commands write to pipes and terminals."""

import os
import pty
import signal
import subprocess

import pytest

COMMANDS = [
    "--help", "--version", "run --help", "report RUN", "report RUN --format json", "merge RUN",
    "dump RUN events", "dump RUN messages", "dump RUN calls", "backtrace RUN r1t0e5",
    "whatif RUN --network ideal", "diff RUN RUN", "prune RUN -o copy --ranks 0", "view RUN",
    "view RUN -o -", "export RUN --format perfetto -o -", "export RUN --format folded -o -",
    "export RUN --format perfetto -o /dev/stdout", "top RUN", "status RUN", "doctor /bin/sh",
]


@pytest.fixture(scope="module")
def stored(site, tmp_path_factory):
    run = site.profile(tmp_path_factory.mktemp("stored"), 2, site.build("traffic.c"), 5, 14)
    site.command("backtrace", run.folder, "r0t0e1")  # Leaves the index.
    return run.folder


def launch(site, stored, folder, line, variables=None, **streams):
    words = [stored if word == "RUN" else word for word in line.split()]
    return subprocess.run([site.mpiprof, *words], cwd=folder, timeout=120,
                          env={**site.environment, **(variables or {})}, **streams)


@pytest.mark.parametrize("ignored", [False, True], ids=["signal", "no signal"])
@pytest.mark.parametrize("line", COMMANDS)
def test_a_closed_pipe_ends_quietly(site, stored, tmp_path, line, ignored):
    before = sorted(stored.rglob("*"))
    reader, writer = os.pipe()
    os.close(reader)
    done = launch(site, stored, tmp_path, line, stdout=writer, stderr=subprocess.PIPE,
                  restore_signals=not ignored)
    os.close(writer)
    assert done.stderr == b""
    assert done.returncode in (0, 1, -signal.SIGPIPE)
    assert sorted(stored.rglob("*")) == before


def on_terminal(site, stored, folder, line, variables):
    screen, terminal = pty.openpty()
    launch(site, stored, folder, line, {"NO_COLOR": "", "TERM": "xterm", **variables},
           stdout=terminal, stderr=terminal, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as stream:
        return stream.read(4096)


@pytest.mark.parametrize("line, no_color_counts", [
    ("doctor /bin/sh", True), ("export RUN --format perfetto -o out", False), ("top RUN", False)])
def test_only_a_terminal_gets_escapes(site, stored, tmp_path, line, no_color_counts):
    def has_escapes(**variables):
        return b"\033" in on_terminal(site, stored, tmp_path, line, variables)

    assert has_escapes()
    assert not has_escapes(TERM="dumb")
    assert has_escapes(NO_COLOR="1") != no_color_counts
    piped = launch(site, stored, tmp_path, line, {"TERM": "xterm"}, capture_output=True)
    assert piped.stdout and not {*b"\033\r"} & {*piped.stdout, *piped.stderr}
