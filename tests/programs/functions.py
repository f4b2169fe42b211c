"""Spends known amounts of CPU time in Python functions, and sends objects."""

import time

from mpi4py import MPI


def größer(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(20000):
            pass


def solve():
    größer(0.5)
    return MPI.COMM_WORLD.allgather(MPI.COMM_WORLD.rank)


assert solve() == [0, 1]
if MPI.COMM_WORLD.rank == 0:
    MPI.COMM_WORLD.send({"answer": 42}, 1)
else:
    print("answer", MPI.COMM_WORLD.recv()["answer"])
