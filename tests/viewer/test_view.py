"""The command `mpiprof view`. What its page shows is tested in a browser: see all.js."""

import os

import pytest

from page_reader import Page


def test_the_summary_ends_with_the_command_only_if_there_is_a_timeline(site, recorded_relay,
                                                                       tmp_path):
    assert recorded_relay.done.stderr.endswith("\nTimeline: mpiprof view run\n")
    profile = site.profile(tmp_path, 3, "--mode=profile", site.build("relay.c"), 2, 0.001)
    assert profile.done.stderr.endswith("\nFull report: mpiprof report run\n")


def test_the_page_is_named_after_the_run_and_is_the_same_on_standard_output(site, relay, tmp_path):
    done = site.command("view", "relay/", folder=tmp_path)
    assert done.stdout.startswith("relay.html: ") and "with every event" in done.stdout
    page = (tmp_path / "relay.html").read_text(encoding="utf-8")
    assert page.startswith("<!DOCTYPE html>") and page.endswith("</html>\n")
    assert site.command("view", "relay/", "-o", "-", folder=tmp_path).stdout == page


@pytest.mark.parametrize("options, status, words", [
    (["--max-size", "1k"], 2, "--max-size: '1k' is not a size from 512K to 1G"),
    (["--max-size", "much"], 2, "--max-size: 'much'"),
    (["--from", "2s", "--to", "1s"], 2, "--from must come before --to"),
    (["--ranks", "3"], 1, "rank 3"),
    (["--from", "1h"], 1, "/relay"),
    (["--event", "e5"], 2, "--event: 'e5' is not an event id"),
    (["--event", "r0t0e999999"], 1, "has no event r0t0e999999"),
    (["--event", "r0t0e3", "--ranks", "1"], 1, "r0t0e3 lies outside"),
    (["--source-dir", "/"], 2, "--source-dir goes with --with-source"),
    (["--with-source", "--source-dir", "/absent"], 2, "is not a folder"),
])
def test_a_refusal_says_why_and_keeps_the_old_page(site, relay, tmp_path, options, status, words):
    page = tmp_path / "page.html"
    page.write_text("earlier")
    assert words in site.command("view", relay.folder, "-o", page, *options, status=status).stderr
    assert page.read_text() == "earlier"


def test_a_failed_write_says_why_and_leaves_nothing(site, relay, tmp_path):
    done = site.command("view", relay.folder, "-o", tmp_path / "absent/page.html", status=1)
    assert "cannot write" in done.stderr and "absent/page.html" in done.stderr

    site.command("view", relay.folder, "-o", tmp_path / "page.html")
    earlier = (tmp_path / "page.html").read_bytes()
    limited = ["prlimit", f"--fsize={len(earlier) - 1000}", site.mpiprof, "view", relay.folder]
    done = site.execute([*limited, "-o", tmp_path / "page.html"], status=1)
    assert "cannot write" in done.stderr
    assert (tmp_path / "page.html").read_bytes() == earlier
    assert sorted(os.listdir(tmp_path)) == ["page.html", "relay"]


def test_a_part_of_the_time_and_a_page_without_room_have_the_slices_of_a_whole_page(site, tmp_path):
    def page(*options):
        site.command("view", run.folder, "-o", tmp_path / "page.html", *options)
        return Page(tmp_path / "page.html")

    def calls_in(shown, times):
        """Without the parts of calls, which have the time of none."""
        return {track: [one for one in shown.tracks[track] if one["count"] and any(
            one["to_ns"] > from_ns and one["from_ns"] < to_ns for from_ns, to_ns in times)]
            for track in whole.tracks if track[2] in ("calls", "waits", "path")}

    run = site.profile(tmp_path, 2, site.build("life.c"), "ring", 24000,
                       variables={"OMPI_MCA_mpi_yield_when_idle": "1"})
    whole = page()
    calls = whole.tracks[0, 0, "calls", 0]
    time = calls[len(calls) // 2]["from_ns"], calls[len(calls) // 2 + 3000]["from_ns"]
    part = page(f"--from={time[0] / 1e9:.9f}", f"--to={time[1] / 1e9:.9f}")
    assert calls_in(part, [time]) == calls_in(whole, [time])

    small = page("--max-size=512K")
    assert 0 < len(small.tracks[0, 0, "calls", 0]) < len(calls)
    assert calls_in(small, small.manifest["detailed"]) == calls_in(
        whole, small.manifest["detailed"])


@pytest.mark.alone
def test_the_flame_graph_has_blocked_time_under_its_stack(site, tmp_path):
    def is_nap(stack):
        return "nap" in stack and stack[-1] == "[off-CPU]"

    run = site.profile(tmp_path, 1, site.build("kernel.c"), "blocks")
    slept_ns = pytest.approx(run.printed()["nap"][0] * 1e9, rel=0.15, abs=0.04e9)
    for options in [], ["--from=1us"]:
        site.command("view", run.folder, "-o", tmp_path / "page.html", *options)
        page = Page(tmp_path / "page.html")
        assert sum(ns for stack, ns in page.stacks.items() if is_nap(stack)) == slept_ns
        assert sum(one["to_ns"] - one["from_ns"] for one in page.tracks[0, 0, "functions", 0]
                   if is_nap(one["stack"])) == slept_ns
