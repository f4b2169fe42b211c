"""Programs that are written for MPE, and only linked with -lmpe."""

import socket

import pytest

from harness import Run

LOCAL_CALLS = {"Alignment_stage": 6 + 1 + 3, "Deduplication_stage": 6 + 0 + 2, "outer": 4,
               "inner": 8, "late": 8, "late_elsewhere": 4, "from_zero": 8, "with_message": 4}
ROAMING_CALLS = {"roaming": 3, "there_and_back": 2, "at_random": 12}
CLOCKS_S = 2e-6  # Per instance, for turning the processor's counter into seconds.


@pytest.fixture(scope="module")
def play(site, mpe_flags, tmp_path_factory):
    def launch(*scenarios, ranks=4, status=0, program=None, **settings):
        folder = tmp_path_factory.mktemp("mpe")
        program = program or site.build("mpe.c", "-Wl,--as-needed", *mpe_flags)
        variables = {f"MPIPROF_{name}": value for name, value in {"DIR": "run", **settings}.items()}
        done = site.execute(site.launcher(ranks, program, *scenarios), folder, variables, status)
        return Run(site, folder / "run", done)
    return launch


@pytest.fixture(scope="module")
def states(play):
    return play("states")


def assert_timed_right(run, name, calls, printed_as=None):
    """The state lies between the program's own timers inside and outside its events."""
    region = run.rows("regions")[name]
    begins, ends = (run.printed()[f"{printed_as or name}-{side}"] for side in ("begin", "end"))
    assert region["calls"] == calls == len(begins) / 2 == len(ends) / 2
    inside_s, outside_s = sum(ends[0::2]) - sum(begins[1::2]), sum(ends[1::2]) - sum(begins[0::2])
    assert 0.9999 * inside_s - calls * CLOCKS_S <= region["total_s"]
    assert region["total_s"] <= 1.0001 * outside_s + calls * CLOCKS_S
    assert region["mean_s"] == pytest.approx(region["total_s"] / calls)


def about_events(run):
    return [text for text in run.summary["warnings"] if '"' in text or "number" in text]


@pytest.mark.parametrize("name, calls", [*LOCAL_CALLS.items(), *ROAMING_CALLS.items()])
def test_each_state_has_its_calls_and_time(states, name, calls):
    assert_timed_right(states, name, calls)


def test_nothing_else_is_shown(states):
    assert set(states.rows("regions")) == {*LOCAL_CALLS, *ROAMING_CALLS}
    assert states.counts()["MPI_Comm_rank"] == 4
    assert "Alignment_stage" in (states.folder / "summary.txt").read_text()
    outer, inner = (states.rows("regions")[name] for name in ("outer", "inner"))
    assert outer["self_s"] == pytest.approx(outer["total_s"] - inner["total_s"], abs=1e-8)


def test_a_number_that_nobody_describes_is_counted_and_reported(states):
    assert states.rows("marks")["(event 77)"]["count"] == 8
    assert states.warnings("number") == [
        "Ranks 0-3: event number 77 was never described, and is only counted."]


def test_each_instance_has_its_ranks_and_hosts(states):
    spans = states.dump("spans")

    def ranks_of(name):
        return sorted(row["begin_rank"] + row["end_rank"] for row in spans if row["name"] == name)

    assert ranks_of("roaming") == ["23"] * 3
    assert ranks_of("Deduplication_stage") == ["11"] * 3 + ["22"] * 2 + ["33"] * 3
    assert {row[key] for row in spans for key in ("begin_host", "end_host")} == {
        socket.gethostname()}


def test_messages_become_texts(states):
    def texts_of(rank):
        return [row["text"] for row in states.summary["notes"] if row["rank"] == rank]

    unended = "0123456789abcdefghijklmnopqrstuv"
    assert texts_of(0) == [unended, "-7 of mesh at 0.1", "hi", "step 12"]
    assert texts_of(1) == [unended, "-7 mesh 0.1", "hi", "plain", "12"]
    assert states.rows("marks")["said"]["count"] == 4 * 4


def test_finishing_says_once_where_the_run_is(states):
    assert [line for line in states.done.stderr.splitlines() if "MPE" in line] == [
        f'mpiprof: the MPE log "my log" is part of the run in {states.folder}']
    assert states.printed()["folder"] == [len(str(states.folder))] * 4


def test_a_later_merge_agrees(site, states):
    regions = states.summary["regions"]
    site.command("merge", states.folder)
    assert states.summary["regions"] == regions


def test_profile_mode_times_what_stays_on_a_rank(play):
    run = play("states", MODE="profile")
    for name, calls in LOCAL_CALLS.items():
        assert_timed_right(run, name, calls)
    assert set(run.rows("regions")) == set(LOCAL_CALLS)
    assert run.warnings('Rank 2: "roaming" is left out')
    assert run.warnings('Ranks 0-1: "there_and_back" is left out')


