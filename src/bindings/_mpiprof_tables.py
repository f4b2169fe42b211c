"""What `mpiprof.load` returns. All that it knows of a run, it has from the command `mpiprof`."""

from __future__ import annotations

import datetime
import difflib
import functools
import json
import numbers
import operator
import os
import shutil
import signal
import subprocess
import tempfile
import warnings
from typing import IO, Any, Callable, Dict, Iterable, Iterator, Mapping, TypeVar, Union, cast

try:
    import pandas  # type: ignore
except ImportError as error:
    raise ImportError("mpiprof.load needs pandas; install it, or read the CSV that `mpiprof dump` "
                      "prints") from error

Path = Union[str, "os.PathLike[str]"]
Ranks = Union[int, str, Iterable[int]]
Time = Union[float, str, datetime.timedelta]
_Result = TypeVar("_Result")

_PEER_WORDS = {"any": "-1", "outside": "-2"}
_USAGE_STATUS = 2

# How a column of each type is parsed. pandas is far quicker at integers if left to find them.
_PARSED_AS = {"number": "float64", "text": "string", "boolean": "object", "id": "object",
              "list": "object", "peer": "category"}


def _peers(column: Any) -> Any:
    """Converts each distinct value once."""
    peers = [int(_PEER_WORDS.get(word, word)) for word in column.cat.categories]
    return pandas.array([*peers, None], "Int64").take(column.cat.codes.to_numpy())


def _ids(column: Any) -> Any:
    """They have more digits than a float, by way of which pandas would go."""
    known = column.notna().to_numpy()
    ids = pandas.Series(0, column.index, "uint64").to_numpy(copy=True)
    ids[known] = [int(word) for word in column[known]]
    return pandas.arrays.IntegerArray(ids, ~known)


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "integer": lambda column: column.astype("Int64"),
    "boolean": lambda column: pandas.arrays.BooleanArray((column == "true").to_numpy(),
                                                         column.isna().to_numpy()),
    "list": lambda column: column.fillna("").map(lambda text: list(map(int, text.split()))),
    "peer": _peers,
    "id": _ids,
}


def _read_csv(stream: IO[bytes], types: Mapping[str, str]) -> Any:
    """Only an empty cell is missing, since a region may well be called "NA"."""
    frame = pandas.read_csv(
        stream, keep_default_na=False, float_precision="round_trip",
        dtype={name: _PARSED_AS[kind] for name, kind in types.items() if kind in _PARSED_AS},
        na_values={name: ["", "nan", "-nan"] if kind == "number" else [""]
                   for name, kind in types.items()})
    for name, kind in types.items():
        if kind in _CONVERSIONS:
            frame[name] = _CONVERSIONS[kind](frame[name])
    return frame


def _find_command() -> str:
    """The module lies in share/mpiprof/python of the installation."""
    beside = os.path.join(os.path.dirname(os.path.realpath(__file__)), "../../../bin/mpiprof")
    found = shutil.which(os.path.normpath(beside)) or shutil.which("mpiprof")
    if not found:
        raise FileNotFoundError("the command mpiprof is neither installed with this module nor on "
                                "the PATH; give its path as `command`")
    return found


def _ranks_text(ranks: Ranks) -> str:
    """With ranges, since a command's argument has a limited length."""
    if isinstance(ranks, str):
        return ranks
    spans: list[list[int]] = []
    given: Iterable[Any] = ranks if isinstance(ranks, Iterable) else [ranks]
    for rank in sorted(set(map(operator.index, given))):
        if spans and spans[-1][1] == rank - 1:
            spans[-1][1] = rank
        else:
            spans.append([rank, rank])
    if not spans or spans[0][0] < 0:
        raise ValueError("ranks must name at least one rank, and none below 0")
    return ",".join(f"{first}-{last}" for first, last in spans)


def _time_text(time: Time) -> str:
    if isinstance(time, datetime.timedelta):
        return f"{time / datetime.timedelta(seconds=1):.9f}"
    if not isinstance(time, (str, numbers.Real)):
        raise TypeError(f"a time is a number of seconds, a timedelta or a text, and not {time!r}")
    return time if isinstance(time, str) else f"{float(time):.9f}"


