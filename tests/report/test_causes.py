"""Waits and their causes in real runs, against the programs' own timers."""

import json
import re

import pytest

pytestmark = pytest.mark.alone


def times(rows, key, time_key):
    return {row[key]: row[time_key] for row in rows}


def check_waits(run):
    summary = run.summary
    waited_s = sum(run.printed()["waited"])
    waits = times(summary["waits"], "kind", "time_s")
    blame = times(summary["blame"], "function", "caused_wait_s")
    assert waits["late_sender"] == pytest.approx(waited_s, rel=0.1)
    assert sum(blame.values()) == pytest.approx(sum(waits.values()))
    assert summary["critical_path"]["length_s"] == pytest.approx(summary["run"]["wall_s"])
    return waited_s, blame


def test_ranks_that_take_turns_with_probes_and_polls(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("faults.c"), "turns")
    waited_s, blame = check_waits(run)
    # The program's timers run on while another process has the core.
    assert blame["uneven"] + blame.get("[off-CPU]", 0) >= 0.9 * waited_s
    assert blame.get("even", 0) < 0.1 * waited_s
    assert {row["function"]: row["ranks"] for row in run.summary["blame"]}["uneven"] == [0, 1]
    path = times(run.summary["critical_path"]["functions"], "name", "time_s")
    assert path["uneven"] == pytest.approx(4 * 0.12, rel=0.1)


def test_a_heavy_function_off_the_path(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("faults.c"), "aside")
    path = times(run.summary["critical_path"]["functions"], "name", "time_s")
    assert path.get("uneven", 0) < 0.1 * run.rows("functions")["uneven"]["self_s"]
    assert path["[off-CPU]"] == pytest.approx(run.printed()["rested"][0], rel=0.1)


def test_a_rank_blocked_in_system_delays_a_pipeline(site, tmp_path):
    run = site.profile(tmp_path, 4, site.build("faults.c"), "child")
    waited_s, blame = check_waits(run)
    assert blame["[off-CPU]"] >= 0.9 * waited_s
    assert re.match("Rank 0 causes .* off the CPU", run.summary["findings"][0]["text"])
    assert run.dump("blame")[0]["ranks"] == "0"


def test_a_rank_blocked_in_a_write(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("faults.c"), "write")
    waited_s, blame = check_waits(run)
    path = times(run.summary["critical_path"]["functions"], "name", "time_s")
    assert blame["[off-CPU]"] == pytest.approx(waited_s, rel=0.1)
    assert path["[off-CPU]"] == pytest.approx(run.printed()["rested"][0], rel=0.1)
    assert re.match("Rank 0 causes .* in I/O", run.summary["findings"][0]["text"])


def test_hogs_beside_a_rank_are_not_blamed_on_its_function(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("faults.c"), "hogs")
    waited_s, blame = check_waits(run)
    assert blame["[off-CPU]"] >= 0.9 * waited_s > blame.get("uneven", 0) * 9
    assert re.match("The machine .* Ranks? 0.* ready to run .* other processes",
                    run.summary["findings"][0]["text"])


def test_a_loop_that_yields_between_polls_waits(site, tmp_path):
    check_waits(site.profile(tmp_path, 2, site.build("faults.c"), "yielding"))


def test_a_loop_that_works_between_polls_does_not(site, tmp_path):
    run = site.profile(tmp_path, 2, site.build("faults.c"), "working")
    waits = times(run.summary["waits"], "kind", "time_s")
    assert waits.get("late_sender", 0) < 0.1 * sum(run.printed()["waited"])
    assert run.summary["ranks"][1]["polling_s"] == 0


@pytest.mark.parametrize("scenario, ranks, kind", [
    ("fence", 2, "one_sided"), ("post", 2, "one_sided"), ("complete", 2, "one_sided"),
    ("lock", 2, "lock"), ("neighbours", 3, "neighbourhood"), ("mprobe", 2, "late_sender")])
def test_waiting_for_a_late_rank(site, tmp_path, scenario, ranks, kind):
    run = site.profile(tmp_path, ranks, site.build("late.c"), scenario)
    late_s = run.printed()["arrived0"][0] - run.printed()["arrived1"][0]
    waits = [row for row in run.dump("wait_events") if row["kind"] == kind]
    wait = max(waits, key=lambda row: int(row["to_ns"]) - int(row["from_ns"]))
    assert (wait["rank"], wait["late_rank"]) == ("1", "0")
    assert (int(wait["to_ns"]) - int(wait["from_ns"])) / 1e9 == pytest.approx(late_s, rel=0.1)
    assert not [row for row in waits if (row["rank"], row["late_rank"]) == ("2", "0")]
    assert run.summary["blame"][0]["ranks"] == [0]

    chain = site.command("backtrace", run.folder, wait["event"], "--hops=1", "--format=json")
    assert [hop["rank"] for hop in json.loads(chain.stdout)["hops"]] == [1, 0]
    awake = site.command("whatif", run.folder, "--speedup=[off-CPU]=1000", "--format=json")
    assert json.loads(awake.stdout)["saving_s"] >= 0.9 * late_s


@pytest.mark.usefixtures("system_mpi")
def test_lammps_with_atoms_in_half_of_the_box(site, tmp_path):
    (tmp_path / "in.half").write_text("\n".join([
        "processors 2 1 1", "lattice fcc 0.8442", "region box block 0 40 0 8 0 8",
        "region part block 4 14 0 8 0 8", "create_box 1 box", "create_atoms 1 region part",
        "mass 1 1", "pair_style lj/cut 4", "pair_coeff 1 1 1 1", "fix 1 all nve", "run 400", ""]))
    run = site.profile(tmp_path, 2, "lmp", "-in", "in.half", "-log", "none")
    # On a busy machine, time off the CPU is a true cause too.
    texts = [row["text"] for row in run.summary["findings"] if row["name"] != "[off-CPU]"]
    assert re.match("Rank 0 causes .* in LAMMPS_NS::PairLJCut::compute", texts[0])
