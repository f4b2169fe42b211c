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
        subroutine of_text(text) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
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

    ! The library's functions. Each is one word, so that threads which look them up at the same
    ! time do no harm.
    procedure(of_nothing), pointer :: lib_await => null(), lib_relay_thread => null(), &
        lib_relay_rank => null(), lib_pause => null(), lib_resume => null(), lib_flush => null()
    procedure(of_address), pointer :: lib_enter => null(), lib_leave => null(), lib_phase => null()
    procedure(of_text), pointer :: lib_begin => null(), lib_end => null(), lib_note => null()
    procedure(of_texts), pointer :: lib_begin_with => null(), lib_end_with => null(), &
        lib_event => null()
    procedure(of_id), pointer :: lib_hand_off => null(), lib_pick_up => null()
    procedure(of_id_and_text), pointer :: lib_begin_id => null(), lib_end_id => null()
    procedure(of_value), pointer :: lib_value => null()
    procedure(of_interval), pointer :: lib_interval => null()
    procedure(of_number), pointer :: lib_describe_event => null(), lib_numbered => null()
    procedure(of_numbers), pointer :: lib_describe_pair => null()
    procedure(gives_handle), pointer :: lib_region => null()
    procedure(gives_text), pointer :: lib_folder => null()
    procedure(gives_time), pointer :: lib_now => null()
    procedure(gives_path), pointer :: lib_critical_path => null()
    logical :: is_absent = .false.

