! What the suites share. A failed check ends the job.
module checks
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use hoist
    implicit none

    type(hoist_context) :: context
    integer :: rank = 0, ranks = 1, world = 0
    character(:), allocatable :: suite

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) return
        write (error_unit, '(a, i0, 4a)') 'FAILED on rank ', rank, ': ', suite, ': ', what
        error stop 1
    end subroutine

    subroutine failed(status, wanted, words)
        integer, intent(in) :: status, wanted
        character(*), intent(in) :: words
        character(:), allocatable :: message
        message = hoist_error_message()
        call check(status == wanted .and. index(message, words) > 0, &
                   'wanted "'//words//'", got '//hoist_status_string(status)//' "'//message//'"')
    end subroutine

    subroutine refused(status, words)
        integer, intent(in) :: status
        character(*), intent(in) :: words
        call failed(status, HOIST_ERROR_ARGUMENT, words)
    end subroutine

    ! This rank's rows of n. Of three ranks or more, the second has none.
    subroutine own_rows(n, first, last)
        integer, intent(in) :: n
        integer, intent(out) :: first, last
        first = boundary(rank) + 1
        last = boundary(rank + 1)
    contains
        integer function boundary(r)
            integer, intent(in) :: r
            boundary = merge(1, r, r == 2 .and. ranks > 2)*n/ranks
        end function
    end subroutine

    ! This rank's rows of the matrix with 4 on its diagonal and -1 beside it.
    subroutine tridiagonal(n, starts, columns, values)
        integer, intent(in) :: n
        integer, allocatable, intent(out) :: starts(:), columns(:)
        real(c_double), allocatable, intent(out) :: values(:)
        integer :: first, last, i, j, k
        call own_rows(n, first, last)
        allocate (starts(last - first + 2), columns(3*n), values(3*n))
        k = 1
        do i = first, last
            starts(i - first + 1) = k
            do j = max(i - 1, 1), min(i + 1, n)
                columns(k) = j
                values(k) = merge(4, -1, i == j)
                k = k + 1
            end do
        end do
        starts(size(starts)) = k
    end subroutine

    ! Row i of that matrix times the vector 1, 2, ..., n.
    elemental real(c_double) function ramp_image(i, n)
        integer, intent(in) :: i, n
        ramp_image = 2*i + merge(n + 1, 0, i == n)
    end function
end module
