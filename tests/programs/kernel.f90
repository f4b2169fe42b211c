! Writes to the file state.chk through the Fortran runtime, and prints how long that took.
program kernel
    use mpi
    implicit none
    integer :: error
    double precision :: start

    call MPI_Init(error)
    start = MPI_Wtime()
    call checkpoint(200000)
    print '(a, 1x, f8.5)', 'checkpoint', MPI_Wtime() - start
    call MPI_Finalize(error)
end program

subroutine checkpoint(count)
    implicit none
    integer, intent(in) :: count
    double precision :: field(count)
    integer :: unit

    field = 1
    open (newunit=unit, file='state.chk', access='stream', action='write', status='old')
    write (unit) field
    close (unit)
end subroutine
