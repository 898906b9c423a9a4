/* Brings the operator, the preconditioner and the options up to date before a solve. The solver
 * lives from one solve to the next, with its work space on the device. */
#include "ksp/ksp.h"

#include "common/contexts.h"
#include "mat/rows.h"
#include "pc/pc.h"

#include <locale.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

PetscErrorCode ksp_find_pc_route(KSP ksp, enum pc_route *route)
{
    PetscBool hoist, none;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, TYPE_NAME, &hoist));
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PCNONE, &none));
    *route = hoist ? PC_ON_DEVICE : none ? PC_IS_IDENTITY : PC_BY_CALLBACK;
    PetscFunctionReturn(PETSC_SUCCESS);
}

bool ksp_test_decides(KSP ksp)
{
    if (((const struct ksp_data *)ksp->data)->role.exact)
        return false;
    if (ksp->normtype_set != KSP_NORM_DEFAULT || ksp->converged != KSPConvergedDefault)
        return true;
#if PETSC_VERSION_GE(3, 20, 0)
    if (ksp->min_it > 0)
        return true;
#endif
    const KSPConvergedDefaultCtx *test = ksp->cnvP;
    return test->initialrtol || test->mininitialrtol || test->convmaxits || ksp->chknorm >= 0;
}

bool ksp_only_counts(KSP ksp)
{
    return ksp->normtype_set == KSP_NORM_NONE &&
           (ksp->converged == KSPConvergedSkip || ksp->converged == KSPConvergedDefault);
}

