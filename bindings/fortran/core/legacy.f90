! What the external subroutines for Fortran 77 have in common.
module hoist_core_legacy
    use hoist_core_solver
    implicit none

    ! What the INTEGER*8 handle of a sparse system is the address of.
    type :: legacy_system
        type(hoist_matrix) :: matrix
        type(hoist_solver) :: solver
    end type

contains

    ! The position from 0 of a letter among the choices, in either case, or -1 after a refusal.
    integer(c_int) function letter(fine, name, text, choices)
        logical, intent(inout) :: fine
        character(*), intent(in) :: name, choices
        character, intent(in) :: text
        character :: capital
        capital = text
        if (lge(text, 'a') .and. lle(text, 'z')) capital = achar(iachar(text) - 32)
        letter = index(choices, capital) - 1
        if (letter < 0) call refuse(fine, name//" is '"//text//"', but must be one of "//choices)
    end function

    ! LAPACK's INFO or, after a failure, the negated status.
    pure integer(c_int) function legacy_info(code, info)
        integer(c_int), intent(in) :: code
        integer(i8), intent(in) :: info
        legacy_info = merge(int(info, c_int), -code, code == HOIST_OK)
    end function

    ! For handle 0, the system holds nothing, which the C calls report.
    type(legacy_system) function system_of(handle)
        integer(i8), intent(in) :: handle
        type(legacy_system), pointer :: system
        system_of = legacy_system(hoist_matrix(), hoist_solver())
        if (handle == 0) return
        call c_f_pointer(transfer(int(handle, c_intptr_t), c_null_ptr), system)
        system_of = system
    end function

    subroutine open_system(comm, n, starts, columns, values, options, handle, info)
        integer(c_int), intent(in) :: comm, n
        type(c_ptr), intent(in), target :: starts, columns
        type(array_ref), intent(in) :: values
        character(*), intent(in) :: options
        integer(i8), intent(out) :: handle
        integer(c_int), intent(out) :: info
        type(legacy_system), pointer :: system
        type(hoist_context) :: context
        type(hoist_csr) :: csr
        integer(c_int) :: code, ignored
        allocate (system)
        csr = hoist_csr(memory=HOIST_HOST, rows=n, entries=values%rows, row_starts=starts, &
                        columns=columns, values=values%address)
        call hoist_context_create(comm, context, options, code)
        if (code == HOIST_OK) &
            call hoist_matrix_create(context, values%type, csr, system%matrix, status=code)
        if (code == HOIST_OK) call hoist_solver_create(system%matrix, system%solver, options, code)
        call hoist_context_destroy(context, ignored)
        handle = transfer(c_loc(system), 0_c_intptr_t)
        if (code /= HOIST_OK) call close_system(handle)
        info = -code
    end subroutine

    subroutine close_system(handle)
        integer(i8), intent(inout) :: handle
        type(legacy_system), pointer :: system
        if (handle == 0) return
        call c_f_pointer(transfer(int(handle, c_intptr_t), c_null_ptr), system)
        call hoist_solver_destroy(system%solver)
        call hoist_matrix_destroy(system%matrix)
        deallocate (system)
        handle = 0
    end subroutine
end module

subroutine hoist_csr_free(handle)
    use hoist_core_legacy, only: close_system, i8
    implicit none
    integer(i8), intent(inout) :: handle
    call close_system(handle)
end subroutine

subroutine hoist_get_message(text)
    use hoist_core_base, only: hoist_error_message
    implicit none
    character(*), intent(out) :: text
    text = hoist_error_message()
end subroutine
