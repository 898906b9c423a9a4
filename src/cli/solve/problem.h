/* What `hoist solve` is asked to do, and the output that its methods have in common. */
#ifndef HOIST_CLI_SOLVE_PROBLEM_H
#define HOIST_CLI_SOLVE_PROBLEM_H

#include "common/arguments.h"
#include "dense/hermitian.h"
#include "solve/system_files.h"

#include <hoist/context.h>

enum method {
    METHOD_AUTO,
    METHOD_ITERATIVE,
    METHOD_DIRECT,
    METHOD_LU,
    METHOD_CHOLESKY,
    METHOD_QR,
    METHOD_COUNT
};

extern const char *const method_names[METHOD_COUNT];
extern const struct hermitian_requirement for_cholesky;

#define NOTHING_WRITTEN ", so nothing was written"

struct problem {
    struct arguments arguments;
    enum method method;
    struct system_files files;
    hoist_context *context;
};

static inline struct slab_config problem_slab_config(const struct problem *problem)
{
    return (struct slab_config){
        .input = &problem->files.a, .context = problem->context, .parts = problem->files.parts};
}

/* Writes X where the arguments say. Collective. */
enum exit_status write_solution(const struct problem *problem, const struct dense_rows *x,
                                struct failure *failure);

/* Prints the report's first lines, and says if those that follow describe the worst column. */
void print_report_head(const struct problem *problem, bool worst_follows);

#endif
