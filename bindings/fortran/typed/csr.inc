    ! hoist_matrix_create for values of SCALAR and indices of INDEX_KIND.
    subroutine CREATE(context, row_starts, columns, values, matrix, column_offset, column_map, &
                      index_base, status)
        type(hoist_context), intent(in) :: context
        integer(INDEX_KIND), intent(in), contiguous, target :: row_starts(:), columns(:)
        SCALAR, intent(in), contiguous, target :: values(:)
        type(hoist_matrix), intent(out) :: matrix
        integer(INDEX_KIND), intent(in), optional :: column_offset, column_map(:)
        integer(c_int), intent(in), optional :: index_base
        integer(c_int), intent(out), optional :: status
        integer(INDEX_KIND), allocatable, target :: packed(:)
        type(array_ref) :: map
        integer(i8) :: offset
        offset = 0
        if (present(column_offset)) offset = column_offset
        if (present(column_map)) then
            allocate (packed(size(column_map, kind=i8)), source=column_map)
            map = ref(packed)
        end if
        call create_from_arrays(context, ref(row_starts), ref(columns), ref(values), matrix, &
                                offset, map, index_base, status)
    end subroutine
