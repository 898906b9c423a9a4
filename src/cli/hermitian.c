/* A band of rows at a time is turned into columns, and compared with those of A. A difference is
 * measured against the geometric mean of the sizes of its two rows, so that large rows cannot hide
 * it in small ones. In a positive definite matrix sqrt(a_ii a_jj) bounds a_ij, and a row's size is
 * its diagonal entry. In others the diagonal may be zero, and the size is the largest entry. */
#include "hermitian.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BAND = 256 };

/* Lets through what differs in the last digits, after computing or printing. */
static const double tolerance = 1e-12;

struct comparison {
    const struct matrix_input *input;
    const struct hermitian_need *need;
    const struct dense_rows *a;
    double *roots; /* of the sizes of all rows */
};

static double distance(const double *from, const double *to, int parts)
{
    return parts == 1 ? fabs(from[0] - to[0]) : hypot(from[0] - to[0], from[1] - to[1]);
}

/* Gives every rank the roots, which start as zeros. They stay finite, so that an entry that has
 * overflowed does not excuse itself. */
static void share_roots(const struct comparison *comparison)
{
    static const double zero[2];
    const struct dense_rows *const a = comparison->a;
    double *const own = comparison->roots + a->split.first;
    for (int64_t column = 0; column < a->columns; column++) {
        const double *const values = dense_rows_column(a, column);
        for (int64_t i = 0; i < a->split.count; i++) {
            if (!comparison->need->definite || a->split.first + i == column)
                own[i] = fmax(own[i], distance(values + i * a->parts, zero, a->parts));
        }
    }
    for (int64_t i = 0; i < a->split.count; i++)
        own[i] = sqrt(fmin(own[i], DBL_MAX));
    /* The order of a matrix that fits in memory fits an int. */
    MPI_Allreduce(MPI_IN_PLACE, comparison->roots, (int)a->columns, MPI_DOUBLE, MPI_SUM,
                  comparison->input->comm);
}

/* Always fails. */
static bool refuse(const struct comparison *comparison, int64_t row, int64_t column,
                   double difference, struct failure *failure)
{
    static const char *const kinds[] = {[MATRIX_GENERAL] = "",
                                        [MATRIX_SYMMETRIC] = "this one is complex symmetric: ",
                                        [MATRIX_SKEW] = "this one is skew-symmetric: ",
                                        [MATRIX_HERMITIAN] = ""};
    const struct matrix_header *const header = &comparison->input->header;
    const char *const fault = row == column ? "is not real"
                              : header->field == MATRIX_COMPLEX
                                  ? "does not match the conjugate of its mirror image"
                                  : "does not match its mirror image";
    return FAIL(failure,
                "%s: %s needs a symmetric or, if complex, Hermitian matrix, but %sthe entry in "
                "row %" PRId64 ", column %" PRId64 " %s (it is off by %.2g)%s",
                comparison->input->path, comparison->need->who, kinds[header->symmetry], row + 1,
                column + 1, fault, row == column ? difference / 2 : difference,
                comparison->need->advice);
}

/* `mirror` holds the columns of A^H that `band` names as rows of A. The entries are taken row by
 * row up to the diagonal, so the same one is named on any number of ranks. Not collective. */
static bool compare(const struct comparison *comparison, const struct dense_rows *mirror,
                    hoist_range band, struct failure *failure)
{
    const struct dense_rows *const a = comparison->a;
    for (int64_t i = 0; i < a->split.count; i++) {
        const int64_t row = a->split.first + i;
        for (int64_t j = 0; j < band.rows && band.first_row + j <= row; j++) {
            const int64_t column = band.first_row + j;
            const double difference =
                distance(dense_rows_column(a, column) + i * a->parts,
                         dense_rows_column(mirror, j) + i * a->parts, a->parts);
            if (difference > tolerance * comparison->roots[row] * comparison->roots[column])
                return refuse(comparison, row, column, difference, failure);
        }
    }
    return true;
}

static bool compare_bands(struct slab_family family, const struct slabs *a,
                          const struct comparison *comparison, struct failure *failure)
{
    const int64_t order = a->rows.columns;
    struct slabs mirror;
    bool ok = slabs_create(&mirror, family, order, order < BAND ? order : BAND, failure);
    for (int64_t first = 0; ok && first < order; first += BAND) {
        const hoist_range band = {.first_row = first,
                                  .rows = order - first < BAND ? order - first : BAND,
                                  .columns = order};
        ok = slabs_copy(HOIST_CONJUGATE_TRANSPOSE, a, band, &mirror, failure) &&
             agree(family.input->comm, compare(comparison, &mirror.rows, band, failure), failure);
    }
    slabs_free(&mirror);
    return ok;
}

bool check_hermitian(struct slab_family family, const struct slabs *a,
                     const struct hermitian_need *need, struct failure *failure)
{
    const struct matrix_input *const input = family.input;
    if (input->header.symmetry == MATRIX_HERMITIAN ||
        (input->header.symmetry == MATRIX_SYMMETRIC && input->header.field != MATRIX_COMPLEX))
        return true;
    double *const roots = calloc((size_t)a->rows.columns + 1, sizeof *roots);
    bool ok = matrix_input_allocated(input, roots != NULL, failure);
    if (ok) {
        const struct comparison comparison = {
            .input = input, .need = need, .a = &a->rows, .roots = roots};
        share_roots(&comparison);
        ok = compare_bands(family, a, &comparison, failure);
    }
    free(roots);
    return ok;
}
