import json

import pytest


def stages(site, folder, *arguments):
    folder.mkdir()
    return site.profile(folder, 2, site.build("stages.c", linked=True), *arguments)


def predict(run, *change):
    return json.loads(run.site.command("whatif", run.folder, *change, "--format=json").stdout)


@pytest.mark.alone
@pytest.mark.parametrize("meeting", ["barrier", "poll"])
def test_the_saving_is_that_of_the_real_change(site, tmp_path, meeting):
    """Four times as fast, rank 0 is done before rank 1, so the critical path moves."""
    before = stages(site, tmp_path / "before", meeting, 1.2, 0.5, 0)
    after = stages(site, tmp_path / "after", meeting, 0.3, 0.5, 0)
    saving_s = before.printed()["elapsed"][0] - after.printed()["elapsed"][0]
    assert predict(before, "--speedup", "first=4")["saving_s"] == pytest.approx(saving_s, rel=0.1)
    assert predict(before, "--speedup", "second=4")["saving_s"] < 0.1 * saving_s
    same = predict(before, "--speedup", "first=1")
    assert same["predicted_s"] == same["measured_s"] == before.summary["run"]["wall_s"]


@pytest.mark.alone
def test_a_function_saves_its_share_of_the_time_between_calls(site, tmp_path):
    run = stages(site, tmp_path / "run", "poll", 0.2, 0, 0.4)
    answer = predict(run, "--speedup", "crunch=2")
    assert answer["kind"] == "function"
    assert answer["saving_s"] == pytest.approx(run.printed()["crunch"][0] / 2, rel=0.1)
    balanced = predict(run, "--balance", "crunch")
    assert balanced["saving_s"] == pytest.approx(run.printed()["crunch"][0] / 2, rel=0.1)
    finding = run.rows("findings")["crunch"]
    assert finding["saving_s"] == pytest.approx(balanced["saving_s"]) and not finding["is_bound"]


@pytest.mark.alone
@pytest.mark.parametrize("way", ["recv", "probe", "waitany"])
def test_a_farm_hands_faster_tasks_out_afresh(site, tmp_path, way):
    run = site.profile(tmp_path, 3, site.build("farm.c", linked=True), way, 0.06)
    (farm,) = run.summary["farms"]
    assert (farm["master"], farm["workers"], farm["tasks"]) == (0, 2, 40)
    assert "imbalance" not in [finding["kind"] for finding in run.summary["findings"]]
    # Two workers share what the 20 heavy tasks no longer take, give or take the last task.
    saving_s = run.rows("regions")["heavy"]["total_s"] * 3 / 4 / 2
    assert predict(run, "--speedup", "heavy=4")["saving_s"] == pytest.approx(saving_s, rel=0.15)
    refusal = site.command("whatif", run.folder, "--balance=heavy", status=1)
    assert "balance themselves" in refusal.stderr


def test_a_relay_is_serial_on_any_network(relay):
    answer = predict(relay, "--network", "ideal")
    outside_s = [rank["wall_s"] - rank["mpi_s"] for rank in relay.summary["ranks"]]
    assert 24 * 0.002 <= answer["predicted_s"] < answer["measured_s"]
    assert answer["predicted_s"] * answer["serialisation"] <= max(outside_s) + 1e-5
    text = relay.site.command("whatif", relay.folder, "--network=ideal").stdout
    assert "On an ideal network" in text and "serialisation" in text


def test_the_ranks_of_a_launcher_give_one_answer_and_the_same(site, tmp_path):
    run = stages(site, tmp_path / "run", "barrier", 0.06, 0.02, 0)

    def launched(*change, status=0):
        command = site.launcher(3, site.mpiprof, "whatif", run.folder, *change, "--format=json")
        return site.execute(command, status=status)

    for change in "--speedup=first=1.1", "--balance=first", "--network=ideal":
        assert json.loads(launched(change).stdout) == predict(run, change)
    refusal = launched("--balance=frist", status=1).stderr
    assert refusal.count("mpiprof:") == 1 and "closest name is 'first'" in refusal


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "give one of"),
    (["--speedup=a=2", "--speedup=b=2"], 2, "give one of"),
    (["--speedup=a=2", "--network=ideal"], 2, "give one of"),
    (["--balance=a", "--trim=a"], 2, "give one of"),
    (["--network=fast"], 2, "not `ideal`"),
    *[([f"--speedup={bad}"], 2, "not NAME=FACTOR") for bad in ("a", "=2", "a=0", "a=nan", "a=2y")],
    (["--balance=absent"], 1, "no region or sampled function named 'absent'"),
])
def test_bad_input(relay, arguments, status, message):
    done = relay.site.command("whatif", relay.folder, *arguments, status=status)
    assert message in done.stderr and not done.stdout


def test_a_trace_with_holes_is_not_replayed(relay):
    (relay.folder / "ranks/0/1.stream").unlink()
    done = relay.site.command("whatif", relay.folder, "--network=ideal", status=1)
    assert "rank 1 is missing" in done.stderr
