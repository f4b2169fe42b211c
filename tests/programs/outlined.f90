! Each procedure works for a while itself, and then in a parallel region.
module grid
  implicit none
  real, volatile :: sink = 0
contains
  subroutine solve() ! defines solve
    integer :: i
    do i = 1, 20000000
      sink = sink + 1
    end do
    !$omp parallel do num_threads(2) ! loop of solve
    do i = 1, 20000000
      sink = sink + 1
    end do
  end subroutine
end module

program weather ! defines weather
  use mpi
  use grid
  implicit none
  integer :: i, error
  call MPI_Init(error)
  call solve()
  do i = 1, 20000000
    sink = sink + 1
  end do
  !$omp parallel num_threads(2) ! region of weather
  do i = 1, 10000000
    sink = sink + 1
  end do
  !$omp end parallel
  call MPI_Finalize(error)
end program
