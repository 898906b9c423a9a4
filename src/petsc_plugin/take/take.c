/* Decides, before each call on a KSP, whether Hoist replaces it, or its factorization, or
 * nothing. */
#include "take/take.h"

#include "common/nesting.h"
#include "ksp/ksp.h"
#include "take/idle_pc.h"
#include "take/intent.h"
#include "take/obstacle.h"
#include "take/pc_override.h"
#include "take/reserve.h"

#include <petsc/private/pcimpl.h>
#include <petscdm.h>
#include <string.h>
#include <strings.h>

static char *requested;

PetscErrorCode take_set_request(const char *prefixes)
{
    PetscFunctionBegin;
    PetscCall(PetscStrallocpy(prefixes, &requested));
    if (requested)
        PetscCall(idle_pc_prepare());
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode take_clear_request(void)
{
    PetscFunctionBegin;
    PetscCall(PetscFree(requested));
    PetscCall(reserve_forget_all());
    PetscFunctionReturn(PETSC_SUCCESS);
}

bool take_is_requested(void)
{
    return requested != NULL;
}

/* As in PETSc's options, case does not matter. The prefix's last underscore may be left out, and a
 * star at the word's end stands for any rest. */
static bool word_names(const char *word, size_t length, const char *prefix)
{
    if (length > 0 && word[length - 1] == '*')
        return strncasecmp(word, prefix, length - 1) == 0;
    return strncmp(word, "all,", length + 1) == 0 ||
           (strncasecmp(word, prefix, length) == 0 &&
            (prefix[length] == '\0' || strcmp(prefix + length, "_") == 0));
}

static bool is_named(const char *prefix)
{
    const char *word = requested;
    for (const char *comma = strchr(word, ','); comma; comma = strchr(word, ',')) {
        if (word_names(word, (size_t)(comma - word), prefix))
            return true;
        word = comma + 1;
    }
    return false;
}

static PetscErrorCode has_chosen_hoist(KSP ksp, PC pc, bool *chosen)
{
    PetscBool krylov, direct;
    MatSolverType package = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp, TYPE_NAME, &krylov));
    PetscCall(PetscObjectTypeCompareAny((PetscObject)pc, &direct, PCLU, PCCHOLESKY, ""));
    if (direct)
        PetscCall(PCFactorGetMatSolverType(pc, &package));
    *chosen = krylov || (package && strcmp(package, TYPE_NAME) == 0);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Preonly needs no tolerance. But it applies the inverse of the second matrix, or of
 * one that is being reused, and in a preconditioned eigensolver it need not even do that. */