PetscErrorCode ksp_drop_solver(KSP ksp)
{
    struct ksp_data *data = ksp->data;
    hoist_solver *solver = data->solver;
    hoist_preconditioner *preconditioner = data->callback_preconditioner;

    PetscFunctionBegin;
    data->solver = NULL;
    data->callback_preconditioner = NULL;
    data->serial = 0;
    data->attached = NULL;
    data->monitored = false;
    PetscCall(PetscFree(data->solver_options));
    PetscCall(check_status(comm_of(ksp), hoist_solver_destroy(solver)));
    PetscCall(check_status(comm_of(ksp), hoist_preconditioner_destroy(preconditioner)));
    PetscCall(device_matrix_clear(&data->callback_operator));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* What Hoist has learnt about an operator by calling it may not hold for the next one. */
static PetscErrorCode callback_is_reusable(KSP ksp, Mat matrix, bool *reusable)
{
    const struct ksp_data *data = ksp->data;
    PetscObjectId id;
    PetscObjectState state;

    PetscFunctionBegin;
    PetscCall(PetscObjectGetId((PetscObject)matrix, &id));
    PetscCall(PetscObjectStateGet((PetscObject)matrix, &state));
    *reusable =
        data->callback_operator.matrix && id == data->operator_id && state == data->operator_state;
    PetscCall(reduce_and(comm_of(ksp), reusable));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_drop_stale_solver(KSP ksp)
{
    const struct ksp_data *data = ksp->data;
    bool stored, reusable;
    Mat matrix;

    PetscFunctionBegin;
    if (!data->solver && !data->callback_operator.matrix)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(KSPGetOperators(ksp, &matrix, NULL));
    PetscCall(rows_are_stored(matrix, &stored));
    if (stored)
        PetscCall(mirror_is_reusable(matrix, data->serial, &reusable));
    else
        PetscCall(callback_is_reusable(ksp, matrix, &reusable));
    if (!reusable)
        PetscCall(ksp_drop_solver(ksp));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_callback_operator(KSP ksp, Mat matrix)
{
    struct ksp_data *data = ksp->data;
    hoist_context *context;
    hoist_matrix *created;
    PetscInt rows;

    PetscFunctionBegin;
    PetscCall(check_square(matrix));
    PetscCall(context_of(comm_of(ksp), &context));
    PetscCall(MatGetLocalSize(matrix, &rows, NULL));
    PetscCall(PetscObjectGetId((PetscObject)matrix, &data->operator_id));
    PetscCall(PetscObjectStateGet((PetscObject)matrix, &data->operator_state));
    PetscCall(
        check_status(comm_of(ksp), hoist_matrix_create_callback(context, SCALAR_TYPE, rows,
                                                                ksp_call_operator, ksp, &created)));
    device_matrix_adopt(&data->callback_operator, created);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* *copy is NULL if the operator has an entry that is not finite. */
static PetscErrorCode update_operator(KSP ksp, Mat matrix, bool lazily, struct device_matrix **copy)
{
    struct ksp_data *data = ksp->data;
    bool stored;

    PetscFunctionBegin;
    PetscCall(rows_are_stored(matrix, &stored));
    if (stored) {
        PetscCall(lazily ? mirror_update_lazily(matrix, copy) : mirror_update(matrix, copy));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    if (!data->callback_operator.matrix)
        PetscCall(create_callback_operator(ksp, matrix));
    *copy = &data->callback_operator;
    PetscCall(device_matrix_set_null_spaces(*copy, matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *norm_name(KSP ksp)
{
    if (!ksp_test_decides(ksp))
        return "auto";
    switch (ksp->normtype) {
    case KSP_NORM_NONE:
        return "none";
    case KSP_NORM_PRECONDITIONED:
        return "preconditioned";
    case KSP_NORM_NATURAL:
        return "natural";
    default:
        return "unpreconditioned";
    }
}

struct limits {
    double rtol, atol, dtol;
    PetscInt iterations;
    const char *patience;
};

/* A factorization costs about as much as a thousand of Hoist's iterations. An iterative solver in
 * reserve may be no better than Hoist's, so it is waited for longer. */
static struct limits choose_limits(KSP ksp)
{
    const struct role role = ((const struct ksp_data *)ksp->data)->role;
    if (role.exact)
        return (struct limits){0, 0, 1e8, 10000, role.has_reserve ? "patience=1000" : ""};
    return (struct limits){ksp->rtol, PetscMax(ksp->abstol, 0), ksp->divtol, ksp->max_it,
                           role.has_reserve ? "patience=5000" : ""};
}

/* The solver's own preconditioner is none, unless it builds the PC's. The caller frees *options. */
static PetscErrorCode write_options(KSP ksp, char **options)
{
    const struct ksp_data *data = ksp->data;
    const char *given = data->settings.words ? data->settings.words : "";
    const char *of_pc = data->builds_pc ? pc_options(ksp->pc) : "preconditioner=none";
    const size_t size = 512 + strlen(given) + strlen(of_pc);
    const struct limits limits = choose_limits(ksp);
    char restart[48] = "";

    PetscFunctionBegin;
    if (data->restart > 0)
        snprintf(restart, sizeof restart, "restart=%" PetscInt_FMT, data->restart);
    PetscCall(PetscMalloc1(size, options));
    /* The program's locale may write a decimal comma. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), programs = uselocale(plain);
    snprintf(*options, size,
             "%s rtol=%.17g atol=%.17g dtol=%.17g max_iterations=%" PetscInt_FMT
             " norm=%s guess=%s %s %s %s",
             of_pc, limits.rtol, limits.atol, limits.dtol, limits.iterations, norm_name(ksp),
             ksp->guess_zero ? "zero" : "given", limits.patience, restart, given);
    uselocale(programs);
    freelocale(plain);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode update_solver(KSP ksp, const struct device_matrix *copy, bool builds_pc)
{
    struct ksp_data *data = ksp->data;
    hoist_status status = HOIST_OK;
    char *options;

    PetscFunctionBegin;
    if (data->solver && (data->serial != copy->serial || data->builds_pc != builds_pc))
        PetscCall(ksp_drop_solver(ksp));
    data->builds_pc = builds_pc;
    PetscCall(write_options(ksp, &options));
    if (!data->solver)
        status = hoist_solver_create(copy->matrix, options, &data->solver);
    else if (!data->solver_options || strcmp(options, data->solver_options) != 0)
        status = hoist_solver_set_options(data->solver, options);
    PetscCall(PetscFree(data->solver_options));
    if (status == HOIST_OK)
        data->solver_options = options;
    else
        PetscCall(PetscFree(options));
    PetscCall(check_status(comm_of(ksp), status));
    data->serial = copy->serial;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A monitor stops the device at each iteration, so there is one only if PETSc needs it. Programs
 * may set monitors on some ranks alone. */
static PetscErrorCode update_monitor(KSP ksp)
{
    struct ksp_data *data = ksp->data;
    const bool decides = ksp_test_decides(ksp) && !ksp_only_counts(ksp);

    PetscFunctionBegin;
    int needed = decides || ksp->numbermonitors > 0 || ksp->res_hist || ksp->err_hist;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &needed, 1, MPI_INT, MPI_LOR, comm_of(ksp)));
    if (needed || data->monitored)
        PetscCall(check_status(
            comm_of(ksp), hoist_solver_set_monitor(data->solver, needed ? ksp_call_monitors : NULL,
                                                   ksp, decides)));
    data->monitored = needed;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_preconditioner(KSP ksp, enum pc_route route, hoist_matrix *matrix,
                                          hoist_preconditioner **preconditioner)
{
    struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    if (route == PC_BY_CALLBACK && !data->callback_preconditioner)
        PetscCall(check_status(
            comm_of(ksp), hoist_preconditioner_create_callback(matrix, ksp_call_pc, ksp,
                                                               &data->callback_preconditioner)));
    *preconditioner = route == PC_ON_DEVICE     ? pc_preconditioner(ksp->pc)
                      : route == PC_BY_CALLBACK ? data->callback_preconditioner
                                                : NULL;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_attach_preconditioner(KSP ksp, hoist_preconditioner *preconditioner)
{
    struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    if (preconditioner != data->attached)
        PetscCall(check_status(comm_of(ksp),
                               hoist_solver_set_preconditioner(data->solver, preconditioner)));
    data->attached = preconditioner;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_set_up(KSP ksp)
{
    PetscFunctionBegin;
    PetscCall(ksp_attach_preconditioner(ksp, NULL));
    PetscCall(ksp_drop_stale_solver(ksp));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc sets a PC up again only for the changes that its states show. */
static PetscErrorCode follow_unseen_change(KSP ksp, const struct device_matrix *copy)
{
    PetscFunctionBegin;
    if (ksp->pc->reusepreconditioner || !pc_is_outdated(ksp->pc, copy))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(ksp_attach_preconditioner(ksp, NULL));
    PetscCall(pc_postpone(ksp->pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* *builds_pc says that the solver will build what the PC has postponed. It does so once; for a
 * second solve the PC takes that over, and lends it back. */
static PetscErrorCode update_pc(KSP ksp, bool for_task, struct device_matrix **copy,
                                bool *builds_pc)
{
    const struct ksp_data *data = ksp->data;
    Mat matrix, approximation;

    PetscFunctionBegin;
    PetscCall(KSPGetOperators(ksp, &matrix, &approximation));
    const bool shares_matrix = matrix == approximation && *copy != &data->callback_operator;
    if (shares_matrix)
        PetscCall(follow_unseen_change(ksp, *copy));
    *builds_pc = for_task && shares_matrix && pc_is_postponed(ksp->pc) && !pc_is_delegated(ksp->pc);
    if (*builds_pc)
        PetscCall(pc_send_structure(ksp->pc, *copy));
    else
        PetscCall(pc_finish_postponed(ksp->pc, data->builds_pc ? data->solver : NULL));
    /* The PC's audit may have found that the matrix is not finite after all. */
    if (shares_matrix && !*builds_pc && !pc_preconditioner(ksp->pc))
        PetscCall(update_operator(ksp, matrix, false, copy));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode prepare_by_states(KSP ksp, bool for_task, struct preparation *prepared)
{
    const struct ksp_data *data = ksp->data;
    hoist_preconditioner *preconditioner = NULL;
    struct device_matrix *copy;
    bool builds_pc = false;
    enum pc_route route;
    PetscObjectState state;
    Mat matrix, approximation;

    PetscFunctionBegin;
    *prepared = (struct preparation){.obstacle = OPERATOR_NOT_FINITE};
    PetscCall(ksp_drop_stale_solver(ksp));
    PetscCall(KSPGetOperators(ksp, &matrix, &approximation));
    PetscCall(PetscObjectStateGet((PetscObject)approximation, &state));
    if (state != pc_matrix_state(ksp->pc) && !ksp->pc->reusepreconditioner)
        PetscCall(ksp_attach_preconditioner(ksp, NULL));
    /* Older releases leave the set-up for a changed matrix to the first PCApply. */
    PetscCall(PCSetUp(ksp->pc));
    PetscCall(update_operator(ksp, matrix, for_task && data->async.spare_cores, &copy));
    PetscCall(ksp_find_pc_route(ksp, &route));
    if (copy && route == PC_ON_DEVICE)
        PetscCall(update_pc(ksp, for_task, &copy, &builds_pc));
    if (!copy)
        PetscFunctionReturn(PETSC_SUCCESS);
    prepared->obstacle = PC_HAS_FAILED;
    if (route == PC_ON_DEVICE && !builds_pc && !pc_preconditioner(ksp->pc))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(update_solver(ksp, copy, builds_pc));
    PetscCall(update_monitor(ksp));
    PetscCall(find_preconditioner(ksp, route, copy->matrix, &preconditioner));
    PetscCall(ksp_attach_preconditioner(ksp, preconditioner));
    prepared->obstacle = NO_OBSTACLE;
    prepared->calls_back =
        data->monitored || route == PC_BY_CALLBACK || copy == &data->callback_operator;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_prepare(KSP ksp, enum attempt attempt, struct preparation *prepared)
{
    bool stored;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(KSPGetOperators(ksp, &matrix, NULL));
    PetscCall(rows_are_stored(matrix, &stored));
    for (int pass = 0; pass == 0 || (pass == 1 && prepared->audit.stale); pass++) {
        PetscCall(prepare_by_states(ksp, attempt == TASK, prepared));
        const bool overlaps =
            attempt == FIRST_ATTEMPT && prepared->obstacle == NO_OBSTACLE && !prepared->calls_back;
        if (stored)
            PetscCall(audit_begin(matrix, overlaps, &prepared->audit));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}
