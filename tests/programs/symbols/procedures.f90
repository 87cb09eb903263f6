! A module procedure, a contained one, an external one and a main program.
module solver
contains
  subroutine relax(n)
    integer :: n
    call sweep()
  contains
    subroutine sweep()
      n = n + 1
    end subroutine sweep
  end subroutine relax
end module solver

subroutine report(n)
  integer :: n
  print *, n
end subroutine report

program heat
  use solver
  integer :: n = 0
  call relax(n)
  call report(n)
end program heat
