/* Makes A and B from the rows that have been read, and copies the pairs into the pencil's
 * arrays. */
#include "eig/sparse.h"

#include <stdlib.h>

bool sparse_way_applies(const struct eigenproblem *problem)
{
    const struct pencil *const pencil = &problem->pencil;
    return problem->request.subset != HOIST_ALL_PAIRS &&
           pencil->a_file.header.format == MATRIX_COORDINATE &&
           (!pencil->b_file.path || pencil->b_file.header.format == MATRIX_COORDINATE);
}

bool sparse_way_advise(const struct eigenproblem *problem, int64_t *most, struct failure *failure)
{
    const struct pencil *const pencil = &problem->pencil;
    return succeeded(
        hoist_modes_advise(problem->context, pencil->order, pencil_most_entries(pencil), most),
        NULL, failure);
}

/* A real file beside a complex one gets imaginary parts. */
static bool create_matrix(const struct eigenproblem *problem, const struct matrix_input *file,
                          const struct sparse_rows *rows, hoist_matrix **matrix,
                          struct failure *failure)
{
    const int parts = problem->pencil.parts;
    double *const widened =
        rows->parts < parts ? calloc((size_t)rows->entries + 1, 2 * sizeof *widened) : NULL;
    for (int64_t k = 0; widened && k < rows->entries; k++)
        widened[2 * k] = rows->values[k];
    const hoist_csr csr = {.size = sizeof csr,
                           .memory = HOIST_HOST,
                           .index_bytes = sizeof *rows->columns,
                           .index_base = 1,
                           .rows = rows->split.count,
                           .entries = rows->entries,
                           .row_starts = rows->row_starts,
                           .columns = rows->columns,
                           .values = widened ? widened : rows->values};
    const bool ok = matrix_input_allocated(file, widened || rows->parts == parts, failure) &&
                    succeeded(hoist_matrix_create(problem->context,
                                                  parts == 1 ? HOIST_F64 : HOIST_C64, &csr, matrix),
                              file->path, failure);
    free(widened);
    return ok;
}

static bool dense_way_fits(const struct eigenproblem *problem)
{
    struct failure ignored = {0};
    return pencil_check_memory(&problem->pencil, problem->context, eigenproblem_vectors(problem),
                               &ignored);
}

/* An interval may hold at most `most` pairs. */
static hoist_status find(struct eigenproblem *problem, hoist_matrix *const matrices[2],
                         int64_t most, hoist_modes **modes)
{
    const hoist_eigen_request *const given = &problem->request;
    const bool by_index = given->subset == HOIST_BY_INDEX;
    const hoist_modes_request request = {.size = sizeof request,
                                         .choice =
                                             by_index ? HOIST_MODES_BY_INDEX : HOIST_MODES_BY_VALUE,
                                         .first = given->first,
                                         .count = by_index ? given->count : most,
                                         .low = given->low,
                                         .high = given->high};
    hoist_modes_destroy(*modes);
    problem->modes = (hoist_modes_info){.size = sizeof problem->modes};
    const hoist_status status =
        hoist_modes_find(matrices[0], matrices[1], &request, problem->arguments.options, modes);
    return status == HOIST_OK ? hoist_modes_get_info(*modes, &problem->modes) : status;
}

static bool copy_pairs(struct eigenproblem *problem, const hoist_modes *modes,
                       struct failure *failure)
{
    struct pencil *const pencil = &problem->pencil;
    const int64_t count = problem->modes.count, vectors = problem->arguments.vectors ? count : 0;
    problem->sparse =
        pencil_allocate_pairs(pencil, count, vectors, failure) &&
        succeeded(hoist_modes_get_values(modes, 0, count, pencil->values), NULL, failure) &&
        succeeded(hoist_modes_get_vectors(modes, 0, vectors, HOIST_HOST, pencil->z.rows.values,
                                          pencil->z.rows.split.count),
                  NULL, failure);
    if (problem->sparse)
        problem->result = (hoist_eigen_result){.count = count, .first = problem->modes.first};
    return problem->sparse;
}

static enum exit_status explain(const struct eigenproblem *problem, struct failure *failure)
{
    const struct pencil *const pencil = &problem->pencil;
    const hoist_modes_info *const info = &problem->modes;
    if (info->outcome == HOIST_MODES_NOT_HERMITIAN) {
        (void)FAIL(failure,
                   "%s: eig needs a symmetric or, if complex, Hermitian matrix, but row %" PRId64
                   " does not match its column; if the file lists only one triangle, its banner "
                   "must say so",
                   info->asymmetric_b ? pencil->b_file.path : pencil->a_file.path,
                   info->asymmetric_row + 1);
        return STATUS_ERROR;
    }
    if (info->outcome == HOIST_MODES_INDEFINITE)
        (void)FAIL(failure, "%s: B is not positive definite or semidefinite", pencil->b_file.path);
    else if (info->outcome == HOIST_MODES_COMPLETE)
        (void)FAIL(failure, "%s: B is singular, and --index %s goes past the finite eigenvalues",
                   pencil->b_file.path, problem->arguments.index);
    else
        (void)FAIL(failure,
                   "%s: rounding in much larger entries, such as a stiff spring's, leaves the "
                   "eigenvalues uncertain; soften or eliminate them",
                   pencil->a_file.path);
    return STATUS_NOT_SOLVED;
}

static enum exit_status solve_matrices(struct eigenproblem *problem,
                                       hoist_matrix *const matrices[2], int64_t most,
                                       hoist_modes **modes, struct failure *failure)
{
    const hoist_modes_info *const info = &problem->modes;
    hoist_status status = find(problem, matrices, most, modes);
    if (status == HOIST_OK && info->outcome == HOIST_MODES_TOO_MANY) {
        if (dense_way_fits(problem))
            return STATUS_OK;
        status = find(problem, matrices, 0, modes);
    }
    if (!succeeded(status, problem->pencil.a_file.path, failure))
        return status == HOIST_ERROR_MEMORY && dense_way_fits(problem) ? STATUS_OK : STATUS_ERROR;
    if (info->outcome == HOIST_MODES_UNDETERMINED && dense_way_fits(problem))
        return STATUS_OK;
    if (info->outcome != HOIST_MODES_COMPLETE ||
        (problem->request.subset == HOIST_BY_INDEX && info->count < problem->request.count))
        return explain(problem, failure);
    return copy_pairs(problem, *modes, failure) ? STATUS_OK : STATUS_ERROR;
}

enum exit_status solve_sparse(struct eigenproblem *problem, int64_t most, struct failure *failure)
{
    const struct pencil *const pencil = &problem->pencil;
    hoist_matrix *matrices[2] = {NULL, NULL};
    hoist_modes *modes = NULL;
    struct failure own = {0};
    enum exit_status status = STATUS_ERROR;
    if (problem->request.subset == HOIST_BY_INDEX && problem->request.count > most &&
        dense_way_fits(problem))
        return STATUS_OK;
    if (create_matrix(problem, &pencil->a_file, &pencil->a_rows, &matrices[0], &own) &&
        (!pencil->b_file.path ||
         create_matrix(problem, &pencil->b_file, &pencil->b_rows, &matrices[1], &own)))
        status = solve_matrices(problem, matrices, most, &modes, &own);
    hoist_modes_destroy(modes);
    hoist_matrix_destroy(matrices[1]);
    hoist_matrix_destroy(matrices[0]);
    if (status != STATUS_OK)
        *failure = own;
    return status;
}
