! The singular value decomposition: svd.h.
module hoist_core_svd
    use hoist_core_eigen
    implicit none

contains

    subroutine hoist_svd(a, values, u, vh, status)
        type(hoist_dense), intent(in) :: a
        real(c_double), intent(inout), contiguous, target :: values(:)
        type(hoist_dense), intent(in), optional :: u, vh
        integer(c_int), intent(out), optional :: status
        type(array_ref) :: list
        type(c_ptr) :: c_u, c_vh
        logical :: fine
        fine = .true.
        list = ref(values)
        call take_optional(fine, 'u', u, c_u)
        call take_optional(fine, 'vh', vh, c_vh)
        call need_room(fine, 'values', list%rows, min(a%rows, a%columns))
        ! C refuses a matrix that is also its own U, whatever its shape.
        call finish('hoist_svd', &
                    c_svd(a%handle, list%address, merge(c_u, a%handle, fine), c_vh), status)
    end subroutine
end module
