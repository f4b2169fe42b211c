"""Uses all of the Python module, as tour.cpp and tour.f90 use theirs. For three ranks."""

import asyncio
import inspect
import os
import sys
import time
import types

from mpi4py import MPI

import mpiprof

JOB = 2**40 + 7
PAUSE_S = 0.1
rank = MPI.COMM_WORLD.rank


def say(*words):
    os.write(sys.stdout.fileno(), (" ".join(map(str, words)) + "\n").encode())


@mpiprof.region("inner")
def inner():
    time.sleep(0.005)


def regions():
    before = mpiprof.now()
    with mpiprof.region("outer"):
        first = mpiprof.now()
        for _ in range(3):
            inner()
        last = mpiprof.now()
    say("outer", last - first, mpiprof.now() - before)
    mpiprof.interval("past", first, last, "then")
    with mpiprof.region("told", "why"):
        pass
    mpiprof.begin("told")
    mpiprof.end(b"told", "how")


def moments():
    mpiprof.event("tick")
    mpiprof.event("tick", "loud")
    mpiprof.note("remark")
    mpiprof.value("level", rank + 0.5)
    mpiprof.hand_off("task", rank)
    mpiprof.await_hand_off()
    mpiprof.pick_up("task", rank)
    mpiprof.describe_pair(1, 2, "state")
    mpiprof.describe_event(3, "solo")
    mpiprof.numbered(1)
    mpiprof.numbered(3, "third")
    mpiprof.numbered(2)
    with mpiprof.paused():
        mpiprof.event("hidden")


def raised(kind, function, *arguments):
    try:
        function(*arguments)
    except kind as exception:
        return exception
    raise AssertionError(f"no {kind.__name__}")


class Solver:
    @mpiprof.region
    def fail(self, depth):
        """Recurs."""
        return self.fail(depth - 1) if depth else 1 / 0

    @mpiprof.region
    @classmethod
    def make(cls):
        return cls()


@mpiprof.region
def echo(log):
    try:
        log.append((yield 1))
        yield 2
    except KeyError:
        yield "caught"
    finally:
        log.append("closed")
    return "result"


def generators():
    assert inspect.isgeneratorfunction(echo)
    log = []
    steps = echo(log)
    assert (next(steps), steps.send("sent"), steps.throw(KeyError())) == (1, 2, "caught")
    time.sleep(PAUSE_S)
    assert raised(StopIteration, next, steps).value == "result"
    steps = echo(log)
    next(steps)
    steps.close()
    assert log == ["sent", "closed", "closed"]


@mpiprof.region
@types.coroutine
def give_way():
    yield


@mpiprof.region
async def fetch(number):
    with mpiprof.pair("waiting", number):
        await asyncio.sleep(PAUSE_S)
    return number


@mpiprof.region
async def stream(log):
    try:
        log.append((yield 1))
        yield 2
    except KeyError:
        yield "caught"
    finally:
        await asyncio.sleep(0)
        log.append("closed")


async def coroutines(log, kept):
    assert inspect.iscoroutinefunction(fetch) and inspect.isasyncgenfunction(stream)
    asyncio.get_running_loop().set_exception_handler(lambda loop, context: log.append(context))
    await give_way()
    assert await asyncio.gather(fetch(1), fetch(2)) == [1, 2]
    task = asyncio.ensure_future(fetch(3))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()

    assert [item async for item in stream(log)] == [1, 2]
    steps = stream(log)
    assert (await steps.asend(None), await steps.asend("sent")) == (1, 2)
    assert await steps.athrow(KeyError()) == "caught"
    await steps.aclose()
    kept.append(stream(log))  # For the loop to close.
    await kept[0].asend(None)


def own_ways():
    for name in ("café", "a\0b", "a\0c", b"bad\xff", "bad\udcff", "lone\ud800", "", None, 42,
                 "n" * 5000, bytearray(b"mutable")):
        mpiprof.event(name)
    assert (Solver.fail.__name__, Solver.fail.__doc__) == ("fail", "Recurs.")
    raised(ZeroDivisionError, Solver.make().fail, 2)
    raised(TypeError, mpiprof.region("class"), Solver)
    raised(TypeError, mpiprof.begin_id, "fraction", 0.5)
    mpiprof.begin_id("negative", -1)
    mpiprof.end_id("negative", 2**64 - 1)
    start = mpiprof.now()
    generators()
    say("generators", mpiprof.now() - start - PAUSE_S)
    log, kept = [], []
    asyncio.run(coroutines(log, kept))
    assert log == [None, "closed", "sent", "closed", "closed"], log


mpiprof.phase("step")
regions()
mpiprof.phase("step")
moments()
mpiprof.phase()
if rank == 0:
    mpiprof.begin_id("job", JOB, "sent")
MPI.COMM_WORLD.Barrier()
if rank == 1:
    mpiprof.end_id("job", JOB)
for region in mpiprof.critical_path() or []:
    if region.name == "inner":
        say("path", region.time_s, region.instances)
(own_ways, mpiprof.relay_thread, mpiprof.relay_rank)[rank]()
mpiprof.flush()
say("available", int(mpiprof.available))
say("folder", len(mpiprof.folder() or ""))
