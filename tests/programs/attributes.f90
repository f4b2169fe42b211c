! Calls whose bindings never reach the C functions, and a callback that communicates.
module callbacks
  use mpi
  implicit none
contains
  subroutine on_delete(communicator, key, value, state, error)
    integer :: communicator, key, error
    integer(kind=MPI_ADDRESS_KIND) :: value, state
    call MPI_Barrier(MPI_COMM_WORLD, error)
    if (value /= 42 .or. state /= 7) error stop
  end subroutine
end module

program attributes
  use callbacks
  implicit none
  integer :: key, error, length
  integer(kind=MPI_ADDRESS_KIND) :: value
  logical :: found
  character(len=MPI_MAX_OBJECT_NAME) :: name
  double precision :: start

  call MPI_Init(error)
  start = MPI_Wtime()
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, key, 7_MPI_ADDRESS_KIND, error)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, 42_MPI_ADDRESS_KIND, error)
  call MPI_Comm_get_attr(MPI_COMM_SELF, key, value, found, error)
  call MPI_Comm_delete_attr(MPI_COMM_SELF, key, error)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, value, error)
  call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, error)
  if (.not. found .or. name /= 'MPI_COMM_WORLD' .or. MPI_Wtime() < start) error stop
  call MPI_Finalize(error)
end program
