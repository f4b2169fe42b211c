"""Reading a run changes nothing: what a command shows does not depend on which ran before."""

import json
import shutil

import pytest

COMMANDS = [
    ["view", "run", "-o", "page.html"],
    ["diff", "run", "run", "--format", "json"],
    ["dump", "run", "ranks"],
    ["export", "run", "--format", "folded", "-o", "-"],
    ["whatif", "run", "--network", "ideal", "--format", "json"],
    ["prune", "run", "--ranks", "0", "-o", "copy"],
    ["status", "run", "--format", "json"],
    ["report", "run", "--format", "json"],
    ["report", "run"],
]
SPLIT = "serialisation", "transfer"


@pytest.fixture(scope="module")
def original(site, tmp_path_factory):
    """A run whose job had no time for the replay that gives serialisation and transfer."""
    run = site.profile(tmp_path_factory.mktemp("reading"), 2, site.build("life.c"), "ring")
    summary = run.summary
    summary["efficiency"].update(dict.fromkeys(SPLIT))
    for executable in summary["efficiency"]["executables"]:
        for key in SPLIT:
            executable.pop(key, None)
    (run.folder / "summary.json").write_text(json.dumps(summary))
    return run.folder


def copy_into(folder, original, without):
    shutil.copytree(original, folder / "run", ignore=shutil.ignore_patterns(*without))
    return folder


def shown(site, folder, commands):
    """What each command prints, and the files that they make."""
    outputs = {" ".join(command): site.command(*command, folder=folder).stdout
               for command in commands}
    for name in "page.html", "copy/summary.json":
        outputs[name] = (folder / name).read_text()
    return outputs


@pytest.mark.parametrize("without", [[], ["summary.*"], ["symbols"]], ids=str)
def test_the_order_of_commands_makes_no_difference(site, original, tmp_path, without):
    forwards = shown(site, copy_into(tmp_path / "a", original, without), COMMANDS)
    backwards = shown(site, copy_into(tmp_path / "b", original, without), COMMANDS[::-1])
    assert [name for name in forwards if forwards[name] != backwards[name]] == []
    predicted = json.loads(forwards["whatif run --network ideal --format json"])
    for summary in (json.loads(forwards["report run --format json"]),
                    json.loads(forwards["diff run run --format json"])["before"],
                    json.loads(forwards["copy/summary.json"])):
        for key in SPLIT:
            assert summary["efficiency"][key] == pytest.approx(predicted[key])


@pytest.mark.parametrize("without", [[], ["symbols"], ["clocks"]], ids=str)
def test_a_finished_summary_is_not_written_again(site, original, tmp_path, without):
    shown(site, copy_into(tmp_path, original, without), COMMANDS)
    for name in "summary.json", "summary.txt":
        now, before = tmp_path / "run" / name, original / name
        assert now.read_bytes() == before.read_bytes()
        assert now.stat().st_mtime_ns == before.stat().st_mtime_ns
    assert all((tmp_path / "run" / name).exists() for name in without)
