"""Two ranks that both receive first."""

from mpi4py import MPI


def exchange(comm):
    other = 1 - comm.Get_rank()
    comm.send(comm.recv(source=other, tag=4), dest=other, tag=4)


exchange(MPI.COMM_WORLD)
