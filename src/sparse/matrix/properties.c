/* One pass over the entries, each beside its transposed partner, counts the rows of each kind. It
 * takes one exchange of ghost rows and three reductions. */
#include "sparse/matrix/properties.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/remote_rows.h"

struct matrix_properties sparse_find_properties(const struct sparse_matrix *m)
{
    struct owners *owners = m->op.range.owners;
    struct scope scratch = scope_open(&owners->gpu);
    struct number counts[PROPERTY_COUNTS];
    int64_t marks[2];
    struct number *sums = scope_device(&scratch, PROPERTY_COUNTS, sizeof *sums);
    int64_t *zero_marks = scope_zeros(&scratch, 2, sizeof *zero_marks);
    const struct remote_rows remote = fetch_ghost_rows(m->halo, m, &scratch);
    uint16_t *kinds = scope_device(&scratch, m->op.range.n, sizeof *kinds);
    GPU_RUN_SPARSE(owners->queue, m->op.range.type, find_row_properties, .m = m->csr,
                   .remote = remote.csr, .mirrors = m->mirrors, .kinds = kinds,
                   .zero_marks = zero_marks, .n = m->op.range.n, .first = m->op.range.first,
                   .lanes = sparse_lanes(m, 8));
    GPU_RUN_UNTYPED(owners->queue, count_properties, .kinds = kinds, .sums = sums,
                    .n = m->op.range.n, .sum_count = PROPERTY_COUNTS);
    owners_sum(owners, sums, PROPERTY_COUNTS);
    gpu_download(owners->queue, marks, zero_marks, sizeof marks);
    owners_fetch(owners, counts, sums, sizeof counts);
    scope_close(&scratch);

    const double used = (double)sparse_global_rows(m) - counts[ROWS_EMPTY].re;
    struct matrix_properties properties = {
        .hermitian = counts[ROWS_UNSYMMETRIC].re == 0,
        .zero_row_sums = counts[ROWS_NONZERO_SUM].re == 0 && used > 0,
        .dominant = 2 * counts[ROWS_NOT_DOMINANT].re <= used,
        .all_dominant = counts[ROWS_NOT_DOMINANT].re == 0,
        .nearly_dominant = 2 * counts[ROWS_FAR_FROM_DOMINANT].re <= used,
        .symmetric = counts[ROWS_NOT_MIRRORED].re == 0,
        .diagonal_rows = counts[ROWS_DIAGONAL].re > 0,
        .convective = 2 * counts[ROWS_CONVECTIVE].re > used,
        .transported = 2 * counts[ROWS_TRANSPORTED].re > used,
        .balanced = 4 * counts[ROWS_BALANCED].re > used,
        .narrow_band = counts[ROWS_WIDE].re == 0 && 64 * counts[ROWS_LEADING].re <= used,
        .zero_row = marked_row(marks[0]),
        .nonempty_zero_row = marked_row(marks[1])};
    properties.zero_diagonal = owners_reduce(owners, marks[0], MPI_MAX) != 0;
    properties.nonempty_zero_diagonal = owners_reduce(owners, marks[1], MPI_MAX) != 0;
    if (properties.hermitian)
        properties.sign = (counts[ROWS_POSITIVE].re == used) - (counts[ROWS_NEGATIVE].re == used);
    const double share = used / 50, positive = counts[ROWS_POSITIVE].re,
                 negative = counts[ROWS_NEGATIVE].re;
    if (positive > share && negative > share)
        properties.prevailing_sign = positive >= negative ? 1 : -1;
    properties.small_diagonals = counts[ROWS_SMALL_DIAGONAL].re > share;
    properties.skew_couplings = counts[ROWS_SKEW].re > share;
    return properties;
}
