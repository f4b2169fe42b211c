"""Loops of mpi4py's calls on one rank, for python_calls.py. Prints each one's ns per call."""

import array
import statistics
import time

from mpi4py import MPI

CALLS = 30_720  # Two chunks.
SLICES = 25
WORLD = MPI.COMM_WORLD
GIVEN, TAKEN = array.array("d", [1]), array.array("d", [0])


def probe() -> None:
    for _ in range(CALLS):
        WORLD.Iprobe(0, 1)


def allreduce() -> None:
    for _ in range(CALLS):
        WORLD.Allreduce(GIVEN, TAKEN)


def buffers() -> None:
    for _ in range(CALLS // 3):
        request = WORLD.Irecv(TAKEN, 0, 2)
        WORLD.Send(GIVEN, 0, 2)
        request.Wait()


def objects() -> None:
    for _ in range(CALLS // 2):
        WORLD.send(1, 0, 2)
        WORLD.recv(None, 0, 2)


for loop in probe, allreduce, buffers, objects:
    slices_ns = []
    for _ in range(SLICES):
        start_ns = time.perf_counter_ns()
        loop()
        slices_ns.append(time.perf_counter_ns() - start_ns)
    print(loop.__name__, statistics.median(slices_ns) / CALLS)
