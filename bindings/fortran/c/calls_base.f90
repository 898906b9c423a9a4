! The C functions for statuses, options, contexts, queues and batches.
! Without TARGET, gfortran takes INTENT(IN) to cover the memory that a c_ptr points to.
module hoist_c_calls_base
    use, intrinsic :: iso_c_binding
    use hoist_c_structs
    implicit none

    interface
        pure type(c_ptr) function c_version() bind(c, name='hoist_version')
            import
        end function
        pure type(c_ptr) function c_status_string(status) bind(c, name='hoist_status_string')
            import
            integer(c_int), value, intent(in) :: status
        end function
        pure type(c_ptr) function c_error_message() bind(c, name='hoist_error_message')
            import
        end function
        integer(c_int) function c_explain_refusal(reason) bind(c, name='hoist_explain_refusal')
            import
            character(kind=c_char), intent(in) :: reason(*)
        end function
        integer(c_int) function c_option_count() bind(c, name='hoist_option_count')
            import
        end function
        integer(c_int) function c_option_describe(index, option) &
                bind(c, name='hoist_option_describe')
            import
            integer(c_int), value, intent(in) :: index
            type(c_option), intent(inout) :: option
        end function
        integer(c_int) function c_options_check(options) bind(c, name='hoist_options_check')
            import
            character(kind=c_char), intent(in) :: options(*)
        end function
        integer(c_int) function c_options_get(options, name, value) &
                bind(c, name='hoist_options_get')
            import
            character(kind=c_char), intent(in) :: options(*), name(*)
            integer(c_int64_t), intent(inout) :: value
        end function
        integer(c_int) function c_context_create_serial(options, context) &
                bind(c, name='hoist_context_create_serial')
            import
            character(kind=c_char), intent(in) :: options(*)
            type(c_ptr), intent(inout) :: context
        end function
        integer(c_int) function c_context_destroy(context) bind(c, name='hoist_context_destroy')
            import
            type(c_ptr), value, intent(in), target :: context
        end function
        integer(c_int) function c_context_trim(context) bind(c, name='hoist_context_trim')
            import
            type(c_ptr), value, intent(in), target :: context
        end function
        integer(c_int) function c_context_create_queue(context, queue) &
                bind(c, name='hoist_context_create_queue')
            import
            type(c_ptr), value, intent(in), target :: context
            type(c_ptr), intent(inout) :: queue
        end function
        integer(c_int) function c_context_get_binding(context, binding) &
                bind(c, name='hoist_context_get_binding')
            import
            type(c_ptr), value, intent(in), target :: context
            type(c_binding), intent(inout) :: binding
        end function
        integer(c_int) function c_context_get_counters(context, counters) &
                bind(c, name='hoist_context_get_counters')
            import
            type(c_ptr), value, intent(in), target :: context
            type(hoist_counters), intent(inout) :: counters
        end function
        integer(c_int) function c_context_measure_transports(context, transports) &
                bind(c, name='hoist_context_measure_transports')
            import
            type(c_ptr), value, intent(in), target :: context
            type(c_transports), intent(inout) :: transports
        end function
        integer(c_int) function c_device_count(options, count) bind(c, name='hoist_device_count')
            import
            character(kind=c_char), intent(in) :: options(*)
            integer(c_int), intent(inout) :: count
        end function
        integer(c_int) function c_queue_create(device, options, queue) &
                bind(c, name='hoist_queue_create')
            import
            character(kind=c_char), intent(in) :: options(*)
            integer(c_int), value, intent(in) :: device
            type(c_ptr), intent(inout) :: queue
        end function
        integer(c_int) function c_queue_wrap(device, stream, options, queue) &
                bind(c, name='hoist_queue_wrap')
            import
            character(kind=c_char), intent(in) :: options(*)
            integer(c_int), value, intent(in) :: device
            type(c_ptr), value, intent(in), target :: stream
            type(c_ptr), intent(inout) :: queue
        end function
        integer(c_int) function c_queue_destroy(queue) bind(c, name='hoist_queue_destroy')
            import
            type(c_ptr), value, intent(in), target :: queue
        end function
        integer(c_int) function c_queue_get_state(queue, state) &
                bind(c, name='hoist_queue_get_state')
            import
            type(c_ptr), value, intent(in), target :: queue
            type(c_queue_state), intent(inout) :: state
        end function
        integer(c_int) function c_queue_wait(queue) bind(c, name='hoist_queue_wait')
            import
            type(c_ptr), value, intent(in), target :: queue
        end function
        integer(c_int) function c_queue_follow(queue, leader) bind(c, name='hoist_queue_follow')
            import
            type(c_ptr), value, intent(in), target :: queue, leader
        end function
        integer(c_int) function c_queue_allocate(queue, memory, bytes, array) &
                bind(c, name='hoist_queue_allocate')
            import
            type(c_ptr), value, intent(in), target :: queue
            integer(c_int), value, intent(in) :: memory
            integer(c_int64_t), value, intent(in) :: bytes
            type(c_ptr), intent(inout) :: array
        end function
        integer(c_int) function c_queue_free(queue, array) bind(c, name='hoist_queue_free')
            import
            type(c_ptr), value, intent(in), target :: queue, array
        end function
        integer(c_int) function c_queue_copy(queue, type, rows, columns, from_memory, from, &
                from_leading, to_memory, to, to_leading) bind(c, name='hoist_queue_copy')
            import
            type(c_ptr), value, intent(in), target :: queue, from, to
            integer(c_int), value, intent(in) :: type, from_memory, to_memory
            integer(c_int64_t), value, intent(in) :: rows, columns, from_leading, to_leading
        end function
        integer(c_int) function c_queue_multiply(queue, type, op_a, op_b, m, n, k, alpha, a, &
                a_leading, b, b_leading, beta, c, c_leading) bind(c, name='hoist_queue_multiply')
            import
            type(c_ptr), value, intent(in), target :: queue, alpha, a, b, beta, c
            integer(c_int), value, intent(in) :: type, op_a, op_b
            integer(c_int64_t), value, intent(in) :: m, n, k, a_leading, b_leading, c_leading
        end function
        integer(c_int) function c_queue_add(queue, type, op_a, op_b, m, n, alpha, a, a_leading, &
                beta, b, b_leading, c, c_leading) bind(c, name='hoist_queue_add')
            import
            type(c_ptr), value, intent(in), target :: queue, alpha, a, beta, b, c
            integer(c_int), value, intent(in) :: type, op_a, op_b
            integer(c_int64_t), value, intent(in) :: m, n, a_leading, b_leading, c_leading
        end function
        integer(c_int) function c_queue_axpy(queue, type, n, alpha, x, x_step, y, y_step) &
                bind(c, name='hoist_queue_axpy')
            import
            type(c_ptr), value, intent(in), target :: queue, alpha, x, y
            integer(c_int), value, intent(in) :: type
            integer(c_int64_t), value, intent(in) :: n, x_step, y_step
        end function
        integer(c_int) function c_batch_lu(queue, a, pivots, info) bind(c, name='hoist_batch_lu')
            import
            type(c_ptr), value, intent(in), target :: queue, pivots, info
            type(hoist_batch), intent(in), target :: a
        end function
        integer(c_int) function c_batch_lu_solve(queue, op, a, pivots, b, info) &
                bind(c, name='hoist_batch_lu_solve')
            import
            type(c_ptr), value, intent(in), target :: queue, pivots, info
            integer(c_int), value, intent(in) :: op
            type(hoist_batch), intent(in), target :: a, b
        end function
        integer(c_int) function c_batch_cholesky(queue, triangle, a, info) &
                bind(c, name='hoist_batch_cholesky')
            import
            type(c_ptr), value, intent(in), target :: queue, info
            integer(c_int), value, intent(in) :: triangle
            type(hoist_batch), intent(in), target :: a
        end function
        integer(c_int) function c_batch_cholesky_solve(queue, triangle, a, b, info) &
                bind(c, name='hoist_batch_cholesky_solve')
            import
            type(c_ptr), value, intent(in), target :: queue, info
            integer(c_int), value, intent(in) :: triangle
            type(hoist_batch), intent(in), target :: a, b
        end function
        integer(c_int) function c_batch_qr(queue, a, tau, info) bind(c, name='hoist_batch_qr')
            import
            type(c_ptr), value, intent(in), target :: queue, tau, info
            type(hoist_batch), intent(in), target :: a
        end function
        integer(c_int) function c_batch_least_squares(queue, a, b, info) &
                bind(c, name='hoist_batch_least_squares')
            import
            type(c_ptr), value, intent(in), target :: queue, info
            type(hoist_batch), intent(in), target :: a, b
        end function
        integer(c_int) function c_batch_eigh(queue, job, triangle, pencil, a, b, values, info) &
                bind(c, name='hoist_batch_eigh')
            import
            type(c_ptr), value, intent(in), target :: queue, b, values, info
            integer(c_int), value, intent(in) :: job, triangle, pencil
            type(hoist_batch), intent(in), target :: a
        end function
        integer(c_int) function c_batch_multiply(queue, op_a, op_b, alpha, a, b, beta, c, info) &
                bind(c, name='hoist_batch_multiply')
            import
            type(c_ptr), value, intent(in), target :: queue, alpha, beta, info
            integer(c_int), value, intent(in) :: op_a, op_b
            type(hoist_batch), intent(in), target :: a, b, c
        end function
    end interface
end module
