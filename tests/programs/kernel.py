"""Sleeps and reads in functions of its own, and prints how long each took."""

import subprocess
import time

from mpi4py import MPI


def nap():
    time.sleep(0.2)


def read_from_child():
    with subprocess.Popen("sleep 0.2; echo x", shell=True, stdout=subprocess.PIPE) as child:
        assert child.stdout.read() == b"x\n"


for work in nap, read_from_child:
    start = time.monotonic()
    work()
    print(work.__name__, time.monotonic() - start)
    MPI.COMM_WORLD.Barrier()
