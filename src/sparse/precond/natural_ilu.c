/* ILU(0) of each owner's diagonal block, in natural order. Nothing is communicated.
 *
 * That order often follows the flow, or runs along a beam, and
 * then the factors are nearly or wholly exact. But each row waits for the one before it, which a
 * GPU does badly, so the factors are made and applied on the owner's core, in double complex
 * whatever the type. A narrow band is filled in, and then the factors are the block's exact LU. */
#include "sparse/precond/precond.h"

#include "gpu/kernels/sparse/structure.h"

#include <complex.h>
#include <math.h>

/* L has a unit diagonal, and U's is stored inverted. */
struct natural_ilu {
    struct linear_operator op;
    int64_t *starts, *diagonals;
    int32_t *columns;
    double complex *values, *work;
    void *staged; /* a vector of the matrix's type, in pinned memory */
};

static double complex load(hoist_type type, const void *array, int64_t i)
{
    switch (type) {
    case HOIST_F32:
        return ((const float *)array)[i];
    case HOIST_F64:
        return ((const double *)array)[i];
    case HOIST_C32:
        return ((const float complex *)array)[i];
    default:
        return ((const double complex *)array)[i];
    }
}

static void store(hoist_type type, void *array, int64_t i, double complex value)
{
    switch (type) {
    case HOIST_F32:
        ((float *)array)[i] = (float)creal(value);
        break;
    case HOIST_F64:
        ((double *)array)[i] = creal(value);
        break;
    case HOIST_C32:
        ((float complex *)array)[i] = (float complex)value;
        break;
    default:
        ((double complex *)array)[i] = value;
    }
}

static struct csr download_rows(const struct sparse_matrix *m, struct scope *scope)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    const int64_t bytes = scalar_bytes(m->op.range.type);
    const struct csr rows = {scope_host(scope, m->op.range.n + 1, sizeof *rows.starts),
                             scope_host(scope, m->entries, sizeof *rows.columns),
                             scope_host(scope, m->entries, bytes)};
    gpu_download(queue, rows.starts, m->csr.starts, (m->op.range.n + 1) * (int64_t)sizeof(int64_t));
    gpu_download(queue, rows.columns, m->csr.columns, m->entries * (int64_t)sizeof(int32_t));
    gpu_download(queue, rows.values, m->csr.values, m->entries * bytes);
    return rows;
}

static int64_t half_bandwidth(struct csr rows, int64_t n)
{
    int64_t width = 0;
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = rows.starts[i]; k < rows.starts[i + 1] && rows.columns[k] < n; k++)
            width = larger(width, larger(rows.columns[k] - i, i - rows.columns[k]));
    return width;
}

/* Copies the own columns of the rows, and adds zeros wherever a band of `width` has no entry. */
static void copy_rows(struct natural_ilu *ilu, struct csr rows, int64_t width)
{
    const int64_t n = ilu->op.range.n;
    int64_t at = 0;
    for (int64_t i = 0; i < n; i++) {
        int64_t k = rows.starts[i], filler = larger(i - width, 0);
        for (;; at++) {
            const int64_t stored = k < rows.starts[i + 1] ? smaller(rows.columns[k], n) : n;
            const int64_t column = filler <= i + width ? smaller(filler, stored) : stored;
            if (column == n)
                break;
            ilu->columns[at] = (int32_t)column;
            ilu->values[at] = column == stored ? load(ilu->op.range.type, rows.values, k++) : 0;
            ilu->diagonals[i] = column == i ? at : ilu->diagonals[i];
            filler += column == filler;
        }
        ilu->starts[i + 1] = at;
    }
}

/* For each j < i in row i: l_ij = a_ij / u_jj, and a_ik -= l_ij u_jk where a_ik is stored. `places`
 * holds the position of each column of row i, or an earlier one. Returns a zero pivot's row, or -1.
 */
