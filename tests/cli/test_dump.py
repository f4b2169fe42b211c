"""The tables of `mpiprof dump` that divide the time, and tables that are cut to a selection."""

import collections
import json

import pytest

# For each table: the run that has it, and its columns of ranks and of times.
ROWS = {
    "events": ("varied", "rank", "enter_ns exit_ns"),
    "samples": ("varied", "rank", "time_ns"),
    "messages": ("varied", "sender receiver", "send_ns recv_ns"),
    "wait_events": ("varied", "rank", "from_ns to_ns"),
    "path_legs": ("varied", "rank", "from_ns to_ns"),
    "collectives": ("varied", "", "first_enter_ns last_exit_ns"),
    "spans": ("flows", "begin_rank end_rank", "begin_ns end_ns"),
    "pauses": ("annotations", "rank", "from_ns to_ns"),
    "memory": ("varied", "rank", "time_ns"),
    "epochs": ("one-sided", "rank", "open_ns close_ns"),
    "accesses": ("one-sided", "rank", ""),
    "members": ("varied", "rank", ""),
    "matrix": ("varied", "sender", ""),
    "rank_calls": ("varied", "rank", ""),
    "rank_functions": ("varied", "rank", ""),
}


def sums(rows, key, column):
    totals = collections.Counter()
    for row in rows:
        totals[str(row[key])] += float(row[column])
    return totals


@pytest.mark.parametrize("table", [name for name, (_, ranks, _) in ROWS.items() if ranks])
def test_ranks_choose_rows(archived, table):
    name, columns, _ = ROWS[table]
    rows = archived(name).dump(table)
    parts = {rank: [row for row in rows if rank in map(row.get, columns.split())] for rank in "01"}
    for rank, expected in parts.items():
        assert archived(name).dump(table, "--ranks", rank) == expected
    assert parts["0"] != parts["1"]


@pytest.mark.parametrize("table", [name for name, (_, _, times) in ROWS.items() if times])
def test_a_window_chooses_the_rows_that_reach_into_it(archived, table):
    name, _, columns = ROWS[table]
    rows = archived(name).dump(table)
    times = [[int(row[column]) for column in columns.split() if row[column]] for row in rows]
    starts = sorted({max(each[0], 0) for each in times})
    from_ns, to_ns = starts[(len(starts) - 1) // 2], starts[-1]
    expected = [row for row, each in zip(rows, times) if each[0] < to_ns and max(each) >= from_ns]
    assert archived(name).dump(table, f"--from={from_ns}ns", f"--to={to_ns}ns") == expected
    assert 0 < len(expected) < len(rows)


def test_a_collective_belongs_to_its_members(archived):
    run = archived("varied")
    joined = {row["comm"] for row in run.dump("members", "--ranks=0")} | {"MPI_COMM_WORLD"}
    rows = run.dump("collectives")
    assert run.dump("collectives", "--ranks=0") == [row for row in rows if row["comm"] in joined]


@pytest.mark.parametrize("name", ["varied", "annotations", "one-sided"])
def test_the_ranks_add_up_to_the_summary(archived, name):
    run = archived(name)
    crossing = {span["name"] for span in run.dump("spans") if span["kind"] == "pair"
                and span["begin_event"].split("e")[0] != span["end_event"].split("e")[0]}
    for table, columns in [("calls", "calls bytes total_s wait_s"), ("functions", "self_s"),
                           ("regions", "calls total_s self_s")]:
        rows = run.dump(f"rank_{table}")
        for column in columns.split():
            found, expected = sums(rows, "name", column), sums(run.summary[table], "name", column)
            for key in {*found, *expected} - crossing:
                assert found[key] == pytest.approx(expected[key], abs=1e-6), (table, column, key)


def test_the_ranks_of_a_relay_made_their_calls(relay):
    """The token stops on rank 2, so rank 0 receives and rank 2 sends once less than eight times."""
    calls = {(row["rank"], row["name"]): int(row["calls"]) for row in relay.dump("rank_calls")}
    assert [calls[rank, "MPI_Send"] for rank in "012"] == [8, 8, 7]
    assert [calls[rank, "MPI_Recv"] for rank in "012"] == [7, 8, 8]


@pytest.mark.parametrize("options", [[], ["--ranks=1", "--to=20ms"]], ids=str)
def test_the_tree_and_the_lists_are_those_of_the_other_commands(site, archived, options):
    run = archived("varied")

    def answer(command, *more):
        done = site.command(command, run.folder, "--format=json", *more, *options)
        return json.loads(done.stdout)

    assert [(row["name"], row["parent"], float(row["total_s"]))
            for row in run.dump("tree", *options)] == [
        (node["name"], "" if node["parent"] is None else str(node["parent"]), node["total_s"])
        for node in answer("tree", "--min=0")["nodes"]]
    report = answer("report")
    for table, key, column in ("calls", "name", "total_s"), ("blame", "function", "caused_wait_s"):
        assert sums(run.dump(table, *options), key, column) == sums(report[table], key, column)


def test_the_critical_path_is_as_long_as_the_run(archived):
    run = archived("varied")
    wall_s = run.summary["run"]["wall_s"]
    parts = run.dump("critical_path")
    by_kind = sums(parts, "kind", "time_s")
    assert [by_kind["function"] + by_kind["call"], by_kind["rank"]] == pytest.approx([wall_s] * 2)
    legs = run.dump("path_legs")
    assert [leg["from_ns"] for leg in legs] == ["0", *(leg["to_ns"] for leg in legs[:-1])]
    for leg in legs:
        leg["time_s"] = (int(leg["to_ns"]) - int(leg["from_ns"])) / 1e9
    assert sums(legs, "rank", "time_s") == pytest.approx(
        sums([part for part in parts if part["kind"] == "rank"], "rank", "time_s"), abs=1e-6)


def test_efficiency_has_a_row_for_the_run_and_each_part(archived):
    run = archived("varied")
    efficiency = run.report()["efficiency"]
    expected = [("run", efficiency), *(("executable", row) for row in efficiency["executables"]),
                *(("region", row) for row in efficiency["regions"])]
    rows = run.dump("efficiency")
    assert [(row["kind"], float(row["load_balance"])) for row in rows] == [
        (kind, factors["load_balance"]) for kind, factors in expected]
    assert float(rows[0]["transfer"]) == efficiency["transfer"]


@pytest.mark.parametrize("words, message", [
    ("findings --ranks=0", "cannot be cut to some"), ("matrix --to=1ms", "cannot be cut to a time"),
    ("events --ranks=99", "has no rank 99"), ("events --from=1h", "before --from"),
])
def test_a_selection_that_does_not_fit_is_refused(site, archived, words, message):
    done = site.command("dump", archived("varied").folder, *words.split(), status=1)
    assert message in done.stderr and not done.stdout
