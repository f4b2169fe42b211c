"""Collectives, one-sided calls, files, and the corners of point-to-point."""

from collections import Counter

import pytest

from harness import OVER_TCP, Run, assert_all_linked, both_mappings, joined


@pytest.fixture
def play(site, tmp_path):
    return lambda scenario, **options: site.profile(
        tmp_path, 2, site.build("edges.c"), scenario, **options)


@both_mappings
def test_every_collective(site, tmp_path, mapping):
    run = site.profile(tmp_path, 4, "--sample-hz=10000", f"--mapping={mapping}", "sh", "-c",
                       '"$0" > said.$$', site.build("collectives.c"))
    calls, given = Counter(), Counter()
    for path in tmp_path.glob("said.*"):
        for name, count in map(str.split, path.read_text().splitlines()):
            calls[name] += 1
            given[name] += int(count)
    assert len(calls) >= 2 * 22
    rows = run.rows("calls")
    assert {name: (rows[name]["calls"], rows[name]["bytes"]) for name in calls} == {
        name: (calls[name], given[name]) for name in calls}
    assert_all_linked(run, 0)
    instances = Counter(row["call"] for row in run.dump("collectives") if row["members"] == "4")
    assert {name: 4 * instances[name] for name in calls} == calls


def test_truncated_messages_keep_their_place(play):
    run = play("truncated")
    assert_all_linked(run, 4)
    events = {event["event"]: event for event in run.dump("events")}
    links = [(row["bytes"], events[row["recv_event"]]) for row in run.dump("messages")]
    assert [(size, event["name"], "failed" in event["flags"]) for size, event in links] == [
        ("40", "MPI_Recv", True), ("44", "MPI_Wait", True), ("48", "MPI_Waitall", True),
        ("52", "MPI_Recv", False)]


def test_failed_calls_are_counted_and_send_nothing(play):
    run = play("failed")
    send = run.rows("calls")["MPI_Send"]
    assert (send["calls"], send["bytes"]) == (6, 0)
    assert sum("failed" in event["flags"] for event in run.dump("events")) == 12
    assert_all_linked(run, 2)
    assert run.summary["collectives"]["instances"] == 0


def test_a_message_over_2_gib(play):
    run = play("huge")
    assert [int(row["bytes"]) for row in run.dump("events") if row["peer"]] == [2049 << 20] * 2
    assert run.summary["messages"]["bytes"] == 2049 << 20


def test_links_behind_a_freed_wildcard_are_flagged(play):
    assert [(row["tag"], row["ambiguous"]) for row in play("freed_wildcard").dump("messages")] == [
        ("5", "true"), ("6", "false")]


def test_a_wildcard_in_isendrecv(site, play):
    run = play("wildcard_exchange")
    if not run.done.stdout:
        pytest.skip("this MPI has no MPI_Isendrecv")
    if site.is_open_mpi:
        assert_all_linked(run, 4)
    else:  # MPICH gives no status.
        messages = run.summary["messages"]
        assert [messages[key] for key in ("linked", "ambiguous", "unmatched_receives")] == [2, 2, 0]


def test_links_that_may_overtake_are_flagged(play):
    assert sorted((row["comm"] == "MPI_COMM_WORLD", row["ambiguous"])
                  for row in play("overtaking").dump("messages")) == (
        [(False, "true")] * 2 + [(True, "false")] * 2)


def test_a_wildcard_that_outlives_its_communicator(play):
    run = play("freed_communicator", variables={"MALLOC_PERTURB_": "165"})
    assert sorted((row["sender"], row["receiver"]) for row in run.dump("messages")) == [
        ("0", "1"), ("1", "0")]
    assert_all_linked(run, 2)


def flags_by_name(run):
    return {(row["name"], row["flags"]) for row in run.dump("events") if row["calls"] != "0"}


def test_a_callback_that_ends_in_a_tail_call(play):
    run = play("callback")
    assert run.counts()["MPI_Barrier"] == 2
    assert {("MPI_Barrier", "nested"), ("MPI_Comm_free", "")} <= flags_by_name(run)
    assert_all_linked(run, 0)


@pytest.mark.usefixtures("open_mpi")  # MPICH keeps its own lock after such a jump.
@both_mappings
def test_an_error_handler_that_jumps_out(play, mapping):
    run = play("jump", variables={"MPIPROF_MAPPING": mapping})
    assert {("MPI_Comm_size", "nested"), ("MPI_Barrier", "")} <= flags_by_name(run)
    assert not run.warnings("error handler")


def test_a_receive_that_was_jumped_out_of_is_warned_of(play):
    assert play("jump_from_receive").warnings("Rank 1: an error handler seems to have left")


