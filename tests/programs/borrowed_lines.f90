! Calls to which gfortran gives the line of something around them, since every argument is a plain
! variable. Each call with a mark has no other like it nearby.
module state
  implicit none
  integer :: world, number, one = 1
end module

subroutine in_constructs()
  use mpi
  use state
  implicit none
  interface
    subroutine inner()
    end subroutine
  end interface
  integer :: error, step, copy, group
  call MPI_Comm_dup(world, copy, error) ! marked
  if (one > 0) then
    call MPI_Comm_group(copy, group, error) ! marked
    number = number + 1
  else
    stop 1
  end if
  do step = 1, one
    call MPI_Group_size(group, number, error) ! marked
    call MPI_Group_rank(group, &
                        number, error) ! marked, call MPI_Group_rank(
    number = number + step
  end do
  do 10 step = 1, one
    call MPI_Group_free(group, error) ! marked
10 continue
  call MPI_Comm_free(copy, error) ! marked
end subroutine

subroutine in_a_row()
  use mpi
  use state
  implicit none
  integer :: error
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Barrier(world, error)
  call MPI_Barrier(world, error)
  call MPI_Barrier(MPI_COMM_SELF, error)
  number = number + 1
end subroutine

program borrowed_lines
  use mpi
  use state
  implicit none
  integer :: error, pair, request
  real(8), allocatable :: values(:)
  call MPI_Init(error)
  world = MPI_COMM_WORLD
  allocate(values(2))
  call MPI_Type_contiguous(2, MPI_REAL8, pair, error) ! marked
  call MPI_Type_commit(pair, error) ! marked
  call MPI_Ibcast(values, 1, pair, 0, MPI_COMM_WORLD, request, error) ! marked
  call MPI_Wait(request, MPI_STATUS_IGNORE, error) ! marked
  call in_constructs()
  call in_a_row()
  call MPI_Type_free(pair, error) ! marked
  call MPI_Finalize(error)
end
