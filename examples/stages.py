"""Annotations in Python.

    mpirun -n 2 mpiprof run python3 stages.py
"""

from mpi4py import MPI

import mpiprof


@mpiprof.region
def relax(residual: float) -> float:
    return residual * 0.99


residual = 1.0
for step in range(10):
    mpiprof.phase("step")
    for sweep in range(100):
        residual = relax(residual)
    with mpiprof.region("reduce"):
        residual = MPI.COMM_WORLD.allreduce(residual, op=MPI.MAX)
    mpiprof.value("residual", residual)
mpiprof.note("converged")
