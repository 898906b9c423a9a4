/* The host back end's thresholds. They are the H100's, so that tests take the same paths on both
 * back ends. */
#include "gpu/tuning.h"
#include "gpu/blas.h"
#include "gpu/host/host.h"

const struct gpu_tuning host_tuning = {
    .parallel_items = 1, /* the exception: one thread runs all items */
    .batch = {.most_blocks = 1 << 20,
              .block_overhead = 1536,
              .staged_classes = 5,
              .gemm_items = 1 << 22,
              .slot_bytes = 16 << 20},
    .sparse = {.resident_threads = 1 << 19,
               .spgemm_few_rows = 1 << 15,
               .grid_rows = 50000,
               .lanczos_block = 8,
               .lanczos_steps = 32,
               .inner_product_rows = 1024},
    .direct = {.spread_rows = 1024,
               .level_cost = 6e-5,
               .entry_cost = 8e-12,
               .row_cost = 8e-11,
               .host_entry_cost = 4e-9,
               .start_cost = 0.25,
               .analysis_entry_cost = 1.5e-8,
               .analysis_row_cost = 4e-7,
               .flop_cost = 1.5e-13,
               .hybrid_flop_cost = 5e-13,
               .host_flop_cost = 5e-11},
    .dense = {.triangle_leaf = SMALL_TRIANGLE,
              .split_right_sides = 32,
              .block = 1024,
              .reflector_block = 512,
              .factor_block = 1024,
              .wide_factor_block = 2048,
              .wide_factor_columns = 20000,
              .vendor_lu_order = {2048, 2048, 20000, 20000},
              .vendor_cholesky_order = {40000, 20000, 40000, 40000},
              .cholesky_tail = {[HOIST_F64] = 12288},
              .cholesky_tail_block = 1024,
              .gathered_qr_width = 64,
              .least_block_in_place = 256,
              .most_block_in_place = 8192,
              .narrowed_block = 512,
              .least_window_blocks = 8,
              .chunk_bytes = 64 << 20},
    .eigen =
        {/* LAPACK keeps its lead for longer, since the host has no kernels that stay on a chip. */
         .own_order = {5100, 4096, 6600, 3150},
         .deferred_columns = 1024,
         .bottom_order = 128,
         .small_order = 128,
         .cluster_order = 512,
         .vector_chunk = 2048},
};
