! Uses all of the Fortran module, as tour.cpp and tour.py use theirs. For three ranks.
program tour
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use mpi
    use mpiprof
    implicit none
    integer(int64), parameter :: job = 2_int64**40 + 7
    type(mpiprof_path_region) :: path(16)
    integer :: rank, error, total, i

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call mpiprof_phase("step")
    call regions()
    call mpiprof_phase("step   ")
    call moments()
    call mpiprof_phase()
    if (rank == 0) call mpiprof_begin_id("job", job, "sent")
    call MPI_Barrier(MPI_COMM_WORLD, error)
    if (rank == 1) call mpiprof_end_id("job", job)
    call mpiprof_critical_path(path, total)
    do i = 1, min(total, size(path))
        if (path(i)%name == "inner") &
            print '(a, f12.9, 1x, i0)', "path ", path(i)%time_s, path(i)%count
    end do
    if (rank == 0) call own_ways()
    if (rank == 1) call mpiprof_relay_thread()
    if (rank == 2) call mpiprof_relay_rank()
    call mpiprof_flush()
    print '(a, i0)', "available ", merge(1, 0, mpiprof_available())
    print '(a, i0)', "folder ", len(mpiprof_folder())
    call MPI_Finalize(error)

contains

    subroutine regions()
        type(mpiprof_handle) :: inner
        character(len=2000) :: padded
        real(real64) :: before, first, last, until
        padded = "outer"
        inner = mpiprof_region("inner ")
        before = mpiprof_now()
        call mpiprof_begin(padded)
        first = mpiprof_now()
        do i = 1, 3
            call mpiprof_enter(inner)
            until = mpiprof_now() + 0.005_real64
            do while (mpiprof_now() < until)
            end do
            call mpiprof_leave(inner)
        end do
        last = mpiprof_now()
        call mpiprof_end("outer")
        before = mpiprof_now() - before
        print '(a, 2f14.9)', "outer ", last - first, before
        call mpiprof_interval("past", first, last, text="then")
        call mpiprof_begin("told", "why  ")
        call mpiprof_end("told", "")
        call mpiprof_begin("told", "   ")
        call mpiprof_end("told", text="how")
    end subroutine

    subroutine moments()
        character(len=*), parameter :: words = "tickloud"
        call mpiprof_event("tick")
        call mpiprof_event(words(1:4), words(5:8))
        call mpiprof_note("remark")
        call mpiprof_value("level", rank + 0.5_real64)
        call mpiprof_hand_off("task", rank)
        call mpiprof_await()
        call mpiprof_pick_up("task", int(rank, int64))
        call mpiprof_describe_pair(1, 2, "state")
        call mpiprof_describe_event(3, "solo")
        call mpiprof_numbered(1)
        call mpiprof_numbered(3, "third")
        call mpiprof_numbered(2)
        call mpiprof_pause()
        call mpiprof_event("hidden")
        call mpiprof_resume()
    end subroutine

    subroutine own_ways()
        type(mpiprof_handle) :: unset
        call mpiprof_event("")
        call mpiprof_event("    ")
        call mpiprof_event(" indented")
        call mpiprof_event(repeat("n", 5000))
        call mpiprof_event("ended" // achar(0) // "early")
        call mpiprof_enter(unset)
        call mpiprof_leave(unset)
        call mpiprof_value("kinds", 0.25_real32)
        call mpiprof_value("kinds", -3)
        call mpiprof_value("kinds", 2_int64**40)
        call mpiprof_begin_id("negative", -1)
        call mpiprof_end_id("negative", -1_int64)
        call mpiprof_begin_id("negative", -1_int64)
        call mpiprof_end_id("negative", -1)
    end subroutine
end program
