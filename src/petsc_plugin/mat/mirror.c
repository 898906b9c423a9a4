/* Keeps a Mat's device copy current, sending the pattern or only the values. */
#include "mat/mirror.h"

#include <hoist/task.h>
#include <petsc/private/petscimpl.h>

#define KEY "hoist_mirror"

/* Calls such as MatAXPY can put another matrix behind the same handle, which changes the id. */
struct version {
    PetscObjectId id;
    PetscObjectState pattern, values;
};

struct mirror {
    struct device_matrix copy;
    struct version version;
    uint64_t layout; /* a hash of the pattern of a copy, or else of its sizes */
    struct fingerprint fingerprint;
    enum change found;    /* by an audit, and not yet sent */
    bool changes_quietly; /* an audit has found a change before */
    bool unsent;          /* the last update was lazy, and has left the values */
    hoist_task *sending;  /* values are on their way in the background, */
    struct audit transit; /* from the rows that this has borrowed */
};

/* Below this order an audit is over before a thread could start. */
enum { OVERLAP_ORDER = 20000 };

static PetscErrorCode destroy_mirror(container_argument argument)
{
    struct mirror *mirror = container_contents(argument);

    PetscFunctionBegin;
    PetscCall(device_matrix_clear(&mirror->copy));
    PetscCall(fingerprint_forget(&mirror->fingerprint, NEW_PATTERN));
    PetscCall(PetscFree(mirror));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode mirror_of(Mat matrix, struct mirror **mirror)
{
    PetscFunctionBegin;
    PetscCall(find_attached((PetscObject)matrix, KEY, (void **)mirror));
    if (*mirror)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscNew(mirror));
    PetscCall(attach_data((PetscObject)matrix, KEY, *mirror, destroy_mirror));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's states are kept by each rank for itself, so the ranks settle on the greatest change. */
static PetscErrorCode agree(Mat matrix, enum change *change)
{
    int greatest = (int)*change;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &greatest, 1, MPI_INT, MPI_MAX, comm_of(matrix)));
    *change = (enum change)greatest;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_change(Mat matrix, const struct mirror *mirror, struct version *now,
                                  enum change *change)
{
    const struct version *then = &mirror->version;

