/* The least lengths are those in the headers of LAPACK 3.11. They are doubles, since ?syevd's 2 n^2
 * overflows a 32-bit integer from an order of 32,767 on, and ?gesdd's 4 n^2 from 23,170. */
#include "workspace.h"

#include "lapack.h"

static double greater(double a, double b)
{
    return a > b ? a : b;
}

static double least_for_gesdd(const struct invocation *c, double k, double l)
{
    const bool complex = is_complex(c->type);
    switch (letter(c->jobz)) {
    case 'N':
        return complex ? 2 * k + l : 3 * k + greater(l, 7 * k);
    case 'O':
        return complex ? 2 * k * k + 2 * k + l : 3 * k + greater(l, 5 * k * k + 4 * k);
    case 'S':
        return complex ? k * k + 3 * k : 4 * k * k + 7 * k;
    default:
        return complex ? k * k + 2 * k + l : 4 * k * k + 6 * k + l;
    }
}

static struct lengths least_for_divide_and_conquer(const struct invocation *c, double n)
{
    if (letter(c->jobz) != 'V')
        return (struct lengths){{is_complex(c->type) ? n + 1 : 2 * n + 1, n, 1}};
    return (struct lengths){{is_complex(c->type) ? 2 * n + n * n : 1 + 6 * n + 2 * n * n,
                             1 + 5 * n + 2 * n * n, 3 + 5 * n}};
}

static struct lengths least_lengths(const struct invocation *c)
{
    const bool complex = is_complex(c->type);
    const double n = (double)order_of(c), l = (double)larger(rows_of(c), *c->n);
    switch (c->routine) {
    case SYEV:
    case SYGV:
        return (struct lengths){{(complex ? 2 : 3) * n - 1}};
    case SYEVD:
    case SYGVD:
        return least_for_divide_and_conquer(c, n);
    case SYEVX:
    case SYGVX:
        return (struct lengths){{(complex ? 2 : 8) * n}};
    case SYEVR:
        return (struct lengths){{(complex ? 2 : 26) * n, 24 * n, 10 * n}};
    case GESVD:
        return (struct lengths){{complex ? 2 * n + l : greater(3 * n + l, 5 * n)}};
    case GESDD:
        return (struct lengths){{least_for_gesdd(c, n, l)}};
    default:
        return (struct lengths){0};
    }
}

/* NULL for an array whose length the routine is not told. */
static const int *given_length(const struct invocation *call, int array)
{
    return array == WORK ? call->lwork : array == RWORK ? call->lrwork : call->liwork;
}

bool is_query(const struct invocation *call)
{
    for (int i = 0; i < WORK_ARRAYS; i++)
        if (given_length(call, i) && *given_length(call, i) == -1)
            return true;
    return false;
}

static struct lengths ask_lapack(any_function routine, const struct invocation *call)
{
    static const int asking = -1;
    union {
        float singles[4];
        double doubles[2];
    } work = {0}, rwork = {0};
    int iwork = 0, info = 0;
    struct invocation query = *call;
    query.work = &work;
    query.rwork = &rwork;
    query.iwork = &iwork;
    query.lwork = query.lrwork = query.liwork = &asking;
    query.info = &info;
    if (call->lwork)
        lapack_call(routine, &query);
    if (is_single(call->type))
        return (struct lengths){{work.singles[0], rwork.singles[0], iwork}};
    return (struct lengths){{work.doubles[0], rwork.doubles[0], iwork}};
}

static bool has_overflowed(const struct invocation *call, struct lengths answer, int array)
{
    return given_length(call, array) && least_lengths(call).of[array] > INT_MAX &&
           !(answer.of[array] >= 1 && answer.of[array] <= INT_MAX);
}

struct lengths query_lengths(any_function routine, const struct invocation *call)
{
    struct lengths answer = ask_lapack(routine, call);
    for (int i = 0; i < WORK_ARRAYS; i++)
        if (has_overflowed(call, answer, i))
            answer.of[i] = (double)order_of(call);
    return answer;
}

void store_lengths(const struct invocation *call, struct lengths lengths)
{
    if (call->lwork)
        set_real(call->type, call->work, 0, lengths.of[WORK]);
    if (call->lwork && is_complex(call->type))
        set_real(call->type, call->work, 1, 0);
    if (call->lrwork)
        set_real(call->type, call->rwork, 0, lengths.of[RWORK]);
    if (call->liwork)
        call->iwork[0] = (int)lengths.of[IWORK];
}

bool has_enough_workspace(const struct invocation *call, struct lengths asked)
{
    const struct lengths least = least_lengths(call);
    for (int i = 0; i < WORK_ARRAYS; i++) {
        const int *const given = given_length(call, i);
        const bool is_short = given && least.of[i] <= INT_MAX && *given < least.of[i] &&
                              (*given < asked.of[i] || asked.of[i] < 1);
        if (is_short || (given && *given < 1))
            return false;
    }
    return true;
}

bool is_too_large_for_lapack(any_function routine, const struct invocation *call)
{
    const struct lengths least = least_lengths(call);
    if ((least.of[WORK] <= INT_MAX && (!call->lrwork || least.of[RWORK] <= INT_MAX)) ||
        lapack_has_wide_integers(routine, call))
        return false;
    /* ?gesdd often does with less than is documented. */
    return !is_svd(call) || has_overflowed(call, ask_lapack(routine, call), WORK);
}
