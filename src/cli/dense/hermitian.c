/* Calls hoist_dense_asymmetry, and turns its result into a message about the file. */
#include "dense/hermitian.h"

#include <math.h>

/* |a_ij - conj(a_ji)|, on every rank. */
static double mirror_difference(MPI_Comm comm, const struct dense_rows *a, int64_t i, int64_t j)
{
    double entries[2][2] = {{0}}; /* a_ij and a_ji, each from the rank that has it */
    for (int k = 0; k < 2; k++) {
        const int64_t row = (k == 0 ? i : j) - a->split.first, column = k == 0 ? j : i;
        for (int part = 0; part < a->parts && row >= 0 && row < a->split.count; part++)
            entries[k][part] = dense_rows_column(a, column)[row * a->parts + part];
    }
    MPI_Allreduce(MPI_IN_PLACE, entries, 4, MPI_DOUBLE, MPI_SUM, comm);
    return hypot(entries[0][0] - entries[1][0], entries[0][1] + entries[1][1]);
}

/* Whether exactly one side of the diagonal holds anything but zeros. */
static bool is_triangular(MPI_Comm comm, const struct dense_rows *a)
{
    int filled[2] = {0, 0}; /* below and above */
    for (int64_t column = 0; column < a->columns; column++) {
        const double *const values = dense_rows_column(a, column);
        for (int64_t k = 0; k < a->split.count * a->parts; k++) {
            const int64_t row = a->split.first + k / a->parts;
            if (values[k] != 0 && row != column)
                filled[row < column] = 1;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, filled, 2, MPI_INT, MPI_MAX, comm);
    return filled[0] != filled[1];
}

static const char *advice_for(const struct matrix_header *header, bool triangular,
                              const struct hermitian_requirement *requirement)
{
    if (header->format != MATRIX_COORDINATE || header->symmetry != MATRIX_GENERAL || !triangular)
        return requirement->advice;
    return header->field == MATRIX_COMPLEX
               ? "; the file lists only one triangle, so its banner may need to say hermitian"
               : "; the file lists only one triangle, so its banner may need to say symmetric";
}

bool refuse_asymmetry(const struct matrix_input *input,
                      const struct hermitian_requirement *requirement, struct asymmetry flaw,
                      struct failure *failure)
{
    static const char *const kinds[] = {[MATRIX_GENERAL] = "",
                                        [MATRIX_SYMMETRIC] = "this one is complex symmetric: ",
                                        [MATRIX_SKEW] = "this one is skew-symmetric: ",
                                        [MATRIX_HERMITIAN] = ""};
    const struct matrix_header *const header = &input->header;
    const bool diagonal = flaw.row == flaw.column;
    /* The reader refuses NaN and infinity, but repeated entries may overflow when they are
     * added. */
    if (isnan(flaw.difference))
        return FAIL(failure,
                    "%s: the entries in row %" PRId64 ", column %" PRId64 " add up to infinity",
                    input->path, flaw.row + 1, flaw.column + 1);
    const char *const words = diagonal ? "is not real"
                              : header->field == MATRIX_COMPLEX
                                  ? "does not match the conjugate of its mirror image"
                                  : "does not match its mirror image";
    return FAIL(failure,
                "%s: %s needs a symmetric or, if complex, Hermitian matrix, but %sthe entry in "
                "row %" PRId64 ", column %" PRId64 " %s (it is off by %.2g)%s",
                input->path, requirement->who, kinds[header->symmetry], flaw.row + 1,
                flaw.column + 1, words, diagonal ? flaw.difference / 2 : flaw.difference,
                advice_for(header, flaw.triangular, requirement));
}

bool check_hermitian(const struct matrix_input *input, const struct slab_matrix *a,
                     const struct hermitian_requirement *requirement, struct failure *failure)
{
    double asymmetry;
    struct asymmetry flaw;
    if (banner_says_hermitian(&input->header))
        return true;
    if (!succeeded(hoist_dense_asymmetry(a->matrix, requirement->definite, 0, &asymmetry, &flaw.row,
                                         &flaw.column),
                   input->path, failure))
        return false;
    if (asymmetry <= HERMITIAN_TOLERANCE)
        return true;
    flaw.difference = mirror_difference(input->comm, &a->rows, flaw.row, flaw.column);
    flaw.triangular = is_triangular(input->comm, &a->rows);
    return refuse_asymmetry(input, requirement, flaw, failure);
}
