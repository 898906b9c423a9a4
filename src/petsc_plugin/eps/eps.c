/* The EPS type's operations apart from the solve: creation, options, set-up, view and
 * destruction. */
#include "eps/eps.h"

#include "common/contexts.h"
#include "common/settings.h"
#include "common/view.h"
#include "eps/pairs.h"
#include "eps/transform.h"

#include <inttypes.h>

/* SLEPc's default problem type is non-Hermitian, so those types pass here, and the solve tests the
 * matrices. */
static PetscErrorCode check_problem_type(EPS eps)
{
    const EPSProblemType type = eps->problem_type;

    PetscFunctionBegin;
    PetscCheck(type == EPS_HEP || type == EPS_GHEP || type == EPS_NHEP || type == EPS_GNHEP ||
                   type == EPS_PGNHEP || type == EPS_GHIEP,
               comm_of(eps), PETSC_ERR_SUP,
               "Hoist solves Hermitian eigenproblems, not structured non-Hermitian ones. Use "
               "-eps_type krylovschur");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode eps_set_up(EPS eps)
{
    struct eps_data *data = eps->data;

    PetscFunctionBegin;
    PetscCall(check_problem_type(eps));
    EPSCheckUnsupported(eps, EPS_FEATURE_ARBITRARY | EPS_FEATURE_TWOSIDED);
    /* EPSSetUp would go on to balance a problem of a non-Hermitian type. */
    EPSCheckUnsupportedCondition(eps, EPS_FEATURE_BALANCE, !eps->ishermitian, "");
    EPSCheckIgnored(eps, EPS_FEATURE_EXTRACTION);
    PetscCall(settings_reject_unknown((PetscObject)eps));
    PetscCall(transform_bypass(eps));
    data->disabled_purification = data->disabled_purification || eps->purify;
    PetscCall(deflation_take(&data->deflation, eps));
    PetscCall(EPSSetInitialSpace(eps, 0, NULL));
    if (eps->max_it == SLEPC_UNSET) {
        eps->max_it = 1;
        data->set_max_it = true;
    }
    if (!choice_is_open_ended(eps))
        eps->nev = PetscMax(eps->nev, 1);
    PetscCall(pairs_allocate(eps, choice_is_open_ended(eps) ? 1 : eps->nev));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The options that concern an eigensolve are the context's, which lists them for -help. */
static PetscErrorCode eps_set_from_options(EPS eps, option_items PetscOptionsObject)
{
    PetscFunctionBegin;
    (void)PetscOptionsObject;
    PetscCall(settings_reject_unknown((PetscObject)eps));
    PetscCall(context_prepare(comm_of(eps)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view_report(const struct report *report, PetscViewer viewer)
{
    PetscFunctionBegin;
    PetscCall(PetscViewerASCIIPrintf(viewer, "  method: %s\n",
                                     report->sparse             ? "sparse shift-and-invert"
                                     : report->result.two_stage ? "two-stage"
                                                                : "vendor"));
    if (report->sparse)
        PetscCall(PetscViewerASCIIPrintf(
            viewer, "  factorizations: %" PRId64 ", solves with a block: %" PRId64 "\n",
            report->modes.factorizations, report->modes.solves));
    if (report->shifts > 0)
        PetscCall(
            PetscViewerASCIIPrintf(viewer, "  inversions of A - sigma B: %d\n", report->shifts));
    if (report->deflated > 0)
        PetscCall(PetscViewerASCIIPrintf(
            viewer, "  dimension of the deflation space: %" PetscInt_FMT "\n", report->deflated));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode eps_view(EPS eps, PetscViewer viewer)
{
    const struct eps_data *data = eps->data;
    PetscBool ascii;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (!ascii)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscViewerASCIIPrintf(viewer, "  %sthe ST and its KSP are not used\n",
                                     !data->report.solved  ? ""
                                     : data->report.sparse ? "sparse solver; "
                                                           : "dense solver; "));
    if (data->report.solved)
        PetscCall(view_report(&data->report, viewer));
    PetscCall(view_teams(comm_of(eps), viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode eps_release(EPS eps)
{
    struct eps_data *data = eps->data;

    PetscFunctionBegin;
    PetscCall(pencil_clear(&data->pencil));
    PetscCall(sparse_clear(&data->sparse));
    PetscCall(choice_clear(&data->choice));
    PetscCall(deflation_clear(&data->deflation));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* EPSSetType leaves these settings to the next type, which would fail or go wrong with them. */
static PetscErrorCode eps_destroy(EPS eps)
{
    const struct eps_data *data = eps->data;

    PetscFunctionBegin;
    if (data->columns > 0 && eps->ncv == data->columns)
        eps->ncv = eps->mpd = SLEPC_UNSET;
    if (data->set_max_it && eps->max_it == 1)
        eps->max_it = SLEPC_UNSET;
    if (data->disabled_purification)
        eps->purify = PETSC_TRUE;
    eps->categ = EPS_CATEGORY_KRYLOV;
    PetscCall(eps_release(eps));
    PetscCall(PetscFree(eps->data));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_eps(EPS eps)
{
    struct eps_data *data;

    PetscFunctionBegin;
    PetscCall(PetscNew(&data));
    eps->data = data;
    eps->useds = PETSC_FALSE;
    eps->ops->setfromoptions = eps_set_from_options;
    eps->ops->setup = eps_set_up;
    eps->ops->setupsort = choice_set_comparison;
    eps->ops->solve = eps_solve;
    eps->ops->view = eps_view;
    eps->ops->reset = eps_release;
    eps->ops->destroy = eps_destroy;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode eps_register(void)
{
    PetscFunctionBegin;
    PetscCall(EPSRegister(TYPE_NAME, create_eps));
    PetscCall(pencil_register_event());
    PetscFunctionReturn(PETSC_SUCCESS);
}
