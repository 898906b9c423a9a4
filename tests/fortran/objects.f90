! The routines that have no scalar type of their own, on real(c_double) data.
module objects
    use checks
    implicit none
    private
    public :: test_objects

    integer, parameter :: wp = c_double, n = 12
    real(wp), parameter :: pi = acos(-1.0_wp)

    type, extends(hoist_progress) :: meter
        real(wp) :: done = 0
    contains
        procedure :: report
    end type

    type, extends(hoist_chooser) :: above
        real(wp) :: bound = 0
    contains
        procedure :: choose
    end type

    type, extends(hoist_monitor) :: stopper
        type(hoist_solver) :: solver
        real(wp), allocatable :: iterate(:)
    contains
        procedure :: observe
    end type

contains

    subroutine test_objects()
        suite = 'objects'
        call test_strings()
        call test_context()
        call test_ranges()
        call test_factors()
        call test_pairs()
        call test_solver()
        call test_null_space()
    end subroutine

    subroutine near(got, wanted, what)
        real(wp), intent(in) :: got(:), wanted(:)
        character(*), intent(in) :: what
        call check(all(abs(got - wanted) < 1e-9_wp), what)
    end subroutine

    subroutine report(self, done)
        class(meter), intent(inout) :: self
        real(wp), intent(in) :: done
        self%done = done
    end subroutine

    subroutine choose(self, values, wanted)
        class(above), intent(inout) :: self
        real(wp), intent(in) :: values(:)
        logical, intent(out) :: wanted(:)
        wanted = values > self%bound
    end subroutine

    subroutine observe(self, iteration, norm, reason, status)
        class(stopper), intent(inout) :: self
        integer, intent(in) :: iteration
        real(wp), intent(in) :: norm
        integer, intent(inout) :: reason, status
        call hoist_solver_get_iterate(self%solver, self%iterate, status)
        if (iteration == 2 .and. norm > 0) reason = HOIST_CONVERGED_MONITOR
    end subroutine

    subroutine test_strings()
        type(hoist_option) :: option
        character(40) :: padded
        integer(c_int64_t) :: value
        integer :: status
        call check(verify(hoist_version(), '0123456789.') == 0, 'the version')
        call check(len(hoist_version()) >= 5, 'the length of the version')
        call check(hoist_status_string(HOIST_ERROR_MEMORY)//'|' == 'out of memory|', 'a status')
        call check(index(hoist_reason_string(HOIST_CONVERGED_RTOL), 'tol') > 0, 'a reason')
        call hoist_option_describe(1, option)
        call check(option%name//'='//option%values == 'backend=auto|cuda|host', 'the first option')
        call hoist_option_describe(hoist_option_count(), option)
        call check(option%scope == HOIST_SCOPE_SOLVER .and. len(option%help) > 9, 'the last option')
        call hoist_option_describe(0, option, status)
        call refused(status, 'index is 0, but must be from 1')
        padded = 'memory_limit=2K'
        call hoist_options_get(padded(:12), value, padded)
        call check(value == 2048, 'an option from a padded string')
        call hoist_options_check('rtoll=1', status)
        call failed(status, HOIST_ERROR_OPTION, 'rtol')
        call hoist_explain_refusal('in my own words')
        call hoist_context_trim(hoist_context(), status)
        call refused(status, 'in my own words')
    end subroutine

    subroutine test_context()
        type(hoist_binding) :: binding
        type(hoist_transports) :: transports
        type(hoist_counters) :: counters
        call hoist_context_get_binding(context, binding)
        call check(any(binding%backend == ['cuda', 'host']) .and. binding%team < binding%teams, &
                   'the binding')
        call hoist_context_measure_transports(context, transports)
        call check(transports%staged > 0 .eqv. binding%teams > 1, 'the transports')
        call hoist_context_trim(context)
        call hoist_context_get_counters(context, counters)
        call check(counters%device_bytes_used == 0 .and. &
                   (counters%bytes_in > 0 .eqv. binding%owner == rank), 'the counters')
    end subroutine

    ! Wraps the matrix with 4 on its diagonal and -1 beside it, and its product with 1, 2, ..., n.
    subroutine wrap_system(whole, x, a, b)
        real(wp), intent(in), pointer :: whole(:, :), x(:)
        type(hoist_dense), intent(out) :: a, b
        integer :: i, j
        do j = 1, n
            whole(:, j) = [(merge(4, merge(-1, 0, abs(i - j) == 1), i == j), i = 1, n)]
            x(j) = ramp_image(j, n)
        end do
        call hoist_dense_wrap(context, hoist_layout(kind=HOIST_ONE_RANK, rows=n, columns=n), &
                              whole, a)
        call hoist_dense_wrap(context, hoist_layout(kind=HOIST_ONE_RANK, rows=n, columns=1), x, b)
    end subroutine

    subroutine test_ranges()
        real(wp), target :: whole(n, n), x(n)
        real(wp) :: norm, part(4)
        integer :: row, column
        type(hoist_dense) :: a, b, view, copy
        call wrap_system(whole, x, a, b)
        call hoist_dense_set(a, [1.0_wp, 2.0_wp, 3.0_wp, 5.0_wp], hoist_range(n - 1, 1, 2, 2))
        call hoist_dense_view(a, hoist_range(n - 1, 1, 2, 2), view)
        call hoist_dense_norm(HOIST_NORM_ONE, view, norm)
        call near([norm], [8.0_wp], 'the norm of a view')
        call hoist_dense_asymmetry(view, norm, definite=.true., row=row, column=column)
        call near([real(wp) :: nint(1e4_wp * norm), row, column], [4472.0_wp, 2.0_wp, 1.0_wp], &
                  'the asymmetry of a view')
        call hoist_dense_asymmetry(view, norm, noise=0.25_wp)
        call near([1 + norm], [1.0_wp], 'a difference below the noise')
        call hoist_dense_create(context, HOIST_F64, hoist_dense_shape(rows=2, columns=2), copy)
        call hoist_dense_copy(view, copy, HOIST_TRANSPOSE)
        call hoist_dense_rank_update(1.0_wp, view, 2.0_wp, copy, HOIST_UPPER)
        call hoist_dense_get(copy, part)
        if (rank == 0) call near([whole(n, 1), part], real([2, 12, 3, 21, 39], wp), 'ranges')
        call hoist_dense_destroy(copy)
        call hoist_dense_destroy(view)
        call hoist_dense_destroy(a)
        call hoist_dense_destroy(b)
    end subroutine

    subroutine test_factors()
        real(wp), target :: whole(n, n), x(n)
        integer, target :: pivots(n), info
        type(meter), target :: progress
        type(hoist_dense) :: a, b
        type(hoist_task) :: task
        logical :: done
        integer :: way, i
        call hoist_context_set_progress(context, progress)
        do way = 1, 7
            call wrap_system(whole, x, a, b)
            info = -1
            pivots = 0
            select case (way)
            case (1)
                call hoist_lu(a, pivots, info)
                call hoist_lu_solve(a, pivots, b)
                call near([progress%done], [1.0_wp], 'progress')
                call hoist_context_set_progress(context)
            case (2)
                call hoist_cholesky(a, info, HOIST_UPPER)
                call hoist_cholesky_solve(a, b, HOIST_UPPER)
            case (3)
                call hoist_least_squares(a, b, info)
            case (4)
                call hoist_least_squares(a, b, info, HOIST_TRANSPOSE)
            case (5)
                call hoist_lu_begin(a, pivots, info, task, b)
                done = .false.
                do while (.not. done)
                    call hoist_task_test(task, done)
                end do
            case (6)
                call hoist_cholesky_begin(a, info, task, b)
            case (7)
                call hoist_least_squares_begin(a, b, info, task)
            end select
            call hoist_task_end(task)
            call check(info == 0, 'info')
            if (way == 1 .or. way == 5) call check(all(pivots == [(i, i = 1, n)]), 'pivots')
            if (rank == 0) call near(x, [(real(i, wp), i = 1, n)], 'a dense solve')
            call hoist_dense_destroy(a)
            call hoist_dense_destroy(b)
        end do
    end subroutine

    subroutine test_pairs()
        real(wp), target :: whole(n, n), x(n), values(n), doubts(n)
        real(wp) :: exact(n)
        type(hoist_eigen_result), target :: result
        type(hoist_dense) :: a, z
        type(hoist_task) :: task
        type(above) :: chooser
        integer(c_int64_t) :: bytes
        type(hoist_eigen_accuracy) :: accuracy
        integer :: i, status
        exact = [(4 - 2*cos(i*pi/(n + 1)), i = 1, n)]
        call wrap_system(whole, x, a, z)
        call hoist_eigh_begin(a, values, result, task, z=z, &
                              request=hoist_eigen_request(subset=HOIST_BY_INDEX, first=3, count=1))
        call hoist_task_end(task)
        call check(result%first == 3 .and. result%count == 1, 'pairs count from 1')
        call near(values(:1), exact(3:3), 'the third eigenvalue')
        if (rank == 0) call near(matmul(whole, x), exact(3)*x, 'the third eigenvector')
        chooser%bound = 4
        call hoist_eigh(a, values, result, chooser=chooser)
        call check(result%first == 7 .and. result%count == 6, 'the chosen pairs')
        call near(values(:6), exact(7:), 'the chosen eigenvalues')
        whole(n, n) = 1e30_wp
        exact = [(4 - 2*cos(i*pi/n), i = 1, n)]
        call hoist_eigh_accurate(a, values, doubts, result, z=z, accuracy=accuracy, &
                                 request=hoist_eigen_request(subset=HOIST_BY_INDEX, count=1))
        call check(accuracy%shifts == 1 .and. doubts(1) <= 0, 'one inversion')
        call near(values(:1), exact(:1), 'the lowest eigenvalue under a penalty')
        call hoist_dense_destroy(a)
        call hoist_dense_destroy(z)

        call hoist_eigh_memory(context, hoist_eigen_shape(order=1000, vectors=1000), bytes)
        call check(bytes > 8000000/ranks, 'the memory of an eigenproblem')
        call hoist_eigh_check(context, hoist_eigen_shape(order=n, vectors=n + 1), status)
        call refused(status, 'order is 12 and vectors is 13')
    end subroutine

    subroutine test_solver()
        integer, allocatable :: starts(:), columns(:)
        real(wp), allocatable :: values(:)
        real(wp) :: b(n), x(n)
        type(hoist_matrix) :: matrix
        type(hoist_solver) :: solver
        type(hoist_preconditioner) :: preconditioner
        type(hoist_preconditioner_info) :: info
        type(hoist_result) :: result
        type(stopper), target :: monitor
        integer :: f, l, i
        call own_rows(n, f, l)
        call tridiagonal(n, starts, columns, values)
        b = ramp_image([(i, i = 1, n)], n)
        ! Wide indices, through a map that reverses them.
        call hoist_matrix_create(context, int(starts, c_int64_t), &
                                 n + 1_c_int64_t - columns(:starts(size(starts)) - 1), values, &
                                 matrix, column_map=[(int(i, c_int64_t), i = n, 1, -1)])
        call hoist_matrix_set_block_size(matrix, 2)
        call hoist_matrix_set_coordinates(matrix, 1, &
                                          reshape([(real(i, c_double), i = f, l)], [1, l - f + 1]))
        call hoist_solver_create(matrix, solver)
        call hoist_solver_set_options(solver, 'krylov=cg preconditioner=jacobi rtol=1e-12')
        monitor%solver = solver
        allocate (monitor%iterate(l - f + 1))
        call hoist_solver_set_monitor(solver, monitor)
        call hoist_solve(solver, b(f:l), x(f:l), result)
        call check(result%reason == HOIST_CONVERGED_MONITOR .and. result%iterations == 2 .and. &
                   result%krylov == 'cg', 'the monitor')
        call near(monitor%iterate, x(f:l), 'the iterate')
        call hoist_solver_set_monitor(solver)
        call hoist_solve(solver, b(f:l), x(f:l), result)
        call near([x(f:l), result%rhs_norm], [(real(i, wp), i = f, l), norm2(b)], 'the solution')

        call hoist_solver_get_preconditioner(solver, preconditioner)
        call hoist_preconditioner_get_info(preconditioner, info)
        call check(info%method == 'jacobi' .and. info%rows(1) == n, 'the preconditioner')
        call hoist_preconditioner_destroy(preconditioner)
        call hoist_preconditioner_create(matrix, preconditioner, 'preconditioner=inverse')
        call hoist_preconditioner_apply(preconditioner, b(f:l), x(f:l))
        call near(x(f:l), [(real(i, wp), i = f, l)], 'the inverse')
        call hoist_preconditioner_destroy(preconditioner)
        call hoist_solver_destroy(solver)
        call hoist_matrix_destroy(matrix)
    end subroutine

    ! The identity, counted from 0, with vectors that are kept out of its solutions.
    subroutine test_null_space()
        real(wp) :: b(n), x(n), vectors(n, 2)
        type(hoist_matrix) :: matrix
        type(hoist_solver) :: solver
        type(hoist_result) :: result
        integer :: f, l, i
        call own_rows(n, f, l)
        b = [(i, i = 1, n)]
        call hoist_matrix_create(context, [(i, i = 0, l - f + 1)], [(i, i = 0, l - f)], 1 + 0*b, &
                                 matrix, column_offset=f - 1, index_base=0)
        call hoist_solver_create(matrix, solver, 'rtol=1e-12')
        call hoist_matrix_set_space(matrix, HOIST_NULL_SPACE, constant=.true.)
        call hoist_solve(solver, b(f:l), x(f:l), result)
        call near(x(f:l), b(f:l) - sum(b)/n, 'a constant null space')
        vectors = 0
        vectors(1, 1) = 1
        vectors(n, 2) = 1
        call hoist_matrix_set_space(matrix, HOIST_NULL_SPACE, vectors(f:l, :))
        call hoist_solve(solver, b(f:l), x(f:l), result)
        b([1, n]) = 0
        call near(x(f:l), b(f:l), 'a null space of two vectors')
        call hoist_solver_destroy(solver)
        call hoist_matrix_destroy(matrix)
    end subroutine
end module
