/* The SVD from Gram matrices, in stages that deflate the large values.
 *
 * The eigenvectors W of X^H X make the columns of X W orthogonal up to eps t^2, where t = |X|. For
 * a column of length sigma that is a backward error of eps t^2 / sigma, which is too much if sigma
 * is small. So a stage accepts only the values
 *
 *     sigma >= t^2 / (c |A|),
 *
 * whose backward error is at most c eps |A|. The other columns of X W are the next stage's X. They
 * are formed from X, not from its Gram matrix, so they have lost nothing. Each stage squares
 * t / |A|: with c = 10 it falls from 1 to at most 1e-1, 1e-3 and 1e-7. Below sqrt(eps) even the
 * values that a Gram matrix loses are less than eps |A|, and that stage is the last. There are at
 * most five, each on fewer columns.
 *
 * Matrices are block-cyclic. A stage on k columns of length m costs a hoist_eigh of order k and
 * 3 m k^2 flops in products, and communicates as those do. */
#include "svd/stages.h"

#include "dense/blas/norm.h"
#include "dense/blas/scaling.h"
#include "dense/workspace/windows.h"

#include <hoist/eigen.h>
#include <math.h>

enum {
    ERROR_GROWTH = 10, /* c; the errors are then about those of LAPACK's gesdd */
    ROW_PIECES = 8     /* a tall matrix is multiplied in place in up to so many pieces */
};

/* A stage's X is the last `order` columns of B. */
struct stage {
    struct svd_job *job;
    int64_t order, accepted;
    int first_exponent; /* the first stage's X is A over this power of two, */
    double norm;        /* and has this norm */
    int exponent;       /* later stages have divided their columns by this further power */
};

static int normalize_on_owners(const struct operands *operands)
{
    const struct tiles *x = &operands->tiles[0];
    struct dense_workspace ws;
    const bool open = workspace_open(
        &ws, operands, *x, (struct dense_routine){.own_panels = true, .small_chunks = true});
    const double largest = open ? largest_in_target(&ws, REGION_ALL, true) : 0;
    if (!isfinite(largest))
        fault_set_verbatim(ws.owners->fault, HOIST_ERROR_NOT_FINITE, "A holds NaN or infinity");
    const int exponent = isfinite(largest) && largest > 0 ? ilogb(largest) : 0;
    for (int64_t left = 0; exponent != 0 && left < tiles_columns(x); left += ws.window) {
        const struct tiles window = window_load(&ws, left, 0);
        rescale(&ws, &window, REGION_ALL, -exponent);
        window_store(&ws, left, 0);
    }
    workspace_close(&ws);
    return exponent;
}

/* Divides X by the power of two that brings its largest entry near 1, and adds that to *exponent.
 */
static hoist_status normalize(hoist_dense *x, int *exponent)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "x", (const hoist_dense *const[]){x}))
        return HOIST_ERROR_ARGUMENT;
    int found = dense_start(&d) ? normalize_on_owners(&d.operands) : 0;
    if (dense_finish(&d))
        context_broadcast(d.call.context, &found, sizeof found);
    *exponent += found;
    return call_leave(d.call);
}

static bool wants_vectors(const struct svd_job *job)
{
    return job->wants_left || job->wants_right;
}

/* The least value that a stage accepts, as a share of its largest, which is `top` times |A|. Those
 * that would keep less than half of their digits also go on. */
static double accepted_share(hoist_type type, double top)
{
    const double root = sqrt(scalar_epsilon(type));
    return top > root ? fmax(top / ERROR_GROWTH, sqrt(root)) : 0;
}

/* A hoist_choose_function for the eigenvalues -sigma^2. It notes the singular values, and wants the
 * vectors of those that go on to the next stage, or else all. */
static void accept_values(void *user, int64_t order, const double *lambda, unsigned char *wanted)
{
    struct stage *stage = user;
    struct svd_job *job = stage->job;
    const int64_t first = job->n - order;
    const double largest = sqrt(fmax(-lambda[0], 0));
    if (first == 0)
        stage->norm = largest;
    const double top = largest > 0 ? ldexp(largest / stage->norm, stage->exponent) : 0;
    const double least = largest * accepted_share(job->type, fmin(top, 1));
    stage->accepted = 0;
    for (int64_t i = 0; i < order; i++) {
        const double sigma = lambda[i] < 0 ? sqrt(-lambda[i]) : 0;
        const double value = ldexp(sigma, stage->first_exponent + stage->exponent);
        /* Rounding may put a stage's first values above the last of the stage before. */
        job->values[first + i] = first > 0 ? fmin(value, job->values[first - 1]) : value;
        stage->accepted += sigma >= least;
        wanted[i] = wants_vectors(job) || sigma < least;
    }
}

