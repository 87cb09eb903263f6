! Steers its own profile, and sleeps.
program steer
    use hprof
    implicit none
    character(len=20) :: name = "nap"
    integer :: status

    call tick()
    call hprof_reset()
    call hprof_stop()
    call tick()
    call hprof_start()
    call hprof_region_begin(name)
    call tick()
    if (command_argument_count() > 0) call nap()
    call hprof_region_end()
    call hprof_dump("copy.out  ", status)
    print "(l1, 1x, i0)", hprof_is_recording(), status
end program

subroutine tick()
end subroutine

subroutine nap()
    call sleep(1)
end subroutine
