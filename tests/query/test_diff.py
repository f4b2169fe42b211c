"""`mpiprof diff` on real runs. test_gate.py has the verdicts, on runs with exact times."""

import json

import pytest


def test_real_runs_are_held_to_their_counts(site, relay, tmp_path):
    """The token makes 23 hops in the first run, and 26 in the second."""
    longer = site.profile(tmp_path, 3, site.build("relay.c"), 9, 0.002)
    done = site.command("diff", relay.folder, longer.folder, "--threshold=messages=10%", status=3)
    assert "Messages: +13.0% is a regression" in done.stdout and "\nCalls of" in done.stdout
    answer = json.loads(site.command("diff", relay.folder, longer.folder, "--threshold=messages=15",
                                     "--allow-shared-cores", "--format=json").stdout)
    assert [answer["figures"][0][key] for key in ("before", "after", "verdict")] == [23, 26, "pass"]


def test_real_programs_are_told_apart(site, relay, tmp_path):
    runs = {}
    for name, source, flags, arguments in [("renamed", "relay.c", ["-O0"], [2, 0.001]),
                                           ("other", "life.c", [], ["ring"])]:
        (tmp_path / name).mkdir()
        program = site.build(source, *flags, name=name)
        runs[name] = site.profile(tmp_path / name, 2, program, *arguments).folder
    answers = {name: json.loads(site.command("diff", relay.folder, run, "--format=json").stdout)
               for name, run in runs.items()}
    assert answers["renamed"]["same_program"] and answers["renamed"]["scaling_efficiency"]
    assert not answers["other"]["same_program"] and answers["other"]["scaling_efficiency"] is None


def test_an_incomplete_run_passes_no_threshold(site, recorded_relay, relay):
    for name in "ranks/0/1.stream", "summary.json":
        (relay.folder / name).unlink()
    assert "(incomplete)" in site.command("diff", recorded_relay.folder, relay.folder).stdout
    done = site.command("diff", recorded_relay.folder, relay.folder, "--threshold=5", status=1)
    assert "is incomplete" in done.stderr


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "the second RUN is missing"),
    (["absent"], 1, "cannot open absent"),
    *[(["relay", f"--threshold={bad}"], 2, "not a percentage") for bad in ("", "-1", "nan", "5s")],
])
def test_bad_input(site, relay, arguments, status, message):
    done = site.command("diff", "relay", *arguments, folder=relay.folder.parent, status=status)
    assert message in done.stderr and not done.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_saved_summary_stands_for_its_run(site, relay, tmp_path, encoding):
    summary = relay.summary
    summary["run"]["program"] = "größe \N{MATHEMATICAL ITALIC SMALL PI}"
    text = json.dumps(summary, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    saved = tmp_path / "base line.json"
    saved.write_bytes((("\ufeff" if encoding.endswith("be") else "") + text).encode(encoding))
    answer = json.loads(site.command("diff", saved, relay.folder, "--format=json").stdout)
    assert answer["change_s"] == 0 and all(row["change_s"] == 0 for row in answer["calls"])
    assert answer["before"]["program"] == summary["run"]["program"]


@pytest.mark.parametrize("text, message", [
    ("", "is empty"), ("rank,time\n", "not an mpiprof run"), ('{"schema": 1, "ru', "cut short"),
    ('{"name": "app"}', "not a run's summary.json"), ('{"schema": 99}', "later schema"),
    ('{"schema": 1, "run": {"ranks": 1, "wall_s": 1}, "selection": {}}', "a part of a run"),
])
def test_a_file_that_is_no_summary(site, relay, tmp_path, text, message):
    (tmp_path / "saved.json").write_text(text)
    assert message in site.command("diff", tmp_path / "saved.json", relay.folder, status=1).stderr
