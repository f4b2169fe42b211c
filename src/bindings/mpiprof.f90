! mpiprof for Fortran 2003 and later. mpiprof.h says what each call means.
!
!     use mpiprof
!     call mpiprof_begin("assemble")
!     ...
!     call mpiprof_end("assemble")
!
! Compile this file with the program, since a .mod file serves only one compiler. There is nothing
! to link, apart from -ldl before glibc 2.34. The calls reach libmpiprof.so if it is linked or
! preloaded, and otherwise do nothing. Trailing blanks are no part of a name or a text.
!
! All procedures are recursive so that no compiler makes their variables static, and shared between
! threads.
module mpiprof
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: mpiprof_available, mpiprof_begin, mpiprof_end, mpiprof_region, mpiprof_enter, &
        mpiprof_leave, mpiprof_begin_id, mpiprof_end_id, mpiprof_interval, mpiprof_now, &
        mpiprof_event, mpiprof_note, mpiprof_value, mpiprof_phase, mpiprof_hand_off, &
        mpiprof_await, mpiprof_pick_up, mpiprof_relay_thread, mpiprof_relay_rank, mpiprof_pause, &
        mpiprof_resume, mpiprof_flush, mpiprof_folder, mpiprof_critical_path, &
        mpiprof_describe_pair, mpiprof_describe_event, mpiprof_numbered

    type, public :: mpiprof_handle
        type(c_ptr), private :: address = c_null_ptr
    end type

    type, public :: mpiprof_path_region
        character(len=:), allocatable :: name
        real(c_double) :: time_s = 0
        integer(c_int64_t) :: count = 0
    end type

    ! Ids are integers of 32 or 64 bits. Values may also be reals of either size.
    interface mpiprof_begin_id
        module procedure begin_id_32, begin_id_64
    end interface
    interface mpiprof_end_id
        module procedure end_id_32, end_id_64
    end interface
    interface mpiprof_hand_off
        module procedure hand_off_32, hand_off_64
    end interface
    interface mpiprof_pick_up
        module procedure pick_up_32, pick_up_64
    end interface
    interface mpiprof_value
        module procedure value_double, value_float, value_32, value_64
    end interface

    integer, parameter :: TEXT_BYTES = 1024

    ! One word, so that threads which look a function up at the same time do no harm.
    type :: c_function
        integer(c_intptr_t) :: address = -1
    end type

    type, bind(c) :: c_path_region
        type(c_ptr) :: name
        real(c_double) :: time_s
        integer(c_int64_t) :: count
    end type

    interface
        type(c_funptr) function dlsym(library, name) bind(c, name="dlsym")
            import
            type(c_ptr), value :: library
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_size_t) function strlen(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function
    end interface

    abstract interface
        subroutine of_nothing() bind(c)
        end subroutine
        subroutine of_address(address) bind(c)
            import
            type(c_ptr), value :: address
        end subroutine
        subroutine of_texts(name, text) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*), text(*)
        end subroutine
        subroutine of_id(name, id) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int64_t), value :: id
        end subroutine
        subroutine of_id_and_text(name, id, text) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*), text(*)
            integer(c_int64_t), value :: id
        end subroutine
        subroutine of_value(name, number) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: number
        end subroutine
        subroutine of_interval(name, begin_s, end_s, text) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*), text(*)
            real(c_double), value :: begin_s, end_s
        end subroutine
        subroutine of_number(number, text) bind(c)
            import
            integer(c_int), value :: number
            character(kind=c_char), intent(in) :: text(*)
        end subroutine
        subroutine of_numbers(first, second, text) bind(c)
            import
            integer(c_int), value :: first, second
            character(kind=c_char), intent(in) :: text(*)
        end subroutine
        type(c_ptr) function gives_handle(name) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
        end function
        type(c_ptr) function gives_text() bind(c)
            import
        end function
        real(c_double) function gives_time() bind(c)
            import
        end function
        integer(c_int) function gives_path(regions, most) bind(c)
            import
            type(c_path_region), intent(out) :: regions(*)
            integer(c_int), value :: most
        end function
    end interface

