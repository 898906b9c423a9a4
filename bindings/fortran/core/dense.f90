! Dense matrices, their layouts and their products: dense.h.
module hoist_core_dense
    use hoist_core_context
    implicit none

    type :: hoist_dense
        type(c_ptr) :: handle = c_null_ptr
        integer(c_int) :: type = no_type, rank = -1
        integer(i8) :: rows = 0, columns = 0
    end type

    interface hoist_dense_wrap
        module procedure wrap_device, wrap_device_by_descriptor
    end interface
    interface hoist_dense_set
        module procedure set_from_device
    end interface
    interface hoist_dense_get
        module procedure get_to_device
    end interface

contains

    subroutine hoist_dense_create(context, type, shape, matrix, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type
        type(hoist_dense_shape), intent(in) :: shape
        type(hoist_dense), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        type(hoist_dense_shape) :: c
        integer(c_int) :: code
        c = shape
        c%size = c_sizeof(c)
        code = c_dense_create(context%handle, type, c, matrix%handle)
        if (code == HOIST_OK) &
            matrix = hoist_dense(matrix%handle, type, context%rank, c%rows, c%columns)
        call finish('hoist_dense_create', code, status)
    end subroutine

    ! How many of the first `length` rows or columns lie at `place` of `places`.
    pure integer(i8) function share(length, block, source, place, places)
        integer(i8), intent(in) :: length, block
        integer(c_int), intent(in) :: source, place, places
        integer(i8) :: turn, rounds
        share = 0
        if (block < 1 .or. place < 0 .or. place >= places .or. length < 0) return
        turn = modulo(int(place, i8) - source, int(places, i8))
        rounds = length/block/places
        share = rounds*block + max(0_i8, min(block, length - (rounds*places + turn)*block))
    end function

    ! The rows and columns that this rank's array must have, for a layout that counts from 0.
    pure function local_extents(c, rank) result(extents)
        type(hoist_layout), intent(in) :: c
        integer(c_int), intent(in) :: rank
        integer(i8) :: extents(2)
        extents = 0
        select case (c%kind)
        case (HOIST_ROW_SLABS)
            extents = [c%slab, c%columns]
        case (HOIST_COLUMN_SLABS)
            extents = [c%rows, c%slab]
        case (HOIST_ONE_RANK)
            if (rank == c%root) extents = [c%rows, c%columns]
        case (HOIST_BLOCK_CYCLIC)
            extents(1) = share(c%first_row + c%rows, c%row_block, c%source_row, c%grid_row, &
                               c%grid_rows)
            extents(2) = share(c%first_column + c%columns, c%column_block, c%source_column, &
                               c%grid_column, c%grid_columns)
        end select
    end function

    ! Settles the leading dimension, and makes sure that the array holds this rank's part.
    subroutine fit_array(fine, local, extents, leading)
        logical, intent(inout) :: fine
        type(array_ref), intent(in) :: local
        integer(i8), intent(in) :: extents(2)
        integer(i8), intent(inout) :: leading
        if (any(extents < 1)) return
        call need_in_place(fine, 'local', local, padded=.true.)
        if (local%rank == 2) then
            if (any([local%rows, local%columns] < extents)) &
                call refuse(fine, 'local is # by #, but this rank holds # by # of the matrix', &
                            [local%rows, local%columns, extents])
            if (leading /= 0 .and. leading /= local%leading .and. extents(2) > 1) &
                call refuse(fine, 'the leading dimension is given as #, but that of local is #', &
                            [leading, local%leading])
            leading = local%leading
        else
            if (leading == 0) leading = extents(1)
            if (local%rank == 1) &
                call need_room(fine, 'local', local%rows, leading*(extents(2) - 1) + extents(1))
        end if
    end subroutine

    subroutine wrap_checked(fine, context, type, layout, local, matrix, status)
        logical, intent(inout) :: fine
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type
        type(hoist_layout), intent(in) :: layout
        type(array_ref), intent(in) :: local
        type(hoist_dense), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        type(hoist_layout) :: c
        integer(c_int) :: code
        c = layout
        if (c%first_row < 1 .or. c%first_column < 1) &
            call refuse(fine, 'first_row is # and first_column is #, but both count from 1', &
                        [c%first_row, c%first_column])
        c%first_row = c%first_row - 1
        c%first_column = c%first_column - 1
        c%memory = local%memory
        call fit_array(fine, local, local_extents(c, context%rank), c%leading)
        c%size = merge(c_sizeof(c), 0_c_size_t, fine)
        code = c_dense_wrap(context%handle, type, c, local%address, matrix%handle)
        if (code == HOIST_OK) &
            matrix = hoist_dense(matrix%handle, type, context%rank, c%rows, c%columns)
        call finish('hoist_dense_wrap', code, status)
    end subroutine

    subroutine wrap_by_layout(context, type, layout, local, matrix, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type
        type(hoist_layout), intent(in) :: layout
        type(array_ref), intent(in) :: local
        type(hoist_dense), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        logical :: fine
        fine = .true.
        call wrap_checked(fine, context, type, layout, local, matrix, status)
    end subroutine

    ! A rank outside the grid has -1 for the BLACS context, and learns the rest from the others.
    subroutine wrap_by_descriptor(context, type, descriptor, local, matrix, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type, descriptor(:)
        type(array_ref), intent(in) :: local
        type(hoist_dense), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        integer(c_int) :: d(9), place(4), own(8), most(8)
        logical :: fine
        fine = .true.
        d = -1
        place = -1
        call need_room(fine, 'descriptor', size(descriptor, kind=i8), 9_i8)
        if (fine) d = descriptor(:9)
        if (d(2) /= -1) then
            if (d(1) /= 1) then
                call refuse(fine, 'descriptor(1) is #, but a dense matrix has 1', [int(d(1), i8)])
            else if (glue_grid(d(2), place) == 0) then
                call refuse(fine, 'a descriptor needs BLACS, which this program does not link')
            else if (place(1) < 1) then
                call refuse(fine, 'descriptor(2) is #, which is no BLACS grid', [int(d(2), i8)])
            end if
        end if
        own = merge([d(3:8), place(1:2)], -1_c_int, place(1) > 0)
        most = own
        if (context%has_comm) call glue_maximum(context%comm, most, size(most))
        if (place(1) < 1) own = most
        if (own(7) < 1 .and. context%rank == 0) &
            call refuse(fine, 'no rank has a descriptor with a BLACS grid')
        call wrap_checked(fine, context, type, hoist_layout(rows=own(1), columns=own(2), &
                          row_block=own(3), column_block=own(4), source_row=own(5), &
                          source_column=own(6), grid_rows=own(7), grid_columns=own(8), &
                          grid_row=place(3), grid_column=place(4), leading=d(9)), &
                          local, matrix, status)
    end subroutine

    subroutine wrap_device(context, type, layout, local, matrix, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type
        type(hoist_layout), intent(in) :: layout
        type(c_ptr), intent(in), target :: local
        type(hoist_dense), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        call wrap_by_layout(context, type, layout, on_device(local), matrix, status)
    end subroutine

    subroutine wrap_device_by_descriptor(context, type, descriptor, local, matrix, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type, descriptor(:)
        type(c_ptr), intent(in), target :: local
        type(hoist_dense), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        call wrap_by_descriptor(context, type, descriptor, on_device(local), matrix, status)
    end subroutine

    ! Gives the range, by default the whole matrix, counted from 0.
    subroutine shift_range(fine, matrix, range, c)
        logical, intent(inout) :: fine
        type(hoist_dense), intent(in) :: matrix
        type(hoist_range), intent(in), optional :: range
        type(hoist_range), intent(out) :: c
        c = hoist_range(1, 1, matrix%rows, matrix%columns)
        if (present(range)) c = range
        if (matrix%type /= no_type .and. (any([c%first_row, c%first_column] < 1) .or. &
            any([c%rows, c%columns] < 0) .or. any([c%rows, c%columns] > &
                [matrix%rows - c%first_row, matrix%columns - c%first_column] + 1))) &
            call refuse(fine, 'a range of # by # from (#, #) does not lie in a # by # matrix', &
                        [c%rows, c%columns, c%first_row, c%first_column, matrix%rows, &
                         matrix%columns])
        c%first_row = c%first_row - 1
        c%first_column = c%first_column - 1
    end subroutine

    subroutine hoist_dense_view(matrix, range, view, status)
        type(hoist_dense), intent(in) :: matrix
        type(hoist_range), intent(in) :: range
        type(hoist_dense), intent(out) :: view
        integer(c_int), intent(out), optional :: status
        type(hoist_range) :: c
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        call shift_range(fine, matrix, range, c)
        code = c_dense_view(matrix%handle, c, view%handle)
        if (code == HOIST_OK) &
            view = hoist_dense(view%handle, matrix%type, matrix%rank, c%rows, c%columns)
        call finish('hoist_dense_view', code, status)
    end subroutine

    subroutine hoist_dense_destroy(matrix, status)
        type(hoist_dense), intent(inout) :: matrix
        integer(c_int), intent(out), optional :: status
        call finish('hoist_dense_destroy', c_dense_destroy(matrix%handle), status)
        matrix = hoist_dense()
    end subroutine

    subroutine move_range(set, matrix, array, range, root, leading, status)
        logical, intent(in) :: set
        type(hoist_dense), intent(in) :: matrix
        type(array_ref), intent(in) :: array
        type(hoist_range), intent(in), optional :: range
        integer(c_int), intent(in), optional :: root, leading
        integer(c_int), intent(out), optional :: status
        type(hoist_range) :: c
        type(array_ref) :: x
        integer(i8) :: step
        integer(c_int) :: code
        logical :: fine
        fine = .true.
        x = array
        call shift_range(fine, matrix, range, c)
        step = c%rows
        if (present(leading)) step = leading
        if (matrix%rank == given(root) .and. x%rank > 0) then
            call need_type(fine, 'array', x%type, matrix%type)
            if (x%rank == 2) call need_shape(fine, 'array', [x%rows, x%columns], c%rows, c%columns)
            call stage(fine, 'array', x)
            if (x%rank == 1) call need_vector(fine, 'array', x, matrix%type, c%rows*c%columns)
            if (x%rank == 2) step = x%leading
        end if
        if (.not. fine) c%rows = -1
        if (set) then
            code = c_dense_set(matrix%handle, c, given(root), x%memory, x%address, step)
        else
            code = c_dense_get(matrix%handle, c, given(root), x%memory, x%address, step)
        end if
        call unstage(x, written=.not. set)
        call finish(merge('hoist_dense_set', 'hoist_dense_get', set), code, status)
    end subroutine

    subroutine set_from_device(matrix, array, range, root, leading, status)
        type(hoist_dense), intent(in) :: matrix
        type(c_ptr), intent(in), target :: array
        type(hoist_range), intent(in), optional :: range
        integer(c_int), intent(in), optional :: root, leading
        integer(c_int), intent(out), optional :: status
        call move_range(.true., matrix, on_device(array), range, root, leading, status)
    end subroutine

    subroutine get_to_device(matrix, array, range, root, leading, status)
        type(hoist_dense), intent(in) :: matrix
        type(c_ptr), intent(in), target :: array
        type(hoist_range), intent(in), optional :: range
        integer(c_int), intent(in), optional :: root, leading
        integer(c_int), intent(out), optional :: status
        call move_range(.false., matrix, on_device(array), range, root, leading, status)
    end subroutine

    subroutine hoist_dense_copy(a, b, op, status)
        type(hoist_dense), intent(in) :: a, b
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call finish('hoist_dense_copy', c_dense_copy(given(op), a%handle, b%handle), status)
    end subroutine

    subroutine hoist_dense_rank_update(alpha, a, beta, c, triangle, op, status)
        real(c_double), intent(in) :: alpha, beta
        type(hoist_dense), intent(in) :: a, c
        integer(c_int), intent(in), optional :: triangle, op
        integer(c_int), intent(out), optional :: status
        call finish('hoist_dense_rank_update', c_dense_rank_update(given(triangle), given(op), &
                    alpha, a%handle, beta, c%handle), status)
    end subroutine

    subroutine hoist_dense_invert_triangular(a, info, triangle, diagonal, status)
        type(hoist_dense), intent(in) :: a
        integer(c_int), intent(out) :: info
        integer(c_int), intent(in), optional :: triangle, diagonal
        integer(c_int), intent(out), optional :: status
        integer(i8) :: c_info
        c_info = 0
        call finish('hoist_dense_invert_triangular', c_dense_invert_triangular(given(triangle), &
                    given(diagonal), a%handle, c_info), status)
        info = int(c_info, c_int)
    end subroutine

    ! A matrix of which one triangle is stored is Hermitian unless the caller says otherwise.
    pure integer(c_int) function given_mirror(mirror)
        integer(c_int), intent(in), optional :: mirror
        given_mirror = HOIST_CONJUGATE_TRANSPOSE
        if (present(mirror)) given_mirror = mirror
    end function

    subroutine hoist_dense_norm(norm, a, value, status)
        integer(c_int), intent(in) :: norm
        type(hoist_dense), intent(in) :: a
        real(c_double), intent(out) :: value
        integer(c_int), intent(out), optional :: status
        value = 0
        call finish('hoist_dense_norm', c_dense_norm(norm, a%handle, value), status)
    end subroutine

    subroutine hoist_dense_asymmetry(a, value, definite, noise, row, column, status)
        type(hoist_dense), intent(in) :: a
        real(c_double), intent(out) :: value
        logical, intent(in), optional :: definite
        real(c_double), intent(in), optional :: noise
        integer(c_int), intent(out), optional :: row, column, status
        integer(c_int) :: c_definite
        real(c_double) :: c_noise
        integer(i8) :: c_row, c_column
        c_definite = 0
        if (present(definite)) c_definite = merge(1, 0, definite)
        c_noise = 0
        if (present(noise)) c_noise = noise
        value = 0
        c_row = 0
        c_column = 0
        call finish('hoist_dense_asymmetry', c_dense_asymmetry(a%handle, c_definite, c_noise, &
                    value, c_row, c_column), status)
        if (present(row)) row = int(c_row + 1, c_int)
        if (present(column)) column = int(c_column + 1, c_int)
    end subroutine
end module
