"""Runs whose files were harmed afterwards, and merges that were."""

import json
import os
import shutil
import struct

import pytest

from harness import MAPPINGS, WITHOUT_PRIVILEGE, Run, assert_all_linked
from live.jobs import Job, build

ROUNDS = 20000  # Each rank's stream has several chunks.
RESULTS = "summary.json", "summary.txt", "clocks"


@pytest.fixture(scope="module", params=MAPPINGS)
def originals(request, site, tmp_path_factory):
    """A finished run and a killed one."""
    def job(how):
        return Job(site, tmp_path_factory.mktemp(how), request.param, 2, "--sample-hz", 0,
                   build(site, "endings.c"), how, "all", ROUNDS)

    with job("finalize") as finished, job("kill") as killed:
        finished.tell("end")
        finished.finish()
        killed.until_settled(0.1)
    killed.report()
    return {"finished": finished, "killed": killed}


def copy_of(original, tmp_path, without=RESULTS):
    folder = shutil.copytree(original.folder, tmp_path / "copy")
    for name in without:
        (folder / name).unlink()
    return Run(original.site, folder)


def assert_same(summary, original):
    """A job makes its replays only if there is time, so a report may have more than is stored.
    The split of the efficiency then starts from rounded figures."""
    assert {**summary, "efficiency": None} in (
        {**each, "efficiency": None} for each in (original.summary, original.report()))


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def alter(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xff
    path.write_bytes(data)


def renumber(path):
    data = bytearray(path.read_bytes())
    data[8:12] = struct.pack("<I", 3)
    path.write_bytes(data)


@pytest.mark.parametrize("which", ["finished", "killed"])
@pytest.mark.parametrize("harm, warning, readable", [
    (cut, "the stream is cut short", True),
    (alter, "the stream is damaged", True),
    (os.unlink, "no stream was found", False),
    (lambda path: os.truncate(path, 0), "is not a stream", False),
    (renumber, "is in format 3, which this mpiprof cannot read", False),
    (lambda path: shutil.copy(path.with_name("0.stream"), path), "belongs to rank 0", False),
], ids=["cut", "altered", "missing", "empty", "newer", "another's"])
def test_a_harmed_stream_costs_only_its_rank(originals, tmp_path, which, harm, warning, readable):
    original = originals[which]
    run = copy_of(original, tmp_path)
    harm(run.folder / "ranks/0/1.stream")
    summary = run.report()
    # A finished rank's totals are stored apart from its events.
    assert summary["run"]["complete"] == (harm is alter and which == "finished")
    assert summary["deadlock"] is None
    assert [text[:8] for text in run.warnings(warning)] == ["Rank 1: "]
    assert summary["ranks"][0]["calls"] == original.summary["ranks"][0]["calls"]
    if readable:
        assert ROUNDS < summary["messages"]["linked"] < 2 * ROUNDS
    else:
        assert (summary["ranks"][1]["calls"], summary["messages"]["linked"]) == (None, ROUNDS)


def test_harm_after_the_merge_is_told_by_what_reads_the_streams(site, originals, tmp_path):
    run = copy_of(originals["finished"], tmp_path, without=[])
    cut(run.folder / "ranks/0/1.stream")
    assert_same(run.report(), originals["finished"])
    for table in "events", "messages":
        assert "ank 1" in site.command("dump", run.folder, table, status=None).stderr


@pytest.mark.parametrize("harm", [cut, lambda path: path.write_bytes(b"x" * 5000)],
                         ids=["cut", "overwritten"])
def test_harmed_leftovers_cost_only_the_newest_events(originals, tmp_path, harm):
    run = copy_of(originals["killed"], tmp_path)
    for path in (run.folder / "ranks/0").glob("1.[lt]*"):
        harm(path)
    summary = run.report()
    if not run.warnings("Rank 1: the stream has "):  # A cut tail may have kept a whole copy.
        assert summary["ranks"][1]["last_call"]["name"]
    assert 2 * ROUNDS - 16384 / 5 < summary["messages"]["linked"] <= 2 * ROUNDS + 2


@pytest.mark.parametrize("name", ["symbols", "clocks", "summary.json"])
def test_harmed_results_are_made_again(originals, tmp_path, name):
    run = copy_of(originals["finished"], tmp_path, without=[])
    cut(run.folder / name)
    assert_same(run.report(), originals["finished"])


@pytest.mark.parametrize("old, new, message", [
    ("format 2", "format 3", "is in format 3, and this mpiprof reads up to format 2; use a newer"),
    ("ranks 2", "ranks 99999999", "is damaged"),
    ("ranks 2", "ranks 1", "holds no stream that can be read"),
])
def test_a_marker_that_cannot_be_right(site, originals, tmp_path, old, new, message):
    run = copy_of(originals["finished"], tmp_path)
    (run.folder / "run").write_text((run.folder / "run").read_text().replace(old, new))
    assert message in site.command("report", run.folder, status=1).stderr
    if "format" in old:
        assert message in site.command("top", run.folder, status=1).stderr


def test_an_interrupted_merge_can_be_run_again(site, originals, tmp_path):
    run = copy_of(originals["finished"], tmp_path, without=[*RESULTS, "symbols"])
    for awaited in "symbols", "summary.json":
        merge = site.start([site.mpiprof, "merge", run.folder])
        while merge.poll() is None and not (run.folder / awaited).exists():
            pass
        merge.kill()
        site.finish(merge, status=None)
    assert_same(run.report(), originals["finished"])
    site.command("merge", run.folder)
    assert_all_linked(run, 2 * ROUNDS + 2)


@pytest.mark.parametrize("lost", [["waits", "blame", "critical_path"], ["blame", "critical_path"]])
def test_a_summary_whose_waits_timed_out_is_finished(originals, tmp_path, lost):
    run = copy_of(originals["finished"], tmp_path, without=[])
    (run.folder / "summary.json").write_text(json.dumps({**run.summary, **dict.fromkeys(lost)}))
    assert_same(run.report(), originals["finished"])


@pytest.mark.parametrize("which", ["finished", "killed"])
def test_a_read_only_run(site, originals, tmp_path, which):
    run = copy_of(originals[which], tmp_path)
    before = sorted(run.folder.rglob("*"))
    for path in run.folder, *before:
        path.chmod(0o555)
    command = [*WITHOUT_PRIVILEGE, site.mpiprof]
    done = site.execute([*command, "report", run.folder, "--format", "json"])
    assert_same(json.loads(done.stdout), originals[which])
    assert "permission denied" in site.execute([*command, "merge", run.folder], status=1).stderr
    assert sorted(run.folder.rglob("*")) == before
    for path in run.folder, *before:
        path.chmod(0o755)
