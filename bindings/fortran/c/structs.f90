! The structs of the C headers. Those named hoist_* are public as they are: the module sets their
! `size`, and shifts positions that count from 1. Those named c_* have a public twin elsewhere.
module hoist_c_structs
    use, intrinsic :: iso_c_binding
    use hoist_c_constants
    implicit none

    type, bind(c) :: hoist_counters
        integer(c_size_t) :: size = 0
        integer(c_int64_t) :: bytes_in = 0, bytes_out = 0, messages_sent = 0, bytes_sent = 0
        integer(c_int64_t) :: device_allocations = 0, device_bytes = 0, device_bytes_peak = 0
        integer(c_int64_t) :: device_bytes_used = 0, bytes_through_host = 0
    end type

    type, bind(c) :: hoist_batch
        integer(c_size_t) :: size = 0
        integer(c_int) :: kind = HOIST_STRIDED, type = HOIST_F64, memory = HOIST_DEVICE
        integer(c_int64_t) :: count = 0, rows = 0, columns = 0, leading = 0
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: stride = 0
        type(c_ptr) :: pointers = c_null_ptr, member_rows = c_null_ptr
        type(c_ptr) :: member_columns = c_null_ptr, member_leading = c_null_ptr
    end type

    type, bind(c) :: hoist_dense_shape
        integer(c_size_t) :: size = 0
        integer(c_int64_t) :: rows = 0, columns = 0, block = 0
        integer(c_int) :: grid_rows = 0, grid_columns = 0
    end type

    type, bind(c) :: hoist_layout
        integer(c_size_t) :: size = 0
        integer(c_int) :: kind = HOIST_BLOCK_CYCLIC, memory = HOIST_HOST
        integer(c_int64_t) :: rows = 0, columns = 0, leading = 0, slab = 0
        integer(c_int) :: root = 0, grid_rows = 0, grid_columns = 0, grid_row = 0, grid_column = 0
        integer(c_int) :: source_row = 0, source_column = 0
        integer(c_int64_t) :: row_block = 0, column_block = 0, first_row = 1, first_column = 1
    end type

    type, bind(c) :: hoist_range
        integer(c_int64_t) :: first_row = 1, first_column = 1, rows = 0, columns = 0
    end type

    type, bind(c) :: hoist_csr
        integer(c_size_t) :: size = 0
        integer(c_int) :: memory = HOIST_DEVICE, index_bytes = 4, index_base = 1
        integer(c_int64_t) :: rows = 0, entries = 0
        type(c_ptr) :: row_starts = c_null_ptr, columns = c_null_ptr, values = c_null_ptr
        integer(c_int64_t) :: column_offset = 0
        type(c_ptr) :: column_map = c_null_ptr
        integer(c_int64_t) :: column_map_length = 0
        type(c_ptr) :: plus = c_null_ptr
    end type

    type, bind(c) :: c_option
        integer(c_size_t) :: size
        integer(c_int) :: scope
        type(c_ptr) :: name, values, default_value, help
    end type

    type, bind(c) :: c_binding
        integer(c_size_t) :: size
        integer(c_int) :: team, teams, owner, device
        integer(c_int64_t) :: device_memory
        character(kind=c_char) :: host(64), backend(16), transport(16)
        character(kind=c_char) :: device_name(96), device_uuid(48), device_pci(24)
    end type

    type, bind(c) :: c_transports
        integer(c_size_t) :: size
        real(c_double) :: staged, direct
        character(kind=c_char) :: advice(256)
    end type

    type, bind(c) :: c_queue_state
        integer(c_size_t) :: size
        integer(c_int) :: device
        type(c_ptr) :: stream
        character(kind=c_char) :: backend(16), device_name(96), device_uuid(48)
        integer(c_int64_t) :: waits, device_allocations, device_bytes, device_bytes_peak
    end type

    type, bind(c) :: c_eigen_request
        integer(c_size_t) :: size
        integer(c_int) :: triangle, pencil, b_is_factor, subset
        integer(c_int64_t) :: first, count
        real(c_double) :: low, high
        type(c_funptr) :: choose
        type(c_ptr) :: user
    end type

    type, bind(c) :: c_eigen_result
        integer(c_size_t) :: size = 0
        integer(c_int64_t) :: count = 0, first = 0, info = 0
        integer(c_int) :: two_stage = 0
        real(c_double) :: pencil_seconds = 0, band_seconds = 0, chase_seconds = 0
        real(c_double) :: tridiagonal_seconds = 0, chase_back_seconds = 0, band_back_seconds = 0
    end type

    type, bind(c) :: c_eigen_accuracy
        integer(c_size_t) :: size
        type(c_ptr) :: constraints, doubts
        integer(c_int) :: any_b, shifts
    end type

    type, bind(c) :: c_eigen_shape
        integer(c_size_t) :: size
        integer(c_int) :: type
        integer(c_int64_t) :: order, vectors
        integer(c_int) :: generalized, memory
    end type

    type, bind(c) :: c_preconditioner_info
        integer(c_size_t) :: size
        character(kind=c_char) :: method(16)
        integer(c_int) :: levels
        integer(c_int64_t) :: rows(HOIST_MAX_LEVELS), entries(HOIST_MAX_LEVELS)
        integer(c_int) :: owners(HOIST_MAX_LEVELS)
        real(c_double) :: setup_seconds
    end type

    type, bind(c) :: c_direct_info
        integer(c_size_t) :: size
        character(kind=c_char) :: solver(16)
        integer(c_int) :: hermitian, owners, in_host_memory, inconsistent
        integer(c_int64_t) :: entries, analyses, nullity, singular_row
        character(kind=c_char) :: singularity(160)
        integer(c_int64_t) :: refinements
        real(c_double) :: backward_error, analysis_seconds, factor_seconds
        integer(c_int64_t) :: negative_eigenvalues
    end type

    type, bind(c) :: c_modes_request
        integer(c_size_t) :: size
        integer(c_int) :: choice
        integer(c_int64_t) :: first, count
        real(c_double) :: target, low, high
        integer(c_int) :: bounded, any_b
        integer(c_int64_t) :: constraint_count, constraint_leading
        integer(c_int) :: constraint_memory
        type(c_ptr) :: constraints
    end type

    type, bind(c) :: c_modes_info
        integer(c_size_t) :: size
        integer(c_int) :: outcome
        integer(c_int64_t) :: count, first, asymmetric_row
        integer(c_int) :: asymmetric_b
        integer(c_int64_t) :: factorizations, solves
    end type

    type, bind(c) :: c_result
        integer(c_size_t) :: size
        integer(c_int) :: reason
        integer(c_int64_t) :: iterations
        real(c_double) :: residual_norm, rhs_norm, inconsistency
        character(kind=c_char) :: krylov(16), preconditioner(16)
        integer(c_int) :: levels
        real(c_double) :: setup_seconds, solve_seconds
    end type

    type, bind(c) :: c_halo_layout
        integer(c_size_t) :: size
        integer(c_int) :: type, components, index_base
        integer(c_int64_t) :: owned, ghosts
        type(c_ptr) :: ghost_indices
    end type
end module
