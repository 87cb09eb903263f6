subroutine field(n)
    integer, intent(in) :: n
    real(8), allocatable, volatile :: a(:, :)
    allocate(a(n, n))
    a = 1
    deallocate(a)
end subroutine

program arrays
    call field(100)
    call field(200)
    print *, 'done'
end program
