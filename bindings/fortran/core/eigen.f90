! Eigenproblems: eigen.h.
module hoist_core_eigen
    use hoist_core_callbacks
    use hoist_core_dense
    use hoist_refs
    implicit none

    type :: hoist_eigen_request
        integer(c_int) :: triangle = HOIST_LOWER, pencil = HOIST_AX_BX
        logical :: b_is_factor = .false.
        integer(c_int) :: subset = HOIST_ALL_PAIRS, first = 1, count = 0
        real(c_double) :: low = 0, high = 0
    end type

    type :: hoist_eigen_result
        integer(c_int) :: count = 0, first = 1, info = 0
        logical :: two_stage = .false.
        real(c_double) :: pencil_seconds = 0, band_seconds = 0, chase_seconds = 0
        real(c_double) :: tridiagonal_seconds = 0, chase_back_seconds = 0, band_back_seconds = 0
    end type

    type :: hoist_eigen_accuracy
        logical :: any_b = .false.
        integer(c_int) :: shifts = 0
    end type

    type :: hoist_eigen_shape
        integer(c_int) :: type = HOIST_F64
        integer(i8) :: order = 0, vectors = 0
        logical :: generalized = .false.
        integer(c_int) :: memory = HOIST_HOST
    end type

contains

    ! An optional matrix that was given must exist, or C would take it for one that was left out.
    subroutine take_optional(fine, name, matrix, handle)
        logical, intent(inout) :: fine
        character(*), intent(in) :: name
        type(hoist_dense), intent(in), optional :: matrix
        type(c_ptr), intent(out) :: handle
        handle = c_null_ptr
        if (.not. present(matrix)) return
        handle = matrix%handle
        if (.not. c_associated(handle)) call refuse(fine, name//' was never made, or is destroyed')
    end subroutine

    subroutine prepare_request(fine, a, values, request, chooser, c)
        logical, intent(inout) :: fine
        type(hoist_dense), intent(in) :: a
        type(array_ref), intent(in) :: values
        type(hoist_eigen_request), intent(in), optional :: request
        class(hoist_chooser), intent(inout), target, optional :: chooser
        type(c_eigen_request), intent(out) :: c
        type(hoist_eigen_request) :: r
        if (present(request)) r = request
        c = c_eigen_request(0, r%triangle, r%pencil, flag(r%b_is_factor), r%subset, &
                            r%first - 1_i8, r%count, r%low, r%high, c_null_funptr, c_null_ptr)
        if (present(chooser)) call attach_chooser(chooser, c)
        call need_room(fine, 'values', values%rows, a%rows)
        call need_in_place(fine, 'values', values, padded=.false.)
        if (c%subset == HOIST_BY_INDEX .and. a%type /= no_type .and. &
            (c%first < 0 .or. c%count < 0 .or. c%first + c%count > a%rows)) &
            call refuse(fine, '# pairs from number # on are wanted, but there are #, counted '// &
                        'from 1', [c%count, c%first + 1, a%rows])
        c%size = merge(c_sizeof(c), 0_c_size_t, fine)
    end subroutine

    pure type(hoist_eigen_result) function eigen_result_of(c)
        type(c_eigen_result), intent(in) :: c
        eigen_result_of = hoist_eigen_result(int(c%count, c_int), int(c%first + 1, c_int), &
            int(c%info, c_int), c%two_stage /= 0, c%pencil_seconds, c%band_seconds, &
            c%chase_seconds, c%tridiagonal_seconds, c%chase_back_seconds, c%band_back_seconds)
    end function

    subroutine hoist_eigh(a, values, result, b, z, request, chooser, status)
        type(hoist_dense), intent(in) :: a
        real(c_double), intent(inout), contiguous, target :: values(:)
        type(hoist_eigen_result), intent(out) :: result
        type(hoist_dense), intent(in), optional :: b, z
        type(hoist_eigen_request), intent(in), optional :: request
        class(hoist_chooser), intent(inout), target, optional :: chooser
        integer(c_int), intent(out), optional :: status
        type(c_eigen_request) :: c_request
        type(c_eigen_result) :: c
        type(array_ref) :: list
        type(c_ptr) :: c_b, c_z
        logical :: fine
        fine = .true.
        list = ref(values)
        call take_optional(fine, 'b', b, c_b)
        call take_optional(fine, 'z', z, c_z)
        call prepare_request(fine, a, list, request, chooser, c_request)
        c%size = c_sizeof(c)
        call finish('hoist_eigh', c_eigh(a%handle, c_b, c_request, list%address, c_z, c), status)
        result = eigen_result_of(c)
    end subroutine

    ! A chooser reads `doubts` while the call runs, so that array must be a target.
    subroutine hoist_eigh_accurate(a, values, doubts, result, b, z, request, chooser, constraints, &
                                   accuracy, status)
        type(hoist_dense), intent(in) :: a
        real(c_double), intent(inout), contiguous, target :: values(:), doubts(:)
        type(hoist_eigen_result), intent(out) :: result
        type(hoist_dense), intent(in), optional :: b, z, constraints
        type(hoist_eigen_request), intent(in), optional :: request
        class(hoist_chooser), intent(inout), target, optional :: chooser
        type(hoist_eigen_accuracy), intent(inout), optional :: accuracy
        integer(c_int), intent(out), optional :: status
        type(c_eigen_request) :: c_request
        type(c_eigen_result) :: c
        type(c_eigen_accuracy) :: extra
        type(array_ref) :: list, doubt_list
        type(c_ptr) :: c_b, c_z
        logical :: fine
        fine = .true.
        list = ref(values)
        doubt_list = ref(doubts)
        extra = c_eigen_accuracy(c_sizeof(extra), c_null_ptr, doubt_list%address, 0, 0)
        if (present(accuracy)) extra%any_b = flag(accuracy%any_b)
        call take_optional(fine, 'constraints', constraints, extra%constraints)
        call need_room(fine, 'doubts', doubt_list%rows, a%rows)
        call take_optional(fine, 'b', b, c_b)
        call take_optional(fine, 'z', z, c_z)
        call prepare_request(fine, a, list, request, chooser, c_request)
        c%size = c_sizeof(c)
        call finish('hoist_eigh_accurate', &
                    c_eigh_accurate(a%handle, c_b, c_request, list%address, c_z, c, extra), status)
        result = eigen_result_of(c)
        if (present(accuracy)) accuracy%shifts = extra%shifts
    end subroutine

    type(c_eigen_shape) function c_shape_of(shape) result(c)
        type(hoist_eigen_shape), intent(in) :: shape
        c = c_eigen_shape(c_sizeof(c), shape%type, shape%order, shape%vectors, &
                          flag(shape%generalized), shape%memory)
    end function

    subroutine hoist_eigh_memory(context, shape, bytes, status)
        type(hoist_context), intent(in) :: context
        type(hoist_eigen_shape), intent(in) :: shape
        integer(i8), intent(out) :: bytes
        integer(c_int), intent(out), optional :: status
        bytes = 0
        call finish('hoist_eigh_memory', c_eigh_memory(context%handle, c_shape_of(shape), bytes), &
                    status)
    end subroutine

    subroutine hoist_eigh_check(context, shape, status)
        type(hoist_context), intent(in) :: context
        type(hoist_eigen_shape), intent(in) :: shape
        integer(c_int), intent(out), optional :: status
        call finish('hoist_eigh_check', c_eigh_check(context%handle, c_shape_of(shape)), status)
    end subroutine
end module
