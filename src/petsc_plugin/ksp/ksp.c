/* The KSP type's constructor, options and view. */
#include "ksp/ksp.h"

#include "common/contexts.h"
#include "common/view.h"
#include "mat/rows.h"

void ksp_set_role(KSP ksp, struct role role)
{
    struct ksp_data *data = ksp->data;
    data->role = role;
}

static PetscErrorCode ksp_set_restart(KSP ksp, PetscInt restart)
{
    struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    PetscCheck(restart >= 1, comm_of(ksp), PETSC_ERR_ARG_OUTOFRANGE,
               "The restart length must be positive, not %" PetscInt_FMT, restart);
    data->restart = restart;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ksp_set_from_options(KSP ksp, option_items PetscOptionsObject)
{
    struct ksp_data *data = ksp->data;
    PetscInt restart = data->restart;
    PetscBool given;

    PetscFunctionBegin;
    PetscOptionsHeadBegin(PetscOptionsObject, "Hoist solver options");
    PetscCall(settings_read(&data->settings, HOIST_SCOPE_SOLVER, PetscOptionsObject));
    PetscCall(PetscOptionsInt("-ksp_gmres_restart",
                              "The same as -hoist_restart, which overrides it",
                              "KSPGMRESSetRestart", restart, &restart, &given));
    if (given)
        PetscCall(ksp_set_restart(ksp, restart));
    PetscCall(settings_reject_unknown((PetscObject)ksp));
    PetscCall(context_prepare(comm_of(ksp)));
    PetscOptionsHeadEnd();
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view_operator(KSP ksp, PetscViewer viewer)
{
    PetscBool given;
    Mat matrix;
    bool stored;

    PetscFunctionBegin;
    PetscCall(KSPGetOperatorsSet(ksp, &given, NULL));
    if (!given)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(KSPGetOperators(ksp, &matrix, NULL));
    PetscCall(rows_are_stored(matrix, &stored));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  operator: %s\n",
                                     stored ? "on the device"
                                            : "applied on the host by calling back into PETSc"));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ksp_view(KSP ksp, PetscViewer viewer)
{
    static const char *const routes[] = {
        [PC_ON_DEVICE] = "on the device",
        [PC_IS_IDENTITY] = "none",
        [PC_BY_CALLBACK] = "applied on the host by calling back into PETSc",
    };
    const struct ksp_data *data = ksp->data;
    const hoist_result *result = &data->result;
    enum pc_route route;
    PetscBool ascii;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (!ascii)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (result->reason != HOIST_ITERATING)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  method: %s, last solve: %s\n", result->krylov,
                                         hoist_reason_string(result->reason)));
    PetscCall(view_operator(ksp, viewer));
    PetscCall(ksp_find_pc_route(ksp, &route));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  preconditioner: %s\n", routes[route]));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  convergence: %s\n",
                                     data->role.exact ? "to the rounding floor, as a direct solve"
                                     : ksp_test_decides(ksp)
                                         ? "decided by the KSP's test and norm type"
                                         : "confirmed with the recomputed residual"));
    /* A PC of type hoist lists the same teams. */
    if (route != PC_ON_DEVICE)
        PetscCall(view_teams(comm_of(ksp), viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ksp_reset(KSP ksp)
{
    struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    hoist_status ignored;
    PetscCall(ksp_end_task(ksp, &ignored));
    data->async.begun = false;
    PetscCall(VecDestroy(&data->async.x));
    PetscCall(ksp_drop_solver(ksp));
    PetscCall(VecDestroy(&data->input));
    PetscCall(VecDestroy(&data->output));
    PetscCall(VecDestroy(&data->iterate));
    data->result = (hoist_result){0};
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode compose_methods(KSP ksp, bool present)
{
    PetscObject self = (PetscObject)ksp;

    PetscFunctionBegin;
    PetscCall(PetscObjectComposeFunction(self, "KSPGMRESSetRestart_C",
                                         (present ? ksp_set_restart : NULL)));
    PetscCall(
        PetscObjectComposeFunction(self, "HoistKSPSolveBegin_C", (present ? ksp_begin : NULL)));
    PetscCall(PetscObjectComposeFunction(self, "HoistKSPSolveTest_C", (present ? ksp_test : NULL)));
    PetscCall(PetscObjectComposeFunction(self, "HoistKSPSolveEnd_C", (present ? ksp_end : NULL)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ksp_destroy(KSP ksp)
{
    struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    PetscCall(ksp_reset(ksp));
    PetscCall(settings_clear(&data->settings));
    PetscCall(compose_methods(ksp, false));
    PetscCall(PetscFree(ksp->data));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Hoist picks the side that suits the method and the norm, so the side only limits the norms. */
static PetscErrorCode declare_norms(KSP ksp)
{
    PetscFunctionBegin;
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3));
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_RIGHT, 2));
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_PRECONDITIONED, PC_LEFT, 2));
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NATURAL, PC_LEFT, 2));
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1));
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_RIGHT, 1));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_ksp(KSP ksp)
{
    struct ksp_data *data;

    PetscFunctionBegin;
    PetscCall(PetscNew(&data));
    ksp->data = data;
    ksp->ops->setfromoptions = ksp_set_from_options;
    /* With a new operator this runs before the PC's set-up sends it to the device. */
    ksp->ops->setup = ksp_set_up;
    ksp->setupnewmatrix = PETSC_TRUE;
    ksp->ops->solve = ksp_solve;
    ksp->ops->matsolve = ksp_solve_columns;
    ksp->ops->buildsolution = ksp_build_solution;
    ksp->ops->buildresidual = KSPBuildResidualDefault;
    ksp->ops->view = ksp_view;
    ksp->ops->reset = ksp_reset;
    ksp->ops->destroy = ksp_destroy;
    PetscCall(declare_norms(ksp));
    PetscCall(compose_methods(ksp, true));
    PetscFunctionReturn(PETSC_SUCCESS);
}
