/* Solves a dense Hermitian eigenproblem with hoist_eigh_accurate, and writes the results. */
#include "eig/eigenproblem.h"

#include "common/progress_bar.h"
#include "common/report.h"
#include "eig/range.h"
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
    const struct dense_rows found = {.split = pencil->a.rows.split,
                                     .columns = problem->result.count,
                                     .parts = pencil->parts,
                                     .values = pencil->z.rows.values};
    return dense_output_write(&found, false, problem->comm, problem->arguments.vectors, failure);
}

/* Not collective. */
static bool print_values(const struct eigenproblem *problem, struct failure *failure)
{
    struct output_file output;
    if (!output_file_open(&output, NULL, failure))
        return false;
    for (int64_t i = 0; i < problem->result.count; i++)
        fprintf(output.file, "%.17g\n", problem->pencil.values[i]);
    return output_file_close(&output, failure);
}

static void print_report(const struct eigenproblem *problem)
{
    const hoist_eigen_result *const result = &problem->result;
    report_device(problem->context, problem->pencil.a_file.ranks);
    fprintf(stderr, "method:            %s\n", result->two_stage ? "two-stage" : "vendor");
    if (problem->accuracy.shifts > 0)
        fprintf(stderr, "inversions:        %d, as the largest eigenvalues swamp the wanted ones\n",
                problem->accuracy.shifts);
    fprintf(stderr, "eigenvalues:       %" PRId64 " of %" PRId64, result->count,
            problem->pencil.order);
    if (result->count > 0)
        fprintf(stderr, ", index %" PRId64 ":%" PRId64, result->first + 1,
                result->first + result->count);
    fprintf(stderr, "\ntime:              %.3f s reading, %.3f s solving", problem->read_seconds,
            problem->solve_seconds);
    if (problem->arguments.vectors)
        fprintf(stderr, ", %.3f s writing", problem->write_seconds);
    fputc('\n', stderr);
}

/* The eigenvalues come last: none is printed unless the file of vectors is complete, and a launcher
 * that forwards both streams would put a later report among them. */
enum exit_status solve_eigenproblem(struct eigenproblem *problem, struct failure *failure)
{
    const int64_t vectors =
        problem->arguments.vectors ? eigen_range_most(&problem->request, problem->pencil.order) : 0;
    double mark = MPI_Wtime();
    if (!pencil_read(&problem->pencil, problem->context, vectors, failure))
        return STATUS_ERROR;
    problem->read_seconds = lap_seconds(&mark);
    if (!solve_with_bar(problem, failure))
        return STATUS_ERROR;
    problem->solve_seconds = lap_seconds(&mark);
    if (!check_solved(problem, failure))
        return STATUS_NOT_SOLVED;
    if (problem->arguments.vectors && !write_vectors(problem, failure))
        return STATUS_ERROR;
    problem->write_seconds = lap_seconds(&mark);
    if (problem->rank == 0)
        print_report(problem);
    const bool printed =
        agree(problem->comm, problem->rank != 0 || print_values(problem, failure), failure);
    return printed ? STATUS_OK : STATUS_ERROR;
}
