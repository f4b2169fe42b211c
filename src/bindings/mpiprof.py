"""Tell mpiprof what a Python program is doing. mpiprof.h says what each call means.

    @mpiprof.region("assemble")
    def assemble(): ...

    with mpiprof.region("solve"):
        ...

The calls reach libmpiprof.so if it was loaded before this module, as under `mpiprof run`, and
otherwise do nothing. A name or a text is a str or bytes; anything else goes through str().

Afterwards, `mpiprof.load("app.mpiprof")` gives the run's tables as pandas DataFrames.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import inspect
import operator
import os
import sys
import time
import types
from ctypes import c_char_p, c_double, c_int, c_int64, c_uint64, c_void_p
from typing import (TYPE_CHECKING, Any, AsyncGenerator, Callable, Generator, Iterator, NamedTuple,
                    SupportsFloat, TypeVar, cast, overload)

if TYPE_CHECKING:
    from _mpiprof_tables import Path, Ranks, Run, Time

__all__ = [
    "PathRegion", "Region", "available", "await_hand_off", "begin", "begin_id", "critical_path",
    "describe_event", "describe_pair", "end", "end_id", "event", "flush", "folder", "hand_off",
    "interval", "load", "note", "now", "numbered", "pair", "pause", "paused", "phase", "pick_up",
    "region", "relay_rank", "relay_thread", "resume", "value",
]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MAX_TEXT_BYTES = 1023

# A marker keeps the interpreter's lock, or another thread's turn would be timed with the region.
_QUICK, _BLOCKING = ctypes.PyDLL(None), ctypes.CDLL(None)

available: bool = hasattr(_QUICK, "mpiprof_begin")
"""Whether the library is loaded."""


class _PathRegion(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("time_s", c_double), ("count", c_int64)]


def _find(name: str, *parameters: type, result: type | None = None, absent: object = None,
          process: ctypes.CDLL = _QUICK) -> Callable[..., Any]:
    function = getattr(process, f"mpiprof_{name}", None)
    if function is None:
        return lambda *arguments: absent
    function.argtypes, function.restype = parameters, result
    return cast(Callable[..., Any], function)


_begin_with = _find("begin_with", c_char_p, c_char_p)
_end_with = _find("end_with", c_char_p, c_char_p)
_region = _find("region", c_char_p, result=c_void_p)
_enter = _find("enter", c_void_p)
_leave = _find("leave", c_void_p)
_begin_id = _find("begin_id", c_char_p, c_uint64, c_char_p)
_end_id = _find("end_id", c_char_p, c_uint64, c_char_p)
_interval = _find("interval", c_char_p, c_double, c_double, c_char_p)
_event = _find("event", c_char_p, c_char_p)
_note = _find("note", c_char_p)
_value = _find("value", c_char_p, c_double)
_phase = _find("phase", c_char_p)
_hand_off = _find("hand_off", c_char_p, c_uint64)
_pick_up = _find("pick_up", c_char_p, c_uint64)
_folder = _find("folder", result=c_char_p)
_critical_path = _find("critical_path", c_void_p, c_int, result=c_int, absent=-1, process=_BLOCKING)
_describe_pair = _find("describe_pair", c_int, c_int, c_char_p)
_describe_event = _find("describe_event", c_int, c_char_p)
_numbered = _find("numbered", c_int, c_char_p)
_now = _find("now", result=c_double)

await_hand_off: Callable[[], None] = _find("await")
relay_thread: Callable[[], None] = _find("relay_thread")
relay_rank: Callable[[], None] = _find("relay_rank")
pause: Callable[[], None] = _find("pause")
resume: Callable[[], None] = _find("resume")
flush: Callable[[], None] = _find("flush", process=_BLOCKING)


def _encode(text: object) -> bytes | None:
    """Never fails, and keeps apart strings that differ after a NUL or in a lone surrogate."""
    if text is None:
        return None
    if isinstance(text, (bytes, bytearray)):
        data = bytes(text[:_MAX_TEXT_BYTES])
    else:
        string = str(text)[:_MAX_TEXT_BYTES]
        try:
            data = string.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError:
            data = string.encode("utf-8", "backslashreplace")
    return data.replace(b"\0", b"\\x00")


def begin(name: object, text: object = None) -> None:
    _begin_with(_encode(name), _encode(text))


def end(name: object, text: object = None) -> None:
    _end_with(_encode(name), _encode(text))


def begin_id(name: object, id: int, text: object = None) -> None:
    """Ids count modulo 2**64, here and elsewhere."""
    _begin_id(_encode(name), operator.index(id), _encode(text))


def end_id(name: object, id: int, text: object = None) -> None:
    _end_id(_encode(name), operator.index(id), _encode(text))


@contextlib.contextmanager
def pair(name: object, id: int, text: object = None) -> Iterator[None]:
    """A block that may overlap others, such as one with an `await` or a `yield` inside."""
    begin_id(name, id, text)
    try:
        yield
    finally:
        end_id(name, id)


def now() -> float:
    """Seconds. The clock also runs without the library."""
    return float(_now()) if available else time.monotonic()


def interval(name: object, begin_s: float, end_s: float, text: object = None) -> None:
    _interval(_encode(name), float(begin_s), float(end_s), _encode(text))


def event(name: object, text: object = None) -> None:
    _event(_encode(name), _encode(text))


def note(text: object) -> None:
    _note(_encode(text))


def value(name: object, number: SupportsFloat) -> None:
    _value(_encode(name), float(number))


def phase(name: object = None) -> None:
    _phase(_encode(name))


def hand_off(name: object, id: int) -> None:
    _hand_off(_encode(name), operator.index(id))


def pick_up(name: object, id: int) -> None:
    _pick_up(_encode(name), operator.index(id))


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """Pauses the rank's recording for a block. Pauses do not nest."""
    pause()
    try:
        yield
    finally:
        resume()


