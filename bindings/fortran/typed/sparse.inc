! The sparse routines for arrays of SCALAR, and the callback that applies an operator to them.
    use hoist_core_task
    implicit none
    private
    public :: OPERATOR_TYPE, hoist_matrix_create_callback, hoist_preconditioner_create_callback
    public :: hoist_matrix_create, hoist_matrix_set_values, hoist_matrix_set_space
    public :: hoist_matrix_multiply, hoist_preconditioner_apply
    public :: hoist_solve, hoist_solve_begin, hoist_solver_get_iterate

    type, abstract :: OPERATOR_TYPE
        integer(c_int) :: rows = 0 ! the length of this rank's x and y
        type(link), private :: link
    contains
        procedure(apply_interface), deferred :: apply
    end type

    abstract interface
        subroutine apply_interface(self, transpose, x, y, status)
            import
            class(OPERATOR_TYPE), intent(inout) :: self
            integer(c_int), intent(in) :: transpose
            SCALAR, intent(in) :: x(:)
            SCALAR, intent(out) :: y(:)
            integer(c_int), intent(inout) :: status
        end subroutine
    end interface

    interface hoist_matrix_create
        module procedure create_narrow, create_wide
    end interface
    interface hoist_matrix_create_callback
        module procedure create_callback
    end interface
    interface hoist_preconditioner_create_callback
        module procedure create_preconditioner
    end interface
    interface hoist_matrix_set_values
        module procedure set_values
    end interface
    interface hoist_matrix_set_space
        module procedure set_space
    end interface
    interface hoist_matrix_multiply
        module procedure multiply
    end interface
    interface hoist_preconditioner_apply
        module procedure precondition
    end interface
    interface hoist_solve
        module procedure solve
    end interface
    interface hoist_solve_begin
        module procedure solve_begin
    end interface
    interface hoist_solver_get_iterate
        module procedure iterate
    end interface

contains

#define CREATE create_narrow
#define INDEX_KIND c_int32_t
#include "csr.inc"
#undef CREATE
#undef INDEX_KIND

