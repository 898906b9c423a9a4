/* The numeric phase, which does all the work, and the questions that a factor answers. */
#include "factor/factor.h"

#include "common/contexts.h"
#include "common/nesting.h"
#include "common/run_link.h"
#include "common/settings.h"
#include "common/view.h"
#include "factor/mumps_calls.h"

#include <inttypes.h>
#include <petsc/private/matimpl.h>
#include <string.h>
#include <strings.h>

#define KEY "hoist_factor"

/* A matrix of a sparse type is factored densely from this order on, if one in this many of its
 * places is filled: its factor would be full anyway. */
enum { LEAST_DENSE_ORDER = 32, DENSE_SHARE = 3 };

PetscErrorCode factor_find(Mat matrix, struct factor **factor)
{
    return find_attached((PetscObject)matrix, KEY, (void **)factor);
}

static void copy_value(const struct settings *settings, const char *name, const char *usual,
                       char word[WORD_SIZE])
{
    const char *value = settings_find(settings, name);
    if (!value || strncasecmp(value, usual, strlen(usual)) == 0)
        value = usual;
    snprintf(word, WORD_SIZE, "%.*s", (int)strcspn(value, " \t\n\v\f\r"), value);
}

static PetscErrorCode read_request(Mat matrix, Mat source, const MatFactorInfo *info,
                                   struct factor *factor)
{
    struct request *request = &factor->request;
    struct settings settings = {0};
    bool detects_null_pivots = false;