contains

    ! Looks mpiprof_NAME up in the process, the first time.
    recursive logical function found(cached, name)
        type(c_function), intent(inout) :: cached
        character(len=*), intent(in) :: name
        if (cached%address == -1) cached%address = &
            transfer(dlsym(c_null_ptr, "mpiprof_" // name // c_null_char), cached%address)
        found = cached%address /= 0
    end function

    recursive type(c_funptr) function address_of(cached)
        type(c_function), intent(in) :: cached
        address_of = transfer(cached%address, c_null_funptr)
    end function

    ! Neither allocates nor pads. An absent text becomes an empty one.
    recursive subroutine to_c(text, copy)
        character(len=*), intent(in), optional :: text
        character(len=TEXT_BYTES), intent(out) :: copy
        integer :: length
        length = 0
        if (present(text)) then
            length = min(len_trim(text), TEXT_BYTES - 1)
            copy(:length) = text(:length)
        end if
        copy(length + 1:length + 1) = c_null_char
    end subroutine

    recursive subroutine from_c(address, text)
        type(c_ptr), intent(in) :: address
        character(len=:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: letters(:)
        integer :: i
        call c_f_pointer(address, letters, [strlen(address)])
        allocate(character(len=size(letters)) :: text)
        do i = 1, size(letters)
            text(i:i) = letters(i)
        end do
    end subroutine

    recursive subroutine call_plain(cached, which)
        type(c_function), intent(inout) :: cached
        character(len=*), intent(in) :: which
        procedure(of_nothing), pointer :: in_c
        if (.not. found(cached, which)) return
        call c_f_procpointer(address_of(cached), in_c)
        call in_c()
    end subroutine

    recursive subroutine call_with_address(cached, which, address)
        type(c_function), intent(inout) :: cached
        character(len=*), intent(in) :: which
        type(c_ptr), intent(in) :: address
        procedure(of_address), pointer :: in_c
        if (.not. found(cached, which)) return
        call c_f_procpointer(address_of(cached), in_c)
        call in_c(address)
    end subroutine

    recursive subroutine call_with_text(cached, which, text)
        type(c_function), intent(inout) :: cached
        character(len=*), intent(in) :: which, text
        character(len=TEXT_BYTES), target :: c_text
        if (.not. found(cached, which)) return
        call to_c(text, c_text)
        call call_with_address(cached, which, c_loc(c_text(1:1)))
    end subroutine

    recursive subroutine call_with_texts(cached, which, name, text)
        type(c_function), intent(inout) :: cached
        character(len=*), intent(in) :: which, name
        character(len=*), intent(in), optional :: text
        procedure(of_texts), pointer :: in_c
        character(len=TEXT_BYTES) :: c_name, c_text
        if (.not. found(cached, which)) return
        call to_c(name, c_name)
        call to_c(text, c_text)
        call c_f_procpointer(address_of(cached), in_c)
        call in_c(c_name, c_text)
    end subroutine

    recursive subroutine call_for_pair(cached, which, name, id, text)
        type(c_function), intent(inout) :: cached
        character(len=*), intent(in) :: which, name
        integer(c_int64_t), intent(in) :: id
        character(len=*), intent(in), optional :: text
        procedure(of_id_and_text), pointer :: in_c
        character(len=TEXT_BYTES) :: c_name, c_text
        if (.not. found(cached, which)) return
        call to_c(name, c_name)
        call to_c(text, c_text)
        call c_f_procpointer(address_of(cached), in_c)
        call in_c(c_name, id, c_text)
    end subroutine

    recursive subroutine call_for_flow(cached, which, name, id)
        type(c_function), intent(inout) :: cached
        character(len=*), intent(in) :: which, name
        integer(c_int64_t), intent(in) :: id
        procedure(of_id), pointer :: in_c
        character(len=TEXT_BYTES) :: c_name
        if (.not. found(cached, which)) return
        call to_c(name, c_name)
        call c_f_procpointer(address_of(cached), in_c)
        call in_c(c_name, id)
    end subroutine

    recursive subroutine call_with_number(cached, which, number, text)
        type(c_function), intent(inout) :: cached
        character(len=*), intent(in) :: which
        integer, intent(in) :: number
        character(len=*), intent(in), optional :: text
        procedure(of_number), pointer :: in_c
        character(len=TEXT_BYTES) :: c_text
        if (.not. found(cached, which)) return
        call to_c(text, c_text)
        call c_f_procpointer(address_of(cached), in_c)
        call in_c(int(number, c_int), c_text)
    end subroutine

    ! Whether the library is loaded.
    recursive logical function mpiprof_available()
        type(c_function), save :: cached
        mpiprof_available = found(cached, "begin")
    end function

    recursive subroutine mpiprof_begin(name, text)
        character(len=*), intent(in) :: name
        character(len=*), intent(in), optional :: text
        type(c_function), save :: bare, with_text
        if (present(text)) then
            call call_with_texts(with_text, "begin_with", name, text)
        else
            call call_with_text(bare, "begin", name)
        end if
    end subroutine

    recursive subroutine mpiprof_end(name, text)
        character(len=*), intent(in) :: name
        character(len=*), intent(in), optional :: text
        type(c_function), save :: bare, with_text
        if (present(text)) then
            call call_with_texts(with_text, "end_with", name, text)
        else
            call call_with_text(bare, "end", name)
        end if
    end subroutine

    recursive type(mpiprof_handle) function mpiprof_region(name)
        character(len=*), intent(in) :: name
        type(c_function), save :: cached
        procedure(gives_handle), pointer :: in_c
        character(len=TEXT_BYTES) :: c_name
        mpiprof_region%address = c_null_ptr
        if (.not. found(cached, "region")) return
        call to_c(name, c_name)
        call c_f_procpointer(address_of(cached), in_c)
        mpiprof_region%address = in_c(c_name)
    end function

    recursive subroutine mpiprof_enter(region)
        type(mpiprof_handle), intent(in) :: region
        type(c_function), save :: cached
        call call_with_address(cached, "enter", region%address)
    end subroutine

    recursive subroutine mpiprof_leave(region)
        type(mpiprof_handle), intent(in) :: region
        type(c_function), save :: cached
        call call_with_address(cached, "leave", region%address)
    end subroutine

    recursive subroutine begin_id_64(name, id, text)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: id
        character(len=*), intent(in), optional :: text
        type(c_function), save :: cached
        call call_for_pair(cached, "begin_id", name, id, text)
    end subroutine

    recursive subroutine begin_id_32(name, id, text)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: id
        character(len=*), intent(in), optional :: text
        call begin_id_64(name, int(id, c_int64_t), text)
    end subroutine

    recursive subroutine end_id_64(name, id, text)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: id
        character(len=*), intent(in), optional :: text
        type(c_function), save :: cached
        call call_for_pair(cached, "end_id", name, id, text)
    end subroutine

    recursive subroutine end_id_32(name, id, text)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: id
        character(len=*), intent(in), optional :: text
        call end_id_64(name, int(id, c_int64_t), text)
    end subroutine

    recursive subroutine mpiprof_interval(name, begin_s, end_s, text)
        character(len=*), intent(in) :: name
        real(c_double), intent(in) :: begin_s, end_s
        character(len=*), intent(in), optional :: text
        type(c_function), save :: cached
        procedure(of_interval), pointer :: in_c
        character(len=TEXT_BYTES) :: c_name, c_text
        if (.not. found(cached, "interval")) return
        call to_c(name, c_name)
        call to_c(text, c_text)
        call c_f_procpointer(address_of(cached), in_c)
        call in_c(c_name, begin_s, end_s, c_text)
    end subroutine

    ! Seconds. The clock also runs without the library.
    recursive real(c_double) function mpiprof_now()
        type(c_function), save :: cached
        procedure(gives_time), pointer :: in_c
        integer(c_int64_t) :: ticks, ticks_per_s
        if (found(cached, "now")) then
            call c_f_procpointer(address_of(cached), in_c)
            mpiprof_now = in_c()
        else
            call system_clock(ticks, ticks_per_s)
            mpiprof_now = real(ticks, c_double) / real(ticks_per_s, c_double)
        end if
    end function

    recursive subroutine mpiprof_event(name, text)
        character(len=*), intent(in) :: name
        character(len=*), intent(in), optional :: text
        type(c_function), save :: cached
        call call_with_texts(cached, "event", name, text)
    end subroutine

    recursive subroutine mpiprof_note(text)
        character(len=*), intent(in) :: text
        type(c_function), save :: cached
        call call_with_text(cached, "note", text)
    end subroutine

    recursive subroutine value_double(name, number)
        character(len=*), intent(in) :: name
        real(c_double), intent(in) :: number
        type(c_function), save :: cached
        procedure(of_value), pointer :: in_c
        character(len=TEXT_BYTES) :: c_name
        if (.not. found(cached, "value")) return
        call to_c(name, c_name)
        call c_f_procpointer(address_of(cached), in_c)
        call in_c(c_name, number)
    end subroutine

    recursive subroutine value_float(name, number)
        character(len=*), intent(in) :: name
        real(c_float), intent(in) :: number
        call value_double(name, real(number, c_double))
    end subroutine

    recursive subroutine value_32(name, number)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: number
        call value_double(name, real(number, c_double))
    end subroutine

    recursive subroutine value_64(name, number)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: number
        call value_double(name, real(number, c_double))
    end subroutine

    ! Without a name, it only ends the thread's phase.
    recursive subroutine mpiprof_phase(name)
        character(len=*), intent(in), optional :: name
        type(c_function), save :: cached
        if (present(name)) then
            call call_with_text(cached, "phase", name)
        else
            call call_with_address(cached, "phase", c_null_ptr)
        end if
    end subroutine

    recursive subroutine hand_off_64(name, id)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: id
        type(c_function), save :: cached
        call call_for_flow(cached, "hand_off", name, id)
    end subroutine

    recursive subroutine hand_off_32(name, id)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: id
        call hand_off_64(name, int(id, c_int64_t))
    end subroutine

    recursive subroutine pick_up_64(name, id)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: id
        type(c_function), save :: cached
        call call_for_flow(cached, "pick_up", name, id)
    end subroutine

    recursive subroutine pick_up_32(name, id)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: id
        call pick_up_64(name, int(id, c_int64_t))
    end subroutine

    recursive subroutine mpiprof_await()
        type(c_function), save :: cached
        call call_plain(cached, "await")
    end subroutine

    recursive subroutine mpiprof_relay_thread()
        type(c_function), save :: cached
        call call_plain(cached, "relay_thread")
    end subroutine

    recursive subroutine mpiprof_relay_rank()
        type(c_function), save :: cached
        call call_plain(cached, "relay_rank")
    end subroutine

    recursive subroutine mpiprof_pause()
        type(c_function), save :: cached
        call call_plain(cached, "pause")
    end subroutine

    recursive subroutine mpiprof_resume()
        type(c_function), save :: cached
        call call_plain(cached, "resume")
    end subroutine

    recursive subroutine mpiprof_flush()
        type(c_function), save :: cached
        call call_plain(cached, "flush")
    end subroutine

    ! Of length zero while nothing is being recorded.
    recursive function mpiprof_folder() result(folder)
        character(len=:), allocatable :: folder
        type(c_function), save :: cached
        procedure(gives_text), pointer :: in_c
        type(c_ptr) :: address
        folder = ""
        if (.not. found(cached, "folder")) return
        call c_f_procpointer(address_of(cached), in_c)
        address = in_c()
        if (c_associated(address)) call from_c(address, folder)
    end function

    ! Collective. Fills as much of `regions` as it can. `total` is how many regions the path has, or
    ! -1 if it is not known.
    recursive subroutine mpiprof_critical_path(regions, total)
        type(mpiprof_path_region), intent(out) :: regions(:)
        integer, intent(out) :: total
        type(c_function), save :: cached
        procedure(gives_path), pointer :: in_c
        type(c_path_region) :: rows(size(regions))
        integer :: i
        total = -1
        if (.not. found(cached, "critical_path")) return
        call c_f_procpointer(address_of(cached), in_c)
        total = in_c(rows, size(rows, kind=c_int))
        do i = 1, min(total, size(rows))
            call from_c(rows(i)%name, regions(i)%name)
            regions(i)%time_s = rows(i)%time_s
            regions(i)%count = rows(i)%count
        end do
    end subroutine

    recursive subroutine mpiprof_describe_pair(begin_number, end_number, name)
        integer, intent(in) :: begin_number, end_number
        character(len=*), intent(in) :: name
        type(c_function), save :: cached
        procedure(of_numbers), pointer :: in_c
        character(len=TEXT_BYTES) :: c_name
        if (.not. found(cached, "describe_pair")) return
        call to_c(name, c_name)
        call c_f_procpointer(address_of(cached), in_c)
        call in_c(int(begin_number, c_int), int(end_number, c_int), c_name)
    end subroutine

    recursive subroutine mpiprof_describe_event(number, name)
        integer, intent(in) :: number
        character(len=*), intent(in) :: name
        type(c_function), save :: cached
        call call_with_number(cached, "describe_event", number, name)
    end subroutine

    recursive subroutine mpiprof_numbered(number, text)
        integer, intent(in) :: number
        character(len=*), intent(in), optional :: text
        type(c_function), save :: cached
        call call_with_number(cached, "numbered", number, text)
    end subroutine

end module