def folder() -> str | None:
    path = _folder()
    return None if path is None else os.fsdecode(path)


class PathRegion(NamedTuple):
    name: str
    time_s: float
    instances: int


def critical_path(most: int = 256) -> list[PathRegion] | None:
    """Collective. The longest `most` regions of the critical path. None if it is not known."""
    rows = (_PathRegion * most)()
    count = _critical_path(rows, most)
    if count < 0:
        return None
    return [PathRegion(row.name.decode("utf-8", "surrogateescape"), row.time_s, row.count)
            for row in rows[:count]]


def describe_pair(begin_number: int, end_number: int, name: object) -> None:
    _describe_pair(operator.index(begin_number), operator.index(end_number), _encode(name))


def describe_event(number: int, name: object) -> None:
    _describe_event(operator.index(number), _encode(name))


def numbered(number: int, text: object = None) -> None:
    _numbered(operator.index(number), _encode(text))


def load(run: Path, ranks: Ranks | None = None, start: Time | None = None, end: Time | None = None,
         *, command: Path | None = None) -> Run:
    """A stored run, whose tables are pandas DataFrames: `load("app.mpiprof").calls`.

    `ranks` is a number, an iterable or a text such as "0-3,8". `start` and `end` are seconds, or
    texts such as "200ms". They apply to each table that can be cut in that way. `command` is the
    program `mpiprof`, by default the one that was installed with this module.
    """
    import _mpiprof_tables  # Here, so that a job never pays for it or for pandas.
    return _mpiprof_tables.Run(run, ranks, start, end, command)


class Region:
    """A context manager and a decorator. One may be used again, within itself, on any thread."""

    __slots__ = ("_name", "_text", "_handle")

    def __init__(self, name: object, text: object = None) -> None:
        self._name, self._text = _encode(name), _encode(text)
        self._handle = _region(self._name)

    def __enter__(self) -> Region:
        if self._text is None:
            _enter(self._handle)
        else:
            _begin_with(self._name, self._text)
        return self

    def __exit__(self, *exception: object) -> None:
        _leave(self._handle)

    def __call__(self, function: _Function) -> _Function:
        """A generator or a coroutine is in the region while it runs, and not while suspended."""
        if isinstance(function, type):
            raise TypeError(f"{function.__name__} is a class; put mpiprof.region on its methods")
        if not available:
            return function
        if isinstance(function, (staticmethod, classmethod)):
            return cast(_Function, type(function)(self(function.__func__)))
        return cast(_Function, functools.wraps(function)(_wrap(self, function)))


@overload
def region(name: str | bytes, text: object = None) -> Region: ...


@overload
def region(name: _Function) -> _Function: ...


def region(name: Any, text: object = None) -> Any:
    """A Region. As a bare decorator, it takes the function's name."""
    function = getattr(name, "__func__", name)
    if callable(function):
        return Region(getattr(function, "__qualname__", type(function).__qualname__))(name)
    return Region(name, text)


class _Steps:
    """Stands in for a generator or an awaitable, and takes each of its steps inside a region."""

    def __init__(self, within: Region, inner: Any) -> None:
        self._within, self._inner = within, inner

    def __iter__(self) -> Any:
        return self

    __await__ = __iter__

    def send(self, item: object = None) -> object:
        with self._within:
            return self._inner.send(item)

    __next__ = send

    def throw(self, *exception: object) -> object:
        with self._within:
            return self._inner.throw(*exception)

    def close(self) -> None:
        with self._within:
            self._inner.close()


def _first_step(inner: AsyncGenerator[object, object]) -> object:
    """Hides the generator from the event loop, which would close it and its wrapper at once."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, None)
    try:
        return inner.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _wrap(within: Region, function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of the same kind."""

    def timed_function(*arguments: object, **keywords: object) -> object:
        with within:
            return function(*arguments, **keywords)

    def timed_generator(*arguments: object, **keywords: object) -> Generator[Any, Any, Any]:
        return (yield from iter(_Steps(within, function(*arguments, **keywords))))

    async def timed_coroutine(*arguments: object, **keywords: object) -> object:
        return await _Steps(within, function(*arguments, **keywords))

    async def timed_stream(*arguments: object, **keywords: object) -> AsyncGenerator[Any, Any]:
        inner = function(*arguments, **keywords)
        step = _first_step(inner)
        while True:
            try:
                item = await _Steps(within, step)
            except StopAsyncIteration:
                return
            try:
                step = inner.asend((yield item))
            except BaseException as exception:  # Also GeneratorExit, which comes back up.
                step = inner.athrow(exception)

    if inspect.isasyncgenfunction(function):
        return timed_stream
    if inspect.iscoroutinefunction(function):
        return timed_coroutine
    if not inspect.isgeneratorfunction(function):
        return timed_function
    code = getattr(function, "__code__", None)
    awaitable = code and code.co_flags & inspect.CO_ITERABLE_COROUTINE
    return types.coroutine(timed_generator) if awaitable else timed_generator
