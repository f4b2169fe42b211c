"""`mpiprof.load`, which gives a run's tables as DataFrames."""

import datetime
import importlib
import math
import sys

import pytest

pandas = pytest.importorskip("pandas")
pytestmark = [pytest.mark.unsanitized("the module starts the command itself"),
              pytest.mark.filterwarnings("ignore::UserWarning")]

DTYPES = {"integer": "Int64", "peer": "Int64", "id": "UInt64", "number": "float64",
          "boolean": "boolean", "text": "string", "list": "object"}
FROM_TEXT = {"integer": int, "id": int, "number": float, "text": str,
             "peer": lambda text: int({"any": -1, "outside": -2}.get(text, text)),
             "boolean": {"true": True, "false": False}.get,
             "list": lambda text: [int(word) for word in text.split()]}


@pytest.fixture
def load(site, monkeypatch):
    """With nothing on the PATH, and so no MPI."""
    monkeypatch.syspath_prepend(site.prefix / "share/mpiprof/python")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PATH", "")
    return importlib.import_module("mpiprof").load


def is_cell(found, text, kind):
    if kind != "list" and text in ("", *["nan", "-nan"] * (kind == "number")):
        return pandas.isna(found)
    return found == FROM_TEXT[kind](text)


@pytest.mark.parametrize("name", ["varied", "one-sided", "annotations", "killed", "pruned"])
def test_every_table_has_its_types_and_the_cells_of_the_csv(load, archived, name):
    stored = archived(name)
    run = load(stored.folder)
    types = {(row["table"], row["column"]): row["type"] for row in stored.dump("columns")}
    assert {"events", "calls", "critical_path", "efficiency", "values"} <= set(run)
    for table, frame in dict(run).items():
        rows = stored.dump(table, "--verbatim")
        assert len(frame) == len(rows) and getattr(run, table) is frame
        assert list(frame) == [column for owner, column in types if owner == table]
        for column in frame:
            kind = types[table, column]
            assert frame[column].dtype == DTYPES[kind], (table, column)
            for found, row in zip(frame[column][:500], rows):
                assert is_cell(found, row[column], kind), (table, column, row)


def test_awkward_names_and_numbers_arrive_whole(site, load, tmp_path):
    stored = site.profile(tmp_path, 2, site.build("awkward.c", linked=True))
    run = load(f"{stored.folder}/", ranks=0)
    assert set(run.rank_regions.name) == {"NA", "null", "007", "=1+1", "'=2", 'a,"b"\r\nc', "true",
                                          "pair"}
    assert "'=1+1" in [row["name"] for row in stored.dump("regions")]
    events = run.events
    assert list(events.id.dropna()) == [2**64 - 2] * 2
    first, second, third = events.value[events.kind == "value"]
    assert (first, second) == (0.1 + 0.2, -math.inf) and math.isnan(third)
    peers = events.set_index("name").loc[["MPI_Irecv", "MPI_Send"], ["peer", "tag"]]
    assert peers.values.tolist() == [[-1, -1], [1, 5]]
    assert run.summary["run"]["ranks"] == 2


def test_a_selection_applies_to_the_tables_that_can_be_cut(load, relay):
    whole = load(relay.folder)
    assert whole.messages.groupby("sender").size().tolist() == [8, 8, 7]
    start_ns, end_ns = (int(whole.messages.send_ns[index]) for index in (6, 15))
    part = load(relay.folder, pandas.Series([2, 1]).to_numpy(), start_ns / 1e9, f"{end_ns}ns")
    sends = part.events[(part.events.name == "MPI_Send") & (part.events.enter_ns >= start_ns)]
    assert sends["rank"].tolist() == [1, 1, 1, 2, 2, 2]
    assert part.matrix.attrs == {"ranks": "1-2"} and part.matrix.messages.tolist() == [8, 7]
    assert part.efficiency.attrs == {} and part.efficiency.equals(whole.efficiency)
    assert set(part.table("events", ranks="0")["rank"]) == {0}
    assert whole.table("events", end=datetime.timedelta(hours=1)).equals(whole.events)


def test_mistakes_are_named(site, load, relay, tmp_path):
    run = load(relay.folder)
    for error, message, mistake in [
        (RuntimeError, "is not an mpiprof run", lambda: load(tmp_path)),
        (RuntimeError, "has no rank 7", lambda: load(relay.folder, ranks=range(8))),
        (ValueError, "at least one rank", lambda: load(relay.folder, ranks=[])),
        (ValueError, "is not a time", lambda: load(relay.folder, start="soon")),
        (ValueError, "must come before", lambda: load(relay.folder, start=2, end=1)),
        (TypeError, "number of seconds", lambda: load(relay.folder, start=(0, 1))),
        (RuntimeError, "cannot be cut", lambda: run.table("findings", ranks=0)),
        (KeyError, "Did you mean messages", lambda: run["mesages"]),
        (AttributeError, "no table named 'x'", lambda: run.x),
        (FileNotFoundError, "absent", lambda: load(relay.folder, command=tmp_path / "absent")),
    ]:
        with pytest.raises(error, match=message):
            mistake()


def test_what_a_run_lacks_is_a_warning(load, archived):
    with pytest.warns(UserWarning, match="The run is incomplete"):
        load(archived("killed").folder).rank_calls


def test_importing_the_module_loads_nothing_for_tables(site):
    script = """if True:
        import sys
        import mpiprof
        print(*{"pandas", "numpy", "subprocess", "json", "_mpiprof_tables"} & set(sys.modules))
        mpiprof.load("run")"""
    done = site.execute([sys.executable, "-BS", "-c", script], status=1,
                        variables={"PYTHONPATH": str(site.prefix / "share/mpiprof/python")})
    assert done.stdout == "\n" and "mpiprof.load needs pandas" in done.stderr