def test_numbers_that_cannot_be_told_apart_are_reported(play):
    run = play("confusable", "unset_numbers")
    assert_timed_right(run, "ours", 1)
    assert_timed_right(run, "theirs", 1)
    assert_timed_right(run, "ours or theirs", 2, "either")
    assert run.rows("marks")["unset"]["count"] == 8
    both = 'cannot be told apart: it is described as both "ours" and "theirs".'
    assert about_events(run) == [
        "Ranks 0-3: event number 0 is described in ways that differ, and only counted.",
        f"Rank 2: event number 600 {both}", f"Rank 3: event number 601 {both}"]


def test_a_passed_number_that_a_rank_has_described_itself_is_reported(play):
    run = play("shadowed", "left_open")
    left_open, inside = (run.rows("regions")[name] for name in ("left_open", "inside"))
    assert left_open["self_s"] == pytest.approx(left_open["total_s"] - inside["total_s"], abs=1e-8)
    assert run.warnings('Ranks 0-3: region "left_open" was begun and not ended')
    assert_timed_right(run, "own", 1, "passed")
    assert [text.split(" is taken for ")[0] for text in run.warnings("number")] == [
        "Rank 2: event number 600", "Rank 3: event number 601"]
    assert all('"own"' in text and '"passed"' in text for text in run.warnings("number"))


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_stopping_pauses_all_recording(play, mode):
    run = play("stopping", ranks=2, MODE=mode)
    assert_timed_right(run, "kept", 4)
    assert set(run.rows("regions")) == {"kept"}
    assert "MPI_Barrier" not in run.counts() and not about_events(run)


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_a_killed_run_keeps_its_states(play, mode):
    run = play("killed", ranks=2, status=None, MODE=mode)
    summary, printed = run.report(), run.printed()
    assert not summary["run"]["complete"]
    (region,) = summary["regions"]
    assert (region["name"], region["calls"]) == ("cut_short", 2 * (3 + 1))
    closed_s = sum(printed["cut_short-end"][0::2]) - sum(printed["cut_short-begin"][1::2])
    assert closed_s + 2 * 0.0099 < region["total_s"] < sum(
        rank["wall_s"] for rank in summary["ranks"])


def test_fortran(site, play, mpe_flags):
    program = site.build("mpe.f", "-w", "-Wl,--as-needed", "-llmpe", "-lmpe_f2cmpi", *mpe_flags)
    run = play(ranks=1, program=program)
    assert {name: row["calls"] for name, row in run.rows("regions").items()} == {
        "solve": 1, "chosen": 1}
    assert {name: row["count"] for name, row in run.rows("marks").items()} == {"said": 3, "bare": 1}
    assert [row["text"] for row in run.summary["notes"]] == ["after 42 steps", "42", "sol", "solve"]
    assert 'the MPE log "solve" is part' in run.done.stderr


@pytest.fixture(scope="module")
def as_library(site, mpe_flags):
    return site.build("mpe.c", "-shared", "-fPIC", "-Dmain=start", *mpe_flags, name="libuser.so")


def test_an_interpreter_may_load_it_late(site, play, as_library):
    """As tclsh loads Swift/T."""
    loader = site.build("late_loader.c", "-Wl,--as-needed")
    run = play(as_library, "same_numbers", ranks=2, program=loader)
    assert_timed_right(run, "Alignment_stage", 3 + 1)


def test_it_may_be_loaded_after_mpi(site, play, as_library):
    loader = site.build("late_loader.c", "-Wl,--no-as-needed")
    run = play(as_library, "same_numbers", ranks=2, program=loader)
    assert_timed_right(run, "Alignment_stage", 3 + 1)

    run = play("run", loader, as_library, "same_numbers", ranks=2, program=site.mpiprof)
    assert_timed_right(run, "Alignment_stage", 3 + 1)
    assert run.counts() == {"MPI_Comm_rank": 2}


def test_it_has_a_prefix_of_its_own(site, pkg_config):
    (prefix,) = pkg_config("--variable=prefix", "mpiprof-mpe")
    site.execute(["ls", f"{prefix}/include/mpe.h", f"{prefix}/lib/libmpe.so"])
    assert not [*site.prefix.glob("include/mpe*"), *site.prefix.glob("lib/libmpe*")]
    site.execute([site.tool("mpicxx"), "-fsyntax-only", "-x", "c++", f"{prefix}/include/mpe.h",
                  "-DOMPI_SKIP_MPICXX"])
    assert "MPE_" not in site.execute(["nm", "-D", site.library]).stdout
