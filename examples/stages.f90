! Annotations in Fortran.
!
!     mpif90 $(pkg-config --variable=fortran_module mpiprof) stages.f90 -ldl -o stages
!     mpirun -n 2 mpiprof run ./stages
program stages
    use mpi_f08
    use mpiprof
    implicit none
    type(mpiprof_handle) :: relax
    double precision :: residual = 1
    integer :: step, sweep

    call MPI_Init()
    relax = mpiprof_region("relax")
    do step = 1, 10
        call mpiprof_phase("step")
        do sweep = 1, 100
            call mpiprof_enter(relax)
            residual = residual * 0.99d0
            call mpiprof_leave(relax)
        end do
        call mpiprof_begin("reduce")
        call MPI_Allreduce(MPI_IN_PLACE, residual, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
        call mpiprof_end("reduce")
        call mpiprof_value("residual", residual)
    end do
    call mpiprof_note("converged")
    call MPI_Finalize()
end program
