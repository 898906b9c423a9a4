! Sparse matrices and preconditioners: matrix.h and preconditioner.h. A routine that can call back
! is recursive, since the callback may call Hoist.
module hoist_core_matrix
    use hoist_core_context
    implicit none

    type :: hoist_matrix
        type(c_ptr) :: handle = c_null_ptr
        integer(c_int) :: type = no_type
        integer(i8) :: rows = 0, entries = 0, columns = 0 ! on this rank
    end type

    type :: hoist_preconditioner
        type(c_ptr) :: handle = c_null_ptr
        integer(c_int) :: type = no_type
        integer(i8) :: rows = 0
    end type

    type :: hoist_preconditioner_info
        character(16) :: method = ''
        integer(c_int) :: levels = 0
        integer(i8) :: rows(HOIST_MAX_LEVELS) = 0, entries(HOIST_MAX_LEVELS) = 0
        integer(c_int) :: owners(HOIST_MAX_LEVELS) = 0
        real(c_double) :: setup_seconds = 0
    end type

    interface hoist_matrix_create
        module procedure create_from_csr
    end interface
    interface hoist_matrix_create_rectangular
        module procedure rectangle_from_csr
    end interface
    interface hoist_matrix_set_values
        module procedure set_values_from_csr
    end interface
    interface hoist_matrix_set_space
        module procedure set_constant_space, set_space_from_device
    end interface
    interface hoist_matrix_multiply
        module procedure multiply_on_device
    end interface
    interface hoist_preconditioner_apply
        module procedure apply_on_device
    end interface

