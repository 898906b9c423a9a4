! The routines whose arrays of SCALAR may have one dimension or two, as DIMENSIONS says.
    use hoist_core_dense
    use hoist_core_drivers
    use hoist_core_halo
    implicit none
    private
    public :: hoist_dense_wrap, hoist_dense_set, hoist_dense_get, hoist_queue_copy
    public :: hoist_halo_begin_forward, hoist_halo_begin_reverse
    public :: hoist_getrs, hoist_gesv, hoist_potrs, hoist_posv, hoist_gels

    interface hoist_dense_wrap
        module procedure wrap, wrap_described
    end interface
    interface hoist_dense_set
        module procedure set
    end interface
    interface hoist_dense_get
        module procedure get
    end interface
    interface hoist_queue_copy
        module procedure upload, download
    end interface
    interface hoist_halo_begin_forward
        module procedure forward
    end interface
    interface hoist_halo_begin_reverse
        module procedure reverse
    end interface
    interface hoist_getrs
        module procedure getrs
    end interface
    interface hoist_gesv
        module procedure gesv
    end interface
    interface hoist_potrs
        module procedure potrs
    end interface
    interface hoist_posv
        module procedure posv
    end interface
    interface hoist_gels
        module procedure gels
    end interface

contains

    subroutine wrap(context, layout, local, matrix, status)
        type(hoist_context), intent(in) :: context
        type(hoist_layout), intent(in) :: layout
        SCALAR, intent(in), pointer :: local(DIMENSIONS)
        type(hoist_dense), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        call wrap_by_layout(context, TAG, layout, kept(local), matrix, status)
    end subroutine

    subroutine wrap_described(context, descriptor, local, matrix, status)
        type(hoist_context), intent(in) :: context
        integer(c_int), intent(in) :: descriptor(:)
        SCALAR, intent(in), pointer :: local(DIMENSIONS)
        type(hoist_dense), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        call wrap_by_descriptor(context, TAG, descriptor, kept(local), matrix, status)
    end subroutine

    subroutine set(matrix, array, range, root, status)
        type(hoist_dense), intent(in) :: matrix
        SCALAR, intent(in), target :: array(DIMENSIONS)
        type(hoist_range), intent(in), optional :: range
        integer(c_int), intent(in), optional :: root
        integer(c_int), intent(out), optional :: status
        call move_range(.true., matrix, ref(array), range, root, status=status)
    end subroutine

    subroutine get(matrix, array, range, root, status)
        type(hoist_dense), intent(in) :: matrix
        SCALAR, intent(inout), target :: array(DIMENSIONS)
        type(hoist_range), intent(in), optional :: range
        integer(c_int), intent(in), optional :: root
        integer(c_int), intent(out), optional :: status
        call move_range(.false., matrix, ref(array), range, root, status=status)
    end subroutine

    subroutine upload(queue, from, to, leading, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(in), pointer :: from(DIMENSIONS)
        type(c_ptr), intent(in), target :: to
        integer(c_int), intent(in), optional :: leading
        integer(c_int), intent(out), optional :: status
        call copy_array(queue, kept(from), to, .true., leading, status)
    end subroutine

    subroutine download(queue, from, to, leading, status)
        type(hoist_queue), intent(in) :: queue
        type(c_ptr), intent(in), target :: from
        SCALAR, intent(in), pointer :: to(DIMENSIONS)
        integer(c_int), intent(in), optional :: leading
        integer(c_int), intent(out), optional :: status
        call copy_array(queue, kept(to), from, .false., leading, status)
    end subroutine

    subroutine forward(halo, owned, ghosts, status)
        type(hoist_halo), intent(in) :: halo
        SCALAR, intent(in), pointer :: owned(DIMENSIONS), ghosts(DIMENSIONS)
        integer(c_int), intent(out), optional :: status
        call begin_exchange(.true., halo, kept(owned), kept(ghosts), status)
    end subroutine

    subroutine reverse(halo, ghosts, owned, status)
        type(hoist_halo), intent(in) :: halo
        SCALAR, intent(in), pointer :: ghosts(DIMENSIONS), owned(DIMENSIONS)
        integer(c_int), intent(out), optional :: status
        call begin_exchange(.false., halo, kept(owned), kept(ghosts), status)
    end subroutine

    subroutine getrs(a, pivots, b, op, status)
        SCALAR, intent(in), target :: a(:, :)
        integer(c_int), intent(in), target :: pivots(:)
        SCALAR, intent(inout), target :: b(DIMENSIONS)
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call drive('getrs', ref(a), ref(b), ref(pivots), op=op, status=status)
    end subroutine

    subroutine gesv(a, b, info, pivots, status)
        SCALAR, intent(inout), target :: a(:, :), b(DIMENSIONS)
        integer(c_int), intent(out) :: info
        integer(c_int), intent(inout), target, optional :: pivots(:)
        integer(c_int), intent(out), optional :: status
        type(array_ref) :: list
        if (present(pivots)) list = ref(pivots)
        call drive('gesv', ref(a), ref(b), list, info, status=status)
    end subroutine

    subroutine potrs(a, b, triangle, status)
        SCALAR, intent(in), target :: a(:, :)
        SCALAR, intent(inout), target :: b(DIMENSIONS)
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call drive('potrs', ref(a), ref(b), triangle=triangle, status=status)
    end subroutine

    subroutine posv(a, b, info, triangle, status)
        SCALAR, intent(inout), target :: a(:, :), b(DIMENSIONS)
        integer(c_int), intent(out) :: info
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call drive('posv', ref(a), ref(b), info=info, triangle=triangle, status=status)
    end subroutine

    subroutine gels(a, b, info, op, status)
        SCALAR, intent(inout), target :: a(:, :), b(DIMENSIONS)
        integer(c_int), intent(out) :: info
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call drive('gels', ref(a), ref(b), info=info, op=op, status=status)
    end subroutine
