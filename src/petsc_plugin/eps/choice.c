/* Selects eigenvalues from those that Hoist has found: filters them by interval and region, sorts
 * them by the EPS's comparison, and cuts at nev or a threshold. */
#include "eps/choice.h"

#include <slepc/private/epsimpl.h>
#include <stdlib.h>

PetscErrorCode choice_set_comparison(EPS eps)
{
    SlepcSC order = eps->sc;

    PetscFunctionBegin;
    order->map = NULL;
    order->mapobj = NULL;
    if (eps->which == EPS_WHICH_USER) {
        PetscCheck(order->comparison, comm_of(eps), PETSC_ERR_ORDER,
                   "EPS_WHICH_USER needs a function from EPSSetEigenvalueComparison");
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    order->comparisonctx = &eps->target;
    switch (eps->which) {
    case EPS_LARGEST_MAGNITUDE:
        order->comparison = SlepcCompareLargestMagnitude;
        break;
    case EPS_SMALLEST_MAGNITUDE:
        order->comparison = SlepcCompareSmallestMagnitude;
        break;
    case EPS_LARGEST_REAL:
        order->comparison = SlepcCompareLargestReal;
        break;
    case EPS_SMALLEST_REAL:
    case EPS_ALL:
        order->comparison = SlepcCompareSmallestReal;
        break;
    case EPS_TARGET_MAGNITUDE:
    case EPS_TARGET_REAL:
        /* For real eigenvalues the two agree, and a target's imaginary part would only blur it. */
        order->comparison = SlepcCompareTargetReal;
        break;
    default:
        SETERRQ(comm_of(eps), PETSC_ERR_SUP,
                "Hoist solves Hermitian problems, whose eigenvalues are real, so it cannot choose "
                "them by their imaginary parts");
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

#if SLEPC_VERSION_GE(3, 23, 0)
static bool has_threshold(EPS eps)
{
    return eps->stop == EPS_STOP_THRESHOLD;
}

static bool is_past_threshold(EPS eps, PetscReal best, PetscReal value)
{
    const PetscReal bound = eps->threlative ? eps->thres * PetscAbsReal(best) : eps->thres;
    if (!has_threshold(eps))
        return false;
    if (eps->which == EPS_LARGEST_REAL || eps->which == EPS_SMALLEST_REAL)
        return eps->which == EPS_LARGEST_REAL ? value < bound : value > bound;
    const bool from_above =
        eps->which == EPS_LARGEST_MAGNITUDE || (eps->threlative && eps->thres < 1);
    return from_above ? PetscAbsReal(value) < bound : PetscAbsReal(value) > bound;
}
#else
static bool has_threshold(EPS eps)
{
    (void)eps;
    return false;
}

static bool is_past_threshold(EPS eps, PetscReal best, PetscReal value)
{
    (void)eps, (void)best, (void)value;
    return false;
}
#endif

bool choice_is_open_ended(EPS eps)
{
    return eps->which == EPS_ALL || (has_threshold(eps) && eps->nev < 1);
}

static PetscErrorCode is_eligible(EPS eps, PetscReal value, bool *eligible)
{
    PetscScalar real = value, imaginary = 0;
    PetscInt side = 1;
    PetscBool everywhere;

    PetscFunctionBegin;
    PetscCall(RGIsTrivial(eps->rg, &everywhere));
    if (!everywhere)
        PetscCall(RGCheckInside(eps->rg, 1, &real, &imaginary, &side));
    const bool has_interval = eps->which == EPS_ALL && eps->inta < eps->intb;
    *eligible = side >= 0 && (!has_interval || (eps->inta <= value && value <= eps->intb));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static bool comes_after(struct choice *choice, const struct candidate *one,
                        const struct candidate *other)
{
    PetscInt comparison = 0;
    if (!choice->error)
        choice->error =
            SlepcSCCompare(choice->eps->sc, one->value, 0, other->value, 0, &comparison);
    return comparison > 0;
}

/* Moves an inaccurate candidate to the best eligible value in [value - doubt, value + doubt], if
 * there is one, so that it is selected whenever the true eigenvalue might be. That value is at an
 * end of the range, or nearest to a point that the criterion or the region names. */
static PetscErrorCode move_to_best_case(struct choice *choice, double value, double doubt,
                                        struct candidate *candidate, bool *eligible)
{
    EPS eps = choice->eps;
    const double low = fmax(value - doubt, -PETSC_MAX_REAL);
    const double high = fmin(value + doubt, PETSC_MAX_REAL);
    PetscReal left = 0, right = 0, bottom, top;
    PetscBool everywhere;

    PetscFunctionBegin;
    PetscCall(RGIsTrivial(eps->rg, &everywhere));
    if (!everywhere)
        PetscCall(RGComputeBoundingBox(eps->rg, &left, &right, &bottom, &top));
    const double points[] = {low,       high, 0,     PetscRealPart(eps->target), eps->inta,
                             eps->intb, left, right, left / 2 + right / 2};
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(points); i++) {
        const struct candidate trial = {.value =
                                            (PetscReal)PetscClipInterval(points[i], low, high)};
        bool inside = false;
        PetscCall(is_eligible(eps, trial.value, &inside));
        if (inside && (!*eligible || comes_after(choice, candidate, &trial))) {
            candidate->value = trial.value;
            *eligible = true;
        }
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* An eigenvalue past the range of the numbers counts as infinite, and is left out. */
static PetscErrorCode list_eligible(struct choice *choice, PetscInt n, const double *values)
{
    PetscFunctionBegin;
    PetscCall(PetscFree(choice->candidates));
    PetscCall(PetscMalloc1(n, &choice->candidates));
    for (PetscInt i = 0; i < n; i++) {
        struct candidate candidate = {.doubtful = choice->doubts[i] > 0, .position = i};
        bool eligible = false;
        if (fabs(values[i]) <= PETSC_MAX_REAL) {
            candidate.value = (PetscReal)values[i];
            PetscCall(is_eligible(choice->eps, candidate.value, &eligible));
        }
        if (candidate.doubtful)
            PetscCall(
                move_to_best_case(choice, values[i], choice->doubts[i], &candidate, &eligible));
        if (eligible)
            choice->candidates[choice->count++] = candidate;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* SLEPc's own sort asks only whether a result is positive, so a user's function need not do more.
 * That sort takes quadratic time unless the values are in order already. */
static int compare_candidates(const void *first, const void *second, void *choice)
{
    const struct candidate *one = first, *other = second;
    if (comes_after(choice, one, other))
        return 1;
    if (comes_after(choice, other, one))
        return -1;
    return (one->position > other->position) - (one->position < other->position);
}

static PetscErrorCode select_candidates(struct choice *choice, PetscInt n, const double *values)
{
    EPS eps = choice->eps;
    PetscInt kept = 0;

    PetscFunctionBegin;
    PetscCall(list_eligible(choice, n, values));
    if (choice->count > 0)
        qsort_r(choice->candidates, (size_t)choice->count, sizeof *choice->candidates,
                compare_candidates, choice);
    PetscCall(choice->error);
    while (kept < choice->count && kept < choice->most &&
           !is_past_threshold(eps, choice->candidates[0].value, choice->candidates[kept].value))
        kept++;
    choice->met_threshold = kept < choice->count && kept < choice->most;
    choice->count = kept;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Hoist gives the vectors in the order of their positions. */
static PetscErrorCode number_columns(struct choice *choice, PetscInt n)
{
    PetscInt *before;

    PetscFunctionBegin;
    PetscCall(PetscCalloc1(n + 1, &before));
    for (PetscInt i = 0; i < choice->count; i++)
        before[choice->candidates[i].position + 1] = 1;
    for (PetscInt i = 0; i < n; i++)
        before[i + 1] += before[i];
    for (PetscInt i = 0; i < choice->count; i++)
        choice->candidates[i].column = before[choice->candidates[i].position];
    PetscCall(PetscFree(before));
    PetscFunctionReturn(PETSC_SUCCESS);
}

void choice_make(void *user, int64_t n, const double *values, unsigned char *wanted)
{
    struct choice *choice = user;
    choice->count = 0;
    PetscErrorCode error =
        choice->error ? choice->error : select_candidates(choice, (PetscInt)n, values);
    if (!error)
        error = number_columns(choice, (PetscInt)n);
    int worst = (int)error;
    if (MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, comm_of(choice->eps)))
        worst = PETSC_ERR_MPI;
    choice->error = (PetscErrorCode)worst;
    if (choice->error)
        choice->count = 0;
    for (PetscInt i = 0; i < choice->count; i++)
        wanted[choice->candidates[i].position] = 1;
}

PetscInt choice_count_accurate(const struct choice *choice)
{
    PetscInt count = 0;
    while (count < choice->count && !choice->candidates[count].doubtful)
        count++;
    return count;
}

PetscErrorCode choice_clear(struct choice *choice)
{
    PetscFunctionBegin;
    PetscCall(PetscFree(choice->candidates));
    *choice = (struct choice){0};
    PetscFunctionReturn(PETSC_SUCCESS);
}
