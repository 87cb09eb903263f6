! hprof.f90: lets a Fortran program steer its own profile. See hprof(3).
!
! Compile this file with the program, and write `use hprof`. There is nothing to link: the calls reach hprof's
! runtime if it is linked in or `hprof run` has loaded it, and otherwise do nothing.
module hprof
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: hprof_start, hprof_stop, hprof_is_recording, hprof_reset, hprof_dump
    public :: hprof_region_begin, hprof_region_end

    ! As in hprof.h.
    enum, bind(c)
        enumerator :: start = 1, pause, reset, dump, begin, finish, recording
    end enum

    type, bind(c) :: request
        integer(c_int8_t) :: magic(8) = int([-1, 104, 112, 114, 111, 102, 1, 0], c_int8_t)
        integer(c_int) :: what = 0, result = -1
        type(c_ptr) :: text = c_null_ptr
        integer(c_size_t) :: size = 0
    end type

    interface
        subroutine deliver(asked) bind(c, name="_dl_mcount_wrapper_check")
            import :: request
            type(request), intent(inout) :: asked
        end subroutine
    end interface

contains

    recursive subroutine hprof_start()
        type(request) :: asked
        asked%what = start
        call deliver(asked)
    end subroutine

    recursive subroutine hprof_stop()
        type(request) :: asked
        asked%what = pause
        call deliver(asked)
    end subroutine

    recursive logical function hprof_is_recording()
        type(request) :: asked
        asked%what = recording
        call deliver(asked)
        hprof_is_recording = asked%result > 0
    end function

    recursive subroutine hprof_reset()
        type(request) :: asked
        asked%what = reset
        call deliver(asked)
    end subroutine

    recursive subroutine hprof_dump(path, status)
        character(len=*, kind=c_char), intent(in), optional, target :: path
        integer, intent(out), optional :: status
        type(request) :: asked
        asked%what = dump
        if (present(path)) then
            asked%size = len_trim(path, c_size_t)
            if (asked%size > 0) asked%text = c_loc(path(1:1))
        end if
        call deliver(asked)
        if (present(status)) status = asked%result
    end subroutine

    recursive subroutine hprof_region_begin(name)
        character(len=*, kind=c_char), intent(in), target :: name
        type(request) :: asked
        asked%what = begin
        asked%size = len_trim(name, c_size_t)
        if (asked%size > 0) asked%text = c_loc(name(1:1))
        call deliver(asked)
    end subroutine

    recursive subroutine hprof_region_end()
        type(request) :: asked
        asked%what = finish
        call deliver(asked)
    end subroutine
end module