/* Returns a matrix whose first columns are the wanted eigenvectors of X^H X, by falling value. */
static hoist_dense *diagonalize_gram_matrix(struct stage *stage, const hoist_dense *x)
{
    struct svd_job *job = stage->job;
    const hoist_eigen_request request = {
        .size = sizeof request, .subset = HOIST_BY_CHOICE, .choose = accept_values, .user = stage};
    hoist_eigen_result result = {.size = sizeof result};
    hoist_dense *w = svd_matrix(job, stage->order, stage->order);
    hoist_dense *gram = svd_matrix(job, stage->order, stage->order);
    /* G = -X^H X, so that the largest singular value comes first */
    STEP(job, hoist_dense_rank_update(HOIST_LOWER, HOIST_CONJUGATE_TRANSPOSE, -1, x, 0, gram));
    svd_begin_step(job, 0.6 * pow((double)stage->order / (double)job->n, 2));
    /* G = -W Sigma^2 W^H */
    STEP(job, hoist_eigh(gram, NULL, &request, job->eigenvalues, w, &result));
    hoist_dense_destroy(gram);
    return w;
}

/* Multiplies the last columns of `whole`, as many as W has rows, by W's first `count` columns. The
 * product replaces the last `count`. */
static void rotate_columns(struct svd_job *job, hoist_dense *whole, hoist_dense *w, int64_t count)
{
    if (job->status != HOIST_OK || count == 0)
        return;
    const int64_t rows = tiles_rows(&whole->tiles), order = tiles_rows(&w->tiles);
    const int64_t piece = ceil_div(rows, smaller(rows / job->n, ROW_PIECES));
    const union scalar_value one = scalar_value(job->type, NUMBER(1)),
                             zero = scalar_value(job->type, NUMBER(0));
    hoist_dense *factor = svd_view(job, w, (hoist_range){0, 0, order, count});
    for (int64_t top = 0; top < rows; top += piece) {
        const int64_t height = smaller(piece, rows - top);
        hoist_dense *from = svd_view(job, whole, (hoist_range){top, job->n - order, height, order});
        hoist_dense *to = svd_view(job, whole, (hoist_range){top, job->n - count, height, count});
        hoist_dense *product = svd_matrix(job, height, count);
        STEP(job, hoist_dense_multiply(HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, &one, from, factor,
                                       &zero, product));
        STEP(job, hoist_dense_copy(HOIST_NO_TRANSPOSE, product, to));
        hoist_dense_destroy(product);
        hoist_dense_destroy(to);
        hoist_dense_destroy(from);
    }
    hoist_dense_destroy(factor);
}

static void run_stage(struct stage *stage)
{
    struct svd_job *job = stage->job;
    const int64_t order = stage->order;
    const bool first = order == job->n;
    hoist_dense *x = svd_view(job, job->b, (hoist_range){0, job->n - order, job->m, order});
    STEP(job, normalize(x, first ? &stage->first_exponent : &stage->exponent));
    hoist_dense *w = diagonalize_gram_matrix(stage, x);
    hoist_dense_destroy(x);

    /* X = X W. Values alone need only the columns of the next stage. The right vectors alone would
     * too, but they must have the bits that fit the left ones from another call. */
    rotate_columns(job, job->b, w, wants_vectors(job) ? order : order - stage->accepted);

    /* V = V diag(I, W) */
    if (job->wants_right && first) {
        job->v = w;
        return;
    }
    if (job->wants_right)
        rotate_columns(job, job->v, w, order);
    hoist_dense_destroy(w);
}

void find_singular_values(struct svd_job *job)
{
    struct stage stage = {.job = job, .order = job->n};
    for (; stage.order > 0 && job->status == HOIST_OK; stage.order -= stage.accepted) {
        run_stage(&stage);
        job->repeated_columns += job->stages > 0 ? stage.order : 0;
        job->stages++;
    }
}
