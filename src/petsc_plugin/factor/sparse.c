/* Each factorization sends the values straight from PETSc's arrays. A hash, not PETSc's states,
 * says whether the pattern has stayed, so the analysis outlives a matrix that is rebuilt or
 * replaced. */
#include "factor/sparse.h"

#include "mat/hashing.h"
#include "mat/symmetry.h"

#include <string.h>

static PetscErrorCode drop_direct(struct sparse_factor *sparse)
{
    const hoist_status status = hoist_direct_destroy(sparse->direct);
    sparse->direct = NULL;
    return check_status(PETSC_COMM_SELF, status);
}

hoist_direct_info sparse_factor_info(const struct sparse_factor *sparse)
{
    hoist_direct_info info = {.size = sizeof info, .singular_row = -1};
    if (sparse->direct)
        (void)hoist_direct_get_info(sparse->direct, &info);
    return info;
}

static PetscErrorCode send(struct sparse_factor *sparse, Mat matrix, struct outcome *outcome)
{
    hoist_status status = HOIST_OK;
    struct rows rows;

    PetscFunctionBegin;
    PetscCall(rows_get(matrix, HOIST_DEVICE, &rows));
    const uint64_t pattern = rows_hash_pattern(&rows);
    bool same = sparse->copy.matrix && pattern == sparse->pattern;
    PetscCall(reduce_and(comm_of(matrix), &same));
    if (!same)
        PetscCall(drop_direct(sparse));
    sparse->pattern = pattern;
    PetscCall(device_matrix_send(&sparse->copy, matrix, &rows, !same, &status));
    note_outcome(outcome, status);
    PetscCall(rows_restore(&rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode factor_copy(struct sparse_factor *sparse, Mat model,
                                  const struct request *request, struct outcome *outcome)
{
    hoist_status status = HOIST_OK;
    char options[6 * WORD_SIZE];

    PetscFunctionBegin;
    bool same = strcmp(request->singular, sparse->request.singular) == 0;
    PetscCall(reduce_and(comm_of(model), &same));
    if (!same)
        PetscCall(drop_direct(sparse));
    sparse->request = *request;
    snprintf(options, sizeof options, "direct_solver=%s singular=%s repeatable=%s",
             request->direct_solver, request->singular, request->repeatable);
    if (!sparse->direct)
        status = hoist_direct_create(sparse->copy.matrix, options, &sparse->direct);
    if (status == HOIST_OK) {
        PetscCall(PetscLogEventBegin(events.factor, model, 0, 0, 0));
        status = hoist_direct_factor(sparse->direct);
        PetscCall(PetscLogEventEnd(events.factor, model, 0, 0, 0));
    }
    note_outcome(outcome, status);
    outcome->row = sparse_factor_info(sparse).singular_row;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* `whole` has the entries, and `source` the null spaces. */
static PetscErrorCode send_and_factor(struct sparse_factor *sparse, Mat source, Mat whole,
                                      const struct request *request, struct outcome *outcome)
{
    PetscFunctionBegin;
    PetscCall(send(sparse, whole, outcome));
    if (outcome->status != HOIST_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(device_matrix_set_null_spaces(&sparse->copy, source));
    PetscCall(factor_copy(sparse, source, request, outcome));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_symmetry(Mat source, const struct request *request,
                                    struct symmetry *symmetry)
{
    PetscFunctionBegin;
    PetscCall(symmetry_find(source, symmetry));
    PetscCheck(symmetry->meant || request->trusts_triangle, comm_of(source), PETSC_ERR_SUP,
               NEEDS_SYMMETRY ", and the triangles of this one differ. Use -pc_type lu");
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Hoist tests each matrix for symmetry anyway, so once both triangles have agreed, later values go
 * to it untested. A complex symmetric matrix gets an LU factorization there. The reflection is
 * quicker than PETSc's conversion of an SBAIJ matrix. */
static PetscErrorCode compute_cholesky(struct sparse_factor *sparse, Mat source,
                                       const struct request *request, struct outcome *outcome)
{
    struct symmetry symmetry = {.conjugate = true, .whole = true};
    bool halved = false;

    PetscFunctionBegin;
    PetscCall(rows_are_halved(source, &halved));
    sparse->was_hermitian = sparse->was_hermitian && !halved;
    const bool untested = sparse->was_hermitian;
    if (!untested)
        PetscCall(find_symmetry(source, request, &symmetry));
    if (symmetry.whole && !halved && !sparse->reflection.whole) {
        PetscCall(send_and_factor(sparse, source, source, request, outcome));
        if (outcome->status != HOIST_OK && outcome->status != HOIST_ERROR_ZERO_PIVOT)
            PetscFunctionReturn(PETSC_SUCCESS);
        sparse->was_hermitian = sparse_factor_info(sparse).hermitian;
        if (untested && !sparse->was_hermitian)
            PetscCall(find_symmetry(source, request, &symmetry));
        if (sparse->was_hermitian || (symmetry.whole && !symmetry.conjugate))
            PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(reflection_update(&sparse->reflection, source, symmetry.conjugate));
    PetscCall(send_and_factor(sparse, source, sparse->reflection.whole, request, outcome));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sparse_factor_compute(struct sparse_factor *sparse, Mat source,
                                     const struct request *request, struct outcome *outcome)
{
    return request->cholesky ? compute_cholesky(sparse, source, request, outcome)
                             : send_and_factor(sparse, source, source, request, outcome);
}

PetscErrorCode sparse_factor_redo(struct sparse_factor *sparse, Mat model, const char *singular,
                                  struct outcome *outcome)
{
    struct request request = sparse->request;
    snprintf(request.singular, sizeof request.singular, "%s", singular);
    return factor_copy(sparse, model, &request, outcome);
}

PetscErrorCode sparse_factor_clear(struct sparse_factor *sparse)
{
    PetscFunctionBegin;
    PetscCall(drop_direct(sparse));
    PetscCall(device_matrix_clear(&sparse->copy));
    PetscCall(reflection_clear(&sparse->reflection));
    *sparse = (struct sparse_factor){0};
    PetscFunctionReturn(PETSC_SUCCESS);
}
