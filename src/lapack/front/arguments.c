/* The checks that LAPACK's routines begin with, and the leading terms of their flop counts. */
#include "arguments.h"

#include <string.h>

static bool is_one_of(const char *argument, const char *letters)
{
    return !argument || (letter(argument) != 0 && strchr(letters, letter(argument)));
}

static bool holds(const int *leading, int64_t rows)
{
    return !leading || *leading >= larger(rows, 1);
}

static bool is_legal_subset(const struct invocation *c)
{
    if (letter(c->range) == 'V')
        return get_real(c->type, c->vl, 0) < get_real(c->type, c->vu, 0);
    if (letter(c->range) == 'I')
        return *c->il >= 1 && *c->il <= *c->iu && *c->iu <= *c->n;
    return is_one_of(c->range, "A");
}

static bool is_legal_svd(const struct invocation *c)
{
    const int left = singular_job(c, LEFT), right = singular_job(c, RIGHT);
    return is_one_of(c->jobz, "ASON") && is_one_of(c->jobu, "ASON") &&
           is_one_of(c->jobvt, "ASON") && !(left == 'O' && right == 'O') &&
           holds(c->ldu, left == 'A' || left == 'S' ? *c->m : 0) &&
           holds(c->ldvt, right == 'O' ? 0 : singular_vectors(c, RIGHT));
}

bool are_legal(const struct invocation *c)
{
    if (order_of(c) < 0 || (c->nrhs && *c->nrhs < 0) || !holds(c->lda, rows_of(c)) ||
        !holds(c->ldb, *c->n) || !is_one_of(c->uplo, "LU"))
        return false;
    if (is_svd(c))
        return is_legal_svd(c);
    return is_one_of(c->jobz, "NV") && (!c->itype || (*c->itype >= 1 && *c->itype <= 3)) &&
           holds(c->ldz, letter(c->jobz) == 'V' ? *c->n : 0) && is_legal_subset(c);
}

/* In real arithmetic, and in entries that cross the link. */
struct count {
    double flops, entries;
};

/* The reduction takes 4/3 n^3, and each vector 4/3 n^2 to find and 2 n^2 to transform back. A
 * pencil adds 4/3 n^3, and n^2 a vector. */
static struct count count_eigensolver(const struct invocation *c, double n)
{
    const double vectors = (double)most_eigenvectors(c), pencil = c->itype != NULL;
    return (struct count){n * n * ((4 + 4 * pencil) * n + (10 + 3 * pencil) * vectors) / 3,
                          n * ((0.5 + pencil) * n + vectors)};
}

/* With k the lesser dimension and l the greater: a QR factorization of 2 k^2 (l - k), which runs
 * about twice as fast as the rest, and 8/3 k^3 for the bidiagonal. Each vector takes 4/3 k^2 to
 * find, and 2 k times its length to transform back. */
static struct count count_svd(const struct invocation *c, double m, double n)
{
    const double k = m < n ? m : n, l = m + n - k;
    const double left = (double)singular_vectors(c, LEFT),
                 right = (double)singular_vectors(c, RIGHT);
    const double found = (left > 0) + (right > 0), vector_entries = left * m + right * n;
    return (struct count){k * k * (l - k + (8 + 4 * found) * k / 3) + 2 * k * vector_entries,
                          m * n + vector_entries};
}

static struct count count_factorization(const struct invocation *c, double m, double n)
{
    const double k = m < n ? m : n, l = m + n - k, nrhs = c->nrhs ? *c->nrhs : 0;
    const double share = c->uplo ? 0.5 : 1;
    return (struct count){share * k * k * (l - k / 3) + 2 * n * n * nrhs,
                          2 * (share * m * n + n * nrhs)};
}

struct offload_cost cost_of(const struct invocation *call)
{
    const double m = (double)rows_of(call), n = *call->n;
    const struct count count = is_svd(call)           ? count_svd(call, m, n)
                               : is_eigensolver(call) ? count_eigensolver(call, n)
                                                      : count_factorization(call, m, n);
    return (struct offload_cost){.kind = call->lwork ? SPECTRUM_WORK : FACTORIZATION_WORK,
                                 .single = is_single(call->type),
                                 .order = order_of(call),
                                 .flops = count.flops * (is_complex(call->type) ? 4 : 1),
                                 .bytes = count.entries * (double)entry_bytes(call->type)};
}
