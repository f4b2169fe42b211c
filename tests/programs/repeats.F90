! One rank repeats its calls over several chunks. Two sites share one call, and sizes change now and then.
program repeats
#if INTERFACE == 2008
    use mpi_f08
    implicit none
    type(MPI_Request) :: request
#else
    use mpi
    implicit none
    integer :: request
#endif
    integer, parameter :: laps = 9000
    integer :: lap, items, error, given(3) = 0, taken(3)
    double precision :: time = 0

    call MPI_Init(error)
    do lap = 0, laps - 1
        items = 1 + mod(lap / 100, 3)
        call MPI_Irecv(taken, 3, MPI_INTEGER, MPI_ANY_SOURCE, 5, MPI_COMM_SELF, request, error) ! posts
        if (mod(lap, 3) == 0) then
            call MPI_Send(given, items, MPI_INTEGER, 0, 5, MPI_COMM_SELF, error) ! sends seldom
        else
            call MPI_Ssend(given, items, MPI_INTEGER, 0, 5, MPI_COMM_SELF, error) ! sends often
        end if
        call MPI_Wait(request, MPI_STATUS_IGNORE, error) ! waits
        call MPI_Allreduce(given, taken, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_SELF, error) ! adds
        call MPI_Allreduce(given, taken, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_SELF, error) ! compares
        call MPI_Alltoallv(given, [1], [0], MPI_INTEGER, taken, [1], [0], MPI_INTEGER, MPI_COMM_SELF, error) ! deals
        time = time + MPI_Wtime() ! looks
    end do
    if (time < 0) print *, time
    call MPI_Finalize(error)
end program
