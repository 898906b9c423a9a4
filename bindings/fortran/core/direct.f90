! Sparse direct solvers: direct.h.
module hoist_core_direct
    use hoist_core_matrix
    implicit none

    type :: hoist_direct
        type(c_ptr) :: handle = c_null_ptr
        integer(c_int) :: type = no_type
        integer(i8) :: rows = 0
    end type

    type :: hoist_direct_info
        character(16) :: solver = ''
        logical :: hermitian = .false.
        integer(c_int) :: owners = 0
        logical :: in_host_memory = .false., inconsistent = .false.
        integer(i8) :: entries = 0, analyses = 0, nullity = 0
        integer(i8) :: singular_row = 0 ! from 1, or 0
        character(160) :: singularity = ''
        integer(i8) :: refinements = 0
        real(c_double) :: backward_error = 0, analysis_seconds = 0, factor_seconds = 0
        integer(i8) :: negative_eigenvalues = -1
    end type

    interface hoist_direct_solve
        module procedure direct_solve_on_device
    end interface

contains

    subroutine hoist_direct_create(matrix, direct, options, status)
        type(hoist_matrix), intent(in) :: matrix
        type(hoist_direct), intent(out) :: direct
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: made
        made = c_null_ptr
        call finish('hoist_direct_create', c_direct_create(matrix%handle, to_c(options), made), &
                    status)
        if (c_associated(made)) direct = hoist_direct(made, matrix%type, matrix%rows)
    end subroutine

    subroutine hoist_direct_factor(direct, status)
        type(hoist_direct), intent(in) :: direct
        integer(c_int), intent(out), optional :: status
        call finish('hoist_direct_factor', c_direct_factor(direct%handle), status)
    end subroutine

    ! Without x, the solution replaces b.
    subroutine direct_solve_columns(direct, b, x, op, status)
        type(hoist_direct), intent(in) :: direct
        type(array_ref), intent(in) :: b
        type(array_ref), intent(in), optional :: x
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        type(array_ref) :: from, to
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        from = b
        call need_type(fine, 'b', b%type, direct%type)
        if (direct%type /= no_type) &
            call need_shape(fine, 'b', [b%rows, b%columns], direct%rows, b%columns)
        call stage(fine, 'b', from)
        to = from
        if (present(x)) then
            to = x
            call need_shape(fine, 'x', [x%rows, x%columns], b%rows, b%columns)
            call stage(fine, 'x', to)
        end if
        code = c_direct_solve(direct%handle, given(op), vetted(HOIST_HOST, fine), b%columns, &
                              from%address, from%leading, to%address, to%leading)
        call unstage(to, written=code == HOIST_OK)
        if (present(x)) call unstage(from, written=.false.)
        call finish('hoist_direct_solve', code, status)
    end subroutine

    subroutine direct_solve_on_device(direct, b, x, op, count, ldb, ldx, status)
        type(hoist_direct), intent(in) :: direct
        type(c_ptr), intent(in), target :: b, x
        integer(c_int), intent(in), optional :: op, count, ldb, ldx
        integer(c_int), intent(out), optional :: status
        integer(i8) :: leading(2)
        leading = max(direct%rows, 1_i8)
        if (present(ldb)) leading(1) = ldb
        if (present(ldx)) leading(2) = ldx
        call finish('hoist_direct_solve', c_direct_solve(direct%handle, given(op), HOIST_DEVICE, &
                    int(given(count, 1), i8), b, leading(1), x, leading(2)), status)
    end subroutine

    subroutine hoist_direct_get_inertia(direct, negative, zero, positive, status)
        type(hoist_direct), intent(in) :: direct
        integer(c_int), intent(out) :: negative, zero, positive
        integer(c_int), intent(out), optional :: status
        integer(i8) :: counts(3)
        counts = 0
        call finish('hoist_direct_get_inertia', &
                    c_direct_get_inertia(direct%handle, counts(1), counts(2), counts(3)), status)
        negative = int(counts(1), c_int)
        zero = int(counts(2), c_int)
        positive = int(counts(3), c_int)
    end subroutine

    subroutine hoist_direct_get_info(direct, info, status)
        type(hoist_direct), intent(in) :: direct
        type(hoist_direct_info), intent(out) :: info
        integer(c_int), intent(out), optional :: status
        type(c_direct_info) :: c
        integer(c_int) :: code
        c%size = c_sizeof(c)
        code = c_direct_get_info(direct%handle, c)
        if (code == HOIST_OK) info = hoist_direct_info(from_chars(c%solver), c%hermitian /= 0, &
            c%owners, c%in_host_memory /= 0, c%inconsistent /= 0, c%entries, c%analyses, &
            c%nullity, c%singular_row + 1, from_chars(c%singularity), c%refinements, &
            c%backward_error, c%analysis_seconds, c%factor_seconds, c%negative_eigenvalues)
        call finish('hoist_direct_get_info', code, status)
    end subroutine

    subroutine hoist_direct_destroy(direct, status)
        type(hoist_direct), intent(inout) :: direct
        integer(c_int), intent(out), optional :: status
        call finish('hoist_direct_destroy', c_direct_destroy(direct%handle), status)
        direct = hoist_direct()
    end subroutine
end module
