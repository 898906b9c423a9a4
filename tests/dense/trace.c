/* A copy of the real back end's tables, with entries that count and then pass the call on. */
#include "trace.h"

#include "gpu/kernels/dense/table.h"
#include "gpu/kernels/eigen/table.h"
#include "gpu/panel.h"

struct trace trace;
bool pretend_newer_vendor;

static const struct gpu_backend *real;

static void note_factor(struct block a)
{
    trace.factors++;
    trace.widest_factor = larger(trace.widest_factor, a.columns);
    trace.tallest_factor = larger(trace.tallest_factor, a.rows);
}

static void factor(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                   struct block a, struct factor_space space)
{
    note_factor(a);
    real->blas->factor(queue, type, kind, a, space);
}

static void factor_inner_panel(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                               struct block a, int64_t first, struct factor_space space)
{
    if (first == 0)
        note_factor(a);
    trace.inner_panels++;
    real->panel_factorization->factor(queue, type, kind, a, first, space);
}

static void reflect_from_gram(struct gpu_queue *queue, hoist_type type, struct gram_step step)
{
    trace.gram_steps++;
    real->panel_factorization->reflect_from_gram(queue, type, step);
}

static bool is_newer_release(void)
{
    return pretend_newer_vendor;
}

static void solve(struct gpu_queue *queue, hoist_type type, bool from_right,
                  struct triangle triangle, struct block a, struct block b)
{
    trace.solves++;
    trace.largest_solve = larger(trace.largest_solve, a.rows);
    real->blas->solve(queue, type, from_right, triangle, a, b);
}

static void multiply(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                     struct block b, struct number beta, struct block c)
{
    trace.deepest_product = larger(trace.deepest_product, a.columns);
    real->blas->multiply(queue, type, alpha, a, b, beta, c);
}

#define COUNTED(family, kernel)                                                                    \
    static void kernel(struct gpu_queue *queue, const void *args)                                  \
    {                                                                                              \
        trace.kernel++;                                                                            \
        real->family[HOIST_F64]->kernel(queue, args);                                              \
    }
COUNTED(dense, copy_entries)
COUNTED(eigen, mirror_entries)
COUNTED(eigen, secular_vectors)
COUNTED(eigen, place_vectors)
COUNTED(eigen, far_field)
COUNTED(eigen, chase_step)

void trace_start(struct gpu *gpu)
{
    static struct gpu_backend backend;
    static struct gpu_blas blas;
    static struct gpu_panel_factorization inner;
    static struct gpu_dense_kernels dense;
    static struct gpu_eigen_kernels eigen;
    trace = (struct trace){0};
    if (gpu->queue.backend == &backend)
        return;
    real = gpu->queue.backend;
    blas = *real->blas;
    blas.factor = factor;
    blas.solve = solve;
    blas.is_newer_release = is_newer_release;
    blas.multiply = multiply;
    inner = *real->panel_factorization;
    inner.factor = factor_inner_panel;
    inner.reflect_from_gram = reflect_from_gram;
    dense = *real->dense[HOIST_F64];
    dense.copy_entries = copy_entries;
    eigen = *real->eigen[HOIST_F64];
    eigen.mirror_entries = mirror_entries;
    eigen.secular_vectors = secular_vectors;
    eigen.place_vectors = place_vectors;
    eigen.far_field = far_field;
    eigen.chase_step = chase_step;
    backend = *real;
    backend.blas = &blas;
    backend.panel_factorization = &inner;
    backend.dense[HOIST_F64] = &dense;
    backend.eigen[HOIST_F64] = &eigen;
    gpu->queue.backend = gpu->panel_queue.backend = &backend;
}

void trace_stop(struct gpu *gpu)
{
    gpu->queue.backend = gpu->panel_queue.backend = real;
    gpu->tuning = *real->tuning;
}
