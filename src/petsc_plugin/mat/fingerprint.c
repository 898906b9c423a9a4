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

static void hash_rows(struct comparison *comparison)
{
    comparison->pattern = rows_hash_pattern(&comparison->rows);
    comparison->values = rows_hash_host_values(&comparison->rows);
}

static void *hash_in_background(void *self)
{
    struct comparison *comparison = self;
    sem_timedwait(&comparison->awaited, &comparison->start);
    hash_rows(comparison);
    return NULL;
}

/* A node may have no core to spare. A guest's is free once it has handed over its vectors. An owner
 * drives its device throughout, so its thread waits for a guest's to finish. */
static PetscErrorCode choose_start(Mat matrix, struct comparison *comparison)
{
    enum { NANOSECONDS_TO_SEND_ROW = 6, NANOSECONDS_TO_HASH_ENTRY = 3, SECOND = 1000000000 };
    const struct rows *rows = &comparison->rows;
    hoist_binding binding = {.size = sizeof binding};
    hoist_context *context;
    int rank, ranks;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(matrix), &context));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_context_get_binding(context, &binding)));
    PetscCallMPI(MPI_Comm_rank(comm_of(matrix), &rank));
    PetscCallMPI(MPI_Comm_size(comm_of(matrix), &ranks));
    int64_t delay = NANOSECONDS_TO_SEND_ROW * rows->own.csr.rows;
    if (binding.owner == rank && ranks > binding.teams)
        delay += NANOSECONDS_TO_HASH_ENTRY * rows->own.csr.entries;
    clock_gettime(CLOCK_REALTIME, &comparison->start);
    delay += comparison->start.tv_nsec;
    comparison->start.tv_sec += delay / SECOND;
    comparison->start.tv_nsec = delay % SECOND;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode comparison_begin(Mat matrix, struct fingerprint *fingerprint, bool in_background,
                                struct comparison *comparison)
{
    const struct block *const blocks[] = {&comparison->rows.own, &comparison->rows.others};
    const bool known = fingerprint->knows_values;
    bool differs = false;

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
    if (comparison->borrowed && in_background) {
        PetscCall(choose_start(matrix, comparison));
        sem_init(&comparison->awaited, 0, 0);
        comparison->threaded =
            pthread_create(&comparison->thread, NULL, hash_in_background, comparison) == 0;
    }
    if (comparison->borrowed && !comparison->threaded)
        hash_rows(comparison);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode comparison_end(struct comparison *comparison, struct fingerprint *fingerprint,
                              enum change *change)
{
    PetscFunctionBegin;
    if (comparison->threaded) {
        sem_post(&comparison->awaited);
        pthread_join(comparison->thread, NULL);
        sem_destroy(&comparison->awaited);
    }
    *change = comparison->probed;
    if (fingerprint->knows_values && comparison->values != fingerprint->values)
        *change = NEW_VALUES;
    if (fingerprint->knows_pattern && comparison->pattern != fingerprint->pattern)
        *change = NEW_PATTERN;
    fingerprint->knows_pattern = fingerprint->knows_values = true;
    fingerprint->pattern = comparison->pattern;
    fingerprint->values = comparison->values;
    if (comparison->borrowed)
        PetscCall(rows_restore(&comparison->rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}
