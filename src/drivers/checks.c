/* Checks the drivers' arguments on each rank, and compares them with rank 0's. */
#include "core/checks.h"
#include "drivers/problem.h"

#include <math.h>

static void check_params(const struct params *params, struct fault *fault)
{
    check_choice(fault, "op", (int)params->op, HOIST_CONJUGATE_TRANSPOSE);
    check_choice(fault, "triangle", (int)params->triangle, HOIST_UPPER);
    check_choice(fault, "job", (int)params->job, HOIST_VALUES_AND_VECTORS);
    check_choice(fault, "pencil", (int)params->pencil, HOIST_BAX);
    check_extent(fault, "n", params->n, 0, INT32_MAX);
    check_extent(fault, "m", params->m, 0, INT32_MAX);
    check_extent(fault, "nrhs", params->b_columns, 0, INT32_MAX);
    if (params->routine == GELS && params->op == HOIST_TRANSPOSE && scalar_is_complex(params->type))
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "op is HOIST_TRANSPOSE; complex types need HOIST_CONJUGATE_TRANSPOSE");
}

static void check_leading(struct fault *fault, const char *name, struct operand operand,
                          int64_t rows, int64_t columns)
{
    if (operand.data && rows > 0 && columns > 0)
        check_extent(fault, name, operand.leading, rows, INT64_MAX / 32 / columns);
}

static void check_given(struct fault *fault, const char *name, const void *array, int64_t entries)
{
    if (!array && entries > 0)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s is NULL", name);
}

bool operand_is_finite(hoist_type type, struct operand x, int64_t rows, int64_t columns)
{
    const int64_t parts = 1 + scalar_is_complex(type);
    for (int64_t j = 0; j < columns; j++)
        for (int64_t i = j * x.leading * parts; i < (j * x.leading + rows) * parts; i++)
            if (!isfinite(scalar_is_single(type) ? ((float *)x.data)[i] : ((double *)x.data)[i]))
                return false;
    return true;
}

static void check_input(const struct problem *p, struct fault *fault)
{
    const struct params *params = &p->params;
    check_given(fault, "a", p->a.data, params->m * params->n);
    check_given(fault, "b", p->b.data, b_rows(params) * params->b_columns);
    check_given(fault, "pivots", p->pivots, params->routine == GESV ? 0 : pivot_count(params));
    check_given(fault, "values", p->values, value_count(params));
    if (!faulted(fault) && params->n > 0 && params->b_columns > 0 && p->a.data &&
        p->a.data == p->b.data)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "a and b are the same array");
    /* The solve checks B too, but only after A has been overwritten by its factors. */
    if (!faulted(fault) && (params->routine == GESV || params->routine == POSV) && p->b.data &&
        !operand_is_finite(params->type, p->b, params->n, params->b_columns))
        fault_set_verbatim(fault, HOIST_ERROR_NOT_FINITE,
                           "the right-hand side holds NaN or infinity");
}

static void compare_params(const struct params *own, const struct params *root, bool has_arrays,
                           struct fault *fault)
{
    if (own->routine != root->routine)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "hoist_%s was called, but rank 0 called hoist_%s",
                  routine_name(own->routine), routine_name(root->routine));
    if (!has_arrays)
        return;
    if (own->m != root->m || own->n != root->n || own->b_columns != root->b_columns)
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "a is %lld by %lld and b has %lld columns, but rank 0 has %lld by %lld and %lld",
                  (long long)own->m, (long long)own->n, (long long)own->b_columns,
                  (long long)root->m, (long long)root->n, (long long)root->b_columns);
    if (own->type != root->type || own->op != root->op || own->triangle != root->triangle ||
        own->job != root->job || own->pencil != root->pencil)
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "type, op, triangle, job or pencil differs from rank 0's");
}

bool agree_on_problem(const struct session *session, struct problem *problem, struct fault *fault)
{
    const struct params own = problem->params;
    const bool has_arrays = session->rank == 0 || problem->a.data || problem->b.data ||
                            problem->pivots || problem->values;
    check_type(fault, "type", own.type);
    check_given(fault, "info", problem->info, 1);
    if (has_arrays) {
        check_params(&own, fault);
        check_leading(fault, "lda", problem->a, own.m, own.n);
        check_leading(fault, "ldb", problem->b, b_rows(&own), own.b_columns);
    }
    if (session->rank == 0 && !faulted(fault))
        check_input(problem, fault);
    if (!session_agree(session, fault))
        return false;
    MPI_Bcast(&problem->params, sizeof problem->params, MPI_BYTE, 0, session->comm);
    compare_params(&own, &problem->params, has_arrays, fault);
    return session_agree(session, fault);
}
