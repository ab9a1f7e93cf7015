! See named_data.c.
module physics
  type body
    real(8) :: x, y, mass
  end type
  real(8), allocatable :: field(:)
  integer :: counts(256)
contains
  subroutine multiply(n, a, b, c)
    integer :: n, i, j, k
    real(8) :: a(n, n), b(n, n), c(n, n)
    do i = 1, n
      do j = 1, n
        do k = 1, n
          c(i, j) = c(i, j) + a(i, k) * b(k, j) ! names: a[] b[] c[]
        end do
      end do
    end do
  end subroutine

  real(8) function weigh(n, bodies)
    integer :: n, i
    type(body) :: bodies(n)
    weigh = 0
    do i = 1, n
      weigh = weigh + bodies(i)%mass ! names: bodies[]%mass
    end do
  end function

  subroutine spread(v, n)
    real(8) :: v(:)
    integer :: n, i
    do i = 1, n
      field(i) = field(i) + v(i) ! names: field[] v[] also: field field%base_addr
    end do
  end subroutine

  subroutine tally(k)
    integer :: k
    counts(k) = counts(k) + 1 ! names: counts[] k
  end subroutine
end module

program main
end program
