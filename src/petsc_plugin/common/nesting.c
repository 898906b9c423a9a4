/* Tells whether a KSP runs inside a preconditioner. */
#include "common/nesting.h"

#include <petsc/private/kspimpl.h>
#include <string.h>

static int running_pc_calls;

void nesting_note_pc_call(int change)
{
    running_pc_calls += change;
}

/* Where `part` stands in the prefix as whole words, or NULL. */
static const char *find_part(const char *prefix, const char *part)
{
    const char *at = strstr(prefix, part);
    while (at && at != prefix && at[-1] != '_')
        at = strstr(at + 1, part);
    return at;
}

static bool ends_with_part(const char *prefix, const char *part)
{
    const char *at = find_part(prefix, part);
    while (at && strcmp(at, part) != 0)
        at = find_part(at + strlen(part), part);
    return at != NULL;
}

/* PETSc and SLEPc indent the solvers that they make, and a program's own start at the margin. */
static bool belongs_to_transformation(KSP ksp)
{
    return ((PetscObject)ksp)->tablevel > 0 && ends_with_part(prefix_of(ksp), "st_");
}

/* SLEPc insists on convergence in every other transformation, unless the user says otherwise. */
bool only_preconditions_eigensolver(KSP ksp)
{
    PetscBool overridden = PETSC_FALSE;
    if (!belongs_to_transformation(ksp) || ksp->errorifnotconverged)
        return false;
    (void)PetscOptionsHasName(((PetscObject)ksp)->options, prefix_of(ksp),
                              "-ksp_error_if_not_converged", &overridden);
    return !overridden;
}

/* PETSc's preconditioners give their inner solvers prefixes of their own. */
bool serves_as_preconditioner(KSP ksp)
{
    static const char *const inner[] = {"sub_",       "mg_",        "fieldsplit_", "ksp_",
                                        "redundant_", "telescope_", "pc_bddc_",    "pc_hpddm_"};
    if (belongs_to_transformation(ksp))
        return only_preconditions_eigensolver(ksp);
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(inner); i++)
        if (((PetscObject)ksp)->tablevel > 0 && find_part(prefix_of(ksp), inner[i]))
            return true;
    return running_pc_calls > 0;
}

bool belongs_to_eigensolver(const char *prefix)
{
    static const char *const parts[] = {"st_", "eps_", "pep_", "nep_", "svd_"};
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts); i++)
        if (find_part(prefix, parts[i]))
            return true;
    return false;
}
