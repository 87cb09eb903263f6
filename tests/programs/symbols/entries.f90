! Procedures with ENTRY statements, outside a module and in one. Their bodies call `note`.
module counter
  integer, volatile :: total = 0
contains
  subroutine note(amount)
    integer :: amount
    total = total + amount
  end subroutine

  integer function advance(amount)
    integer :: amount, current
    call note(amount)
  entry current()
    advance = total
  end function
end module

subroutine integrate()
  use counter
  call note(1)
  return
entry reset()
  total = 0
end subroutine

program orbit
  use counter
  call reset()
  do i = 1, 3
    call integrate()
    total = advance(i)
  end do
  total = current()
end program
