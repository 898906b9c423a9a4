/* The PC type's operations. Its set-up builds a hoist_preconditioner from the device copy of its
 * matrix. */
#include "pc/pc.h"

#include "common/contexts.h"
#include "common/device.h"
#include "common/run_link.h"
#include "common/settings.h"
#include "common/view.h"
#include "mat/mirror.h"
#include "mat/rows.h"
#include "pc/coordinates.h"
#include "pc/edges.h"
#include "pc/fields.h"

#include <petsc/private/pcimpl.h>
#include <string.h>

struct pc_data {
    struct settings settings;
    struct coordinates coordinates;
    struct splits splits;
    struct modes modes; /* those of a saddle point's first field */
    hoist_preconditioner *preconditioner;
    /* One for older values, which cannot be applied but can be updated. */
    hoist_preconditioner *outdated;
    uint64_t serial, values; /* of the copy that it was built from */
    char *built_with;        /* the options then */
    char last_used[16];      /* the method that the last solve ended with, or empty */
    bool may_postpone, postponed, delegated;
    PCFailedReason failure;
    char *failure_message;
};

hoist_preconditioner *pc_preconditioner(PC pc)
{
    const struct pc_data *data = pc->data;
    return data->preconditioner;
}

PetscErrorCode pc_allow_postponing(PC pc, bool allowed)
{
    PetscBool ours;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, TYPE_NAME, &ours));
    if (ours)
        ((struct pc_data *)pc->data)->may_postpone = allowed;
    PetscFunctionReturn(PETSC_SUCCESS);
}

bool pc_is_postponed(PC pc)
{
    const struct pc_data *data = pc->data;
    return data->postponed;
}

void pc_delegate(PC pc)
{
    struct pc_data *data = pc->data;
    data->delegated = true;
}

bool pc_is_delegated(PC pc)
{
    const struct pc_data *data = pc->data;
    return data->delegated;
}

const char *pc_options(PC pc)
{
    const struct pc_data *data = pc->data;
    return data->settings.words ? data->settings.words : "";
}

