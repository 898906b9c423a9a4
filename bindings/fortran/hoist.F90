! `use hoist`. This is the one Fortran file to compile: it includes all the others.
!
!   c/      the C API as it is: constants, structs and functions
!   core/   each routine's logic, on arrays whose type has been taken off
!   typed/  thin wrappers, included once for each scalar type
#include "c/constants.f90"
#include "c/structs.f90"
#include "c/calls_base.f90"
#include "c/calls_dense.f90"
#include "c/calls_sparse.f90"
#include "c/calls_glue.f90"
#include "core/support.f90"
#include "core/arrays.f90"
#include "typed/refs.F90"
#include "core/base.f90"
#include "core/queue.f90"
#include "core/context.f90"
#include "core/callbacks.f90"
#include "core/batch.f90"
#include "core/dense.f90"
#include "core/factor.f90"
#include "core/eigen.f90"
#include "core/svd.f90"
#include "core/drivers.f90"
#include "core/matrix.f90"
#include "core/solver.f90"
#include "core/many.f90"
#include "core/direct.f90"
#include "core/modes.f90"
#include "core/task.f90"
#include "core/halo.f90"
#include "core/legacy.f90"

#define PICK(s, d, c, z) s
#include "typed/modules.finc"
#define PICK(s, d, c, z) d
#include "typed/modules.finc"
#define PICK(s, d, c, z) c
#include "typed/modules.finc"
#define PICK(s, d, c, z) z
#include "typed/modules.finc"

module hoist
    use hoist_c_constants
    use hoist_c_structs, only: hoist_counters, hoist_batch, hoist_dense_shape, hoist_layout, &
        hoist_range, hoist_csr
    use hoist_core_base, only: hoist_option, hoist_version, hoist_status_string, &
        hoist_reason_string, hoist_error_message, hoist_explain_refusal, hoist_option_count, &
        hoist_option_describe, hoist_options_check, hoist_options_get
    use hoist_core_queue, only: hoist_queue, hoist_queue_state, hoist_queue_copy, &
        hoist_device_count, hoist_queue_create, hoist_queue_wrap, hoist_queue_destroy, &
        hoist_queue_get_state, hoist_queue_wait, hoist_queue_follow, hoist_queue_allocate, &
        hoist_queue_free
    use hoist_core_context, only: hoist_context, hoist_binding, hoist_transports, &
        hoist_context_create, hoist_context_create_serial, hoist_context_destroy, &
        hoist_context_trim, &
        hoist_context_create_queue, hoist_context_get_binding, hoist_context_get_counters, &
        hoist_context_measure_transports
    use hoist_core_callbacks, only: hoist_progress, hoist_chooser, hoist_monitor, &
        hoist_context_set_progress
    use hoist_core_batch, only: hoist_batch_lu, hoist_batch_lu_solve, hoist_batch_cholesky, &
        hoist_batch_cholesky_solve, hoist_batch_qr, hoist_batch_least_squares, hoist_batch_eigh
    use hoist_core_dense, only: hoist_dense, hoist_dense_wrap, hoist_dense_set, hoist_dense_get, &
        hoist_dense_create, hoist_dense_view, hoist_dense_destroy, hoist_dense_copy, &
        hoist_dense_rank_update, hoist_dense_invert_triangular, hoist_dense_norm, hoist_dense_asymmetry
    use hoist_core_factor, only: hoist_lu, hoist_lu_solve, hoist_cholesky, hoist_cholesky_solve, &
        hoist_lu_invert, hoist_cholesky_invert, hoist_cholesky_reduce, hoist_least_squares
    use hoist_core_eigen, only: hoist_eigen_request, hoist_eigen_result, hoist_eigen_shape, &
        hoist_eigen_accuracy, hoist_eigh, hoist_eigh_accurate, hoist_eigh_memory, hoist_eigh_check
    use hoist_core_svd, only: hoist_svd
    use hoist_core_matrix, only: hoist_matrix, hoist_preconditioner, hoist_preconditioner_info, &
        hoist_matrix_create, hoist_matrix_set_values, hoist_matrix_set_space, &
        hoist_matrix_multiply, hoist_preconditioner_apply, hoist_matrix_set_block_size, &
        hoist_matrix_set_coordinates, hoist_matrix_set_fields, &
        hoist_matrix_create_rectangular, hoist_matrix_set_gradient, &
        hoist_matrix_set_interpolations, &
        hoist_matrix_destroy, hoist_preconditioner_create, hoist_preconditioner_get_info, &
        hoist_preconditioner_update, hoist_preconditioner_destroy
    use hoist_core_solver, only: hoist_solver, hoist_result, hoist_solve, &
        hoist_solver_get_iterate, hoist_solver_create, hoist_solver_set_options, &
        hoist_solver_set_preconditioner, hoist_solver_get_preconditioner, &
        hoist_solver_set_monitor, hoist_solver_destroy
    use hoist_core_many, only: hoist_solve_many, hoist_preconditioner_apply_many
    use hoist_core_direct, only: hoist_direct, hoist_direct_info, hoist_direct_create, &
        hoist_direct_factor, hoist_direct_solve, hoist_direct_get_inertia, hoist_direct_get_info, &
        hoist_direct_destroy
    use hoist_core_modes, only: hoist_modes, hoist_modes_request, hoist_modes_info, &
        hoist_modes_advise, hoist_modes_find, hoist_modes_get_info, hoist_modes_get_values, &
        hoist_modes_get_vectors, hoist_modes_destroy
    use hoist_core_task, only: hoist_task, hoist_solve_begin, hoist_lu_begin, &
        hoist_cholesky_begin, hoist_least_squares_begin, hoist_eigh_begin, hoist_task_test, &
        hoist_task_end, hoist_matrix_set_values_begin
    use hoist_core_halo, only: hoist_halo, hoist_halo_create, hoist_halo_forward_begin, &
        hoist_halo_reverse_begin, hoist_halo_end, hoist_halo_destroy
    use hoist_dense_f32
    use hoist_dense_f64
    use hoist_dense_c32
    use hoist_dense_c64
    use hoist_sparse_f32
    use hoist_sparse_f64
    use hoist_sparse_c32
    use hoist_sparse_c64
    use hoist_batch_f32
    use hoist_batch_f64
    use hoist_batch_c32
    use hoist_batch_c64
    use hoist_rank1_f32
    use hoist_rank1_f64
    use hoist_rank1_c32
    use hoist_rank1_c64
    use hoist_rank2_f32
    use hoist_rank2_f64
    use hoist_rank2_c32
    use hoist_rank2_c64
    implicit none
end module
