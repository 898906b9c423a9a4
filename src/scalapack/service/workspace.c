/* Finds the workspace that ScaLAPACK demands. A size is enough if it reaches either a query's
 * answer or the manual's formula: some queries give the best size, and MKL's may give more, or
 * garbage. */
#include "workspace.h"

/* A query may use three entries of an array. */
union scratch {
    float singles[8];
    double doubles[8];
};

/* IWORK, which is the query's answer where the manual has no simple formula. */
static int64_t least_integers(const struct job *job, double queried)
{
    const struct invocation *c = job->call;
    const struct operand *a = &job->operands[A];
    const int64_t n = *c->n, columns = job->grid.shape[1];
    const int64_t padded = larger(larger(n, job->grid.shape[0] * columns + 1), 4);
    switch (c->routine) {
    case GETRI:
        if (job->grid.shape[0] != columns)
            return (int64_t)queried;
        return local_index(job, a, 1, c->desca[COLUMNS] - a->first[1]) + c->desca[NB];
    case SYEVD:
        return 7 * n + 8 * columns + 2;
    case SYEVX:
    case SYGVX:
        return 6 * padded;
    case SYEVR:
        return (letter(c->jobz) == 'V' ? 12 : 10) * padded + 2 * n;
    default:
        return (int64_t)queried;
    }
}

struct workspace query_workspace(const struct job *job)
{
    static const int ask = -1;
    union scratch work = {.doubles = {0}}, rwork = {.doubles = {0}};
    int iwork[8] = {0}, info = 0;
    struct invocation query = *job->call;
    query.lwork = query.lrwork = query.liwork = &ask;
    query.work = &work;
    query.rwork = &rwork;
    query.iwork = iwork;
    query.info = &info;
    job->scalapack->pass_on(&query);
    MPI_Allreduce(MPI_IN_PLACE, &info, 1, MPI_INT, MPI_MIN, job->comm);
    return (struct workspace){get_real(query.type, &work, 0), get_real(query.type, &rwork, 0),
                              (double)least_integers(job, iwork[0]), info};
}

/* The terms of the least sizes that ScaLAPACK's manual gives for drivers with a RANGE. */
struct size_terms {
    int64_t n, block, padded; /* the last is max(n, block, 2) */
    int64_t pairs, pairs_per_rank;
    int64_t rows; /* on the first process */
};

struct minimum_sizes {
    int64_t work, rwork;
};

static struct size_terms size_terms_of(const struct job *job)
{
    const struct invocation *c = job->call;
    const int64_t n = *c->n, block = c->desca[NB], padded = larger(larger(n, block), 2);
    const int64_t pairs = letter(c->range) == 'I' ? *c->iu - *c->il + 1 : n;
    const int ranks = job->grid.shape[0] * job->grid.shape[1];
    return (struct size_terms){
        .n = n,
        .block = block,
        .padded = padded,
        .pairs = pairs,
        .pairs_per_rank = (pairs + ranks - 1) / ranks,
        .rows = numroc(c->routine == SYGVX ? padded : n, block, 0, job->grid.shape[0])};
}

static int64_t first_columns(const struct job *job, int64_t length)
{
    return numroc(length, job->call->desca[NB], 0, job->grid.shape[1]);
}

/* For p?syevx and p?sygvx. With an interval, the room for values alone is legal. */
static struct minimum_sizes minimum_for_bisection(const struct job *job, struct size_terms t)
{
    const bool real = !is_complex(job->call->type);
    const int64_t reduction = t.block * (t.rows + 1);
    if (letter(job->call->jobz) != 'V' || letter(job->call->range) == 'V')
        return real ? (struct minimum_sizes){5 * t.n + larger(5 * t.padded, reduction), 0}
                    : (struct minimum_sizes){t.n + larger(reduction, 3), 4 * t.n + 5 * t.padded};
    const int64_t vectors = t.rows * first_columns(job, larger(larger(t.pairs, t.block), 2));
    const int64_t own = t.pairs_per_rank * t.padded;
    if (real)
        return (struct minimum_sizes){
            5 * t.n + larger(5 * t.padded, vectors + 2 * t.block * t.block) + own, 0};
    return (struct minimum_sizes){t.n + (t.rows + first_columns(job, t.padded) + t.block) * t.block,
                                  4 * t.n + larger(5 * t.padded, vectors) + own};
}

/* WORK for p?syevr. The query gives the least RWORK. */
static int64_t minimum_for_mrrr(const struct job *job, struct size_terms t)
{
    const bool vectors = letter(job->call->jobz) == 'V';
    const int64_t columns = first_columns(job, t.pairs);
    if (is_complex(job->call->type))
        return t.n + t.block * larger(t.rows + (vectors ? columns + t.block : 1), 3);
    if (!vectors)
        return 2 + 17 * t.n;
    return 2 + (7 + t.pairs_per_rank) * t.n +
           larger(18 * t.n, t.rows * columns + 2 * t.block * t.block);
}