static PetscErrorCode is_rough_on_purpose(KSP ksp, bool *rough)
{
    struct intent intent;

    PetscFunctionBegin;
    PetscCall(find_intent(ksp, &intent));
    if (intent.preonly)
        *rough = ksp->pc->mat != ksp->pc->pmat || ksp->pc->reusepreconditioner ||
                 only_preconditions_eigensolver(ksp);
    else
        *rough = ksp_only_counts(ksp);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A KSP without matrices gets them from its DM during the set-up, or else is PETSc's to refuse. */
static PetscErrorCode judge_problem(KSP ksp, enum obstacle *obstacle)
{
    PetscBool special, least_squares;
    bool rough = false, held = false;
    PC pc = ksp->pc;

    PetscFunctionBegin;
    *obstacle = NOT_ASKED;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &special, KSPLSQR, KSPCGLS, KSPNASH,
                                        KSPSTCG, KSPGLTR, KSPQCG, KSPFETIDP, KSPTSIRM, ""));
    PetscCall(PetscObjectTypeCompareAny((PetscObject)pc, &least_squares, PCSVD, PCQR, ""));
    PetscCall(is_rough_on_purpose(ksp, &rough));
    PetscCall(idle_pc_factor_is_held(pc, &held));
    if (special || least_squares)
        *obstacle = OTHER_PROBLEM;
    else if (ksp->calc_sings || ksp->calc_ritz)
        *obstacle = WANTS_SPECTRUM;
    else if (rough)
        *obstacle = ROUGH_ON_PURPOSE;
    else if (held)
        *obstacle = HOLDS_FACTOR;
    else if (pc->mat && pc->pmat)
        PetscCall(obstacle_in_matrices(pc, obstacle));
    else if (ksp->dmActive)
        *obstacle = NONE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_order(KSP ksp, PetscInt *order)
{
    Vec model;

    PetscFunctionBegin;
    if (ksp->pc->mat) {
        PetscCall(MatGetSize(ksp->pc->mat, order, NULL));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(DMGetGlobalVector(ksp->dm, &model));
    PetscCall(VecGetSize(model, order));
    PetscCall(DMRestoreGlobalVector(ksp->dm, &model));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode judge_gain(KSP ksp, enum obstacle *obstacle)
{
    PetscInt order;

    PetscFunctionBegin;
    PetscCall(find_order(ksp, &order));
    PetscCall(obstacle_to_gain((PetscObject)ksp, order, obstacle));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A factorization is replaced where it stands, and the KSP around it stays as it is. */
static PetscErrorCode find_obstacle(KSP ksp, enum obstacle *obstacle)
{
    bool chosen = false, factors = false;
    PC pc;

    PetscFunctionBegin;
    *obstacle = NOT_ASKED;
    if (!is_named(prefix_of(ksp)))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(has_chosen_hoist(ksp, pc, &chosen));
    if (chosen)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(intends_factorization(pc, &factors));
    PetscCall(factors ? pc_override_install(pc) : judge_problem(ksp, obstacle));
    if (*obstacle == NONE || (factors && (pc->mat || ksp->dmActive)))
        PetscCall(judge_gain(ksp, obstacle));
    if (factors && *obstacle == NONE)
        *obstacle = NOT_ASKED;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode take_begin(KSP ksp, enum purpose purpose, bool nested, void **token,
                          const char **remark)
{
    enum obstacle obstacle = NOT_ASKED;
    struct ksp_override *override;

    PetscFunctionBegin;
    PetscCall(ksp_override_find(ksp, &override));
    if (override && ksp_override_is_active(override)) {
        if (purpose == FOR_VIEW && ksp_override_show_reserve(override))
            *token = override;
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    /* The program has changed the KSP's type, or something else that it was set up for. */
    if (override && ksp->setupstage == KSP_SETUP_NEW)
        PetscCall(ksp_override_remove(ksp, &override));
    if (purpose == FOR_VIEW && !(override && ksp_override_has_solved(override)))
        PetscFunctionReturn(PETSC_SUCCESS);
    if (purpose == FOR_VIEW)
        obstacle = NONE;
    else if (!nested)
        PetscCall(find_obstacle(ksp, &obstacle));
    if (obstacle != NONE) {
        *remark = obstacle_remark(obstacle);
        PetscCall(ksp_override_remove(ksp, &override));
        PetscCall(purpose == FOR_SOLVE ? obstacle_explain((PetscObject)ksp, obstacle)
                                       : PETSC_SUCCESS);
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    if (!override)
        PetscCall(ksp_override_create(ksp, &override));
    PetscCall(ksp_override_enter(override, purpose));
    *token = override;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode take_pc(PC pc, bool makes_factor)
{
    bool factors = false;

    PetscFunctionBegin;
    if (is_named(prefix_of(pc)))
        PetscCall(intends_factorization(pc, &factors));
    if (factors)
        PetscCall(pc_override_install(pc));
    if (factors && makes_factor)
        PetscCall(pc_override_supply_package(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode take_end(void *token, bool failed)
{
    PC idle;

    PetscFunctionBegin;
    PetscCall(ksp_override_leave(token, &idle));
    if (idle && !failed)
        PetscCall(idle_pc_defer(idle));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode take_forget(KSP ksp)
{
    struct ksp_override *override;

    PetscFunctionBegin;
    PetscCall(ksp_override_find(ksp, &override));
    if (!override || ksp_override_is_active(override))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(ksp_override_remove(ksp, &override));
    if (ksp->pc)
        PetscCall(idle_pc_forget(ksp->pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}
