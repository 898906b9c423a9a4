/* Hashes a matrix's arrays, on a thread where it can, or multiplies it with a fixed random vector.
 */
#include "mat/fingerprint.h"

#include "common/contexts.h"

static PetscErrorCode clear_probe(struct probe *probe)
{
    PetscFunctionBegin;
    PetscCall(VecDestroy(&probe->input));
    PetscCall(VecDestroy(&probe->product));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fingerprint_forget(struct fingerprint *fingerprint, enum change change)
{
    PetscFunctionBegin;
    fingerprint->knows_values = false;
    if (change == NEW_PATTERN) {
        fingerprint->knows_pattern = false;
        PetscCall(clear_probe(&fingerprint->probes[0]));
        PetscCall(clear_probe(&fingerprint->probes[1]));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets *differs if the product is not the recorded one to the bit, and records it. */
static PetscErrorCode run_probe(Mat matrix, struct probe *probe, bool known, bool *differs)
{
    PetscInt columns, length;
    PetscReal distance;
    Vec product;

    PetscFunctionBegin;
    PetscCall(MatGetSize(matrix, NULL, &columns));
    if (probe->input) {
        PetscCall(VecGetSize(probe->input, &length));
        if (length != columns)
            PetscCall(clear_probe(probe));
    }
    if (!probe->input) {
        PetscCall(MatCreateVecs(matrix, &probe->input, &probe->product));
        PetscCall(VecSetRandom(probe->input, NULL));
        PetscCall(MatMult(matrix, probe->input, probe->product));
        *differs |= known;
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(VecDuplicate(probe->product, &product));
    PetscCall(MatMult(matrix, probe->input, product));
    PetscCall(VecAXPY(probe->product, -1, product));
    PetscCall(VecNorm(probe->product, NORM_1, &distance));
    PetscCall(VecDestroy(&probe->product));
    probe->product = product;
    *differs |= known && distance != 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The product of a whole dense matrix would communicate, through the host if MPI needs that. */
static PetscErrorCode probe_copy(Mat matrix, struct probe *probe, bool known, bool *differs)
{
    PetscInt rows;
    bool dense;

    PetscFunctionBegin;
    PetscCall(is_dense(matrix, &dense));
    PetscCall(MatGetLocalSize(matrix, &rows, NULL));
    if (dense)
        PetscCall(MatDenseGetLocalMatrix(matrix, &matrix));
    if (!dense || rows > 0)
        PetscCall(run_probe(matrix, probe, known, differs));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A node may have no core to spare. A guest's is free once it has handed over its vectors, and for
 * most of a copy of the matrix. An owner drives its device throughout, so its thread waits for a
 * guest's to finish. */
static PetscErrorCode choose_delay(Mat matrix, const struct rows *rows, bool sends_vectors,
                                   int64_t *delay)
{
    enum { NANOSECONDS_TO_SEND_ROW = 6, NANOSECONDS_TO_HASH_ENTRY = 2 };
    hoist_binding binding = {.size = sizeof binding};
    hoist_context *context;
    int rank, ranks;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(matrix), &context));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_context_get_binding(context, &binding)));
    PetscCallMPI(MPI_Comm_rank(comm_of(matrix), &rank));
    PetscCallMPI(MPI_Comm_size(comm_of(matrix), &ranks));
    *delay = sends_vectors ? NANOSECONDS_TO_SEND_ROW * rows->own.csr.rows : 0;
    if (binding.owner == rank && ranks > binding.teams)
        *delay += NANOSECONDS_TO_HASH_ENTRY * rows->own.csr.entries;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fingerprint_begin_copy(Mat matrix, const struct rows *rows, struct hashing *hashing)
{
    int64_t delay;

    PetscFunctionBegin;
    PetscCall(choose_delay(matrix, rows, false, &delay));
    hashing_begin(rows, delay, hashing);
    PetscFunctionReturn(PETSC_SUCCESS);
}

void fingerprint_end_copy(struct fingerprint *fingerprint, struct hashing *hashing)
{
    fingerprint->copied = hashing_end(hashing);
    fingerprint->fresh = true;
}

PetscErrorCode comparison_begin(Mat matrix, struct fingerprint *fingerprint, bool in_background,
                                struct comparison *comparison)
{
    const struct block *const blocks[] = {&comparison->rows.own, &comparison->rows.others};
    const bool known = fingerprint->knows_values;
    bool differs = false;
    int64_t delay = -1;

    PetscFunctionBegin;
    *comparison = (struct comparison){0};
    PetscCall(rows_are_in_place(matrix, &comparison->borrowed));
    if (comparison->borrowed)
        PetscCall(rows_get(matrix, HOIST_DEVICE, &comparison->rows));
    else
        PetscCall(probe_copy(matrix, &fingerprint->probes[0], known, &differs));
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(blocks); i++)
        if (blocks[i]->csr.memory == HOIST_DEVICE && blocks[i]->csr.entries > 0)
            PetscCall(run_probe(blocks[i]->matrix, &fingerprint->probes[i], known, &differs));
    comparison->probed = differs ? NEW_VALUES : UNCHANGED;
    comparison->hashes = comparison->borrowed && !fingerprint->fresh;
    if (comparison->hashes && in_background)
        PetscCall(choose_delay(matrix, &comparison->rows, true, &delay));
    if (comparison->hashes)
        hashing_begin(&comparison->rows, delay, &comparison->hashing);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode comparison_end(struct comparison *comparison, struct fingerprint *fingerprint,
                              enum change *change)
{
    const struct hashes now = comparison->hashes     ? hashing_end(&comparison->hashing)
                              : comparison->borrowed ? fingerprint->copied
                                                     : (struct hashes){0, 0};

    PetscFunctionBegin;
    *change = comparison->probed;
    if (fingerprint->knows_values && now.values != fingerprint->known.values)
        *change = NEW_VALUES;
    if (fingerprint->knows_pattern && now.pattern != fingerprint->known.pattern)
        *change = NEW_PATTERN;
    fingerprint->knows_pattern = fingerprint->knows_values = true;
    fingerprint->known = now;
    fingerprint->fresh = false;
    if (comparison->borrowed)
        PetscCall(rows_restore(&comparison->rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}
