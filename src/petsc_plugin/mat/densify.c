/* Copies a Mat into a hoist_dense, or back. A MATDENSE array is wrapped and copied whole. Any other
 * matrix is expanded into a buffer, one panel of columns at a time. */
#include "mat/densify.h"

#include "common/contexts.h"
#include "common/device.h"
#include "mat/rows_device.h"

#include <petscsf.h>

/* The bounds on a panel of a matrix that is not dense, on each rank. */
enum { PANEL_COLUMNS = 512, PANEL_BYTES = 32 << 20 };

PetscErrorCode wrap_slab(Mat model, struct row_slab slab, hoist_dense **wrapped,
                         hoist_status *status)
{
    hoist_context *context;
    PetscInt rows, own_rows;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(model), &context));
    PetscCall(MatGetSize(model, &rows, NULL));
    PetscCall(MatGetLocalSize(model, &own_rows, NULL));
    const hoist_layout layout = {.size = sizeof layout,
                                 .kind = HOIST_ROW_SLABS,
                                 .memory = slab.memory,
                                 .rows = rows,
                                 .columns = slab.columns,
                                 .leading = PetscMax(slab.leading, 1),
                                 .slab = own_rows};
    *status = hoist_dense_wrap(context, SCALAR_TYPE, &layout, slab.values, wrapped);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies slabs, distributed like `model`, to the columns of `target` from `first` on. */
