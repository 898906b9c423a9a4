! The routines on a queue that take a SCALAR, or a batch of matrices as a host array a(:, :, k).
    use hoist_core_batch
    use hoist_refs
    implicit none
    private
    public :: hoist_queue_multiply, hoist_queue_add, hoist_queue_axpy
    public :: hoist_batch_lu, hoist_batch_lu_solve, hoist_batch_cholesky, hoist_batch_cholesky_solve
    public :: hoist_batch_qr, hoist_batch_least_squares, hoist_batch_eigh, hoist_batch_multiply

    interface hoist_queue_multiply
        module procedure queue_multiply
    end interface
    interface hoist_queue_add
        module procedure queue_add
    end interface
    interface hoist_queue_axpy
        module procedure queue_axpy
    end interface
    interface hoist_batch_lu
        module procedure lu
    end interface
    interface hoist_batch_lu_solve
        module procedure lu_solve
    end interface
    interface hoist_batch_cholesky
        module procedure cholesky
    end interface
    interface hoist_batch_cholesky_solve
        module procedure cholesky_solve
    end interface
    interface hoist_batch_qr
        module procedure qr
    end interface
    interface hoist_batch_least_squares
        module procedure least_squares
    end interface
    interface hoist_batch_eigh
        module procedure eigh, eigh_generalized
    end interface
    interface hoist_batch_multiply
        module procedure multiply, multiply_described
    end interface

