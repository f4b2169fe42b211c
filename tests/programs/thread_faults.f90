! thread_faults SCENARIO: as thread_faults.c, for the faults that OpenMP's constructs have.
module work
    use omp_lib
    implicit none
    real(8), parameter :: unit_s = 0.005d0
    real(8) :: worked_s(0:1) = 0, planted_s(0:1) = 0
contains
    subroutine innocent(units)
        real, intent(in) :: units
        real(8) :: start_s
        integer, volatile :: count
        integer :: i
        start_s = omp_get_wtime()
        do while (omp_get_wtime() < start_s + units * unit_s)
            do i = 1, 20000
                count = i
            end do
        end do
        i = omp_get_thread_num()
        worked_s(i) = worked_s(i) + omp_get_wtime() - start_s
    end subroutine

    subroutine planted(units)
        real, intent(in) :: units
        real(8) :: start_s
        integer, volatile :: count
        integer :: i
        start_s = omp_get_wtime()
        do while (omp_get_wtime() < start_s + units * unit_s)
            do i = 1, 20000
                count = i
            end do
        end do
        i = omp_get_thread_num()
        planted_s(i) = planted_s(i) + omp_get_wtime() - start_s
    end subroutine
end module

program thread_faults
    use mpi
    use work
    implicit none
    character(16) :: scenario
    integer :: step, i, provided, error
    real(8) :: start_s
    call get_command_argument(1, scenario)
    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
    call omp_set_num_threads(2)
    start_s = omp_get_wtime()
    do step = 1, 20
        !$omp parallel
        call innocent(merge(6.0, 3.0, scenario == 'none'))
        if (scenario == 'critical') then
            !$omp critical ! mark: critical
            call planted(2.0)
            !$omp end critical
        end if
        !$omp end parallel
        if (scenario == 'serial') call planted(3.0)
        if (scenario == 'uneven') then
            !$omp parallel do schedule(static) ! mark: uneven
            do i = 0, 3
                call planted(real(i))
            end do
        else if (scenario == 'tasks') then
            !$omp parallel
            !$omp single
            do i = 0, 2
                !$omp task firstprivate(i)
                call planted(merge(4.0, 0.25, i == 0))
                !$omp end task
            end do
            !$omp end single
            !$omp end parallel
        end if
        call MPI_Barrier(MPI_COMM_WORLD, error)
    end do
    print '(4(a, es13.6), a)', '{"run": ', omp_get_wtime() - start_s, ', "innocent": ', &
        sum(worked_s), ', "planted": [', planted_s(0), ', ', planted_s(1), ']}'
    call MPI_Finalize(error)
end program
