/* Writes the solution and the first lines of the report, for every method of `hoist solve`. */
#include "solve/problem.h"

#include "common/report.h"
#include "files/dense_output.h"

const char *const method_names[METHOD_COUNT] = {"auto", "iterative", "direct",
                                                "lu",   "cholesky",  "qr"};

const struct hermitian_requirement for_cholesky = {
    .who = "--method cholesky", .advice = "; use --method lu", .definite = true};

enum exit_status write_solution(const struct problem *problem, const struct dense_rows *x,
                                struct failure *failure)
{
    const struct matrix_input *const b = &problem->files.b;
    const bool as_vector = !b->path || b->npy.dimensions == 1;
    const bool written =
        dense_output_write(x, as_vector, problem->files.a.comm, problem->arguments.output, failure);
    return written ? STATUS_OK : STATUS_ERROR;
}

void print_report_head(const struct problem *problem, bool worst_follows)
{
    report_device(problem->context, problem->files.a.ranks);
    if (problem->files.columns != 1)
        fprintf(stderr, "right-hand sides:  %" PRId64 "%s\n", problem->files.columns,
                worst_follows ? ", the worst below" : "");
}