#define CREATE create_wide
#define INDEX_KIND c_int64_t
#include "csr.inc"
#undef CREATE
#undef INDEX_KIND

    recursive function relay(user, transpose, x, y) result(status) bind(c, name='')
        type(c_ptr), value, intent(in), target :: user
        integer(c_int), value, intent(in) :: transpose
        SCALAR, intent(in) :: x(*)
        SCALAR, intent(inout) :: y(*)
        integer(c_int) :: status
        type(link), pointer :: back
        status = 0
        call c_f_pointer(user, back)
        select type (operator => back%object)
        class is (OPERATOR_TYPE)
            call operator%apply(transpose, x(:operator%rows), y(:operator%rows), status)
        end select
    end function

    ! Gives C's two arguments for an operator, or nulls, which C refuses, if there is none.
    subroutine attach(fine, operator, apply, user)
        logical, intent(in) :: fine
        class(OPERATOR_TYPE), intent(in), pointer :: operator
        type(c_funptr), intent(out) :: apply
        type(c_ptr), intent(out) :: user
        apply = c_null_funptr
        user = c_null_ptr
        if (.not. (fine .and. associated(operator))) return
        operator%link%object => operator
        apply = c_funloc(relay)
        user = c_loc(operator%link)
    end subroutine

    subroutine create_callback(context, operator, matrix, status)
        type(hoist_context), intent(in) :: context
        class(OPERATOR_TYPE), intent(in), pointer :: operator
        type(hoist_matrix), intent(out) :: matrix
        integer(c_int), intent(out), optional :: status
        type(c_funptr) :: apply
        type(c_ptr) :: user, made
        integer(i8) :: rows
        call attach(.true., operator, apply, user)
        rows = 0
        if (associated(operator)) rows = operator%rows
        made = c_null_ptr
        call finish('hoist_matrix_create_callback', &
                    c_matrix_create_callback(context%handle, TAG, rows, apply, user, made), status)
        if (c_associated(made)) matrix = hoist_matrix(made, TAG, rows)
    end subroutine

    subroutine create_preconditioner(matrix, operator, preconditioner, status)
        type(hoist_matrix), intent(in) :: matrix
        class(OPERATOR_TYPE), intent(in), pointer :: operator
        type(hoist_preconditioner), intent(out) :: preconditioner
        integer(c_int), intent(out), optional :: status
        type(c_funptr) :: apply
        type(c_ptr) :: user, made
        logical :: fine
        fine = .true.
        call need_type(fine, 'the operator', TAG, matrix%type)
        if (associated(operator) .and. matrix%type /= no_type) then
            if (operator%rows /= matrix%rows) &
                call refuse(fine, 'the operator has # rows, but the matrix has #', &
                            [int(operator%rows, i8), matrix%rows])
        end if
        call attach(fine, operator, apply, user)
        made = c_null_ptr
        call finish('hoist_preconditioner_create_callback', &
                    c_preconditioner_create_callback(matrix%handle, apply, user, made), status)
        if (c_associated(made)) preconditioner = hoist_preconditioner(made, TAG, matrix%rows)
    end subroutine

    subroutine set_values(matrix, values, status)
        type(hoist_matrix), intent(in) :: matrix
        SCALAR, intent(in), contiguous, target :: values(:)
        integer(c_int), intent(out), optional :: status
        call set_values_from_array(matrix, ref(values), status)
    end subroutine

    subroutine set_space(matrix, space, vectors, constant, status)
        type(hoist_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: space
        SCALAR, intent(in), contiguous, target :: vectors(:, :)
        logical, intent(in), optional :: constant
        integer(c_int), intent(out), optional :: status
        type(c_ptr) :: columns(size(vectors, 2))
        type(array_ref) :: column
        logical :: fine
        integer :: j
        fine = .true.
        do j = 1, size(columns)
            column = ref(vectors(:, j))
            call need_vector(fine, 'each vector', column, matrix%type, matrix%rows)
            columns(j) = column%address
        end do
        call finish('hoist_matrix_set_space', c_matrix_set_space(matrix%handle, &
                    vetted(space, fine), flag(constant), size(columns), HOIST_HOST, columns), &
                    status)
    end subroutine

    recursive subroutine multiply(matrix, x, y, transpose, status)
        type(hoist_matrix), intent(in) :: matrix
        SCALAR, intent(in), contiguous, target :: x(:)
        SCALAR, intent(inout), contiguous, target :: y(:)
        integer(c_int), intent(in), optional :: transpose
        integer(c_int), intent(out), optional :: status
        call multiply_vector(matrix, ref(x), ref(y), transpose, status)
    end subroutine

    recursive subroutine precondition(preconditioner, x, y, transpose, status)
        type(hoist_preconditioner), intent(in) :: preconditioner
        SCALAR, intent(in), contiguous, target :: x(:)
        SCALAR, intent(inout), contiguous, target :: y(:)
        integer(c_int), intent(in), optional :: transpose
        integer(c_int), intent(out), optional :: status
        call apply_to_vector(preconditioner, ref(x), ref(y), transpose, status)
    end subroutine

    recursive subroutine solve(solver, b, x, result, transpose, status)
        type(hoist_solver), intent(in) :: solver
        SCALAR, intent(in), contiguous, target :: b(:)
        SCALAR, intent(inout), contiguous, target :: x(:)
        type(hoist_result), intent(out) :: result
        integer(c_int), intent(in), optional :: transpose
        integer(c_int), intent(out), optional :: status
        call solve_vector(solver, ref(b), ref(x), result, transpose, status)
    end subroutine

    recursive subroutine solve_begin(solver, b, x, result, task, transpose, status)
        type(hoist_solver), intent(in) :: solver
        SCALAR, intent(in), contiguous, target :: b(:)
        SCALAR, intent(in), pointer :: x(:)
        type(hoist_result), intent(in), pointer :: result
        type(hoist_task), intent(out) :: task
        integer(c_int), intent(in), optional :: transpose
        integer(c_int), intent(out), optional :: status
        call begin_solve(solver, ref(b), kept(x), result, task, transpose, status)
    end subroutine

    subroutine iterate(solver, x, status)
        type(hoist_solver), intent(in) :: solver
        SCALAR, intent(inout), contiguous, target :: x(:)
        integer(c_int), intent(out), optional :: status
        call get_iterate(solver, ref(x), status)
    end subroutine
