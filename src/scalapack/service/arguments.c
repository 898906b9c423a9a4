/* Checks arguments as ScaLAPACK does. An illegal call is passed on, so that ScaLAPACK sets INFO. */
#include "arguments.h"

#include <string.h>

const char *refusal_text(enum refusal refusal)
{
    static const char *const texts[] = {
        [NO_REFUSAL] = "no refusal",
        [NO_HOST_MEMORY] = "out of host memory",
        [SHORT_WORKSPACE] = "illegal argument: too little workspace",
        [PBLAS_DESCRIPTOR] = "a replicated matrix, or a first block of another size",
        [MISALIGNED] = "illegal argument: blocks are not square or not aligned",
        [ILLEGAL_MATRIX] = "illegal argument: a size, an offset or a descriptor",
        [ILLEGAL_LETTER] = "illegal argument: a character option",
        [ILLEGAL_PENCIL] = "illegal argument: IBTYPE",
        [RANKS_DIFFER] = "illegal argument: the ranks give different values"};
    return texts[refusal];
}

static bool is_among(const char *argument, const char *letters)
{
    return !argument || (letter(argument) && strchr(letters, letter(argument)));
}

static const char *legal_ops(const struct invocation *c)
{
    if (!is_complex(c->type))
        return c->routine == GELS ? "NT" : "NTC";
    if (is_complex_symmetric(c->routine))
        return "NT";
    return c->routine == GELS || c->routine == SYRK || c->routine == SYR2K ? "NC" : "NTC";
}

static bool has_legal_letters(const struct invocation *c)
{
    const char *ops = legal_ops(c);
    return is_among(c->side, "LR") && is_among(c->uplo, "LU") && is_among(c->trans, ops) &&
           is_among(c->transb, ops) && is_among(c->diag, "NU") && is_among(c->jobz, "NV") &&
           is_among(c->range, "AIV") && is_among(c->jobu, "NV") && is_among(c->jobvt, "NV");
}

static enum refusal check_matrix(const struct job *job, const struct operand *x)
{
    const int *d = x->descriptor;
    const bool empty = x->length[0] == 0 || x->length[1] == 0;
    int64_t held[2];
    if (job->call->routine <= TRSM &&
        (d[DTYPE] == FIRST_BLOCK_DESCRIPTOR || d[RSRC] == -1 || d[CSRC] == -1))
        return PBLAS_DESCRIPTOR;
    if (d[DTYPE] != PLAIN_DESCRIPTOR || d[CTXT] != job->call->desca[CTXT])
        return ILLEGAL_MATRIX;
    for (int dim = 0; dim < 2; dim++) {
        const int64_t whole = d[ROWS + dim], first = x->first[dim], length = x->length[dim];
        if (whole < 0 || first < 0 || length < 0 || (!empty && first + length > whole) ||
            d[MB + dim] < 1 || d[RSRC + dim] < 0 || d[RSRC + dim] >= job->grid.shape[dim])
            return ILLEGAL_MATRIX;
        held[dim] = local_index(job, x, dim, whole - first);
    }
    return d[LLD] < 1 || (d[LLD] < held[0] && held[1] > 0) ? ILLEGAL_MATRIX : NO_REFUSAL;
}

/* Whether B's rows, or its columns, are distributed like A's from the corner of a block. */
static bool is_like_a(const struct job *job, int dim)
{
    const struct operand *a = &job->operands[A], *b = &job->operands[B];
    const int block = a->descriptor[MB];
    return b->descriptor[MB + dim] == block && b->first[dim] % block == 0 &&
           process_of(job, b, dim, 0) == process_of(job, a, dim, 0);
}

/* LU, Cholesky and the routines that use their factors want A to start on the corner of a square
 * block, and B's rows distributed like A's. A pencil wants that of B's columns too. */
static bool is_aligned(const struct job *job)
{
    const struct operand *a = &job->operands[A];
    const int block = a->descriptor[MB];
    if (a->descriptor[NB] != block || a->first[0] % block != 0 || a->first[1] % block != 0)
        return false;
    return !job->operands[B].descriptor ||
           (is_like_a(job, 0) && (!job->call->ibtype || is_like_a(job, 1)));
}

enum refusal check_arguments(const struct job *job)
{
    const enum routine routine = job->call->routine;
    if (!has_legal_letters(job->call))
        return ILLEGAL_LETTER;
    if (job->call->ibtype && (*job->call->ibtype < 1 || *job->call->ibtype > 3))
        return ILLEGAL_PENCIL;
    for (int i = 0; i < OPERANDS; i++) {
        const struct operand *x = &job->operands[i];
        const enum refusal refusal = x->descriptor ? check_matrix(job, x) : NO_REFUSAL;
        if (refusal)
            return refusal;
    }
    return routine >= GETRF && routine <= GETRI && !is_aligned(job) ? MISALIGNED : NO_REFUSAL;
}

static uint64_t mix(uint64_t hash, int64_t word)
{
    hash = (hash ^ (uint64_t)word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

static int64_t hash_arguments(const struct job *job)
{
    const struct invocation *c = job->call;
    const char *const letters[] = {c->side, c->uplo,  c->trans, c->transb, c->diag,
                                   c->jobz, c->range, c->jobu,  c->jobvt};
    uint64_t hash = mix(0, (int64_t)c->routine * TYPES + c->type);
    hash = mix(hash, c->ibtype ? *c->ibtype : 0);
    for (size_t i = 0; i < sizeof letters / sizeof *letters; i++)
        hash = mix(hash, letter(letters[i]));
    for (const struct operand *x = job->operands; x < job->operands + OPERANDS; x++) {
        for (int word = ROWS; x->descriptor && word <= CSRC; word++)
            hash = mix(hash, x->descriptor[word]);
        for (int dim = 0; dim < 2; dim++)
            hash = mix(mix(hash, x->first[dim]), x->length[dim]);
    }
    return (int64_t)(hash >> 1);
}

enum refusal agree_on_refusal(const struct job *job, enum refusal own)
{
    const int64_t hash = hash_arguments(job);
    int64_t most[] = {own, hash, -hash};
    MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_INT64_T, MPI_MAX, job->comm);
    return most[1] != -most[2] && most[0] != PBLAS_DESCRIPTOR ? RANKS_DIFFER
                                                              : (enum refusal)most[0];
}
