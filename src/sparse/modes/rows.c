/* Row sizes are found on the device, in one pass over the entries, and judged on the host. */
#include "sparse/modes/rows.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"
#include "sparse/modes/sum.h"

#include <math.h>

struct row_size *rows_measure(const struct sparse_matrix *m, const void *weights, double negligible,
                              struct scope *scope)
{
    const struct vector_space *space = &m->op.range;
    struct row_size *sizes = scope_host(scope, space->n, sizeof *sizes),
                    *on_device = scope_device(scope, space->n, sizeof *sizes);
    if (weights) {
        halo_begin(m->halo, weights);
        halo_end(m->halo);
    }
    GPU_RUN_SPARSE(space->owners->queue, space->type, size_rows, .m = m->csr, .weights = weights,
                   .ghosts = m->halo->ghost_values, .sizes = on_device, .n = space->n,
                   .negligible = negligible);
    if (sizes)
        gpu_download(space->owners->queue, sizes, on_device, space->n * (int64_t)sizeof *sizes);
    scope_free(scope, on_device);
    return owners_agree(space->owners) ? sizes : NULL;
}

void *rows_upload(const struct vector_space *space, const double *entries, struct scope *scope)
{
    const int64_t parts = scalar_is_complex(space->type) ? 2 : 1;
    void *host = scope_host(scope, space->n, scalar_bytes(space->type));
    for (int64_t i = 0; host && i < space->n; i++) {
        if (scalar_is_single(space->type))
            ((float *)host)[parts * i] = (float)entries[i];
        else
            ((double *)host)[parts * i] = entries[i];
    }
    void *vector = scope_upload(scope, host, space->n, scalar_bytes(space->type));
    scope_free(scope, host);
    return vector;
}

enum { LOWEST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG, EXPONENTS = DBL_MAX_EXP - LOWEST_EXPONENT };

/* The bin of a histogram below which lies this share of its first `bins`. */
static int quantile(const int64_t *histogram, int bins, double share)
{
    int64_t total = 0, below = 0;
    int bin = 0;
    for (int i = 0; i < bins; i++)
        total += histogram[i];
    while (bin < bins && (double)(below += histogram[bin]) <= share * (double)total)
        bin++;
    return bin;
}

double rows_typical(const struct vector_space *space, const double *numbers)
{
    const int widest_spread = scalar_is_single(space->type) ? 16 : 36;
    int64_t histogram[EXPONENTS] = {0};
    for (int64_t i = 0; i < space->n; i++)
        if (numbers[i] > 0 && isfinite(numbers[i]))
            histogram[ilogb(numbers[i]) - LOWEST_EXPONENT]++;
    owners_idle_barrier(space->owners);
    if (!space->owners->alone)
        MPI_Allreduce(MPI_IN_PLACE, histogram, EXPONENTS, MPI_INT64_T, MPI_SUM,
                      space->owners->comm);
    const int lowest = quantile(histogram, EXPONENTS, 0.01);
    if (lowest == EXPONENTS)
        return 1;
    const int bins = (int)smaller(lowest + widest_spread, EXPONENTS);
    return ldexp(1, quantile(histogram, bins, 0.5) + LOWEST_EXPONENT);
}

double owners_largest(const struct owners *owners, double value)
{
    owners_idle_barrier(owners);
    if (!owners->alone)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, owners->comm);
    return value;
}

/* The first row in which |d_ij| / sqrt(s_i s_j) is over the limit, or -1. s_i is the largest entry
 * in row i of M or M^H. Differences that are only the rounding of a typical row pass. */
static int64_t find_asymmetry(const struct sparse_matrix *m, const struct sparse_matrix *adjoint,
                              const struct sparse_matrix *difference)
{
    const struct vector_space *space = &m->op.range;
    const double epsilon = scalar_epsilon(space->type);
    const double limit = fmax(sqrt(epsilon / (double)sparse_global_rows(m)), 1e3 * epsilon);
    struct scope scratch = scope_open(&space->owners->gpu);
    double *weights = scope_host(&scratch, space->n, sizeof *weights);
    const struct row_size *rows = rows_measure(m, NULL, 0, &scratch),
                          *columns = rows_measure(adjoint, NULL, 0, &scratch), *found = NULL;
    if (rows && columns) {
        for (int64_t i = 0; i < space->n; i++)
            weights[i] = fmax(rows[i].largest, columns[i].largest);
        const double noise = 1e3 * epsilon * rows_typical(space, weights);
        for (int64_t i = 0; i < space->n; i++)
            weights[i] = weights[i] > 0 ? 1 / sqrt(weights[i]) : 0;
        const void *on_device = rows_upload(space, weights, &scratch);
        if (owners_agree(space->owners))
            found = rows_measure(difference, on_device, noise, &scratch);
    }
    int64_t row = INT64_MAX;
    for (int64_t i = 0; found && i < space->n && row == INT64_MAX; i++)
        if (found[i].largest * weights[i] > limit)
            row = space->first + i;
    scope_close(&scratch);
    row = owners_reduce(space->owners, row, MPI_MIN);
    return row == INT64_MAX ? -1 : row;
}

struct sparse_matrix *rows_hermitian_part(struct sparse_matrix *m, int64_t *row)
{
    struct sparse_matrix *adjoint = sparse_transpose(m), *part = NULL;
    if (adjoint)
        GPU_RUN_COMMON(m->op.range.owners->queue, m->op.range.type, rescale,
                       .y = adjoint->csr.values, .x = adjoint->csr.values, .n = adjoint->entries,
                       .conjugate = true);
    struct sparse_matrix *pattern = sparse_union(m, adjoint),
                         *difference = sparse_add(1, m, -1, adjoint, pattern);
    *row = adjoint && difference ? find_asymmetry(m, adjoint, difference) : -1;
    if (*row < 0)
        part = sparse_pack(sparse_add(0.5, m, 0.5, adjoint, pattern));
    sparse_release(difference);
    sparse_release(pattern);
    sparse_release(adjoint);
    return part;
}
