! OpenMP from Fortran, with the same counts as openmp.c.
program openmp
    use mpi
    use omp_lib
    implicit none
    integer :: error, provided, round, i, sums(4)
    integer(omp_lock_kind) :: lock
    integer(omp_nest_lock_kind) :: nest

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
    call omp_init_lock(lock)
    call omp_init_nest_lock(nest)
    sums = 0
    do round = 1, 7
        !$omp parallel num_threads(3) ! the region
        !$omp do schedule(dynamic)
        do i = 1, 10
            !$omp critical
            sums(1) = sums(1) + 1
            !$omp end critical
        end do
        call omp_set_lock(lock)
        sums(2) = sums(2) + 1
        call omp_unset_lock(lock)
        call omp_set_nest_lock(nest)
        sums(3) = sums(3) + omp_test_nest_lock(nest) - 1
        call omp_unset_nest_lock(nest)
        call omp_unset_nest_lock(nest)
        !$omp task
        !$omp atomic
        sums(4) = sums(4) + 1
        !$omp end task
        !$omp taskwait
        !$omp end parallel
    end do
    call MPI_Finalize(error)
    print *, "regions", round - 1
    print *, "shares", sums(2)
    print *, "barriers", sums(2)
    print *, "criticals", sums(1)
    print *, "locks", sums(2) + 2 * sums(3)
    print *, "tasks", sums(4)
    print *, "taskwaits", sums(4)
end program
