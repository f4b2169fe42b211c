"""Makes ten barriers through a handle of the MPI library. Usage: handle.py LIBRARY SCOPE"""

import ctypes
import sys

mpi = ctypes.CDLL(sys.argv[1], getattr(ctypes, sys.argv[2]))
barrier = mpi.MPI_Barrier
if hasattr(mpi, "ompi_mpi_comm_world"):
    world = ctypes.byref(ctypes.c_char.in_dll(mpi, "ompi_mpi_comm_world"))
else:
    world = 0x44000000
mpi.MPI_Init(None, None)
for _ in range(10):
    barrier(world)
mpi.MPI_Finalize()