def _selection(ranks: Ranks | None, start: Time | None, end: Time | None) -> dict[str, str]:
    """By the names of the command's options."""
    times = {"from": start, "to": end}
    return {**({} if ranks is None else {"ranks": _ranks_text(ranks)}),
            **{option: _time_text(time) for option, time in times.items() if time is not None}}


def _flags(selection: Mapping[str, str]) -> list[str]:
    return [f"--{option}={text}" for option, text in selection.items()]


class Run:
    """A run's tables, by name or as attributes. Each is read when it is first used, and kept.

    It is no Mapping, whose method `values` would hide the table of that name."""

    def __init__(self, path: Path, ranks: Ranks | None = None, start: Time | None = None,
                 end: Time | None = None, command: Path | None = None) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self._command = os.fspath(command) if command else _find_command()
        self._selection = _selection(ranks, start, end)
        self._frames: dict[str, Any] = {}
        self._summary: dict[str, Any] | None = None
        self._types: dict[str, dict[str, str]] = {}
        self._options: dict[str, set[str]] = {}
        columns = self._ask(["dump", "columns", *_flags(self._selection)], pandas.read_csv)
        for table, column, kind, by_rank, by_time in columns.itertuples(index=False):
            self._types.setdefault(table, {})[column] = kind
            self._options[table] = {*["ranks"] * by_rank, *["from", "to"] * by_time}

    @property
    def summary(self) -> dict[str, Any]:
        """What `mpiprof report --format json` gives for the whole run."""
        if self._summary is None:
            self._summary = cast(Dict[str, Any], self._ask(["report", "--format=json"], json.load))
        return self._summary

    def table(self, name: str, ranks: Ranks | None = None, start: Time | None = None,
              end: Time | None = None) -> Any:
        """Reads a table afresh. What is given here takes the place of what `load` was given, and
        is an error if the table cannot be cut in that way."""
        selection = {option: value for option, value in self._selection.items()
                     if option in self._options.get(name, ())}
        selection.update(_selection(ranks, start, end))
        if name not in self._types:
            raise KeyError(self._why_absent(name))
        frame = self._ask(["dump", name, "--verbatim", *_flags(selection)],
                          functools.partial(_read_csv, types=self._types[name]))
        frame.attrs.update(selection)
        return frame

    def __getitem__(self, name: str) -> Any:
        if name not in self._frames:
            self._frames[name] = self.table(name)
        return self._frames[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def keys(self) -> list[str]:
        """The names of the tables that this run has."""
        return list(self._types)

    def __contains__(self, name: object) -> bool:
        return name in self._types

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        chosen = " ".join([self.path, *_flags(self._selection)])
        return f"<mpiprof run {chosen}, with the tables {', '.join(self)}>"

    def _why_absent(self, name: str) -> str:
        close = "".join(f" Did you mean {other}?"
                        for other in difflib.get_close_matches(name, self.keys(), 1))
        lacks = "" if "matrix" in self else " A run in profile mode, or a pruned copy, lacks some."
        return f"{self.path} has no table named '{name}'.{lacks or close}"

    def _ask(self, words: list[str], read: Callable[[IO[bytes]], _Result]) -> _Result:
        """Reads the output as it comes. The command's failure explains any failure to read it."""
        with tempfile.TemporaryFile() as complaints, subprocess.Popen(
                [self._command, words[0], self.path, *words[1:]], stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=complaints) as process:
            output = cast(IO[bytes], process.stdout)
            try:
                result = read(output)
            except Exception:
                output.close()
                if process.wait() != -signal.SIGPIPE:
                    _check(process.returncode, complaints)
                raise
            except BaseException:
                process.kill()
                raise
            output.close()
            for line in _check(process.wait(), complaints):
                warnings.warn(line, stacklevel=2)
            return result


def _check(status: int, complaints: IO[bytes]) -> list[str]:
    """Raises the command's failure, or returns its warnings."""
    complaints.seek(0)
    lines = [line[len("mpiprof: "):]
             for line in complaints.read().decode(errors="replace").splitlines()
             if line.startswith("mpiprof: ")]
    if status:
        message = lines[-1] if lines else f"mpiprof ended with status {status}"
        raise (ValueError if status == _USAGE_STATUS else RuntimeError)(message) from None
    return lines
