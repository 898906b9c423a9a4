/* Interposes on some of PETSc's functions through LD_PRELOAD, and calls the plug-in's hooks around
 * each.
 *
 * Nothing here knows PETSc's types. Each function takes at most six pointers or integers, which
 * travel in registers, so passing on six words serves all of them. */
#include "../offload.h"
#include "../symbols.h"

#include <stdatomic.h>
#include <stdio.h>

/* PETSC_ERR_LIB */
enum { LIBRARY_ERROR = 76 };

struct function {
    const char *name;
    enum petsc_call call;
    _Atomic(void *) in_petsc;
};

static _Atomic(const struct petsc_hooks *) attached;
static _Thread_local int depth;

void hoist_run_attach(const struct petsc_hooks *hooks)
{
    attached = hooks;
}

/* The library's handle is kept, so that the address stays valid. */
static void *find_in_petsc(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name), *library;
    for (int skipped = 0; !address && (library = open_loaded("libpetsc", skipped)); skipped++)
        address = dlsym(library, name);
    if (!address)
        fprintf(stderr, "hoist: the program calls %s, but no libpetsc that has it is loaded\n",
                name);
    return address;
}

enum language { C, FORTRAN };

/* A Fortran routine returns its error code through the last argument. */
static int call_petsc(struct function *function, enum language language, void *const words[6])
{
    if (!function->in_petsc)
        function->in_petsc = find_in_petsc(function->name);
    void *const address = function->in_petsc;
    if (!address)
        return LIBRARY_ERROR;
    const any_function real = as_function(address);
    if (language == C)
        return ((int (*)(void *, void *, void *, void *, void *, void *))real)(
            words[0], words[1], words[2], words[3], words[4], words[5]);
    ((void (*)(void *, void *, void *, void *))real)(words[0], words[1], words[2], words[3]);
    return *(const int *)words[3];
}

static int pass_on(struct function *function, enum language language, void *const words[6])
{
    const struct petsc_hooks *const hooks = attached;
    void *const object = language == C ? words[0] : *(void **)words[0];
    const bool nested = depth++ > 0;
    const bool is_recorded = hooks && object && !nested && function->call == CALL_KSP_SOLVE;
    const double begun = is_recorded ? offload_clock() : 0;
    void *token = NULL;
    int error = hooks ? hooks->enter(function->call, object, nested, &token) : 0;
    if (!error)
        error = call_petsc(function, language, words);
    const int late_error = token ? hooks->leave(token, error != 0) : 0;
    if (is_recorded)
        hooks->record(object, offload_clock() - begun);
    depth--;
    return error ? error : late_error;
}

#define C_FUNCTION(symbol, kind)                                                                   \
    PRELOAD_API int symbol(void *object, void *second, void *third, void *fourth, void *fifth,     \
                           void *sixth);                                                           \
    int symbol(void *object, void *second, void *third, void *fourth, void *fifth, void *sixth)    \
    {                                                                                              \
        static struct function function = {.name = #symbol, .call = (kind)};                       \
        return pass_on(&function, C, (void *[]){object, second, third, fourth, fifth, sixth});     \
    }

/* Most builds of PETSc go on to the C function above; those with -Bsymbolic-functions do not. */
#define FORTRAN_SOLVE(symbol)                                                                      \
    PRELOAD_API void symbol(void *ksp, void *b, void *x, int *error);                              \
    void symbol(void *ksp, void *b, void *x, int *error)                                           \
    {                                                                                              \
        static struct function function = {.name = #symbol, .call = CALL_KSP_SOLVE};               \
        *error = pass_on(&function, FORTRAN, (void *[6]){ksp, b, x, error});                       \
    }

C_FUNCTION(KSPInitializePackage, CALL_PACKAGE)
C_FUNCTION(KSPSolve, CALL_KSP_SOLVE)
C_FUNCTION(KSPSolveTranspose, CALL_KSP_SOLVE)
C_FUNCTION(KSPMatSolve, CALL_KSP_SOLVE)
C_FUNCTION(KSPMatSolveTranspose, CALL_KSP_SOLVE)
C_FUNCTION(KSPSetUp, CALL_KSP_SET_UP)
C_FUNCTION(KSPView, CALL_KSP_VIEW)
C_FUNCTION(KSPReset, CALL_KSP_RESET)
C_FUNCTION(PCSetUp, CALL_PC_SET_UP)
C_FUNCTION(PCFactorSetUpMatSolverType, CALL_PC_MAKE_FACTOR)
C_FUNCTION(PCSetUpOnBlocks, CALL_PC_WORK)
C_FUNCTION(PCApply, CALL_PC_WORK)
C_FUNCTION(PCApplyTranspose, CALL_PC_WORK)
C_FUNCTION(PCApplySymmetricLeft, CALL_PC_WORK)
C_FUNCTION(PCApplySymmetricRight, CALL_PC_WORK)
C_FUNCTION(PCMatApply, CALL_PC_WORK)
C_FUNCTION(PCMatApplyTranspose, CALL_PC_WORK)
C_FUNCTION(PCFactorGetMatrix, CALL_PC_INSPECT)
C_FUNCTION(PCMGGetLevels, CALL_PC_INSPECT)
C_FUNCTION(PCMGGetCoarseSolve, CALL_PC_INSPECT)
C_FUNCTION(PCMGGetSmoother, CALL_PC_INSPECT)
C_FUNCTION(PCMGGetSmootherDown, CALL_PC_INSPECT)
C_FUNCTION(PCMGGetSmootherUp, CALL_PC_INSPECT)
C_FUNCTION(PCMGGetInterpolation, CALL_PC_INSPECT)
C_FUNCTION(PCMGGetRestriction, CALL_PC_INSPECT)
C_FUNCTION(PCMGGetGridComplexity, CALL_PC_INSPECT)
C_FUNCTION(PCSetCoordinates, CALL_PC_DESCRIBE)
C_FUNCTION(PCHYPRESetDiscreteGradient, CALL_PC_DESCRIBE)
C_FUNCTION(PCHYPRESetDiscreteCurl, CALL_PC_DESCRIBE)
C_FUNCTION(PCHYPRESetEdgeConstantVectors, CALL_PC_DESCRIBE)
C_FUNCTION(PCHYPRESetInterpolations, CALL_PC_DESCRIBE)
C_FUNCTION(PCHYPRESetBetaPoissonMatrix, CALL_PC_DESCRIBE)
C_FUNCTION(PCReset, CALL_PC_RESET)
FORTRAN_SOLVE(kspsolve_)
FORTRAN_SOLVE(kspsolvetranspose_)
FORTRAN_SOLVE(kspmatsolve_)