contains

    subroutine join_parts(fine, csr, plus, parts)
        logical, intent(in) :: fine
        type(hoist_csr), intent(in), target :: csr
        type(hoist_csr), intent(in), target, optional :: plus
        type(hoist_csr), intent(out), target :: parts(2)
        parts(1) = csr
        if (present(plus)) then
            parts(2) = plus
            parts(1)%plus = c_loc(parts(2))
        end if
        parts%size = merge(c_sizeof(csr), 0_c_size_t, fine)
    end subroutine

    subroutine create_checked(fine, context, type, csr, matrix, plus, status, local_columns)
        logical, intent(in) :: fine
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type
        type(hoist_csr), intent(in), target :: csr
        type(hoist_matrix), intent(out) :: matrix
        type(hoist_csr), intent(in), target, optional :: plus
        integer(c_int), intent(out), optional :: status
        integer(c_int), intent(in), optional :: local_columns
        type(hoist_csr), target :: parts(2)
        integer(c_int) :: code
        integer(i8) :: columns
        call join_parts(fine, csr, plus, parts)
        if (present(local_columns)) then
            columns = local_columns
            code = c_matrix_create_rectangular(context%handle, type, parts(1), columns, &
                                               matrix%handle)
        else
            columns = csr%rows
            code = c_matrix_create(context%handle, type, parts(1), matrix%handle)
        end if
        if (code == HOIST_OK) &
            matrix = hoist_matrix(matrix%handle, type, csr%rows, csr%entries, columns)
        call finish('hoist_matrix_create', code, status)
    end subroutine

    subroutine create_from_csr(context, type, csr, matrix, plus, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type
        type(hoist_csr), intent(in), target :: csr
        type(hoist_matrix), intent(out) :: matrix
        type(hoist_csr), intent(in), target, optional :: plus
        integer(c_int), intent(out), optional :: status
        call create_checked(.true., context, type, csr, matrix, plus, status)
    end subroutine

    subroutine rectangle_from_csr(context, type, csr, local_columns, matrix, plus, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type, local_columns
        type(hoist_csr), intent(in), target :: csr
        type(hoist_matrix), intent(out) :: matrix
        type(hoist_csr), intent(in), target, optional :: plus
        integer(c_int), intent(out), optional :: status
        call create_checked(.true., context, type, csr, matrix, plus, status, local_columns)
    end subroutine

    subroutine create_from_arrays(context, starts, columns, values, matrix, column_offset, map, &
                                  index_base, status, local_columns)
        type(hoist_context), intent(in) :: context
        type(array_ref), intent(in) :: starts, columns, values, map
        type(hoist_matrix), intent(out) :: matrix
        integer(i8), intent(in) :: column_offset
        integer(c_int), intent(in), optional :: index_base, local_columns
        integer(c_int), intent(out), optional :: status
        integer(c_int32_t), pointer :: narrow(:)
        integer(c_int64_t), pointer :: wide(:)
        type(hoist_csr) :: csr
        logical :: fine
        fine = .true.
        csr = hoist_csr(memory=HOIST_HOST, index_bytes=int(starts%entry_bytes, c_int), &
                        index_base=given(index_base, 1), rows=max(starts%rows - 1, 0_i8), &
                        row_starts=starts%address, columns=columns%address, values=values%address, &
                        column_offset=column_offset, column_map=map%address, &
                        column_map_length=map%rows)
        if (csr%rows > 0 .and. csr%index_bytes == 4) then
            call c_f_pointer(starts%address, narrow, [starts%rows])
            csr%entries = int(narrow(starts%rows), i8) - csr%index_base
        else if (csr%rows > 0) then
            call c_f_pointer(starts%address, wide, [starts%rows])
            csr%entries = wide(starts%rows) - csr%index_base
        end if
        call need_room(fine, 'columns', columns%rows, csr%entries)
        call need_room(fine, 'values', values%rows, csr%entries)
        if (map%rank > 0 .and. csr%entries > 0) call need_room(fine, 'column_map', map%rows, 1_i8)
        call create_checked(fine, context, values%type, csr, matrix, status=status, &
                            local_columns=local_columns)
    end subroutine

    subroutine set_values_from_csr(matrix, csr, plus, status)
        type(hoist_matrix), intent(in) :: matrix
        type(hoist_csr), intent(in), target :: csr
        type(hoist_csr), intent(in), target, optional :: plus
        integer(c_int), intent(out), optional :: status
        type(hoist_csr), target :: parts(2)
        call join_parts(.true., csr, plus, parts)
        call finish('hoist_matrix_set_values', c_matrix_set_values(matrix%handle, parts(1)), status)
    end subroutine

    subroutine set_values_from_array(matrix, values, status)
        type(hoist_matrix), intent(in) :: matrix
        type(array_ref), intent(in) :: values
        integer(c_int), intent(out), optional :: status
        type(hoist_csr) :: csr
        logical :: fine
        fine = .true.
        call need_type(fine, 'values', values%type, matrix%type)
        call need_room(fine, 'values', values%rows, matrix%entries)
        csr = hoist_csr(size=merge(c_sizeof(csr), 0_c_size_t, fine), memory=HOIST_HOST, &
                        entries=matrix%entries, values=values%address)
        call finish('hoist_matrix_set_values', c_matrix_set_values(matrix%handle, csr), status)
    end subroutine

    subroutine hoist_matrix_set_block_size(matrix, block_size, status)
        type(hoist_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: block_size
        integer(c_int), intent(out), optional :: status
        call finish('hoist_matrix_set_block_size', &
                    c_matrix_set_block_size(matrix%handle, block_size), status)
    end subroutine

    ! Each column of points is a node's. Too few of them go on as a value that the C call refuses.
    subroutine hoist_matrix_set_coordinates(matrix, rows_per_point, points, status)
        type(hoist_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: rows_per_point
        real(c_double), intent(in), contiguous :: points(:, :)
        integer(c_int), intent(out), optional :: status
        logical :: fine
        fine = size(points, 2, i8) * rows_per_point >= matrix%rows
        call finish('hoist_matrix_set_coordinates', c_matrix_set_coordinates(matrix%handle, &
                    size(points, 1), merge(rows_per_point, 0, fine), points), status)
    end subroutine

    ! Rows beyond the end of `fields` are in field 0.
    subroutine hoist_matrix_set_fields(matrix, fields, status)
        type(hoist_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: fields(:)
        integer(c_int), intent(out), optional :: status
        call finish('hoist_matrix_set_fields', c_matrix_set_fields(matrix%handle, &
                    reshape(fields, [matrix%rows], pad=[0_c_int])), status)
    end subroutine

    ! `coordinates` has a column for each vertex. Without a gradient, what was set is removed.
    subroutine hoist_matrix_set_gradient(matrix, gradient, coordinates, flags, status)
        type(hoist_matrix), intent(in) :: matrix
        type(hoist_matrix), intent(in), optional :: gradient
        real(c_double), intent(in), contiguous, optional :: coordinates(:, :)
        integer(c_int), intent(in), optional :: flags
        integer(c_int), intent(out), optional :: status
        type(hoist_matrix) :: g
        integer(c_int) :: code
        integer(i8) :: points
        logical :: fine
        fine = .true.
        if (present(gradient)) g = gradient
        if (present(coordinates)) then
            points = merge(g%rows, g%columns, iand(given(flags), HOIST_EDGE_VECTORS) /= 0)
            if (g%type /= no_type .and. size(coordinates, 2, i8) /= points) &
                call refuse(fine, 'coordinates has # columns, but must have #', &
                            [size(coordinates, 2, i8), points])
            code = c_matrix_set_gradient(matrix%handle, g%handle, &
                                         vetted(size(coordinates, 1), fine), coordinates, &
                                         given(flags))
        else
            code = c_matrix_set_gradient(matrix%handle, g%handle, 0, [0.0_c_double], given(flags))
        end if
        call finish('hoist_matrix_set_gradient', code, status)
    end subroutine

    subroutine hoist_matrix_set_interpolations(matrix, dimensions, interpolations, gradient, status)
        type(hoist_matrix), intent(in) :: matrix, interpolations(:)
        integer(c_int), intent(in) :: dimensions
        type(hoist_matrix), intent(in), optional :: gradient
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: g, handles(size(interpolations))
        g = c_null_ptr
        if (present(gradient)) g = gradient%handle
        handles = interpolations%handle
        call finish('hoist_matrix_set_interpolations', c_matrix_set_interpolations(matrix%handle, &
                    g, dimensions, size(handles), handles), status)
    end subroutine

    subroutine set_constant_space(matrix, space, constant, status)
        type(hoist_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: space
        logical, intent(in) :: constant
        integer(c_int), intent(out), optional :: status
        call finish('hoist_matrix_set_space', c_matrix_set_space(matrix%handle, space, &
                    flag(constant), 0, HOIST_HOST, [c_null_ptr]), status)
    end subroutine

    subroutine set_space_from_device(matrix, space, vectors, constant, status)
        type(hoist_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: space
        type(c_ptr), intent(in), target :: vectors(:)
        logical, intent(in), optional :: constant
        integer(c_int), intent(out), optional :: status
        call finish('hoist_matrix_set_space', c_matrix_set_space(matrix%handle, space, &
                    flag(constant), size(vectors), HOIST_DEVICE, vectors), status)
    end subroutine

    ! The memory of two vectors or, if either cannot serve, a value that the C call refuses.
    integer(c_int) function vetted_pair(type, rows, x_name, x, y_name, y)
        integer(c_int), intent(in) :: type
        integer(i8), intent(in) :: rows
        character(*), intent(in) :: x_name, y_name
        type(array_ref), intent(in) :: x, y
        logical :: fine
        fine = .true.
        call need_vector(fine, x_name, x, type, rows)
        call need_vector(fine, y_name, y, type, rows)
        vetted_pair = vetted(x%memory, fine)
    end function

    recursive subroutine multiply_vector(matrix, x, y, op, status)
        type(hoist_matrix), intent(in) :: matrix
        type(array_ref), intent(in) :: x, y
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        logical :: fine, transposed
        fine = .true.
        transposed = given(op) == HOIST_TRANSPOSE
        call need_vector(fine, 'x', x, matrix%type, merge(matrix%rows, matrix%columns, transposed))
        call need_vector(fine, 'y', y, matrix%type, merge(matrix%columns, matrix%rows, transposed))
        call finish('hoist_matrix_multiply', c_matrix_multiply(matrix%handle, given(op), &
                    vetted(x%memory, fine), x%address, y%address), status)
    end subroutine

    recursive subroutine multiply_on_device(matrix, x, y, op, status)
        type(hoist_matrix), intent(in) :: matrix
        type(c_ptr), intent(in), target :: x, y
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call multiply_vector(matrix, on_device(x), on_device(y), op, status)
    end subroutine

    subroutine hoist_matrix_destroy(matrix, status)
        type(hoist_matrix), intent(inout) :: matrix
        integer(c_int), intent(out), optional :: status
        call finish('hoist_matrix_destroy', c_matrix_destroy(matrix%handle), status)
        matrix = hoist_matrix()
    end subroutine

    subroutine hoist_preconditioner_create(matrix, preconditioner, options, status)
        type(hoist_matrix), intent(in) :: matrix
        type(hoist_preconditioner), intent(out) :: preconditioner
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: made
        made = c_null_ptr
        call finish('hoist_preconditioner_create', &
                    c_preconditioner_create(matrix%handle, to_c(options), made), status)
        if (c_associated(made)) &
            preconditioner = hoist_preconditioner(made, matrix%type, matrix%rows)
    end subroutine

    subroutine hoist_preconditioner_update(preconditioner, status)
        type(hoist_preconditioner), intent(in) :: preconditioner
        integer(c_int), intent(out), optional :: status
        call finish('hoist_preconditioner_update', c_preconditioner_update(preconditioner%handle), &
                    status)
    end subroutine

    recursive subroutine apply_to_vector(p, x, y, op, status)
        type(hoist_preconditioner), intent(in) :: p
        type(array_ref), intent(in) :: x, y
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call finish('hoist_preconditioner_apply', c_preconditioner_apply(p%handle, &
                    given(op), vetted_pair(p%type, p%rows, 'x', x, 'y', y), x%address, &
                    y%address), status)
    end subroutine

    recursive subroutine apply_on_device(preconditioner, x, y, op, status)
        type(hoist_preconditioner), intent(in) :: preconditioner
        type(c_ptr), intent(in), target :: x, y
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call apply_to_vector(preconditioner, on_device(x), on_device(y), op, status)
    end subroutine

    subroutine hoist_preconditioner_get_info(preconditioner, info, status)
        type(hoist_preconditioner), intent(in) :: preconditioner
        type(hoist_preconditioner_info), intent(out) :: info
        integer(c_int), intent(out), optional :: status
        type(c_preconditioner_info) :: c
        integer(c_int) :: code
        c%size = c_sizeof(c)
        code = c_preconditioner_get_info(preconditioner%handle, c)
        if (code == HOIST_OK) info = hoist_preconditioner_info(from_chars(c%method), c%levels, &
            c%rows, c%entries, c%owners, c%setup_seconds)
        call finish('hoist_preconditioner_get_info', code, status)
    end subroutine

    subroutine hoist_preconditioner_destroy(preconditioner, status)
        type(hoist_preconditioner), intent(inout) :: preconditioner
        integer(c_int), intent(out), optional :: status
        call finish('hoist_preconditioner_destroy', &
                    c_preconditioner_destroy(preconditioner%handle), status)
        preconditioner = hoist_preconditioner()
    end subroutine
end module