contains

    subroutine queue_multiply(queue, m, n, k, alpha, a, a_leading, b, b_leading, beta, c, &
                              c_leading, op_a, op_b, status)
        type(hoist_queue), intent(in) :: queue
        integer(c_int), intent(in) :: m, n, k, a_leading, b_leading, c_leading
        SCALAR, intent(in), target :: alpha, beta
        type(c_ptr), intent(in), target :: a, b, c
        integer(c_int), intent(in), optional :: op_a, op_b
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_multiply', c_queue_multiply(queue%handle, TAG, given(op_a), &
                    given(op_b), int(m, i8), int(n, i8), int(k, i8), c_loc(alpha), a, &
                    int(a_leading, i8), b, int(b_leading, i8), c_loc(beta), c, &
                    int(c_leading, i8)), status)
    end subroutine

    subroutine queue_add(queue, m, n, alpha, a, a_leading, beta, b, b_leading, c, c_leading, op_a, &
                         op_b, status)
        type(hoist_queue), intent(in) :: queue
        integer(c_int), intent(in) :: m, n, a_leading, b_leading, c_leading
        SCALAR, intent(in), target :: alpha, beta
        type(c_ptr), intent(in), target :: a, b, c
        integer(c_int), intent(in), optional :: op_a, op_b
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_add', c_queue_add(queue%handle, TAG, given(op_a), given(op_b), &
                    int(m, i8), int(n, i8), c_loc(alpha), a, int(a_leading, i8), c_loc(beta), b, &
                    int(b_leading, i8), c, int(c_leading, i8)), status)
    end subroutine

    subroutine queue_axpy(queue, n, alpha, x, y, x_step, y_step, status)
        type(hoist_queue), intent(in) :: queue
        integer(c_int), intent(in) :: n
        SCALAR, intent(in), target :: alpha
        type(c_ptr), intent(in), target :: x, y
        integer(c_int), intent(in), optional :: x_step, y_step
        integer(c_int), intent(out), optional :: status
        call finish('hoist_queue_axpy', c_queue_axpy(queue%handle, TAG, int(n, i8), c_loc(alpha), &
                    x, int(given(x_step, 1), i8), y, int(given(y_step, 1), i8)), status)
    end subroutine

    ! `a` must be contiguous.
    type(hoist_batch) function members(a) result(batch)
        SCALAR, intent(in), target :: a(:, :, :)
        batch = hoist_batch(type=TAG, memory=HOIST_HOST, count=size(a, 3, i8), &
                            rows=size(a, 1, i8), columns=size(a, 2, i8), leading=size(a, 1, i8))
        batch%stride = batch%rows*batch%columns
        if (size(a, kind=i8) > 0) batch%data = c_loc(a(1, 1, 1))
    end function

    subroutine lu(queue, a, pivots, info, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(inout), contiguous, target :: a(:, :, :)
        integer(c_int), intent(inout) :: pivots(:, :), info(:)
        integer(c_int), intent(out), optional :: status
        call run_on_host(queue, batch_job('lu', members(a)), info, new_pivots=pivots, status=status)
    end subroutine

    subroutine lu_solve(queue, a, pivots, b, info, op, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(in), contiguous, target :: a(:, :, :)
        integer(c_int), intent(in) :: pivots(:, :)
        SCALAR, intent(inout), contiguous, target :: b(:, :, :)
        integer(c_int), intent(inout) :: info(:)
        integer(c_int), intent(in), optional :: op
        integer(c_int), intent(out), optional :: status
        call run_on_host(queue, batch_job('lu_solve', members(a), members(b), op=given(op)), info, &
                         pivots=pivots, status=status)
    end subroutine

    subroutine cholesky(queue, a, info, triangle, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(inout), contiguous, target :: a(:, :, :)
        integer(c_int), intent(inout) :: info(:)
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call run_on_host(queue, batch_job('cholesky', members(a), triangle=given(triangle)), info, &
                         status=status)
    end subroutine

    subroutine cholesky_solve(queue, a, b, info, triangle, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(in), contiguous, target :: a(:, :, :)
        SCALAR, intent(inout), contiguous, target :: b(:, :, :)
        integer(c_int), intent(inout) :: info(:)
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call run_on_host(queue, batch_job('cholesky_solve', members(a), members(b), &
                         triangle=given(triangle)), info, status=status)
    end subroutine

    subroutine qr(queue, a, tau, info, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(inout), contiguous, target :: a(:, :, :), tau(:, :)
        integer(c_int), intent(inout) :: info(:)
        integer(c_int), intent(out), optional :: status
        call run_on_host(queue, batch_job('qr', members(a)), info, ref(tau), status=status)
    end subroutine

    subroutine least_squares(queue, a, b, info, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(inout), contiguous, target :: a(:, :, :), b(:, :, :)
        integer(c_int), intent(inout) :: info(:)
        integer(c_int), intent(out), optional :: status
        call run_on_host(queue, batch_job('least_squares', members(a), members(b)), info, &
                         status=status)
    end subroutine

    subroutine eigh(queue, job, a, values, info, triangle, status)
        type(hoist_queue), intent(in) :: queue
        integer(c_int), intent(in) :: job
        SCALAR, intent(inout), contiguous, target :: a(:, :, :)
        real(PRECISION_KIND), intent(inout), contiguous, target :: values(:, :)
        integer(c_int), intent(inout) :: info(:)
        integer(c_int), intent(in), optional :: triangle
        integer(c_int), intent(out), optional :: status
        call run_on_host(queue, batch_job('eigh', members(a), triangle=given(triangle), job=job), &
                         info, ref(values), status=status)
    end subroutine

    subroutine eigh_generalized(queue, job, a, values, info, b, triangle, pencil, status)
        type(hoist_queue), intent(in) :: queue
        integer(c_int), intent(in) :: job
        SCALAR, intent(inout), contiguous, target :: a(:, :, :), b(:, :, :)
        real(PRECISION_KIND), intent(inout), contiguous, target :: values(:, :)
        integer(c_int), intent(inout) :: info(:)
        integer(c_int), intent(in), optional :: triangle, pencil
        integer(c_int), intent(out), optional :: status
        call run_on_host(queue, batch_job('eigh', members(a), members(b), job=job, &
                         triangle=given(triangle), pencil=given(pencil), generalized=.true.), &
                         info, ref(values), status=status)
    end subroutine

    subroutine multiply(queue, alpha, a, b, beta, c, op_a, op_b, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(in), target :: alpha, beta
        SCALAR, intent(in), contiguous, target :: a(:, :, :), b(:, :, :)
        SCALAR, intent(inout), contiguous, target :: c(:, :, :)
        integer(c_int), intent(in), optional :: op_a, op_b
        integer(c_int), intent(out), optional :: status
        call multiply_described(queue, alpha, members(a), members(b), beta, members(c), op_a=op_a, &
                                op_b=op_b, status=status)
    end subroutine

    subroutine multiply_described(queue, alpha, a, b, beta, c, info, op_a, op_b, status)
        type(hoist_queue), intent(in) :: queue
        SCALAR, intent(in), target :: alpha, beta
        type(hoist_batch), intent(in), target :: a, b, c
        type(c_ptr), intent(in), target, optional :: info
        integer(c_int), intent(in), optional :: op_a, op_b
        integer(c_int), intent(out), optional :: status
        type(batch_job) :: job
        logical :: fine
        fine = .true.
        if (a%type >= HOIST_F32 .and. a%type <= HOIST_C64) &
            call need_type(fine, 'alpha', TAG, a%type)
        job = batch_job('multiply', a, b, c, op=given(op_a), op_b=given(op_b))
        job%alpha = c_loc(alpha)
        job%beta = c_loc(beta)
        if (present(info)) job%info = info
        call run_batch(fine, queue, job, status)
    end subroutine
