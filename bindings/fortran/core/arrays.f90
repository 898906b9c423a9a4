! A caller's array with its type taken off, so that each routine's logic is written once.
module hoist_core_arrays
    use hoist_core_support
    implicit none

    integer(c_int), parameter :: no_type = -1
    character(*), parameter :: type_names(0:3) = &
        [character(15) :: 'real(real32)', 'real(real64)', 'complex(real32)', 'complex(real64)']

    type :: array_ref
        type(c_ptr) :: address = c_null_ptr ! null without entries
        integer(c_int) :: type = no_type, memory = HOIST_HOST
        integer :: rank = 0                 ! 0 for a c_ptr, whose extents are not known
        integer(i8) :: rows = 0, columns = 0, entry_bytes = 1
        integer(i8) :: steps(2) = 0         ! bytes to the next row and to the next column
        integer(i8) :: leading = 1          ! 0 if the array cannot be used where it is
        ! While it is staged, `address` is that of the copy.
        type(c_ptr) :: home = c_null_ptr
        complex(c_double), pointer, contiguous :: copy(:) => null()
    end type

contains

    type(array_ref) function on_device(address)
        type(c_ptr), intent(in), target :: address
        on_device = array_ref(address, memory=HOIST_DEVICE)
    end function

    ! Finds the steps from the addresses of the first entry, the one below it and the one beside it.
    subroutine locate(x, first, below, beside)
        type(array_ref), intent(inout) :: x
        type(c_ptr), intent(in), target :: first, below, beside
        x%address = first
        x%steps = [transfer(below, 0_c_intptr_t), transfer(beside, 0_c_intptr_t)] - &
                  transfer(first, 0_c_intptr_t)
        if (x%steps(1) == 0) x%steps(1) = x%entry_bytes
        x%leading = merge(x%rows, x%steps(2)/x%entry_bytes, x%columns == 1)
        if (x%steps(1) /= x%entry_bytes .or. mod(x%steps(2), x%entry_bytes) /= 0 .or. &
            x%leading < x%rows) x%leading = 0
    end subroutine

    ! Moves an array that cannot be used where it is into a copy, until unstage.
    subroutine stage(fine, name, x)
        logical, intent(inout) :: fine
        character(*), intent(in) :: name
        type(array_ref), intent(inout) :: x
        integer :: failed
        if (x%leading > 0 .or. .not. fine) return
        allocate (x%copy(x%rows*x%columns*x%entry_bytes/16 + 1), stat=failed)
        if (failed /= 0) then
            call refuse(fine, name//' is not contiguous, and there is no memory for a copy')
            return
        end if
        x%home = x%address
        x%address = c_loc(x%copy(1))
        x%leading = x%rows
        call glue_copy(x%address, [1_i8, x%rows]*x%entry_bytes, x%home, x%steps, &
                       [x%rows, x%columns], x%entry_bytes)
    end subroutine

    subroutine unstage(x, written)
        type(array_ref), intent(inout) :: x
        logical, intent(in) :: written
        if (.not. c_associated(x%home)) return
        if (written) call glue_copy(x%home, x%steps, x%address, [1_i8, x%rows]*x%entry_bytes, &
                                    [x%rows, x%columns], x%entry_bytes)
        deallocate (x%copy)
    end subroutine

    ! For an array that Hoist keeps. With `padded`, there may be gaps between its columns.
    subroutine need_in_place(fine, name, x, padded)
        logical, intent(inout) :: fine
        character(*), intent(in) :: name
        type(array_ref), intent(in) :: x
        logical, intent(in) :: padded
        if (x%leading == 0 .or. (x%leading > x%rows .and. .not. padded .and. &
                                 x%rank > 0 .and. c_associated(x%address))) &
            call refuse(fine, name//' is not contiguous, and Hoist uses it after this call '// &
                        'returns; pass a contiguous array')
    end subroutine

    ! `wanted` is no_type for a handle that holds nothing, which the C call reports.
    subroutine need_type(fine, name, type, wanted)
        logical, intent(inout) :: fine
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: type, wanted
        if (type /= wanted .and. type /= no_type .and. wanted /= no_type) &
            call refuse(fine, name//' is '//trim(type_names(type))//', but must be '// &
                        trim(type_names(wanted)))
    end subroutine

    subroutine need_vector(fine, name, x, type, length)
        logical, intent(inout) :: fine
        character(*), intent(in) :: name
        type(array_ref), intent(in) :: x
        integer(c_int), intent(in) :: type
        integer(i8), intent(in) :: length
        if (x%rank == 0 .or. type == no_type) return
        call need_type(fine, name, x%type, type)
        if (x%rows*x%columns /= length) &
            call refuse(fine, name//' has # entries, but must have #', [x%rows*x%columns, length])
        call need_in_place(fine, name, x, padded=.false.)
    end subroutine

    subroutine need_room(fine, name, room, length)
        logical, intent(inout) :: fine
        character(*), intent(in) :: name
        integer(i8), intent(in) :: room, length
        if (room < length) &
            call refuse(fine, name//' has # entries, but needs at least #', [room, length])
    end subroutine

    subroutine need_shape(fine, name, extents, rows, columns)
        logical, intent(inout) :: fine
        character(*), intent(in) :: name
        integer(i8), intent(in) :: extents(2), rows, columns
        if (any(extents /= [rows, columns])) &
            call refuse(fine, name//' is # by #, but must be # by #', [extents, rows, columns])
    end subroutine
end module