/* This rank's share of an operand's rows or columns, as p?gesvd counts it: without the offset. */
static int64_t own_length(const struct job *job, int operand, int dim)
{
    struct operand x = job->operands[operand];
    x.first[dim] = 0;
    return x.descriptor ? local_index(job, &x, dim, x.length[dim]) : 0;
}

/* For p?gesvd. It rotates the vectors with their rows or columns dealt to all ranks in turn. */
static int64_t minimum_for_svd(const struct job *job)
{
    const struct invocation *c = job->call;
    const int64_t m = *c->m, n = *c->n, k = smaller(m, n), mb = c->desca[MB], nb = c->desca[NB];
    const int64_t rows = own_length(job, A, 0), columns = own_length(job, A, 1);
    const int *shape = job->grid.shape, *own = job->grid.own;
    const int ranks = shape[0] * shape[1], rank = own[0] * shape[1] + own[1];
    const int64_t on_first =
        larger(numroc(m, mb, (shape[0] - c->desca[RSRC]) % shape[0], shape[0]),
               numroc(n, nb, (shape[1] - c->desca[CSRC]) % shape[1], shape[1]));
    const int64_t reduction = larger(nb * (rows + columns + 1) + columns, on_first);
    int64_t vectors = 0, scratch = 4 * k;
    if (job->operands[RESULT].descriptor) {
        vectors += k * numroc(m, 1, rank, ranks);
        scratch = larger(
            scratch, larger(nb * (nb - 1) / 2, (own_length(job, RESULT, 1) + rows) * nb) + nb * nb);
    }
    if (job->operands[B].descriptor) {
        vectors += k * numroc(n, 1, rank, ranks);
        scratch = larger(
            scratch, larger(mb * (mb - 1) / 2, (own_length(job, B, 0) + columns) * mb) + mb * mb);
    }
    return 1 + (is_complex(c->type) ? 2 : 6) * larger(m, n) + larger(reduction, vectors + scratch);
}

/* For p?syngst, whose query gives the size for its faster method. */
static int64_t minimum_for_pencil(const struct job *job)
{
    const int64_t block = job->call->desca[MB];
    return block * larger(numroc(*job->call->n, block, 0, job->grid.shape[0]) + 1, 3);
}

static int64_t own_part(const struct job *job, int dim)
{
    const struct operand *a = &job->operands[A];
    return local_index(job, a, dim, a->length[dim]) - local_index(job, a, dim, 0);
}

/* For p?syevd and p?heevd. */
static struct minimum_sizes minimum_for_division(const struct job *job, struct size_terms t)
{
    const int64_t rows = own_part(job, 0), entries = rows * own_part(job, 1);
    if (is_complex(job->call->type))
        return (struct minimum_sizes){t.n + t.block *
                                                (numroc(t.padded, t.block, 0, job->grid.shape[0]) +
                                                 first_columns(job, t.padded) + t.block),
                                      1 + 9 * t.n + 3 * entries};
    const int64_t reduction = 3 * t.n + t.block * larger(rows + 1, 3);
    return (struct minimum_sizes){2 * t.n + larger(1 + 6 * t.n + 2 * entries, reduction), 0};
}

/* A size is rounded as the query's answer was. */
static bool reaches(hoist_type type, const int *given, double queried, int64_t minimum)
{
    return !given || *given >= minimum ||
           (is_single(type) ? (float)*given : (double)*given) >= queried;
}

bool has_enough_workspace(const struct job *job, struct workspace queried)
{
    const struct invocation *c = job->call;
    struct minimum_sizes minimum = {INT64_MAX, INT64_MAX};
    if (c->routine == SYEVR)
        minimum.work = minimum_for_mrrr(job, size_terms_of(job));
    else if (c->routine == GESVD)
        minimum.work = minimum_for_svd(job);
    else if (c->routine == SYNGST)
        minimum.work = minimum_for_pencil(job);
    else if (c->routine == GETRI)
        minimum.work = own_part(job, 0) * c->desca[NB];
    else if (c->routine == SYEVD)
        minimum = minimum_for_division(job, size_terms_of(job));
    else if (c->range)
        minimum = minimum_for_bisection(job, size_terms_of(job));
    return reaches(c->type, c->lwork, queried.work, minimum.work) &&
           reaches(c->type, c->lrwork, queried.rwork, minimum.rwork) &&
           (!c->liwork || *c->liwork >= queried.iwork);
}

void store_workspace_sizes(const struct invocation *call, struct workspace queried)
{
    set_real(call->type, call->work, 0, queried.work);
    if (is_complex(call->type))
        set_real(call->type, call->work, 1, 0);
    if (call->rwork)
        set_real(call->type, call->rwork, 0, queried.rwork);
    if (call->iwork)
        call->iwork[0] = (int)queried.iwork;
}
