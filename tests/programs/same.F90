! same.c in Fortran. INTERFACE is 77 for mpif.h, 90 for "use mpi" and 2008 for "use mpi_f08".
program same
#if INTERFACE == 2008
  use mpi_f08
  implicit none
  type(MPI_Comm) :: copy
  type(MPI_Request) :: requests(2)
#else
#if INTERFACE == 90
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: copy, requests(2)
#endif
  integer :: rank, step, error
  integer, asynchronous :: out(4) = [1, 2, 3, 4], in(4)
  integer :: counts(2) = [2, 2], offsets(2) = [0, 2]

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  call MPI_Comm_set_name(copy, 'solver', error)
  do step = 0, 2
    call MPI_Irecv(in, 4, MPI_INTEGER, MPI_ANY_SOURCE, step, copy, requests(1), error)
    call MPI_Isend(out, step + 1, MPI_INTEGER, 1 - rank, step, copy, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  end do
  if (rank == 0) then
    call MPI_Send(out, 4, MPI_INTEGER, 1, 9, MPI_COMM_WORLD, error)
  else
    call MPI_Recv(in, 4, MPI_INTEGER, 0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Alltoallv(out, counts, offsets, MPI_INTEGER, in, counts, offsets, MPI_INTEGER, copy, error)
  call MPI_Allreduce(MPI_IN_PLACE, out, 4, MPI_INTEGER, MPI_SUM, copy, error)
  call MPI_Comm_free(copy, error)
  call MPI_Finalize(error)
  if (out(4) /= 8) error stop
end program
