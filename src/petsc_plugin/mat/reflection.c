/* Lists each entry above the diagonal twice, and lets PETSc's coordinate assembly send the mirror
 * images to their ranks. Its plan is kept while the pattern stays, so new values cost one
 * exchange. */
#include "mat/reflection.h"

#include "mat/hashing.h"

/* A list with NULL arrays only counts. */
struct entries {
    PetscCount count;
    PetscInt *rows, *columns;
    PetscScalar *values;
};

static void append(struct entries *list, int64_t row, int64_t column, PetscScalar value)
{
    if (list->rows) {
        list->rows[list->count] = (PetscInt)row;
        list->columns[list->count] = (PetscInt)column;
    }
    if (list->values)
        list->values[list->count] = value;
    list->count++;
}

static void list_entries(const struct rows *rows, PetscInt first, bool conjugate,
                         struct entries *list)
{
    list->count = 0;
    for (const hoist_csr *csr = &rows->own.csr; csr; csr = csr->plus) {
        const PetscInt *starts = csr->row_starts;
        const PetscScalar *values = csr->values;
        for (int64_t i = 0; i < csr->rows; i++) {
            for (PetscInt k = starts[i]; k < starts[i + 1]; k++) {
                const int64_t row = first + i, column = global_column(csr, k);
                const PetscScalar value = values[k];
                if (column == row) {
                    append(list, row, row, conjugate ? PetscRealPart(value) : value);
                } else if (column > row) {
                    append(list, row, column, value);
                    append(list, column, row, conjugate ? PetscConj(value) : value);
                }
            }
        }
    }
}

static PetscErrorCode create_whole(Mat source, struct entries *list, Mat *whole)
{
    PetscInt rows, order;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(source, &rows, NULL));
    PetscCall(MatGetSize(source, &order, NULL));
    PetscCall(MatCreate(comm_of(source), whole));
    PetscCall(MatSetSizes(*whole, rows, rows, order, order));
    PetscCall(MatSetType(*whole, MATAIJ));
    PetscCall(MatSetPreallocationCOO(*whole, list->count, list->rows, list->columns));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reflection_update(struct reflection *reflection, Mat source, bool conjugate)
{
    struct entries list = {0};
    struct rows rows;
    PetscInt first;

    PetscFunctionBegin;
    PetscCall(MatGetOwnershipRange(source, &first, NULL));
    PetscCall(rows_get_upper(source, &rows));
    const uint64_t pattern = rows_hash_pattern(&rows);
    bool planned = reflection->whole && pattern == reflection->pattern;
    PetscCall(reduce_and(comm_of(source), &planned));
    list_entries(&rows, first, conjugate, &list);
    PetscCall(PetscMalloc1(list.count + 1, &list.values));
    if (!planned)
        PetscCall(PetscMalloc2(list.count + 1, &list.rows, list.count + 1, &list.columns));
    list_entries(&rows, first, conjugate, &list);
    PetscCall(rows_restore(&rows));
    if (!planned) {
        PetscCall(reflection_clear(reflection));
        PetscCall(create_whole(source, &list, &reflection->whole));
        PetscCall(PetscFree2(list.rows, list.columns));
        reflection->pattern = pattern;
    }
    PetscCall(MatSetValuesCOO(reflection->whole, list.values, INSERT_VALUES));
    PetscCall(PetscFree(list.values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reflection_clear(struct reflection *reflection)
{
    return MatDestroy(&reflection->whole);
}