static int64_t factor(struct natural_ilu *ilu, int64_t *places)
{
    double complex *values = ilu->values;
    for (int64_t i = 0; i < ilu->op.range.n; i++) {
        const int64_t begin = ilu->starts[i], diagonal = ilu->diagonals[i];
        const double before = cabs(values[diagonal]);
        for (int64_t k = begin; k < ilu->starts[i + 1]; k++)
            places[ilu->columns[k]] = k;
        for (int64_t k = begin; k < diagonal; k++) {
            const int32_t j = ilu->columns[k];
            values[k] *= values[ilu->diagonals[j]];
            for (int64_t upper = ilu->diagonals[j] + 1; upper < ilu->starts[j + 1]; upper++)
                if (places[ilu->columns[upper]] >= begin)
                    values[places[ilu->columns[upper]]] -= values[k] * values[upper];
        }
        const double pivot = cabs(values[diagonal]);
        if (!(pivot > 16 * scalar_epsilon(ilu->op.range.type) * before && pivot <= DBL_MAX))
            return i;
        values[diagonal] = 1 / values[diagonal];
    }
    return -1;
}

static double complex row_sum(const struct natural_ilu *ilu, int64_t begin, int64_t end)
{
    double complex sum = 0;
    for (int64_t k = begin; k < end; k++)
        sum += ilu->values[k] * ilu->work[ilu->columns[k]];
    return sum;
}

/* y = U^-1 L^-1 x */
static void apply(const struct linear_operator *self, const void *x, void *y)
{
    const struct natural_ilu *ilu = (const struct natural_ilu *)self;
    const struct vector_space *space = &ilu->op.range;
    gpu_download(space->owners->queue, ilu->staged, x, vector_bytes(space));
    for (int64_t i = 0; i < space->n; i++)
        ilu->work[i] =
            load(space->type, ilu->staged, i) - row_sum(ilu, ilu->starts[i], ilu->diagonals[i]);
    for (int64_t i = space->n - 1; i >= 0; i--) {
        const int64_t diagonal = ilu->diagonals[i];
        ilu->work[i] =
            ilu->values[diagonal] * (ilu->work[i] - row_sum(ilu, diagonal + 1, ilu->starts[i + 1]));
        store(space->type, ilu->staged, i, ilu->work[i]);
    }
    gpu_upload(space->owners->queue, y, ilu->staged, vector_bytes(space));
}

static int64_t build(struct natural_ilu *ilu, const struct sparse_matrix *matrix)
{
    struct scope *scope = &ilu->op.scope, scratch = scope_open(scope->gpu);
    const int64_t n = matrix->op.range.n;
    const struct csr rows = download_rows(matrix, &scratch);
    int64_t width = faulted(scope->fault) ? 0 : half_bandwidth(rows, n), zero_row = -1;
    width = width <= NARROW_BAND ? width : 0;
    const int64_t room = width > 0 ? n * (2 * width + 1) : matrix->entries + n;
    int64_t *places = scope_host(&scratch, n, sizeof *places);
    ilu->starts = scope_host(scope, n + 1, sizeof *ilu->starts);
    ilu->diagonals = scope_host(scope, n, sizeof *ilu->diagonals);
    ilu->columns = scope_host(scope, room, sizeof *ilu->columns);
    ilu->values = scope_host(scope, room, sizeof *ilu->values);
    ilu->work = scope_host(scope, n, sizeof *ilu->work);
    ilu->staged = scope_pinned(scope, n, scalar_bytes(ilu->op.range.type));
    if (!faulted(scope->fault)) {
        copy_rows(ilu, rows, width);
        zero_row = factor(ilu, places);
    }
    scope_close(&scratch);
    return zero_row;
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    (void)config;
    struct natural_ilu *ilu = operator_begin(
        sizeof *ilu, (struct linear_operator){input->applied->op.range, .apply = apply});
    return ilu ? precond_finish_factors(&ilu->op, build(ilu, input->applied), report) : NULL;
}

const struct precond_type natural_ilu_preconditioner = {.create = create};
