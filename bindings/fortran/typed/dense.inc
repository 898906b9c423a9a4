! The dense routines and the drivers that take a SCALAR, or an array of them with a fixed rank.
    use hoist_core_drivers
    use hoist_core_factor
    use hoist_refs
    implicit none
    private
    public :: hoist_dense_multiply, hoist_dense_solve_triangular, hoist_qr, hoist_qr_apply
    public :: hoist_getrf, hoist_potrf, hoist_heev, hoist_hegv

    interface hoist_dense_multiply
        module procedure multiply
    end interface
    interface hoist_dense_solve_triangular
        module procedure solve_triangular
    end interface
    interface hoist_qr
        module procedure qr
    end interface
    interface hoist_qr_apply
        module procedure qr_apply
    end interface
    interface hoist_getrf
        module procedure getrf
    end interface
    interface hoist_potrf
        module procedure potrf
    end interface
    interface hoist_heev
        module procedure heev
    end interface
    interface hoist_hegv
        module procedure hegv
    end interface

contains

    subroutine multiply(alpha, a, b, beta, c, op_a, op_b, status)
        SCALAR, intent(in), target :: alpha, beta
        type(hoist_dense), intent(in) :: a, b, c
        integer(c_int), intent(in), optional :: op_a, op_b
        integer(c_int), intent(out), optional :: status
        logical :: fine
        fine = .true.
        call need_type(fine, 'alpha', TAG, a%type)
        call finish('hoist_dense_multiply', c_dense_multiply(given(op_a), given(op_b), &
                    merge(c_loc(alpha), c_null_ptr, fine), a%handle, b%handle, &
                    merge(c_loc(beta), c_null_ptr, fine), c%handle), status)
    end subroutine

    subroutine solve_triangular(alpha, a, b, side, triangle, op, diagonal, status)
        SCALAR, intent(in), target :: alpha
        type(hoist_dense), intent(in) :: a, b
        integer(c_int), intent(in), optional :: side, triangle, op, diagonal
        integer(c_int), intent(out), optional :: status
        logical :: fine
        fine = .true.
        call need_type(fine, 'alpha', TAG, a%type)
        call finish('hoist_dense_solve_triangular', c_dense_solve_triangular(given(side), &
                    given(triangle), given(op), given(diagonal), &
                    merge(c_loc(alpha), c_null_ptr, fine), a%handle, b%handle), status)
    end subroutine

    subroutine qr(a, tau, status)
        type(hoist_dense), intent(in) :: a
        SCALAR, intent(inout), contiguous, target :: tau(:)
        integer(c_int), intent(out), optional :: status
        call finish('hoist_qr', c_qr(a%handle, vetted_tau(a, ref(tau))), status)
    end subroutine

    subroutine qr_apply(a, tau, c, side, op, status)
        type(hoist_dense), intent(in) :: a, c
        SCALAR, intent(in), contiguous, target :: tau(:)
        integer(c_int), intent(in), optional :: side, op
        integer(c_int), intent(out), optional :: status
        call finish('hoist_qr_apply', c_qr_apply(given(side), given(op), a%handle, &
                    vetted_tau(a, ref(tau)), c%handle), status)
    end subroutine

    subroutine getrf(a, pivots, info, status)
        SCALAR, intent(inout), target :: a(:, :)
        integer(c_int), intent(inout), target :: pivots(:)
        integer(c_int), intent(out) :: info
        integer(c_int), intent(out), optional :: status
        call drive('getrf', ref(a), list=ref(pivots), info=info, status=status)
    end subroutine

    subroutine potrf(a, info, triangle, status)
        SCALAR, intent(inout), target :: a(:, :)
        integer(c_int), intent(out) :: info
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call drive('potrf', ref(a), info=info, triangle=triangle, status=status)
    end subroutine

    subroutine heev(job, a, values, triangle, status)
        integer(c_int), intent(in) :: job
        SCALAR, intent(inout), target :: a(:, :)
        real(PRECISION_KIND), intent(inout), target :: values(:)
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call drive('heev', ref(a), list=ref(values), triangle=triangle, job=job, status=status)
    end subroutine

    subroutine hegv(job, a, b, values, info, triangle, pencil, status)
        integer(c_int), intent(in) :: job
        SCALAR, intent(inout), target :: a(:, :), b(:, :)
        real(PRECISION_KIND), intent(inout), target :: values(:)
        integer(c_int), intent(out) :: info
        integer(c_int), intent(in), optional :: triangle, pencil
        integer(c_int), intent(out), optional :: status
        call drive('hegv', ref(a), ref(b), ref(values), info, triangle=triangle, job=job, &
                   pencil=pencil, status=status)
    end subroutine
