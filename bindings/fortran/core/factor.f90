! Factorizations, and solves with them: factor.h.
module hoist_core_factor
    use hoist_core_dense
    implicit none

contains

    pure integer(i8) function diagonal_length(a)
        type(hoist_dense), intent(in) :: a
        diagonal_length = min(a%rows, a%columns)
    end function

    subroutine hoist_lu(a, pivots, info, status)
        type(hoist_dense), intent(in) :: a
        integer(c_int), intent(inout) :: pivots(:)
        integer(c_int), intent(out) :: info
        integer(c_int), intent(out), optional :: status
        integer(i8), allocatable, target :: wide(:)
        integer(i8) :: n, c_info
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        n = diagonal_length(a)
        c_info = 0
        allocate (wide(n + 1))
        call need_room(fine, 'pivots', size(pivots, kind=i8), n)
        code = c_lu(a%handle, merge(c_loc(wide), c_null_ptr, fine), c_info)
        if (code == HOIST_OK) pivots(:n) = int(wide(:n), c_int)
        info = int(c_info, c_int)
        call finish('hoist_lu', code, status)
    end subroutine

    subroutine hoist_lu_solve(a, pivots, b, op, status)
        type(hoist_dense), intent(in) :: a, b
        integer(c_int), intent(in) :: pivots(:)
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        integer(i8), allocatable, target :: wide(:)
        logical :: fine
        call widen_pivots(fine, a, pivots, wide)
        call finish('hoist_lu_solve', &
                    c_lu_solve(vetted(given(op), fine), a%handle, c_loc(wide), b%handle), status)
    end subroutine

    subroutine hoist_lu_invert(a, pivots, info, status)
        type(hoist_dense), intent(in) :: a
        integer(c_int), intent(in) :: pivots(:)
        integer(c_int), intent(out) :: info
        integer(c_int), intent(out), optional :: status
        integer(i8), allocatable, target :: wide(:)
        integer(i8) :: c_info
        logical :: fine
        c_info = 0
        call widen_pivots(fine, a, pivots, wide)
        call finish('hoist_lu_invert', &
                    c_lu_invert(a%handle, merge(c_loc(wide), c_null_ptr, fine), c_info), status)
        info = int(c_info, c_int)
    end subroutine

    ! The pivots of a's factors, as C takes them.
    subroutine widen_pivots(fine, a, pivots, wide)
        logical, intent(out) :: fine
        type(hoist_dense), intent(in) :: a
        integer(c_int), intent(in) :: pivots(:)
        integer(i8), allocatable, intent(out) :: wide(:)
        integer(i8) :: n
        fine = .true.
        n = diagonal_length(a)
        allocate (wide(n + 1), source=1_i8)
        call need_pivots(fine, pivots, n, a%rows)
        if (fine) wide(:n) = pivots(:n)
    end subroutine

    subroutine need_pivots(fine, pivots, n, rows)
        logical, intent(inout) :: fine
        integer(c_int), intent(in) :: pivots(:)
        integer(i8), intent(in) :: n, rows
        integer(i8) :: i
        call need_room(fine, 'pivots', size(pivots, kind=i8), n)
        do i = 1, merge(n, 0_i8, fine)
            if (pivots(i) < 1 .or. pivots(i) > rows) &
                call refuse(fine, 'pivots(#) is #, but rows count from 1 to #', &
                            [i, int(pivots(i), i8), rows])
        end do
    end subroutine

    subroutine hoist_cholesky(a, info, triangle, status)
        type(hoist_dense), intent(in) :: a
        integer(c_int), intent(out) :: info
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        integer(i8) :: c_info
        c_info = 0
        call finish('hoist_cholesky', c_cholesky(given(triangle), a%handle, c_info), status)
        info = int(c_info, c_int)
    end subroutine

    subroutine hoist_cholesky_solve(a, b, triangle, status)
        type(hoist_dense), intent(in) :: a, b
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call finish('hoist_cholesky_solve', c_cholesky_solve(given(triangle), a%handle, b%handle), &
                    status)
    end subroutine

    subroutine hoist_cholesky_invert(a, info, triangle, status)
        type(hoist_dense), intent(in) :: a
        integer(c_int), intent(out) :: info
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        integer(i8) :: c_info
        c_info = 0
        call finish('hoist_cholesky_invert', c_cholesky_invert(given(triangle), a%handle, c_info), &
                    status)
        info = int(c_info, c_int)
    end subroutine

    subroutine hoist_cholesky_reduce(b, a, pencil, triangle, status)
        type(hoist_dense), intent(in) :: b, a
        integer(c_int), intent(in), optional :: pencil, triangle
        integer(c_int), intent(out), optional :: status
        call finish('hoist_cholesky_reduce', &
                    c_cholesky_reduce(given(pencil), given(triangle), b%handle, a%handle), status)
    end subroutine

    ! The address of tau or, if tau cannot serve, null.
    type(c_ptr) function vetted_tau(a, tau)
        type(hoist_dense), intent(in) :: a
        type(array_ref), intent(in) :: tau
        logical :: fine
        fine = .true.
        if (diagonal_length(a) > 0) call need_type(fine, 'tau', tau%type, a%type)
        call need_room(fine, 'tau', tau%rows, diagonal_length(a))
        vetted_tau = merge(tau%address, c_null_ptr, fine)
    end function

    subroutine hoist_least_squares(a, b, info, op, status)
        type(hoist_dense), intent(in) :: a, b
        integer(c_int), intent(out) :: info
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        integer(i8) :: c_info
        c_info = 0
        call finish('hoist_least_squares', c_least_squares(given(op), a%handle, b%handle, c_info), &
                    status)
        info = int(c_info, c_int)
    end subroutine
end module
