"""The main thread waits for a worker that computes, in two ways."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from mpi4py import MPI


def simulate() -> None:
    time.sleep(0.01)
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        pass


worker = threading.Thread(target=simulate)
worker.start()
worker.join()
with ThreadPoolExecutor(1) as pool:
    pool.submit(simulate).result()
MPI.COMM_WORLD.Barrier()