    PetscFunctionBegin;
    PetscCall(PetscObjectGetId((PetscObject)matrix, &now->id));
    PetscCall(MatGetNonzeroState(matrix, &now->pattern));
    PetscCall(rows_state(matrix, &now->values));
    if (!mirror->copy.matrix || now->id != then->id || now->pattern != then->pattern)
        *change = NEW_PATTERN;
    else
        *change = now->values != then->values ? NEW_VALUES : UNCHANGED;
    *change = PetscMax(*change, mirror->found);
    PetscCall(agree(matrix, change));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_rows(Mat matrix, struct mirror *mirror, enum change change,
                                hoist_status *status)
{
    struct hashing hashing;
    struct rows rows;
    PetscInt order;

    PetscFunctionBegin;
    PetscCall(MatGetSize(matrix, &order, NULL));
    PetscCall(rows_get(matrix, HOIST_DEVICE, &rows));
    /* A conversion may drop zeros, so new values can come out in a new pattern. */
    const uint64_t layout = rows.is_copy ? rows_hash_pattern(&rows) : rows_hash_sizes(&rows);
    if (layout != mirror->layout)
        change = NEW_PATTERN;
    mirror->layout = layout;
    PetscCall(agree(matrix, &change));
    PetscCall(fingerprint_forget(&mirror->fingerprint, change));
    mirror->found = change;
    const bool hashes = !rows.is_copy && order >= OVERLAP_ORDER;
    if (hashes)
        PetscCall(fingerprint_begin_copy(matrix, &rows, &hashing));
    const PetscErrorCode error =
        device_matrix_send(&mirror->copy, matrix, &rows, change == NEW_PATTERN, status);
    if (hashes)
        fingerprint_end_copy(&mirror->fingerprint, &hashing);
    PetscCall(error);
    PetscCall(rows_restore(&rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Setting a value on one rank leaves the matrix unassembled there alone. */
static PetscErrorCode check_assembled(Mat matrix)
{
    PetscBool assembled;

    PetscFunctionBegin;
    PetscCall(MatAssembled(matrix, &assembled));
    bool everywhere = assembled;
    PetscCall(reduce_and(comm_of(matrix), &everywhere));
    PetscCheck(everywhere, comm_of(matrix), PETSC_ERR_ARG_WRONGSTATE,
               "Hoist needs an assembled matrix: call MatAssemblyBegin() and MatAssemblyEnd()");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode conclude(struct audit *audit)
{
    struct mirror *mirror = audit->mirror;
    enum change change;

    PetscFunctionBegin;
    PetscCall(comparison_end(&audit->comparison, &mirror->fingerprint, &change));
    PetscCall(agree(audit->matrix, &change));
    audit->running = false;
    audit->stale = change != UNCHANGED;
    mirror->found = change;
    mirror->changes_quietly |= audit->stale;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* If the values did not arrive, the next update sends them again and so learns the cause. */
static PetscErrorCode await_values(struct mirror *mirror)
{
    PetscFunctionBegin;
    if (!mirror->sending)
        PetscFunctionReturn(PETSC_SUCCESS);
    const hoist_status status = hoist_task_end(mirror->sending);
    mirror->sending = NULL;
    PetscCall(conclude(&mirror->transit));
    if (status != HOIST_OK)
        mirror->found = PetscMax(mirror->found, NEW_VALUES);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether all ranks have the values in host memory, in the places that the copy expects. */
static PetscErrorCode values_can_wait(Mat matrix, const struct mirror *mirror, bool *can)
{
    struct rows rows;

    PetscFunctionBegin;
    PetscCall(rows_are_in_place(matrix, can));
    if (!*can)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(rows_get(matrix, HOIST_DEVICE, &rows));
    *can = rows.own.csr.memory == HOIST_HOST && rows.others.csr.memory == HOIST_HOST &&
           rows_hash_sizes(&rows) == mirror->layout;
    PetscCall(rows_restore(&rows));
    PetscCall(reduce_and(comm_of(matrix), can));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode update(Mat matrix, bool lazily, struct device_matrix **copy)
{
    hoist_status status = HOIST_OK;
    struct mirror *mirror;
    struct version now;
    enum change change;
    bool waits = false;

    PetscFunctionBegin;
    *copy = NULL;
    PetscCall(check_assembled(matrix));
    PetscCall(check_square(matrix));
    PetscCall(mirror_of(matrix, &mirror));
    PetscCall(await_values(mirror));
    mirror->fingerprint.fresh = false;
    PetscCall(find_change(matrix, mirror, &now, &change));
    if (lazily && change == NEW_VALUES)
        PetscCall(values_can_wait(matrix, mirror, &waits));
    if (change != UNCHANGED && !waits)
        PetscCall(send_rows(matrix, mirror, change, &status));
    if (status == HOIST_ERROR_NOT_FINITE)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(check_status(comm_of(matrix), status));
    if (change != UNCHANGED)
        device_matrix_note_values(&mirror->copy);
    mirror->version = now;
    mirror->found = waits ? NEW_VALUES : UNCHANGED;
    mirror->unsent = waits;
    PetscCall(device_matrix_set_null_spaces(&mirror->copy, matrix));
    *copy = &mirror->copy;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mirror_update(Mat matrix, struct device_matrix **copy)
{
    return update(matrix, false, copy);
}

PetscErrorCode mirror_update_lazily(Mat matrix, struct device_matrix **copy)
{
    return update(matrix, true, copy);
}

PetscErrorCode mirror_begin_send(Mat matrix, uint64_t *values)
{
    struct mirror *mirror;

    PetscFunctionBegin;
    PetscCall(mirror_of(matrix, &mirror));
    *values = mirror->copy.values;
    if (!mirror->unsent)
        PetscFunctionReturn(PETSC_SUCCESS);
    struct comparison *comparison = &mirror->transit.comparison;
    mirror->transit = (struct audit){.running = true, .matrix = matrix, .mirror = mirror};
    PetscCall(fingerprint_forget(&mirror->fingerprint, NEW_VALUES));
    PetscCall(PetscLogEventBegin(events.values, matrix, 0, 0, 0));
    PetscCall(comparison_begin(matrix, &mirror->fingerprint, true, comparison));
    const hoist_status status = hoist_matrix_set_values_begin(
        mirror->copy.matrix, &comparison->rows.own.csr, &mirror->sending);
    if (status != HOIST_OK) {
        PetscCall(conclude(&mirror->transit));
        mirror->found = PetscMax(mirror->found, NEW_VALUES);
    }
    PetscCall(PetscLogEventEnd(events.values, matrix, 0, 0, 0));
    PetscCall(check_status(comm_of(matrix), status));
    mirror->unsent = false;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mirror_end_send(Mat matrix, uint64_t values, bool *arrived)
{
    struct mirror *mirror;
    struct version now;
    enum change change;
    PetscBool assembled;

    PetscFunctionBegin;
    PetscCall(mirror_of(matrix, &mirror));
    PetscCall(await_values(mirror));
    PetscCall(find_change(matrix, mirror, &now, &change));
    PetscCall(MatAssembled(matrix, &assembled));
    *arrived = assembled && change == UNCHANGED && mirror->copy.values == values;
    PetscCall(reduce_and(comm_of(matrix), arrived));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mirror_is_reusable(Mat matrix, uint64_t serial, bool *reusable)
{
    struct mirror *mirror;
    struct version now;
    enum change change;

    PetscFunctionBegin;
    PetscCall(mirror_of(matrix, &mirror));
    PetscCall(find_change(matrix, mirror, &now, &change));
    *reusable = mirror->copy.serial == serial && change != NEW_PATTERN;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode audit_begin(Mat matrix, bool may_overlap, struct audit *audit)
{
    PetscInt order;
    bool in_place;

    PetscFunctionBegin;
    *audit = (struct audit){.matrix = matrix};
    PetscCall(mirror_of(matrix, &audit->mirror));
    if (audit->mirror->found != UNCHANGED)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(MatGetSize(matrix, &order, NULL));
    PetscCall(rows_are_in_place(matrix, &in_place));
    audit->running =
        may_overlap && in_place && order >= OVERLAP_ORDER && !audit->mirror->changes_quietly;
    PetscCall(
        comparison_begin(matrix, &audit->mirror->fingerprint, audit->running, &audit->comparison));
    if (!audit->running)
        PetscCall(conclude(audit));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode audit_end(struct audit *audit)
{
    return audit->running ? conclude(audit) : PETSC_SUCCESS;
}
