/* Solves a Hermitian eigenproblem, by the sparse way or with hoist_eigh_accurate, and writes the
 * results. */
#include "eig/eigenproblem.h"

#include "common/progress_bar.h"
#include "common/report.h"
#include "eig/sparse.h"
#include "files/dense_output.h"
#include "files/output_file.h"

#include <math.h>

static bool solve_with_bar(struct eigenproblem *problem, struct failure *failure)
{
    const struct pencil *const pencil = &problem->pencil;
    struct progress_bar bar = {0};
    if (problem->rank == 0)
        progress_bar_start(&bar, problem->context, "eig");
    problem->accuracy =
        (hoist_eigen_accuracy){.size = sizeof problem->accuracy, .doubts = pencil->doubts};
    const hoist_status status =
        hoist_eigh_accurate(pencil->a.matrix, pencil->b.matrix, &problem->request, pencil->values,
                            pencil->z.matrix, &problem->result, &problem->accuracy);
    progress_bar_stop(&bar);
    return succeeded(status, NULL, failure);
}

static bool check_solved(const struct eigenproblem *problem, struct failure *failure)
{
    const hoist_eigen_result *const result = &problem->result;
    if (result->info != 0)
        return FAIL(failure,
                    "%s: B is not positive definite (its leading minor of order %" PRId64
                    " is not)",
                    problem->pencil.b_file.path, result->info);
    for (int64_t i = 0; i < result->count; i++) {
        if (problem->pencil.doubts[i] > 0)
            return FAIL(failure,
                        "%s: rounding in much larger entries, such as a stiff spring's, leaves "
                        "an eigenvalue of about %.3g uncertain by %.1e; soften or eliminate them",
                        problem->pencil.a_file.path, problem->pencil.values[i],
                        problem->pencil.doubts[i]);
        if (!isfinite(problem->pencil.values[i]))
            return FAIL(failure,
                        "%s: eigenvalue %" PRId64 " is past the range of a double; scale A down",
                        problem->pencil.a_file.path, result->first + i + 1);
    }
    return true;
}

/* An interval may have filled only the first of Z's columns. */
static bool write_vectors(const struct eigenproblem *problem, struct failure *failure)
{
    const struct pencil *const pencil = &problem->pencil;
    const struct dense_rows found = {.split = matrix_input_rows(&pencil->a_file),
                                     .columns = problem->result.count,
                                     .parts = pencil->parts,
                                     .values = pencil->z.rows.values};
    return dense_output_write(&found, false, problem->comm, problem->arguments.vectors, failure);
}

static void print_report(const struct eigenproblem *problem)
{
    const hoist_eigen_result *const result = &problem->result;
    report_device(problem->context, problem->pencil.a_file.ranks);
    fprintf(stderr, "method:            %s\n",
            problem->sparse     ? "sparse shift-and-invert"
            : result->two_stage ? "two-stage"
                                : "vendor");
    if (problem->sparse)
        fprintf(stderr, "factorizations:    %" PRId64 "\n", problem->modes.factorizations);
    else if (problem->accuracy.shifts > 0)
        fprintf(stderr, "inversions:        %d, as the largest eigenvalues swamp the wanted ones\n",
                problem->accuracy.shifts);
    fprintf(stderr, "eigenvalues:       %" PRId64 " of %" PRId64, result->count,
            problem->pencil.order);
    if (result->count > 0 && result->first >= 0)
        fprintf(stderr, ", index %" PRId64 ":%" PRId64, result->first + 1,
                result->first + result->count);
    fprintf(stderr, "\ntime:              %.3f s reading, %.3f s solving", problem->read_seconds,
            problem->solve_seconds);
    if (problem->arguments.vectors)
        fprintf(stderr, ", %.3f s writing", problem->write_seconds);
    fputc('\n', stderr);
}

/* The dense way refuses a singular B, which the sparse one takes at any order. The dense way's
 * verdict stands if that fails too. */
static void retry_singular(struct eigenproblem *problem)
{
    struct failure ignored = {0};
    if (problem->result.info != 0 && problem->pencil.a_rows.row_starts)
        solve_sparse(problem, problem->pencil.order, &ignored);
}

static enum exit_status read_and_solve(struct eigenproblem *problem, double *mark,
                                       struct failure *failure)
{
    /* Up to this many entries, the rows are kept in case B is singular. */
    enum { FEW_ENTRIES = 1 << 22 };
    struct pencil *const pencil = &problem->pencil;
    int64_t most = 0;
    if (sparse_way_applies(problem)) {
        if (!sparse_way_advise(problem, &most, failure))
            return STATUS_ERROR;
        const bool keeps_rows = pencil->b_file.path && pencil_most_entries(pencil) <= FEW_ENTRIES;
        if ((most > 0 || keeps_rows) && !pencil_read_rows(pencil, failure))
            return STATUS_ERROR;
    }
    problem->read_seconds = lap_seconds(mark);
    const enum exit_status status = most > 0 ? solve_sparse(problem, most, failure) : STATUS_OK;
    problem->solve_seconds = lap_seconds(mark);
    if (status != STATUS_OK || problem->sparse)
        return status;
    if (!pencil_read(pencil, problem->context, eigenproblem_vectors(problem), failure))
        return STATUS_ERROR;
    problem->read_seconds += lap_seconds(mark);
    if (!solve_with_bar(problem, failure))
        return STATUS_ERROR;
    retry_singular(problem);
    problem->solve_seconds += lap_seconds(mark);
    return STATUS_OK;
}

/* The eigenvalues come last: none is printed unless the file of vectors is complete, and a launcher
 * that forwards both streams would put a later report among them. */
enum exit_status solve_eigenproblem(struct eigenproblem *problem, struct failure *failure)
{
    double mark = MPI_Wtime();
    const enum exit_status status = read_and_solve(problem, &mark, failure);
    if (status != STATUS_OK)
        return status;
    if (!check_solved(problem, failure))
        return STATUS_NOT_SOLVED;
    if (problem->arguments.vectors && !write_vectors(problem, failure))
        return STATUS_ERROR;
    problem->write_seconds = lap_seconds(&mark);
    if (problem->rank == 0)
        print_report(problem);
    const bool printed =
        agree(problem->comm,
              problem->rank != 0 ||
                  output_file_print(problem->pencil.values, problem->result.count, failure),
              failure);
    return printed ? STATUS_OK : STATUS_ERROR;
}
