/* The leading terms of LAPACK Working Note 41, and the matrices that cross the link. A triangle is
 * counted as a whole matrix. */
#include "cost.h"

/* In real arithmetic, and in entries. */
struct count {
    enum work_kind kind;
    double flops, entries;
};

static double wanted_vectors(const struct invocation *c, double n)
{
    if (letter(c->jobz) != 'V')
        return 0;
    const double pairs = letter(c->range) == 'I' ? (double)*c->iu - *c->il + 1 : n;
    return pairs > 0 && pairs < n ? pairs : n;
}

/* The reduction takes 4/3 n^3, and each vector 4/3 n^2 to find and 2 n^2 to transform back. */
static struct count count_eigensolver(const struct invocation *c, double n)
{
    const double vectors = wanted_vectors(c, n);
    const struct count standard = {SPECTRUM_WORK, n * n * (4 * n + 10 * vectors) / 3,
                                   n * (n + vectors)};
    if (c->routine != SYGVX)
        return standard;
    return (struct count){SPECTRUM_WORK, standard.flops + n * n * (4 * n / 3 + vectors),
                          standard.entries + 2 * n * n};
}

/* The reduction to bidiagonal form, and for each side 2 k^3 to find the vectors and 2 k^2 for each
 * of their rows to transform them back. */
static struct count count_svd(const struct invocation *c, double m, double n)
{
    const bool left = letter(c->jobu) == 'V', right = letter(c->jobvt) == 'V';
    const double k = m < n ? m : n, longer = m < n ? n : m, rows = left * m + right * n;
    return (struct count){SPECTRUM_WORK,
                          k * k * (4 * (longer - k / 3) + 2 * ((left + right) * k + rows)),
                          k * (longer + rows)};
}

/* How often a product's C crosses the link. If BETA is zero it is not sent. */
static double trips_of_result(const struct invocation *c)
{
    const bool is_real = !is_complex(c->type) || c->routine == SYRK || c->routine == SYR2K;
    return get_real(c->type, c->beta, 0) == 0 && (is_real || get_real(c->type, c->beta, 1) == 0)
               ? 1
               : 2;
}

static struct count count_of(const struct invocation *c)
{
    const double n = *c->n, m = c->m ? *c->m : n, k = c->k ? *c->k : n;
    const double nrhs = c->nrhs ? *c->nrhs : 0;
    const double least = m < n ? m : n, most = m < n ? n : m;
    const double side = letter(c->side) == 'L' ? m : n; /* the order of a triangle */
    const double lu = least * least * (most - least / 3), substitution = 2 * m * n * nrhs;
    const double system = 2 * (m * n + most * nrhs);
    const double result = c->beta ? trips_of_result(c) * m * n : 0;
    switch (c->routine) {
    case GEMM:
        return (struct count){PRODUCT_WORK, 2 * m * n * k, m * k + k * n + result};
    case SYMM:
    case COMPLEX_SYMM:
        return (struct count){PRODUCT_WORK, 2 * side * m * n, side * side + m * n + result};
    case SYRK:
    case COMPLEX_SYRK:
        return (struct count){PRODUCT_WORK, n * n * k, n * k + result};
    case SYR2K:
    case COMPLEX_SYR2K:
        return (struct count){PRODUCT_WORK, 2 * n * n * k, 4 * n * k + result};
    case TRMM:
    case TRSM:
        return (struct count){PRODUCT_WORK, side * m * n, side * side + 2 * m * n};
    case GETRS:
    case POTRS:
        return (struct count){PRODUCT_WORK, substitution, n * n + 2 * n * nrhs};
    case GETRF:
    case GESV:
        return (struct count){FACTORIZATION_WORK, lu + substitution, system};
    case POTRF:
    case POSV:
        return (struct count){FACTORIZATION_WORK, lu / 2 + substitution, system};
    case TRTRI:
        return (struct count){FACTORIZATION_WORK, lu / 2, system};
    case POTRI:
        return (struct count){FACTORIZATION_WORK, lu, system};
    case GETRI:
        return (struct count){FACTORIZATION_WORK, 2 * lu, system};
    case SYGST:
    case SYNGST:
        return (struct count){FACTORIZATION_WORK, n * n * n, system + n * n};
    case GEQRF:
    case GELS:
        return (struct count){FACTORIZATION_WORK, 2 * (lu + substitution), system};
    case GESVD:
        return count_svd(c, m, n);
    case SYEV:
    case SYEVD:
    case SYEVX:
    case SYEVR:
    case SYGVX:
        return count_eigensolver(c, n);
    case ROUTINES:
        break;
    }
    return (struct count){0};
}

struct offload_cost cost_of(const struct invocation *call)
{
    const int n = *call->n, m = call->m ? *call->m : n, k = call->k ? *call->k : n;
    const struct count count = count_of(call);
    return (struct offload_cost){.kind = count.kind,
                                 .single = is_single(call->type),
                                 .order = m < n ? (m < k ? m : k) : (n < k ? n : k),
                                 .flops = count.flops * (is_complex(call->type) ? 4 : 1),
                                 .bytes = count.entries * (double)entry_bytes(call->type)};
}