contains

    recursive type(c_funptr) function address_of(name)
        character(len=*), intent(in) :: name
        address_of = dlsym(c_null_ptr, "mpiprof_" // name // c_null_char)
    end function

    ! Whether the library has a function. Looks all up, unless that one is known or all are absent.
    recursive logical function has(name, is_known)
        character(len=*), intent(in) :: name
        logical, intent(in) :: is_known
        has = is_known
        if (is_known .or. is_absent) return
        call c_f_procpointer(address_of("await"), lib_await)
        call c_f_procpointer(address_of("relay_thread"), lib_relay_thread)
        call c_f_procpointer(address_of("relay_rank"), lib_relay_rank)
        call c_f_procpointer(address_of("pause"), lib_pause)
        call c_f_procpointer(address_of("resume"), lib_resume)
        call c_f_procpointer(address_of("flush"), lib_flush)
        call c_f_procpointer(address_of("enter"), lib_enter)
        call c_f_procpointer(address_of("leave"), lib_leave)
        call c_f_procpointer(address_of("phase"), lib_phase)
        call c_f_procpointer(address_of("begin"), lib_begin)
        call c_f_procpointer(address_of("end"), lib_end)
        call c_f_procpointer(address_of("note"), lib_note)
        call c_f_procpointer(address_of("begin_with"), lib_begin_with)
        call c_f_procpointer(address_of("end_with"), lib_end_with)
        call c_f_procpointer(address_of("event"), lib_event)
        call c_f_procpointer(address_of("hand_off"), lib_hand_off)
        call c_f_procpointer(address_of("pick_up"), lib_pick_up)
        call c_f_procpointer(address_of("begin_id"), lib_begin_id)
        call c_f_procpointer(address_of("end_id"), lib_end_id)
        call c_f_procpointer(address_of("value"), lib_value)
        call c_f_procpointer(address_of("interval"), lib_interval)
        call c_f_procpointer(address_of("describe_event"), lib_describe_event)
        call c_f_procpointer(address_of("numbered"), lib_numbered)
        call c_f_procpointer(address_of("describe_pair"), lib_describe_pair)
        call c_f_procpointer(address_of("region"), lib_region)
        call c_f_procpointer(address_of("folder"), lib_folder)
        call c_f_procpointer(address_of("now"), lib_now)
        call c_f_procpointer(address_of("critical_path"), lib_critical_path)
        is_absent = .not. associated(lib_begin)
        has = c_associated(address_of(name))
    end function

    ! Neither allocates nor pads. An absent text becomes an empty one.
    recursive function to_c(text) result(copy)
        character(len=*), intent(in), optional :: text
        character(len=TEXT_BYTES) :: copy
        integer :: length
        length = 0
        if (present(text)) then
            length = min(len_trim(text), TEXT_BYTES - 1)
            copy(:length) = text(:length)
        end if
        copy(length + 1:length + 1) = c_null_char
    end function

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

    ! Whether the library is loaded.
    recursive logical function mpiprof_available()
        mpiprof_available = has("begin", associated(lib_begin))
    end function

    recursive subroutine mpiprof_begin(name, text)
        character(len=*), intent(in) :: name
        character(len=*), intent(in), optional :: text
        if (present(text)) then
            if (has("begin_with", associated(lib_begin_with))) &
                call lib_begin_with(to_c(name), to_c(text))
        else
            if (has("begin", associated(lib_begin))) call lib_begin(to_c(name))
        end if
    end subroutine

    recursive subroutine mpiprof_end(name, text)
        character(len=*), intent(in) :: name
        character(len=*), intent(in), optional :: text
        if (present(text)) then
            if (has("end_with", associated(lib_end_with))) call lib_end_with(to_c(name), to_c(text))
        else
            if (has("end", associated(lib_end))) call lib_end(to_c(name))
        end if
    end subroutine

    recursive type(mpiprof_handle) function mpiprof_region(name)
        character(len=*), intent(in) :: name
        mpiprof_region%address = c_null_ptr
        if (.not. has("region", associated(lib_region))) return
        mpiprof_region%address = lib_region(to_c(name))
    end function

    recursive subroutine mpiprof_enter(region)
        type(mpiprof_handle), intent(in) :: region
        if (has("enter", associated(lib_enter))) call lib_enter(region%address)
    end subroutine

    recursive subroutine mpiprof_leave(region)
        type(mpiprof_handle), intent(in) :: region
        if (has("leave", associated(lib_leave))) call lib_leave(region%address)
    end subroutine

    recursive subroutine begin_id_64(name, id, text)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: id
        character(len=*), intent(in), optional :: text
        if (has("begin_id", associated(lib_begin_id))) call lib_begin_id(to_c(name), id, to_c(text))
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
        if (has("end_id", associated(lib_end_id))) call lib_end_id(to_c(name), id, to_c(text))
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
        if (has("interval", associated(lib_interval))) &
            call lib_interval(to_c(name), begin_s, end_s, to_c(text))
    end subroutine

    ! Seconds. The clock also runs without the library.
    recursive real(c_double) function mpiprof_now()
        integer(c_int64_t) :: ticks, ticks_per_s
        if (has("now", associated(lib_now))) then
            mpiprof_now = lib_now()
        else
            call system_clock(ticks, ticks_per_s)
            mpiprof_now = real(ticks, c_double) / real(ticks_per_s, c_double)
        end if
    end function

    recursive subroutine mpiprof_event(name, text)
        character(len=*), intent(in) :: name
        character(len=*), intent(in), optional :: text
        if (has("event", associated(lib_event))) call lib_event(to_c(name), to_c(text))
    end subroutine

    recursive subroutine mpiprof_note(text)
        character(len=*), intent(in) :: text
        if (has("note", associated(lib_note))) call lib_note(to_c(text))
    end subroutine

    recursive subroutine value_double(name, number)
        character(len=*), intent(in) :: name
        real(c_double), intent(in) :: number
        if (has("value", associated(lib_value))) call lib_value(to_c(name), number)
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
        character(len=TEXT_BYTES), target :: c_name
        type(c_ptr) :: address
        if (.not. has("phase", associated(lib_phase))) return
        c_name = to_c(name)
        address = c_null_ptr
        if (present(name)) address = c_loc(c_name(1:1))
        call lib_phase(address)
    end subroutine

    recursive subroutine hand_off_64(name, id)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: id
        if (has("hand_off", associated(lib_hand_off))) call lib_hand_off(to_c(name), id)
    end subroutine

    recursive subroutine hand_off_32(name, id)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: id
        call hand_off_64(name, int(id, c_int64_t))
    end subroutine

    recursive subroutine pick_up_64(name, id)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: id
        if (has("pick_up", associated(lib_pick_up))) call lib_pick_up(to_c(name), id)
    end subroutine

    recursive subroutine pick_up_32(name, id)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: id
        call pick_up_64(name, int(id, c_int64_t))
    end subroutine

    recursive subroutine mpiprof_await()
        if (has("await", associated(lib_await))) call lib_await()
    end subroutine

    recursive subroutine mpiprof_relay_thread()
        if (has("relay_thread", associated(lib_relay_thread))) call lib_relay_thread()
    end subroutine

    recursive subroutine mpiprof_relay_rank()
        if (has("relay_rank", associated(lib_relay_rank))) call lib_relay_rank()
    end subroutine

    recursive subroutine mpiprof_pause()
        if (has("pause", associated(lib_pause))) call lib_pause()
    end subroutine

    recursive subroutine mpiprof_resume()
        if (has("resume", associated(lib_resume))) call lib_resume()
    end subroutine

    recursive subroutine mpiprof_flush()
        if (has("flush", associated(lib_flush))) call lib_flush()
    end subroutine

    ! Of length zero while nothing is being recorded.
    recursive function mpiprof_folder() result(folder)
        character(len=:), allocatable :: folder
        type(c_ptr) :: address
        folder = ""
        if (.not. has("folder", associated(lib_folder))) return
        address = lib_folder()
        if (c_associated(address)) call from_c(address, folder)
    end function

    ! Collective. Fills as much of `regions` as it can. `total` is how many regions the path has, or
    ! -1 if it is not known.
    recursive subroutine mpiprof_critical_path(regions, total)
        type(mpiprof_path_region), intent(out) :: regions(:)
        integer, intent(out) :: total
        type(c_path_region) :: rows(size(regions))
        integer :: i
        total = -1
        if (.not. has("critical_path", associated(lib_critical_path))) return
        total = lib_critical_path(rows, size(rows, kind=c_int))
        do i = 1, min(total, size(rows))
            call from_c(rows(i)%name, regions(i)%name)
            regions(i)%time_s = rows(i)%time_s
            regions(i)%count = rows(i)%count
        end do
    end subroutine

    recursive subroutine mpiprof_describe_pair(begin_number, end_number, name)
        integer, intent(in) :: begin_number, end_number
        character(len=*), intent(in) :: name
        if (has("describe_pair", associated(lib_describe_pair))) &
            call lib_describe_pair(int(begin_number, c_int), int(end_number, c_int), to_c(name))
    end subroutine

    recursive subroutine mpiprof_describe_event(number, name)
        integer, intent(in) :: number
        character(len=*), intent(in) :: name
        if (has("describe_event", associated(lib_describe_event))) &
            call lib_describe_event(int(number, c_int), to_c(name))
    end subroutine

    recursive subroutine mpiprof_numbered(number, text)
        integer, intent(in) :: number
        character(len=*), intent(in), optional :: text
        if (has("numbered", associated(lib_numbered))) &
            call lib_numbered(int(number, c_int), to_c(text))
    end subroutine

end module