    PetscFunctionBegin;
    /* A factor that the program made before the PC's set-up lacks the PC's prefix. */
    if (!*prefix_of(matrix) && source->factorprefix)
        PetscCall(PetscObjectSetOptionsPrefix((PetscObject)matrix, source->factorprefix));
    PetscObjectOptionsBegin((PetscObject)matrix);
    PetscCall(settings_read(&settings, HOIST_SCOPE_PRECONDITIONER, PetscOptionsObject));
    PetscOptionsEnd();
    copy_value(&settings, "direct_solver", "auto", request->direct_solver);
    copy_value(&settings, "singular", "auto", request->singular);
    copy_value(&settings, "repeatable", "0", request->repeatable);
    PetscCall(settings_clear(&settings));
    PetscCall(settings_reject_unknown((PetscObject)matrix));
    PetscCall(mumps_calls_read_options(matrix, &detects_null_pivots));
    request->cholesky = matrix->factortype == MAT_FACTOR_CHOLESKY;
    request->trusts_triangle = factor->has_reserve;
    if (strcmp(request->singular, "auto") != 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (belongs_to_eigensolver(prefix_of(matrix)))
        snprintf(request->singular, WORD_SIZE, "invert");
    else if (detects_null_pivots || (info && info->shifttype != (PetscReal)MAT_SHIFT_NONE))
        snprintf(request->singular, WORD_SIZE, "solve");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_source(Mat source)
{
    bool readable = false;

    PetscFunctionBegin;
    PetscCall(check_square(source));
    PetscCall(rows_are_readable(source, &readable));
    if (!readable)
        PetscCall(raise_status(comm_of(source), HOIST_ERROR_UNSUPPORTED,
                               "a factorization needs the entries of the matrix, and this one, or "
                               "a block of it, does not give them"));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The count is 0 for a type that does not store its entries itself. */
static PetscErrorCode count_entries(Mat source, double *entries)
{
    MatInfo info = {0};
    bool stored = false;

    PetscFunctionBegin;
    PetscCall(rows_are_stored(source, &stored));
    if (stored)
        PetscCall(MatGetInfo(source, MAT_GLOBAL_SUM, &info));
    *entries = info.nz_used;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode compute_dense(struct factor *factor, Mat source)
{
    PetscFunctionBegin;
    PetscCall(sparse_factor_clear(&factor->sparse));
    PetscCall(dense_factor_compute(&factor->dense, source, &factor->request, &factor->outcome));
    factor->kind = DENSE_FACTOR;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Hoist's last resort is MUMPS on one core, which a program's own package on several outruns. */
static PetscErrorCode prefer_reserve_to_host(Mat source, struct request *request)
{
    hoist_binding binding = {.size = sizeof binding};
    hoist_context *context;
    int ranks;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(source), &context));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_context_get_binding(context, &binding)));
    PetscCallMPI(MPI_Comm_size(comm_of(source), &ranks));
    if (ranks > 1 && strcmp(binding.backend, "cuda") == 0 &&
        strcmp(request->direct_solver, "auto") == 0)
        snprintf(request->direct_solver, WORD_SIZE, "cudss");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode compute_sparse(struct factor *factor, Mat source)
{
    struct request request = factor->request;

    PetscFunctionBegin;
    factor->tolerates = factor->tolerates && strcmp(request.singular, "auto") == 0;
    if (factor->tolerates)
        snprintf(request.singular, WORD_SIZE, "solve");
    if (factor->hand_over)
        PetscCall(prefer_reserve_to_host(source, &request));
    PetscCall(dense_factor_clear(&factor->dense));
    PetscCall(sparse_factor_compute(&factor->sparse, source, &request, &factor->outcome));
    factor->kind = SPARSE_FACTOR;
    if (factor->outcome.status != HOIST_ERROR_UNSUPPORTED || factor->has_reserve ||
        strcmp(request.direct_solver, "auto") != 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    snprintf(factor->no_library, sizeof factor->no_library,
             "A sparse one would be smaller, but %.450s", factor->outcome.cause);
    factor->dense.store.advice = factor->no_library;
    PetscCall(compute_dense(factor, source));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the sparse factor can solve with a singular matrix, so it gets any of a sparse type that is
 * said or found to be one. */
static PetscErrorCode compute(struct factor *factor, Mat source)
{
    const double order = (double)source->rmap->N;
    bool dense = false;

    PetscFunctionBegin;
    PetscCall(is_dense(source, &dense));
    PetscCall(count_entries(source, &factor->source_entries));
    const bool only_dense = dense || *factor->no_library;
    const bool full = order >= LEAST_DENSE_ORDER && !source->nullsp && !source->transnullsp &&
                      DENSE_SHARE * factor->source_entries >= order * order &&
                      strcmp(factor->request.singular, "solve") != 0 &&
                      strcmp(factor->request.direct_solver, "auto") == 0;
    if (only_dense || full)
        PetscCall(compute_dense(factor, source));
    if (!only_dense && (!full || factor->outcome.status == HOIST_ERROR_ZERO_PIVOT))
        PetscCall(compute_sparse(factor, source));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Most programs never look at a factor's error, or at the KSP's reason. */
static PetscErrorCode announce(Mat matrix, bool *announced, const char *subject, const char *cause,
                               const char *advice)
{
    PetscFunctionBegin;
    PetscCall(PetscInfo(matrix, "Hoist: %s\n", cause));
    if (!*announced)
        PetscCall(PetscFPrintf(comm_of(matrix), PETSC_STDERR,
                               "hoist: the factorization with %s%s %s: %s.%s This is said once.\n",
                               *prefix_of(matrix) ? "the prefix " : "no prefix", prefix_of(matrix),
                               subject, cause, advice));
    *announced = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static bool announced_singularity;

static PetscErrorCode announce_singularity(Mat matrix, Mat source, const struct factor *factor)
{
    const hoist_direct_info info = sparse_factor_info(&factor->sparse);

    PetscFunctionBegin;
    if (*info.singularity && !source->nullsp && !source->transnullsp &&
        strcmp(factor->request.singular, "auto") == 0)
        PetscCall(announce(matrix, &announced_singularity, "has a singular matrix",
                           info.singularity,
                           " Hoist solves only the systems that have a solution, unless the null "
                           "space is attached or -hoist_singular solve is given."));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* NaN counts as a zero pivot too, the only error after which PCSetUp will factor new values. */
PetscErrorCode factor_report(Mat matrix, const struct outcome *outcome)
{
    static bool announced_nan;
    const bool singular = outcome->status == HOIST_ERROR_ZERO_PIVOT;
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(factor_find(matrix, &factor));
    if (singular ? factor->has_reserve : outcome->status != HOIST_ERROR_NOT_FINITE)
        PetscCall(raise_status(comm_of(matrix), outcome->status, outcome->cause));
    matrix->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
    matrix->factorerror_zeropivot_row = (PetscInt)outcome->row;
    matrix->factorerror_zeropivot_value = 0;
    PetscCheck(!factor->raises, comm_of(matrix),
               factor->request.cholesky ? PETSC_ERR_MAT_CH_ZRPVT : PETSC_ERR_MAT_LU_ZRPVT,
               "Hoist: %s", outcome->cause);
    PetscCall(announce(matrix, singular ? &announced_singularity : &announced_nan, "has failed",
                       outcome->cause, ""));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode factor_values(Mat matrix, Mat source, const MatFactorInfo *info)
{
    const double begun = MPI_Wtime();
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(factor_find(matrix, &factor));
    factor->kind = NOT_FACTORED;
    factor->unsolved = false;
    factor->raises = source->erroriffailure;
    matrix->factorerrortype = MAT_FACTOR_NOERROR;
    PetscCall(check_source(source));
    PetscCall(read_request(matrix, source, info, factor));
    PetscCall(compute(factor, source));
    matrix->assembled = PETSC_TRUE;
    if (factor->outcome.status == HOIST_ERROR_NOT_FINITE)
        snprintf(factor->outcome.cause, CAUSE_SIZE, "the matrix holds NaN or infinity");
    if (factor->outcome.status != HOIST_OK)
        PetscCall(factor_report(matrix, &factor->outcome));
    else
        PetscCall(announce_singularity(matrix, source, factor));
    record_served("MatFactorNumeric", source->rmap->N, begun);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Hoist's analysis reads the values too, so the symbolic phase has nothing to do. */
static PetscErrorCode prepare_lu(Mat matrix, Mat source, IS rows, IS columns,
                                 const MatFactorInfo *info)
{
    (void)matrix, (void)source, (void)rows, (void)columns, (void)info;
    return PETSC_SUCCESS;
}

static PetscErrorCode prepare_cholesky(Mat matrix, Mat source, IS order, const MatFactorInfo *info)
{
    return prepare_lu(matrix, source, order, order, info);
}

static void ask_inertia(const struct sparse_factor *sparse, struct inertia *inertia,
                        struct outcome *outcome)
{
    if (outcome->status == HOIST_OK)
        note_outcome(outcome, hoist_direct_get_inertia(sparse->direct, &inertia->negative,
                                                       &inertia->zero, &inertia->positive));
}

/* A matrix that was refused for its pattern has an inertia all the same. And a factor that lets x
 * grow gives the zero eigenvalues a sign, so they too are counted with singular=solve. */
static PetscErrorCode count_sparse_signs(Mat matrix, struct factor *factor, bool counts_zeros,
                                         struct inertia *inertia)
{
    struct sparse_factor *sparse = &factor->sparse;
    struct outcome outcome = {.status = HOIST_OK};

    PetscFunctionBegin;
    if (factor->outcome.status == HOIST_ERROR_ZERO_PIVOT)
        PetscCall(sparse_factor_redo(sparse, matrix, "solve", &outcome));
    ask_inertia(sparse, inertia, &outcome);
    if (outcome.status == HOIST_OK && counts_zeros && sparse_factor_info(sparse).nullity > 0 &&
        strcmp(sparse->request.singular, "invert") == 0) {
        PetscCall(sparse_factor_redo(sparse, matrix, "solve", &outcome));
        ask_inertia(sparse, inertia, &outcome);
        PetscCall(sparse_factor_redo(sparse, matrix, "invert", &factor->outcome));
    }
    if (outcome.status != HOIST_OK)
        PetscCall(raise_status(comm_of(matrix), outcome.status, outcome.cause));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_inertia(Mat matrix, PetscInt *negative, PetscInt *zero,
                                  PetscInt *positive)
{
    struct inertia inertia = {0};
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(factor_find(matrix, &factor));
    const hoist_status status = factor->outcome.status;
    PetscCheck(
        factor->kind != NOT_FACTORED && (status == HOIST_OK || status == HOIST_ERROR_ZERO_PIVOT),
        comm_of(matrix), PETSC_ERR_ARG_WRONGSTATE,
        "Hoist has no inertia, because the factorization has failed: %s", factor->outcome.cause);
    if (factor->kind == DENSE_FACTOR)
        PetscCall(dense_factor_inertia(&factor->dense, matrix, &inertia));
    else
        PetscCall(count_sparse_signs(matrix, factor, zero || positive, &inertia));
    if (negative)
        *negative = (PetscInt)inertia.negative;
    if (zero)
        *zero = (PetscInt)inertia.zero;
    if (positive)
        *positive = (PetscInt)inertia.positive;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank is charged with its rows' share of the entries, wherever they are kept. */
static PetscErrorCode get_info(Mat matrix, MatInfoType type, MatInfo *info)
{
    const double order = (double)matrix->rmap->N;
    double rows = type == MAT_GLOBAL_SUM ? order : (double)matrix->rmap->n;
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(factor_find(matrix, &factor));
    if (type == MAT_GLOBAL_MAX)
        PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rows, 1, MPI_DOUBLE, MPI_MAX, comm_of(matrix)));
    double used = (double)sparse_factor_info(&factor->sparse).entries, allocated = used;
    if (factor->kind == DENSE_FACTOR) {
        allocated = order * order;
        used = factor->dense.is_lu ? allocated : order * (order + 1) / 2;
    }
    const double fill = factor->source_entries > 0 ? used / factor->source_entries : 0;
    *info = (MatInfo){.block_size = 1,
                      .nz_allocated = allocated * rows / fmax(order, 1),
                      .nz_used = used * rows / fmax(order, 1),
                      .fill_ratio_given = fill,
                      .fill_ratio_needed = fill};
    info->nz_unneeded = info->nz_allocated - info->nz_used;
    info->memory = info->nz_allocated * sizeof(PetscScalar);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view_sparse(const struct sparse_factor *sparse, PetscViewer viewer)
{
    const hoist_direct_info info = sparse_factor_info(sparse);

    PetscFunctionBegin;
    if (!*info.solver)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  Hoist's sparse %s factor, by %s, %s, owners: %d, analyses: %" PRId64 "\n",
        info.hermitian ? "LDL" : "LU", info.solver,
        info.in_host_memory ? "in host memory" : "on the devices", info.owners, info.analyses));
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "  last solve: refinements %" PRId64 ", backward error %.1e\n",
                                     info.refinements, info.backward_error));
    if (*info.singularity)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  singular: %s\n", info.singularity));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view(Mat matrix, PetscViewer viewer)
{
    struct factor *factor;
    PetscBool ascii;

    PetscFunctionBegin;
    PetscCall(factor_find(matrix, &factor));
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (!ascii || factor->kind == NOT_FACTORED)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (factor->kind == SPARSE_FACTOR)
        PetscCall(view_sparse(&factor->sparse, viewer));
    else
        PetscCall(PetscViewerASCIIPrintf(
            viewer, "  Hoist's dense %s factor, %s\n", factor->dense.is_lu ? "LU" : "Cholesky",
            factor->dense.store.host_rows ? "streamed from host memory" : "on the devices"));
    if (*factor->no_library)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  %s\n", factor->no_library));
    if (factor->outcome.status != HOIST_OK)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  failed: %s\n", factor->outcome.cause));
    PetscCall(view_teams(comm_of(matrix), viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy_factor(container_argument argument)
{
    struct factor *factor = container_contents(argument);

    PetscFunctionBegin;
    PetscCall(sparse_factor_clear(&factor->sparse));
    PetscCall(dense_factor_clear(&factor->dense));
    PetscCall(PetscFree(factor));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_attach(Mat matrix, struct factor **factor)
{
    PetscFunctionBegin;
    PetscCall(PetscNew(factor));
    PetscCall(attach_data((PetscObject)matrix, KEY, *factor, destroy_factor));
    PetscCall(mumps_calls_attach(matrix));
    matrix->ops->lufactorsymbolic = prepare_lu;
    matrix->ops->choleskyfactorsymbolic = prepare_cholesky;
    matrix->ops->lufactornumeric = factor_values;
    matrix->ops->choleskyfactornumeric = factor_values;
    matrix->ops->getinertia = get_inertia;
    matrix->ops->getinfo = get_info;
    matrix->ops->view = view;
    factor_set_solves(matrix);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_detach(Mat matrix)
{
    return PetscObjectCompose((PetscObject)matrix, KEY, NULL);
}