def test_messages_to_a_spawned_job(site, tmp_path):
    program = site.build("edges.c", linked=True)
    done = site.execute(site.launcher(2, program, "spawn"), tmp_path, OVER_TCP)
    child, parent = sorted((Run(site, folder) for folder in tmp_path.iterdir()),
                           key=lambda run: run.summary["run"]["ranks"])
    for run, leaving, entering in (parent, 6, 1), (child, 1, 6):
        assert_all_linked(run, 0)
        assert (run.summary["messages"]["leaving"], run.summary["messages"]["entering"]) == (
            leaving, entering)
    assert "6 sent to other jobs" in done.stderr


def test_one_sided(play):
    run = play("one_sided")
    window = run.rows("windows")["halo"]
    assert [window[key] for key in ("puts", "put_bytes", "gets", "get_bytes", "epochs")] == [
        8, 2 * 52, 4, 2 * 24, 8]
    assert sorted((row["rank"], row["target"], row["direction"], row["bytes"])
                  for row in run.dump("accesses")) == sorted(
        row for own, other in ("01", "10")
        for row in [(own, other, "put", "24"), (own, other, "get", "24"), (own, own, "put", "28")])
    epochs = [row for row in run.dump("epochs") if row["rank"] == "0"]
    assert [(row["kind"], row["target"], row["put_bytes"], row["get_bytes"]) for row in epochs] == [
        ("fence", "", "12", "20"), ("lock", "1", "8", "4"), ("lock_all", "", "28", "0"),
        ("access", "", "4", "0"), ("exposure", "", "0", "0")]
    assert all(int(row["open_ns"]) < int(row["close_ns"]) for row in epochs)
    assert_all_linked(run, 0)


@pytest.mark.parametrize("layer", ["ompio", "^ompio"], ids=["ompio", "romio"])
def test_files(play, tmp_path, layer):
    run = play("files", variables={"OMPI_MCA_io": layer})
    (file,) = run.summary["files"]
    size = (tmp_path / "out, put.dat").stat().st_size
    assert [file[key] for key in ("name", "writes", "written_bytes", "reads", "read_bytes")] == [
        "out, put.dat", 6, size, 2, 2 * 80]
    assert file["bytes_per_s"] == pytest.approx((size + 160) / file["per_rank"]["max_s"])
    assert run.counts() == {f"MPI_{name}": 2 * count for name, count in {
        "Comm_rank": 1, "File_open": 2, "File_set_view": 1, "File_write_at_all": 1,
        "File_iwrite_at": 1, "Wait": 1, "File_write_at_all_begin": 1, "File_write_at_all_end": 1,
        "File_close": 2, "Barrier": 1, "File_read_at": 1}.items()}
    assert_all_linked(run, 0)


@pytest.mark.parametrize("first, second", [
    *((steps, steps) for steps in ("sImcF", "sImFc", "IsmcF", "IsmFc")),
    ("ImF", "sImcF"), ("sImcF", "ImF"), ("IsmcF", "sImFc")])
def test_a_session_beside_the_world(site, tmp_path, first, second):
    if (first, second) == ("sImcF", "ImF") and not site.is_open_mpi:
        pytest.skip("MPICH hangs in this order, even without the library")
    program = site.build("sessions_and_world.c")
    bare = site.execute(joined(site.launcher(1, program, first), site.launcher(1, program, second)))
    if not bare.stdout:
        pytest.skip("this MPI has no sessions")
    done = site.execute(joined(*(site.profiled(1, "--dir=run", program, steps)
                                 for steps in (first, second))), tmp_path)
    assert bare.stdout.count("destroyed in") == 2
    assert sorted(done.stdout.splitlines()) == sorted(bare.stdout.splitlines())
    run = Run(site, tmp_path / "run")
    assert run.report()["run"]["complete"]
    assert [row["name"] for row in run.dump("events")].count("MPI_Finalize") == 2
    assert_all_linked(run, 2)


def test_sessions(site, tmp_path):
    run = site.profile(tmp_path, 3, site.build("sessions.c"))
    if not run.done.stdout:
        pytest.skip("this MPI has no sessions")
    assert run.done.stderr.count("mpiprof merge run") == 1
    assert run.report()["run"]["ranks"] == 3
    assert sorted((int(row["sender"]), int(row["receiver"]), int(row["tag"]))
                  for row in run.dump("messages")) == [
        (rank, (rank + 1) % 3, tag) for rank in range(3) for tag in range(2)]
    assert_all_linked(run, 6)
    assert run.counts()["MPI_Group_from_session_pset"] == 6