/* Bad numbers are a failed reason, from which SNES and TS can recover; the rest are errors. */
static PetscErrorCode note_status(PC pc, hoist_status status)
{
    struct pc_data *data = pc->data;
    const bool numerical = status == HOIST_ERROR_NOT_FINITE || status == HOIST_ERROR_ZERO_PIVOT;

    PetscFunctionBegin;
    if (!numerical || pc->erroriffailure) {
        PetscCall(check_status(comm_of(pc), status));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    data->failure =
        status == HOIST_ERROR_ZERO_PIVOT ? PC_FACTOR_NUMERIC_ZEROPIVOT : PC_FACTOR_OTHER;
    pc->failedreason = data->failure;
    PetscCall(PetscFree(data->failure_message));
    PetscCall(PetscStrallocpy(hoist_error_message(), &data->failure_message));
    PetscCall(PetscInfo(pc, "Hoist: %s\n", data->failure_message));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode drop_outdated(PC pc)
{
    struct pc_data *data = pc->data;
    const hoist_status status = hoist_preconditioner_destroy(data->outdated);
    data->outdated = NULL;
    return check_status(comm_of(pc), status);
}

static bool is_direct(const hoist_preconditioner *preconditioner)
{
    hoist_preconditioner_info info = {.size = sizeof info};
    return hoist_preconditioner_get_info(preconditioner, &info) == HOIST_OK &&
           strcmp(info.method, "direct") == 0;
}

/* Keeps a factorization for an update, with its analysis, if the pattern and the options have
 * stayed. Anything else is freed at once, so that the device never holds an old hierarchy beside
 * the new values. */
static PetscErrorCode retire_preconditioner(PC pc, bool may_update)
{
    struct pc_data *data = pc->data;

    PetscFunctionBegin;
    if (data->preconditioner) {
        data->outdated = data->preconditioner;
        may_update = may_update && is_direct(data->outdated);
    }
    data->preconditioner = NULL;
    *data->last_used = '\0';
    data->postponed = data->delegated = false;
    data->failure = pc->failedreason = PC_NOERROR;
    PetscCall(PetscFree(data->failure_message));
    if (may_update && data->outdated) {
        PetscCall(mirror_is_reusable(pc->pmat, data->serial, &may_update));
        may_update = may_update && strcmp(data->built_with, pc_options(pc)) == 0;
        PetscCall(reduce_and(comm_of(pc), &may_update));
    }
    if (!may_update)
        PetscCall(drop_outdated(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_readable(PC pc)
{
    bool readable;
    MatType type;

    PetscFunctionBegin;
    PetscCall(rows_are_readable(pc->pmat, &readable));
    PetscCall(MatGetType(pc->pmat, &type));
    PetscCheck(readable, comm_of(pc), PETSC_ERR_SUP,
               "-pc_type hoist needs the entries of the matrix, which type %s does not give. Pass "
               "an assembled second matrix to KSPSetOperators(), or use -pc_type none",
               type);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_structure(PC pc, struct device_matrix *copy)
{
    struct pc_data *data = pc->data;
    struct space modes;

    PetscFunctionBegin;
    data->values = copy ? copy->values : 0;
    if (!copy)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (copy->serial != data->serial)
        PetscCall(drop_outdated(pc));
    data->serial = copy->serial;
    PetscCall(PetscFree(data->built_with));
    PetscCall(PetscStrallocpy(pc_options(pc), &data->built_with));
    PetscCall(edges_send(pc, copy));
    PetscCall(coordinates_send(&data->coordinates, pc->pmat, copy));
    PetscCall(fields_send(pc, &data->splits, copy, &data->modes));
    PetscCall(modes_as_space(&data->modes, &modes));
    const PetscInt block_size =
        modes.count > 0 ? data->modes.block_size : data->coordinates.block_size;
    PetscCall(device_matrix_set_structure(copy, pc->pmat, &modes, block_size));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pc_send_structure(PC pc, struct device_matrix *copy)
{
    PetscFunctionBegin;
    PetscCall(drop_outdated(pc));
    PetscCall(send_structure(pc, copy));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static hoist_status create_or_update(struct pc_data *data, hoist_matrix *matrix)
{
    if (!data->outdated)
        return hoist_preconditioner_create(matrix, data->settings.words, &data->preconditioner);
    const hoist_status status = hoist_preconditioner_update(data->outdated);
    if (status == HOIST_OK) {
        data->preconditioner = data->outdated;
        data->outdated = NULL;
    }
    return status;
}

/* *stale says that the matrix had changed unseen, and that a `first` attempt was in vain. */
static PetscErrorCode attempt_build(PC pc, bool first, bool *stale)
{
    struct pc_data *data = pc->data;
    hoist_status status = HOIST_ERROR_NOT_FINITE;
    struct device_matrix *copy;
    struct audit audit;

    PetscFunctionBegin;
    PetscCall(retire_preconditioner(pc, true));
    PetscCall(check_readable(pc));
    PetscCall(mirror_update(pc->pmat, &copy));
    PetscCall(send_structure(pc, copy));
    PetscCall(audit_begin(pc->pmat, true, &audit));
    if (copy && !(first && audit.stale)) {
        (void)PetscLogEventBegin(events.pc_setup, pc, 0, 0, 0);
        status = create_or_update(data, copy->matrix);
        (void)PetscLogEventEnd(events.pc_setup, pc, 0, 0, 0);
    }
    PetscCall(audit_end(&audit));
    *stale = first && audit.stale;
    if (!*stale)
        PetscCall(note_status(pc, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode build(PC pc)
{
    bool stale = false;

    PetscFunctionBegin;
    PetscCall(attempt_build(pc, true, &stale));
    if (stale)
        PetscCall(attempt_build(pc, false, &stale));
    PetscFunctionReturn(PETSC_SUCCESS);
}

bool pc_is_outdated(PC pc, const struct device_matrix *copy)
{
    const struct pc_data *data = pc->data;
    return (!data->postponed || data->delegated) && data->values != copy->values;
}

PetscErrorCode pc_postpone(PC pc)
{
    struct pc_data *data = pc->data;

    PetscFunctionBegin;
    PetscCall(retire_preconditioner(pc, true));
    data->postponed = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode pc_set_up(PC pc)
{
    const struct pc_data *data = pc->data;

    return data->may_postpone ? pc_postpone(pc) : build(pc);
}

PetscErrorCode pc_finish_postponed(PC pc, hoist_solver *builder)
{
    struct pc_data *data = pc->data;

    PetscFunctionBegin;
    if (data->delegated && builder)
        PetscCall(check_status(comm_of(pc),
                               hoist_solver_get_preconditioner(builder, &data->preconditioner)));
    if (data->postponed && !data->preconditioner)
        PetscCall(build(pc));
    data->postponed = data->delegated = false;
    PetscFunctionReturn(PETSC_SUCCESS);
}

void pc_note_result(PC pc, const hoist_result *result)
{
    struct pc_data *data = pc->data;
    snprintf(data->last_used, sizeof data->last_used, "%s", result->preconditioner);
}

const char *pc_failure(PC pc)
{
    const struct pc_data *data = pc->data;
    return data->failure_message;
}

static PetscErrorCode run_preconditioner(PC pc, hoist_transpose transpose, Vec x, Vec y,
                                         hoist_status *status)
{
    const struct pc_data *data = pc->data;
    const Vec vectors[] = {x, y};
    const PetscScalar *input;
    PetscScalar *output;
    hoist_memory memory;

    PetscFunctionBegin;
    PetscCall(memory_of_vectors(comm_of(pc), 2, vectors, &memory));
    PetscCall(vector_begin_read(x, memory, &input));
    PetscCall(vector_begin_write(y, memory, DISCARD_OLD, &output));
    PetscCall(PetscLogEventBegin(events.pc_apply, pc, 0, 0, 0));
    *status = hoist_preconditioner_apply(data->preconditioner, transpose, memory, input, output);
    PetscCall(PetscLogEventEnd(events.pc_apply, pc, 0, 0, 0));
    PetscCall(vector_end_write(y, memory, DISCARD_OLD, &output));
    PetscCall(vector_end_read(x, memory, &input));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A failed preconditioner gives infinities, from which PETSc's Krylov methods learn of it. */
static PetscErrorCode apply_to_vector(PC pc, hoist_transpose transpose, Vec x, Vec y)
{
    const struct pc_data *data = pc->data;
    hoist_status status = HOIST_OK;

    PetscFunctionBegin;
    note_served("PCApply");
    PetscCall(pc_finish_postponed(pc, NULL));
    if (data->preconditioner) {
        PetscCall(run_preconditioner(pc, transpose, x, y, &status));
        if (status == HOIST_OK)
            PetscFunctionReturn(PETSC_SUCCESS);
    }
    /* A NaN in one input says nothing against the preconditioner. */
    if (status != HOIST_ERROR_NOT_FINITE)
        PetscCall(note_status(pc, status));
    pc->failedreason = data->failure;
    PetscCall(fill_with_infinity(y));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode pc_apply(PC pc, Vec x, Vec y)
{
    return apply_to_vector(pc, HOIST_NO_TRANSPOSE, x, y);
}

static PetscErrorCode pc_apply_transpose(PC pc, Vec x, Vec y)
{
    return apply_to_vector(pc, HOIST_TRANSPOSE, x, y);
}

/* *done is false where PCApply has something to report. */
static PetscErrorCode run_on_columns(PC pc, hoist_transpose transpose, Mat x, Mat y, bool *done)
{
    const struct pc_data *data = pc->data;
    struct column_arrays arrays;
    PetscInt count;

    PetscFunctionBegin;
    PetscCall(pc_finish_postponed(pc, NULL));
    PetscCall(MatGetSize(x, NULL, &count));
    *done = data->preconditioner;
    if (!*done)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(columns_begin(x, y, &arrays));
    PetscCall(PetscLogEventBegin(events.pc_apply, pc, 0, 0, 0));
    *done = hoist_preconditioner_apply_many(data->preconditioner, transpose, arrays.memory, count,
                                            arrays.in, arrays.in_leading, arrays.out,
                                            arrays.out_leading) == HOIST_OK;
    PetscCall(PetscLogEventEnd(events.pc_apply, pc, 0, 0, 0));
    PetscCall(columns_end(x, y, &arrays));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_to_columns(PC pc, hoist_transpose transpose, Mat inputs, Mat outputs)
{
    PetscInt columns;
    bool done = false;

    PetscFunctionBegin;
    note_served("PCApply");
    PetscCall(run_on_columns(pc, transpose, inputs, outputs, &done));
    PetscCall(MatGetSize(inputs, NULL, &columns));
    for (PetscInt column = 0; !done && column < columns; column++) {
        Vec x, y;
        PetscCall(MatDenseGetColumnVecRead(inputs, column, &x));
        PetscCall(MatDenseGetColumnVecWrite(outputs, column, &y));
        PetscCall(apply_to_vector(pc, transpose, x, y));
        PetscCall(MatDenseRestoreColumnVecWrite(outputs, column, &y));
        PetscCall(MatDenseRestoreColumnVecRead(inputs, column, &x));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode pc_apply_to_columns(PC pc, Mat x, Mat y)
{
    return apply_to_columns(pc, HOIST_NO_TRANSPOSE, x, y);
}

#if PETSC_VERSION_GE(3, 24, 0)
static PetscErrorCode pc_apply_transpose_to_columns(PC pc, Mat x, Mat y)
{
    return apply_to_columns(pc, HOIST_TRANSPOSE, x, y);
}
#endif

static PetscErrorCode pc_set_coordinates(PC pc, PetscInt dimensions, PetscInt points,
                                         PetscReal *values)
{
    struct pc_data *data = pc->data;

    PetscFunctionBegin;
    bool valid = dimensions >= 1 && dimensions <= 3 && points >= 0 && (values || points == 0);
    PetscCall(reduce_and(comm_of(pc), &valid));
    PetscCheck(valid, comm_of(pc), PETSC_ERR_ARG_OUTOFRANGE,
               "PCSetCoordinates() needs points in 1, 2 or 3 dimensions on every rank");
    PetscCall(coordinates_set(&data->coordinates, dimensions, points, values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode pc_add_split(PC pc, const char name[], IS rows)
{
    (void)name;
    return splits_add(&((struct pc_data *)pc->data)->splits, rows);
}

static PetscErrorCode pc_set_from_options(PC pc, option_items PetscOptionsObject)
{
    struct pc_data *data = pc->data;

    PetscFunctionBegin;
    PetscOptionsHeadBegin(PetscOptionsObject, "Hoist preconditioner options");
    PetscCall(settings_read(&data->settings, HOIST_SCOPE_PRECONDITIONER, PetscOptionsObject));
    PetscCall(settings_reject_unknown((PetscObject)pc));
    PetscCall(context_prepare(comm_of(pc)));
    PetscOptionsHeadEnd();
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode pc_view(PC pc, PetscViewer viewer)
{
    const struct pc_data *data = pc->data;
    PetscBool ascii;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (!ascii)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (data->preconditioner)
        PetscCall(view_preconditioner(data->preconditioner, data->last_used, viewer));
    if (data->delegated)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  built by the KSP, in the background%s%s\n",
                                         *data->last_used ? ", method: " : "", data->last_used));
    if (data->modes.count > 0)
        PetscCall(PetscViewerASCIIPrintf(
            viewer, "  near-null vectors of the first field: %" PetscInt_FMT "\n",
            data->modes.count));
    else if (data->coordinates.modes > 0)
        PetscCall(PetscViewerASCIIPrintf(viewer,
                                         "  rigid-body modes from coordinates: %" PetscInt_FMT "\n",
                                         data->coordinates.modes));
    if (data->failure_message)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  failed: %s\n", data->failure_message));
    PetscCall(view_teams(comm_of(pc), viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode clear_data(PC pc)
{
    struct pc_data *data = pc->data;

    PetscFunctionBegin;
    PetscCall(retire_preconditioner(pc, false));
    PetscCall(PetscFree(data->built_with));
    PetscCall(modes_clear(&data->modes));
    PetscCall(coordinates_clear(&data->coordinates));
    PetscCall(splits_clear(&data->splits));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* What the program has said of its edges outlasts a change of type, but not a reset. */
static PetscErrorCode pc_reset(PC pc)
{
    PetscFunctionBegin;
    PetscCall(clear_data(pc));
    PetscCall(edges_forget(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode pc_destroy(PC pc)
{
    struct pc_data *data = pc->data;

    PetscFunctionBegin;
    PetscCall(clear_data(pc));
    PetscCall(settings_clear(&data->settings));
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCFieldSplitSetIS_C", NULL));
    PetscCall(PetscFree(pc->data));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_pc(PC pc)
{
    struct pc_data *data;

    PetscFunctionBegin;
    PetscCall(PetscNew(&data));
    pc->data = data;
    pc->ops->setfromoptions = pc_set_from_options;
    pc->ops->setup = pc_set_up;
    pc->ops->apply = pc_apply;
    pc->ops->applytranspose = pc_apply_transpose;
    pc->ops->matapply = pc_apply_to_columns;
#if PETSC_VERSION_GE(3, 24, 0)
    pc->ops->matapplytranspose = pc_apply_transpose_to_columns;
#endif
    pc->ops->view = pc_view;
    pc->ops->reset = pc_reset;
    pc->ops->destroy = pc_destroy;
    PetscCall(
        PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", pc_set_coordinates));
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCFieldSplitSetIS_C", pc_add_split));
    PetscCall(edges_listen(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}
