/* Tells from the types of a KSP, its PC and their inner solvers whether the program asked for a
 * direct solve. */
#include "take/intent.h"

#include "mat/rows.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

enum { TYPE_SIZE = 64 };

/* The one inner solver of a PC, if the program can have set its type in code. */
static PetscErrorCode find_inner_solver(PC pc, KSP *inner)
{
    const char *const type = ((PetscObject)pc)->type_name;
    PetscInt count = 0;
    KSP *blocks = NULL;

    PetscFunctionBegin;
    if (strcmp(type, PCBJACOBI) == 0 && pc->setupcalled)
        PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &blocks));
    else if (strcmp(type, PCASM) == 0 && pc->setupcalled)
        PetscCall(PCASMGetSubKSP(pc, &count, NULL, &blocks));
    *inner = count == 1 ? blocks[0] : NULL;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Looks through a PC that only hands the whole matrix to another. That one may not exist yet, and
 * then its option or its default counts. */
static PetscErrorCode find_effective_type(PC pc, char type[TYPE_SIZE])
{
    static const struct {
        const char *type, *option, *usual;
        bool on_one_rank;
    } wrappers[] = {{PCREDUNDANT, "-redundant_pc_type", PCLU, false},
                    {PCTELESCOPE, "-telescope_pc_type", "", false},
                    {PCBJACOBI, "-sub_pc_type", "", true},
                    {PCASM, "-sub_pc_type", "", true}};
    PetscObject object = (PetscObject)pc;
    KSP inner = NULL;
    int ranks;

    PetscFunctionBegin;
    snprintf(type, TYPE_SIZE, "%s", object->type_name ? object->type_name : "");
    PetscCallMPI(MPI_Comm_size(comm_of(pc), &ranks));
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(wrappers); i++) {
        PetscBool given;
        if (strcmp(type, wrappers[i].type) != 0 || (wrappers[i].on_one_rank && ranks > 1))
            continue;
        PetscCall(find_inner_solver(pc, &inner));
        PetscCall(PetscOptionsGetString(object->options, object->prefix, wrappers[i].option, type,
                                        TYPE_SIZE, &given));
        if (inner && inner->pc && ((PetscObject)inner->pc)->type_name)
            snprintf(type, TYPE_SIZE, "%s", ((PetscObject)inner->pc)->type_name);
        else if (!given)
            snprintf(type, TYPE_SIZE, "%s", wrappers[i].usual);
        break;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Under a matrix-free operator a factorization is only a preconditioner. A Cholesky factorization
 * may hide in any PC but LU, where only the matrix's declaration of symmetry gives it away. */
PetscErrorCode find_intent(KSP ksp, struct intent *intent)
{
    PetscBool preonly, is_lu, known = PETSC_FALSE, symmetric = PETSC_FALSE;
    char type[TYPE_SIZE];
    bool stored = true;
    PC pc = ksp->pc;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &preonly, KSPPREONLY, "none", ""));
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCLU, &is_lu));
    PetscCall(find_effective_type(pc, type));
    if (pc->mat != pc->pmat && pc->mat)
        PetscCall(rows_are_stored(pc->mat, &stored));
    if (pc->pmat && !is_lu)
        PetscCall(MatIsSymmetricKnown(pc->pmat, &known, &symmetric));
    const bool cholesky = strcmp(type, PCCHOLESKY) == 0;
    intent->preonly = preonly;
    intent->direct = preonly || (stored && (cholesky || strcmp(type, PCLU) == 0));
    intent->one_triangle =
        intent->direct && (cholesky || strcmp(type, PCICC) == 0 || (known && symmetric));
    PetscFunctionReturn(PETSC_SUCCESS);
}
