! Ghost exchanges: halo.h.
module hoist_core_halo
    use hoist_core_context
    use hoist_refs
    implicit none

    type :: hoist_halo
        type(c_ptr) :: handle = c_null_ptr
        integer(c_int) :: type = no_type
        integer(i8) :: owned = 0, ghosts = 0 ! scalars
    end type

    interface hoist_halo_create
        module procedure create_from_narrow, create_from_wide
    end interface
    interface hoist_halo_forward_begin
        module procedure forward_on_device
    end interface
    interface hoist_halo_reverse_begin
        module procedure reverse_on_device
    end interface

contains

    subroutine create_from_wide(context, type, owned, ghost_indices, halo, components, queue, &
                                index_base, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type, owned
        integer(c_int64_t), intent(in), contiguous, target :: ghost_indices(:)
        type(hoist_halo), intent(out) :: halo
        integer(c_int), intent(in), optional :: components, index_base
        type(hoist_queue), intent(in), optional :: queue
        integer(c_int), intent(out), optional :: status
        type(c_halo_layout) :: c
        type(array_ref) :: indices
        type(c_ptr) :: c_queue, made
        indices = ref(ghost_indices)
        c = c_halo_layout(c_sizeof(c), type, given(components, 1), given(index_base, 1), owned, &
                          indices%rows, indices%address)
        c_queue = c_null_ptr
        if (present(queue)) c_queue = queue%handle
        made = c_null_ptr
        call finish('hoist_halo_create', c_halo_create(context%handle, c, c_queue, made), status)
        if (c_associated(made)) &
            halo = hoist_halo(made, type, c%owned*c%components, c%ghosts*c%components)
    end subroutine

    subroutine create_from_narrow(context, type, owned, ghost_indices, halo, components, queue, &
                                  index_base, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: type, owned
        integer(c_int32_t), intent(in) :: ghost_indices(:)
        type(hoist_halo), intent(out) :: halo
        integer(c_int), intent(in), optional :: components, index_base
        type(hoist_queue), intent(in), optional :: queue
        integer(c_int), intent(out), optional :: status
        call create_from_wide(context, type, owned, int(ghost_indices, i8), halo, components, &
                              queue, index_base, status)
    end subroutine

    subroutine begin_exchange(forward, halo, owned, ghosts, status)
        logical, intent(in) :: forward
        type(hoist_halo), intent(in) :: halo
        type(array_ref), intent(in) :: owned, ghosts
        integer(c_int), intent(out), optional :: status
        integer(c_int) :: memory
        logical :: fine
        fine = .true.
        call need_vector(fine, 'owned', owned, halo%type, halo%owned)
        call need_vector(fine, 'ghosts', ghosts, halo%type, halo%ghosts)
        memory = vetted(owned%memory, fine)
        if (forward) then
            call finish('hoist_halo_forward_begin', c_halo_forward_begin(halo%handle, memory, &
                        owned%address, ghosts%address), status)
        else
            call finish('hoist_halo_reverse_begin', c_halo_reverse_begin(halo%handle, memory, &
                        ghosts%address, owned%address), status)
        end if
    end subroutine

    subroutine forward_on_device(halo, owned, ghosts, status)
        type(hoist_halo), intent(in) :: halo
        type(c_ptr), intent(in), target :: owned, ghosts
        integer(c_int), intent(out), optional :: status
        call begin_exchange(.true., halo, on_device(owned), on_device(ghosts), status)
    end subroutine

    subroutine reverse_on_device(halo, ghosts, owned, status)
        type(hoist_halo), intent(in) :: halo
        type(c_ptr), intent(in), target :: ghosts, owned
        integer(c_int), intent(out), optional :: status
        call begin_exchange(.false., halo, on_device(owned), on_device(ghosts), status)
    end subroutine

    subroutine hoist_halo_end(halo, status)
        type(hoist_halo), intent(in) :: halo
        integer(c_int), intent(out), optional :: status
        call finish('hoist_halo_end', c_halo_end(halo%handle), status)
    end subroutine

    subroutine hoist_halo_destroy(halo, status)
        type(hoist_halo), intent(inout) :: halo
        integer(c_int), intent(out), optional :: status
        integer(c_int) :: code
        code = c_halo_destroy(halo%handle)
        if (code /= HOIST_ERROR_ARGUMENT) halo = hoist_halo()
        call finish('hoist_halo_destroy', code, status)
    end subroutine
end module
