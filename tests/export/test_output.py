"""The command's options, and what becomes of its output when something goes wrong."""

import os
import pty
import signal
import stat
import subprocess
import time

import pytest

from harness import HANG_SECONDS


@pytest.fixture
def ring(record):
    return record(2, "life.c", "ring", 20)


@pytest.fixture
def long_ring(record):
    return record(2, "life.c", "ring", 50000)


@pytest.fixture(params=["otf2", "perfetto", "folded"])
def each_format(request, need_format):
    need_format(request.param)
    return f"--format={request.param}"


@pytest.mark.parametrize("options, status, message", [
    ("-o new", 2, "--format is missing; it is one of otf2, perfetto, folded"),
    ("-o new --format=slog", 2, "'slog' is not one of otf2, perfetto, folded"),
    ("--format=folded", 2, "-o PATH is missing"),
    ("--format=folded -o new -o other", 2, "more than once"),
    ("--format=otf2 -o -", 2, "needs a name"),
    ("--format=folded -o new --from=2 --to=1", 2, "before --to"),
    ("--format=folded -o new --from=1h", 1, "before --from"),
    ("--format=folded -o new --ranks=2", 1, "no rank 2"),
    ("--format=folded -o absent/new", 1, "cannot write absent/new: no such file"),
    ("--format=folded -o new/", 1, "cannot write new/"),
    ("--format=folded -o .", 1, "cannot write .: is a directory"),
    ("--format=perfetto -o /dev/full", 1, "cannot write /dev/full: no space left"),
])
def test_bad_input(ring, tmp_path, options, status, message):
    done = ring.site.command("export", ring.folder, *options.split(), folder=tmp_path,
                             status=status)
    assert message in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", ["--format=perfetto", "--format=folded --to=1ms"])
def test_a_profile_has_no_times(record, tmp_path, options):
    run = record(2, "life.c", "late_sender", options=("--mode", "profile"))
    done = run.site.command("export", run.folder, "-o", tmp_path / "new", *options.split(),
                            status=1)
    assert "MPIPROF_MODE=profile" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("option, message", [
    ("--ranks=0", "no stream of any chosen rank"), ("--from=20us", "without the chosen time")])
def test_a_pruned_copy_cannot_give_what_it_dropped(ring, tmp_path, each_format, option, message):
    ring.site.command("prune", ring.folder, "-o", tmp_path / "copy", "--ranks=1", "--to=10us")
    done = ring.site.command("export", "copy", each_format, "-o", "new", option, folder=tmp_path,
                             status=1)
    assert message in done.stderr and os.listdir(tmp_path) == ["copy"]


def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(ring, tmp_path):
    (tmp_path / "old").write_text("old")
    (tmp_path / "old").chmod(0o640)
    (tmp_path / "link").symlink_to("old")
    ring.site.command("export", ring.folder, "--format=folded", "-o", tmp_path / "link")
    printed = ring.site.command("export", ring.folder, "--format=folded", "-o", "-").stdout
    assert "MPI_Send " in printed and (tmp_path / "old").read_text() == printed
    assert (tmp_path / "link").is_symlink()
    assert stat.S_IMODE((tmp_path / "old").stat().st_mode) == 0o640


def test_only_an_empty_folder_is_replaced(ring, export, tmp_path):
    export(ring, "otf2")
    (archive,) = tmp_path.iterdir()
    (tmp_path / "empty").mkdir()
    done = ring.site.command("export", ring.folder, "--format=otf2", "-o", archive, status=1)
    assert "exists already" in done.stderr and (archive / "traces.otf2").exists()
    ring.site.command("export", ring.folder, "--format=otf2", "-o", f"{tmp_path}/empty/")
    assert (tmp_path / "empty/traces.otf2").exists()


@pytest.mark.parametrize("limit", [100, 5 << 20])
def test_a_failed_write_loses_nothing_and_leaves_nothing(long_ring, tmp_path, each_format, limit):
    """The larger limit strikes after the OTF2 library has written its first buffer."""
    limit = min(limit, 150) if "folded" in each_format else limit
    earlier = {} if "otf2" in each_format else {"out": "earlier"}
    for name, text in earlier.items():
        (tmp_path / name).write_text(text)
    ranks = "--ranks=0"  # Without messages, no scratch file meets the limit first.
    site = long_ring.site
    done = site.execute(["prlimit", f"--fsize={limit}", site.mpiprof, "export", long_ring.folder,
                         each_format, "-o", "out", ranks], tmp_path, status=1)
    assert "too large" in done.stderr and (limit == 100 or "cannot write out" in done.stderr)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == earlier


def size_of(path):
    return sum(map(size_of, path.iterdir())) if path.is_dir() else path.stat().st_size


def test_a_signal_leaves_nothing(long_ring, tmp_path, each_format):
    site = long_ring.site
    job = site.start([site.mpiprof, "export", long_ring.folder, each_format, "-o", "out"], tmp_path)
    deadline = time.monotonic() + HANG_SECONDS
    while not os.listdir(tmp_path):
        assert time.monotonic() < deadline
    job.send_signal(signal.SIGTERM)
    done = site.finish(job, status=None)
    assert done.returncode in (-signal.SIGTERM, 0)
    # On a busy machine, the signal may come when all is written.
    assert os.listdir(tmp_path) in ([], ["out"]) and (done.returncode or os.listdir(tmp_path))
    if os.listdir(tmp_path):
        site.command("export", long_ring.folder, each_format, "-o", "whole", folder=tmp_path)
        assert size_of(tmp_path / "out") == size_of(tmp_path / "whole")


def test_progress_is_shown_on_a_terminal_and_wiped(ring, tmp_path):
    ours, terminal = pty.openpty()
    command = [ring.site.mpiprof, "export", ring.folder, "--format=perfetto", "-o"]
    subprocess.run([*command, tmp_path / "out"], stderr=terminal, stdout=subprocess.DEVNULL)
    done = subprocess.run([*command, "-"], stdout=terminal, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "the output is a terminal" in done.stderr
    os.write(terminal, b"$")
    shown = ""
    while not shown.endswith("$"):
        shown += os.read(ours, 65536).decode()
    os.close(ours)
    os.close(terminal)
    assert "mpiprof: writing, 0%" in shown and shown.endswith("\r\033[K$") and "\n" not in shown
