"""Writes snapshots to one HDF5 file collectively, and reads the next rank's independently."""

import h5py
import numpy
from mpi4py import MPI

STEPS, CELLS = 20, 200_000

world = MPI.COMM_WORLD
field = numpy.random.default_rng(world.rank).random(CELLS)
with h5py.File("snapshots.h5", "w", driver="mpio", comm=world) as file:
    for step in range(STEPS):
        for _ in range(10):
            field = numpy.sin(3 * field)
        snapshot = file.create_dataset(f"step{step}", (world.size, CELLS), "f8")
        with snapshot.collective:
            snapshot[world.rank] = field

with h5py.File("snapshots.h5", "r", driver="mpio", comm=world) as file:
    sums = [snapshot[(world.rank + 1) % world.size].sum() for snapshot in file.values()]
sums = world.gather(sums)
if world.rank == 0:
    print("result", *numpy.ravel(sums))
