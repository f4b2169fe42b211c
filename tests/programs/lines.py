"""Spends CPU time on two lines of one function."""

import time

from mpi4py import MPI


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20000))


def solve():
    burn(0.1)
    for _ in range(2):
        burn(  # far
            0.1)


solve()
MPI.COMM_WORLD.Barrier()
