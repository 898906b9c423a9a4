/* Describes a call's sub-matrices, and wraps them as HOIST_BLOCK_CYCLIC matrices. */
#include "job.h"

#include <stdio.h>

static struct operand operand(void *local, const int *i, const int *j, const int *descriptor,
                              int64_t rows, int64_t columns)
{
    if (!descriptor)
        return (struct operand){0};
    return (struct operand){
        descriptor, local, {*i - (int64_t)1, *j - (int64_t)1}, {rows, columns}, NULL};
}

/* For a matrix of which op(X) has that shape. */
static void apply_op(struct operand *x, const char *op)
{
    const int64_t rows = x->length[0];
    if (letter(op) == 'N')
        return;
    x->length[0] = x->length[1];
    x->length[1] = rows;
}

/* The PBLAS also take a descriptor with two more words before MB and NB, for the size of the first
 * block. If that block is like the others, the plain descriptor says the same. */
static void shorten_descriptor(struct operand *x, int plain[DESCRIPTOR_WORDS])
{
    const int *d = x->descriptor;
    if (!d || d[DTYPE] != FIRST_BLOCK_DESCRIPTOR || d[MB] != d[MB + 2] || d[NB] != d[NB + 2])
        return;
    for (int word = 0; word < DESCRIPTOR_WORDS; word++)
        plain[word] = d[word < MB ? word : word + 2];
    plain[DTYPE] = PLAIN_DESCRIPTOR;
    x->descriptor = plain;
}

static void describe_product(struct job *job, int64_t m, int64_t n)
{
    const struct invocation *c = job->call;
    struct operand *x = job->operands;
    if (c->side) {
        const int64_t order = letter(c->side) == 'L' ? m : n;
        x[A] = operand(c->a, c->ia, c->ja, c->desca, order, order);
        x[B] = operand(c->b, c->ib, c->jb, c->descb, m, n);
    } else {
        x[A] = operand(c->a, c->ia, c->ja, c->desca, m, *c->k);
        apply_op(&x[A], c->trans);
        /* In a rank update B is like A. */
        x[B] = c->transb ? operand(c->b, c->ib, c->jb, c->descb, *c->k, n)
                         : operand(c->b, c->ib, c->jb, c->descb, n, *c->k);
        apply_op(&x[B], c->transb ? c->transb : c->trans);
    }
    x[RESULT] = operand(c->c, c->ic, c->jc, c->descc, m, n);
    for (int i = 0; i < OPERANDS; i++)
        shorten_descriptor(&x[i], job->plain_descriptors[i]);
}

void job_describe(struct job *job)
{
    const struct invocation *c = job->call;
    struct operand *x = job->operands;
    const int64_t n = *c->n, m = c->m ? *c->m : n;
    if (c->routine <= TRSM) {
        describe_product(job, m, n);
    } else if (c->routine == GESVD) {
        const int64_t k = smaller(m, n);
        x[A] = operand(c->a, c->ia, c->ja, c->desca, m, n);
        x[B] = operand(c->vt, c->ivt, c->jvt, letter(c->jobvt) == 'V' ? c->descvt : NULL, k, n);
        x[RESULT] = operand(c->u, c->iu, c->ju, letter(c->jobu) == 'V' ? c->descu : NULL, m, k);
    } else {
        x[A] = operand(c->a, c->ia, c->ja, c->desca, m, n);
        x[B] = operand(c->b, c->ib, c->jb, c->descb, larger(m, n), c->nrhs ? *c->nrhs : n);
        x[RESULT] = operand(c->z, c->iz, c->jz, letter(c->jobz) == 'V' ? c->descz : NULL, n, n);
    }
}

static hoist_status wrap(const struct job *job, struct operand *x)
{
    const int *d = x->descriptor;
    const hoist_layout layout = {.size = sizeof layout,
                                 .kind = HOIST_BLOCK_CYCLIC,
                                 .memory = HOIST_HOST,
                                 .rows = x->length[0],
                                 .columns = x->length[1],
                                 .leading = d[LLD],
                                 .grid_rows = job->grid.shape[0],
                                 .grid_columns = job->grid.shape[1],
                                 .grid_row = job->grid.own[0],
                                 .grid_column = job->grid.own[1],
                                 .source_row = d[RSRC],
                                 .source_column = d[CSRC],
                                 .row_block = d[MB],
                                 .column_block = d[NB],
                                 .first_row = x->first[0],
                                 .first_column = x->first[1]};
    return hoist_dense_wrap(job->context, job->call->type, &layout, x->local, &x->dense);
}

static int64_t bytes_written(const struct job *job)
{
    hoist_counters counters = {.size = sizeof counters};
    hoist_context_get_counters(job->context, &counters);
    return counters.bytes_out;
}

void job_mark_unwritten(struct job *job)
{
    job->written_before = bytes_written(job);
}

hoist_status job_wrap(struct job *job)
{
    hoist_status status = HOIST_OK;
    job_mark_unwritten(job);
    for (int i = 0; i < OPERANDS && status == HOIST_OK; i++)
        if (job->operands[i].descriptor)
            status = wrap(job, &job->operands[i]);
    return status;
}

void job_unwrap(struct job *job)
{
    for (int i = 0; i < OPERANDS; i++)
        hoist_dense_destroy(job->operands[i].dense);
}

hoist_status job_copy_in(const struct job *job, const struct operand *x, hoist_dense **copy)
{
    const hoist_dense_shape shape = {sizeof shape, .rows = x->length[0], .columns = x->length[1]};
    const hoist_status status = hoist_dense_create(job->context, job->call->type, &shape, copy);
    return status == HOIST_OK ? hoist_dense_copy(HOIST_NO_TRANSPOSE, x->dense, *copy) : status;
}

bool job_holds_everywhere(const struct job *job, bool holds)
{
    int everywhere = holds;
    MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, job->comm);
    return everywhere;
}

bool agree_on_finite(struct job *job, bool finite_here)
{
    const bool finite = job_holds_everywhere(job, finite_here);
    if (!finite)
        job->refusal = "the input holds NaN or infinity";
    return finite;
}

bool job_has_written(const struct job *job)
{
    return !job_holds_everywhere(job, bytes_written(job) == job->written_before);
}

/* No INFO describes such a failure, and the PBLAS have none, so the MPI job is aborted, as on their
 * own errors. */
void job_abort_if_written(const struct job *job, const char *call, const char *cause)
{
    if (!job_has_written(job))
        return;
    if (job->grid.own[0] == 0 && job->grid.own[1] == 0)
        fprintf(stderr, "hoist: %s failed after its input was overwritten: %s\n", call, cause);
    MPI_Barrier(job->comm);
    MPI_Abort(job->comm, EXIT_FAILURE);
}

int64_t numroc(int64_t length, int64_t block, int distance, int processes)
{
    const int64_t cycle = block * processes;
    return length / cycle * block + smaller(block, larger(length % cycle - distance * block, 0));
}

int process_of(const struct job *job, const struct operand *x, int dim, int64_t index)
{
    const int64_t block = (x->first[dim] + index) / x->descriptor[MB + dim];
    return (int)((x->descriptor[RSRC + dim] + block) % job->grid.shape[dim]);
}

int64_t local_index(const struct job *job, const struct operand *x, int dim, int64_t index)
{
    const int processes = job->grid.shape[dim];
    const int distance = (job->grid.own[dim] - x->descriptor[RSRC + dim] + processes) % processes;
    return numroc(x->first[dim] + index, x->descriptor[MB + dim], distance, processes);
}
