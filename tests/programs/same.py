"""same.c with mpi4py."""

from array import array

from mpi4py import MPI

out = array("i", [1, 2, 3, 4])
into = array("i", [0] * 4)
layout = ([2, 2], [0, 2])
rank = MPI.COMM_WORLD.Get_rank()
copy = MPI.COMM_WORLD.Dup()
copy.Set_name("solver")
for step in range(3):
    receive = copy.Irecv(into, MPI.ANY_SOURCE, step)
    send = copy.Isend([out, step + 1, MPI.INT], 1 - rank, step)
    MPI.Request.Waitall([receive, send])
if rank == 0:
    MPI.COMM_WORLD.Send(out, 1, 9)
else:
    MPI.COMM_WORLD.Recv(into, 0, MPI.ANY_TAG)
copy.Alltoallv([out, layout, MPI.INT], [into, layout, MPI.INT])
copy.Allreduce(MPI.IN_PLACE, out)
copy.Free()
assert out[3] == 8
