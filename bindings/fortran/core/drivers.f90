! The LAPACK-shaped drivers: drivers.h. All of them run through one routine, which takes the sizes
! from the arrays.
module hoist_core_drivers
    use hoist_core_arrays
    implicit none

contains

    subroutine check_operands(fine, routine, a, b, list)
        logical, intent(inout) :: fine
        character(*), intent(in) :: routine
        type(array_ref), intent(in) :: a, b, list
        if (routine /= 'getrf' .and. routine /= 'gels' .and. a%rows /= a%columns) &
            call refuse(fine, 'a is # by #, but must be square', [a%rows, a%columns])
        if (routine == 'hegv') then
            call need_shape(fine, 'b', [b%rows, b%columns], a%rows, a%rows)
        else if (b%rank > 0 .and. b%rows /= max(a%rows, a%columns)) then
            call refuse(fine, 'b has # rows, but must have #', [b%rows, max(a%rows, a%columns)])
        end if
        if (list%rank > 0) call need_room(fine, merge('pivots', 'values', list%type == no_type), &
                                          list%rows, min(a%rows, a%columns))
    end subroutine

    ! `list` is for the pivots or the eigenvalues.
    subroutine drive(routine, matrix, other, list, info, op, triangle, job, pencil, status)
        character(*), intent(in) :: routine
        type(array_ref), intent(in) :: matrix
        type(array_ref), intent(in), optional :: other, list
        integer(c_int), intent(out), optional :: info, status
        integer(c_int), intent(in), optional :: op, triangle, job, pencil
        type(array_ref) :: a, b, l
        integer(c_int) :: code, type, half
        integer(i8) :: c_info
        logical :: fine
        fine = .true.
        a = matrix
        if (present(other)) b = other
        if (present(list)) l = list
        call check_operands(fine, routine, a, b, l)
        call stage(fine, 'a', a)
        call stage(fine, 'b', b)
        call stage(fine, 'the list of pivots or values', l)
        type = vetted(a%type, fine)
        half = given(triangle)
        c_info = 0
        select case (routine)
        case ('getrf')
            code = c_getrf(type, a%rows, a%columns, a%address, a%leading, l%address, c_info)
        case ('getrs')
            code = c_getrs(type, given(op), a%rows, b%columns, a%address, a%leading, l%address, &
                           b%address, b%leading)
        case ('gesv')
            code = c_gesv(type, a%rows, b%columns, a%address, a%leading, l%address, b%address, &
                          b%leading, c_info)
        case ('potrf')
            code = c_potrf(type, half, a%rows, a%address, a%leading, c_info)
        case ('potrs')
            code = c_potrs(type, half, a%rows, b%columns, a%address, a%leading, b%address, &
                           b%leading)
        case ('posv')
            code = c_posv(type, half, a%rows, b%columns, a%address, a%leading, b%address, &
                          b%leading, c_info)
        case ('gels')
            code = c_gels(type, given(op), a%rows, a%columns, b%columns, a%address, a%leading, &
                          b%address, b%leading, c_info)
        case ('heev')
            code = c_heev(type, given(job), half, a%rows, a%address, a%leading, l%address)
        case default
            code = c_hegv(type, given(pencil), given(job), half, a%rows, a%address, a%leading, &
                          b%address, b%leading, l%address, c_info)
        end select
        call unstage(a, written=routine /= 'getrs' .and. routine /= 'potrs')
        call unstage(b, written=.true.)
        call unstage(l, written=routine /= 'getrs')
        if (present(info)) info = int(c_info, c_int)
        call finish('hoist_'//routine, code, status)
    end subroutine
end module