static PetscErrorCode send_slab(Mat model, struct row_slab slab, PetscInt first,
                                hoist_dense *target, hoist_status *status)
{
    hoist_dense *wrapped, *view = NULL;
    PetscInt rows;

    PetscFunctionBegin;
    PetscCall(MatGetSize(model, &rows, NULL));
    PetscCall(wrap_slab(model, slab, &wrapped, status));
    const hoist_range range = {.first_column = first, .rows = rows, .columns = slab.columns};
    if (*status == HOIST_OK)
        *status = hoist_dense_view(target, range, &view);
    if (*status == HOIST_OK)
        *status = hoist_dense_copy(HOIST_NO_TRANSPOSE, wrapped, view);
    PetscCall(check_status(comm_of(model), hoist_dense_destroy(view)));
    PetscCall(check_status(comm_of(model), hoist_dense_destroy(wrapped)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_dense(Mat source, hoist_dense *target, hoist_status *status)
{
    /* A wrap takes a pointer that it could write through, but a copy only reads its source. */
    union {
        const PetscScalar *borrowed;
        PetscScalar *wrapped;
    } array;
    struct row_slab slab;

    PetscFunctionBegin;
    PetscCall(MatGetSize(source, NULL, &slab.columns));
    PetscCall(MatDenseGetLDA(source, &slab.leading));
    PetscCall(memory_of_matrix(comm_of(source), source, &slab.memory));
    PetscCall(dense_begin_read(source, slab.memory, &array.borrowed));
    slab.values = array.wrapped;
    PetscCall(send_slab(source, slab, 0, target, status));
    PetscCall(dense_end_read(source, slab.memory, &array.borrowed));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc keeps each row's columns in ascending order, and the panels depend on it. */
static PetscErrorCode check_sorted(MPI_Comm comm, const struct rows *rows)
{
    bool sorted = 1;

    PetscFunctionBegin;
    for (const hoist_csr *csr = &rows->own.csr; csr; csr = csr->plus) {
        const PetscInt *starts = csr->row_starts;
        for (int64_t row = 0; row < csr->rows; row++)
            for (PetscInt k = starts[row] + 1; k < starts[row + 1]; k++)
                sorted &= global_column(csr, k - 1) <= global_column(csr, k);
    }
    PetscCall(reduce_and(comm, &sorted));
    PetscCheck(sorted, comm, PETSC_ERR_ARG_WRONG,
               "The matrix was made from arrays with unsorted columns, which PETSc does not allow");
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The position of a row's first entry in `column` or beyond. */
static PetscInt seek(const hoist_csr *csr, int64_t row, PetscInt column)
{
    const PetscInt *starts = csr->row_starts;
    PetscInt low = starts[row], high = starts[row + 1];
    while (low < high) {
        const PetscInt middle = low + (high - low) / 2;
        if (global_column(csr, middle) < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_entries(const hoist_csr *csr, PetscInt first, struct row_slab panel)
{
    const PetscScalar *values = csr->values;
    for (int64_t row = 0; row < csr->rows; row++) {
        const PetscInt end = seek(csr, row, first + panel.columns);
        for (PetscInt k = seek(csr, row, first); k < end; k++)
            panel.values[row + (global_column(csr, k) - first) * panel.leading] += values[k];
    }
}

/* Maps the positions of a block's entries in these columns to their places in the panel. *map is
 * NULL if there are none. */
static PetscErrorCode map_entries(const hoist_csr *csr, PetscInt first, struct row_slab panel,
                                  PetscSF *map)
{
    PetscInt *positions, count = 0, next = 0;
    PetscSFNode *places;

    PetscFunctionBegin;
    *map = NULL;
    for (int64_t row = 0; row < csr->rows; row++)
        count += seek(csr, row, first + panel.columns) - seek(csr, row, first);
    if (count == 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscMalloc1(count, &positions));
    PetscCall(PetscMalloc1(count, &places));
    for (int64_t row = 0; row < csr->rows; row++) {
        const PetscInt end = seek(csr, row, first + panel.columns);
        for (PetscInt k = seek(csr, row, first); k < end; k++, next++) {
            const int64_t place = row + (global_column(csr, k) - first) * panel.leading;
            positions[next] = k;
            places[next] = (PetscSFNode){.rank = 0, .index = (PetscInt)place};
        }
    }
    PetscCall(PetscSFCreate(PETSC_COMM_SELF, map));
    PetscCall(PetscSFSetGraph(*map, panel.leading * panel.columns, count, positions,
                              PETSC_OWN_POINTER, places, PETSC_OWN_POINTER));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscMemType petsc_memory(hoist_memory memory)
{
    return memory == HOIST_DEVICE ? PETSC_MEMTYPE_CUDA : PETSC_MEMTYPE_HOST;
}

/* The same as add_entries, by a kernel on PETSc's stream. */
static PetscErrorCode scatter_entries(const hoist_csr *csr, PetscInt first, struct row_slab panel)
{
    PetscSF map;

    PetscFunctionBegin;
    PetscCall(map_entries(csr, first, panel, &map));
    if (!map)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscSFReduceWithMemTypeBegin(map, MPIU_SCALAR, petsc_memory(csr->memory),
                                            csr->values, petsc_memory(panel.memory), panel.values,
                                            MPIU_SUM));
    PetscCall(PetscSFReduceEnd(map, MPIU_SCALAR, csr->values, panel.values, MPIU_SUM));
    PetscCall(await_petsc());
    PetscCall(PetscSFDestroy(&map));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode choose_width(Mat source, PetscInt *width)
{
    PetscInt rows;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(source, &rows, NULL));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rows, 1, MPIU_INT, MPI_MAX, comm_of(source)));
    const PetscInt fitting = (PetscInt)(PANEL_BYTES / sizeof(PetscScalar)) / PetscMax(rows, 1);
    *width = PetscClipInterval(fitting, 1, PANEL_COLUMNS);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Fills a panel with the products of a matrix and the unit vectors from `first` on. */
static PetscErrorCode multiply_unit_vectors(Mat source, PetscInt first, struct row_slab panel)
{
    Vec unit, product;
    PetscInt own_first, own_end;

    PetscFunctionBegin;
    PetscCall(MatCreateVecs(source, &unit, &product));
    PetscCall(VecGetOwnershipRange(unit, &own_first, &own_end));
    for (PetscInt column = first; column < first + panel.columns; column++) {
        const PetscScalar *values;
        PetscScalar *entries;
        PetscCall(VecGetArrayWrite(unit, &entries));
        for (PetscInt row = own_first; row < own_end; row++)
            entries[row - own_first] = row == column;
        PetscCall(VecRestoreArrayWrite(unit, &entries));
        PetscCall(MatMult(source, unit, product));
        PetscCall(VecGetArrayRead(product, &values));
        for (PetscInt row = 0; row < panel.leading; row++)
            panel.values[row + (int64_t)(column - first) * panel.leading] = values[row];
        PetscCall(VecRestoreArrayRead(product, &values));
    }
    PetscCall(VecDestroy(&unit));
    PetscCall(VecDestroy(&product));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Adds to a panel of zeros. `rows` is NULL if the source stores no entries. */
static PetscErrorCode fill_panel(Mat source, const struct rows *rows, PetscInt first,
                                 struct row_slab panel)
{
    PetscFunctionBegin;
    if (!rows) {
        PetscCall(multiply_unit_vectors(source, first, panel));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    for (const hoist_csr *csr = &rows->own.csr; csr; csr = csr->plus) {
        if (panel.memory == HOIST_HOST)
            add_entries(csr, first, panel);
        else
            PetscCall(scatter_entries(csr, first, panel));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A panel lies on PETSc's device if any of the values do. */
static PetscErrorCode send_panels(Mat source, const struct rows *rows, hoist_dense *target,
                                  hoist_status *status)
{
    struct row_slab panel = {.memory = HOIST_HOST};
    PetscInt columns, width = 1;
    Vec buffer;

    PetscFunctionBegin;
    if (rows && (rows->own.csr.memory == HOIST_DEVICE || rows->others.csr.memory == HOIST_DEVICE))
        panel.memory = HOIST_DEVICE;
    PetscCall(MatGetLocalSize(source, &panel.leading, NULL));
    PetscCall(MatGetSize(source, NULL, &columns));
    PetscCall(choose_width(source, &width));
    PetscCall(VecCreate(PETSC_COMM_SELF, &buffer));
    PetscCall(VecSetSizes(buffer, panel.leading * PetscMin(width, columns), PETSC_DETERMINE));
    PetscCall(VecSetType(buffer, panel.memory == HOIST_DEVICE ? VECSEQCUDA : VECSEQ));
    *status = HOIST_OK;
    for (PetscInt first = 0; first < columns && *status == HOIST_OK; first += panel.columns) {
        panel.columns = PetscMin(width, columns - first);
        PetscCall(VecSet(buffer, 0));
        PetscCall(vector_begin_write(buffer, panel.memory, KEEP_OLD, &panel.values));
        PetscCall(fill_panel(source, rows, first, panel));
        PetscCall(send_slab(source, panel, first, target, status));
        PetscCall(vector_end_write(buffer, panel.memory, KEEP_OLD, &panel.values));
    }
    PetscCall(VecDestroy(&buffer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode densify(Mat source, hoist_dense *target, hoist_status *status)
{
    struct rows rows;
    bool dense = false, stored = false;

    PetscFunctionBegin;
    PetscCall(is_dense(source, &dense));
    PetscCall(rows_are_stored(source, &stored));
    if (dense) {
        PetscCall(send_dense(source, target, status));
    } else if (stored) {
        PetscCall(rows_get(source, HOIST_DEVICE, &rows));
        rows_use_host_pattern(&rows);
        PetscCall(check_sorted(comm_of(source), &rows));
        PetscCall(send_panels(source, &rows, target, status));
        PetscCall(rows_restore(&rows));
    } else {
        PetscCall(send_panels(source, NULL, target, status));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fill_dense(Mat source, hoist_dense *target)
{
    hoist_status status;

    PetscFunctionBegin;
    PetscCall(PetscLogEventBegin(events.dense_fill, source, 0, 0, 0));
    PetscCall(densify(source, target, &status));
    PetscCall(PetscLogEventEnd(events.dense_fill, source, 0, 0, 0));
    PetscCall(check_status(comm_of(source), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fetch_dense(hoist_transpose op, const hoist_dense *source, Mat target)
{
    struct row_slab slab;
    hoist_dense *wrapped;
    hoist_status status;

    PetscFunctionBegin;
    PetscCall(MatGetSize(target, NULL, &slab.columns));
    PetscCall(MatDenseGetLDA(target, &slab.leading));
    PetscCall(memory_of_matrix(comm_of(target), target, &slab.memory));
    PetscCall(dense_begin_write(target, slab.memory, &slab.values));
    PetscCall(wrap_slab(target, slab, &wrapped, &status));
    if (status == HOIST_OK)
        status = hoist_dense_copy(op, source, wrapped);
    hoist_dense_destroy(wrapped);
    PetscCall(dense_end_write(target, slab.memory, &slab.values));
    PetscCall(check_status(comm_of(target), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}
