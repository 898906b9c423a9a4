/* The arguments and results of a driver call, in one form for all drivers. */
#ifndef HOIST_DRIVERS_PROBLEM_H
#define HOIST_DRIVERS_PROBLEM_H

#include "core/scalar.h"
#include "drivers/session.h"

#include <hoist/drivers.h>

enum routine { GETRF, GETRS, GESV, POTRF, POTRS, POSV, GELS, HEEV, HEGV };

/* The scalar arguments, which all ranks take from rank 0. A is m by n, and B is max(m, n) by
 * `b_columns`. */
struct params {
    enum routine routine;
    hoist_type type;
    int64_t m, n, b_columns;
    hoist_transpose op;
    hoist_triangle triangle;
    hoist_eigen_job job;
    hoist_pencil pencil;
};

struct operand {
    void *data;
    int64_t leading;
};

struct problem {
    struct params params;
    struct operand a, b;
    int32_t *pivots;
    void *values;
    int64_t *info;
};

/* The small results, as the dense routines give them to every rank. */
struct outcome {
    int64_t *pivots;
    double *values;
    int64_t info;
};

static inline const char *routine_name(enum routine routine)
{
    static const char *const names[] = {
        [GETRF] = "getrf", [GETRS] = "getrs", [GESV] = "gesv", [POTRF] = "potrf", [POTRS] = "potrs",
        [POSV] = "posv",   [GELS] = "gels",   [HEEV] = "heev", [HEGV] = "hegv"};
    return names[routine];
}

static inline int64_t b_rows(const struct params *params)
{
    return larger(params->m, params->n);
}

static inline int64_t pivot_count(const struct params *params)
{
    return params->routine <= GESV ? smaller(params->m, params->n) : 0;
}

static inline int64_t value_count(const struct params *params)
{
    return params->routine >= HEEV ? params->n : 0;
}

/* Whether the top left `rows` by `columns` of an array holds no NaN or infinity. */
bool operand_is_finite(hoist_type type, struct operand x, int64_t rows, int64_t columns);

/* Checks the arguments, and gives every rank the `params` of rank 0. Collective, as are the others.
 */
bool agree_on_problem(const struct session *session, struct problem *problem, struct fault *fault);

/* Leaves the matrices that result in rank 0's arrays. */
bool solve_problem(const struct session *session, const struct problem *problem,
                   struct outcome *outcome, struct fault *fault);

/* Puts all results in the arrays of every rank. */
void broadcast_results(struct session *session, const struct problem *problem,
                       const struct outcome *outcome);

#endif
