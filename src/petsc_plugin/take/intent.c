/* Tells from the types of a KSP, its PC and their inner solvers whether the program asked for a
 * direct solve. */
#include "take/intent.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

enum { TYPE_SIZE = 64 };

PetscErrorCode find_inner_pc(PC pc, PC *inner)
{
    const char *const type = pc->setupcalled ? ((PetscObject)pc)->type_name : "";
    PetscInt count = 1;
    KSP only = NULL, *blocks = &only;

    PetscFunctionBegin;
    if (strcmp(type, PCBJACOBI) == 0)
        PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &blocks));
    else if (strcmp(type, PCASM) == 0)
        PetscCall(PCASMGetSubKSP(pc, &count, NULL, &blocks));
    *inner = count == 1 && blocks[0] ? blocks[0]->pc : NULL;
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
    PC inner = NULL;
    int ranks;

    PetscFunctionBegin;
    snprintf(type, TYPE_SIZE, "%s", object->type_name ? object->type_name : "");
    PetscCallMPI(MPI_Comm_size(comm_of(pc), &ranks));
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(wrappers); i++) {
        PetscBool given;
        if (strcmp(type, wrappers[i].type) != 0 || (wrappers[i].on_one_rank && ranks > 1))
            continue;
        PetscCall(find_inner_pc(pc, &inner));
        PetscCall(PetscOptionsGetString(object->options, object->prefix, wrappers[i].option, type,
                                        TYPE_SIZE, &given));
        if (inner && ((PetscObject)inner)->type_name)
            snprintf(type, TYPE_SIZE, "%s", ((PetscObject)inner)->type_name);
        else if (!given || (wrappers[i].on_one_rank && pc->setupcalled))
            snprintf(type, TYPE_SIZE, "%s", wrappers[i].usual);
        break;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode intends_factorization(PC pc, bool *factors)
{
    char type[TYPE_SIZE];

    PetscFunctionBegin;
    PetscCall(find_effective_type(pc, type));
    *factors = strcmp(type, PCLU) == 0 || strcmp(type, PCCHOLESKY) == 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A Cholesky factorization may hide in any PC, where only the matrix's declaration of symmetry
 * gives it away. */
PetscErrorCode find_intent(KSP ksp, struct intent *intent)
{
    PetscBool preonly, known = PETSC_FALSE, symmetric = PETSC_FALSE;
    char type[TYPE_SIZE];
    PC pc = ksp->pc;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &preonly, KSPPREONLY, "none", ""));
    PetscCall(find_effective_type(pc, type));
    if (pc->pmat)
        PetscCall(MatIsSymmetricKnown(pc->pmat, &known, &symmetric));
    intent->preonly = preonly;
    intent->one_triangle = preonly && (strcmp(type, PCICC) == 0 || (known && symmetric));
    PetscFunctionReturn(PETSC_SUCCESS);
}
