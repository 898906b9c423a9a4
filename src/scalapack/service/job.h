/* The state of one call in the service: its sub-matrices, their Hoist handles and their
 * block-cyclic index arithmetic. */
#ifndef HOIST_SCALAPACK_JOB_H
#define HOIST_SCALAPACK_JOB_H

#include "service.h"

#include <hoist/eigen.h>

/* A sub-matrix of a distributed array. Index 0 is for rows and 1 for columns; both count from 0. */
struct operand {
    const int *descriptor; /* NULL if the call has no such matrix, or does not use it */
    void *local;
    int64_t first[2], length[2];
    hoist_dense *dense;
};

enum { PLAIN_DESCRIPTOR = 1, FIRST_BLOCK_DESCRIPTOR = 2 };

/* RESULT is a product's C or an eigensolver's Z. p?gesvd has U there, and VT in B. */
enum { A, B, RESULT, OPERANDS };

struct job {
    const struct scalapack_library *scalapack;
    const struct invocation *call;
    struct grid grid;
    MPI_Comm comm; /* the grid's, which the BLACS own */
    hoist_context *context;
    struct operand operands[OPERANDS];
    int plain_descriptors[OPERANDS][DESCRIPTOR_WORDS]; /* in place of the PBLAS' longer ones */
    void *replicated; /* all the pivots, tau or eigenvalues, on every rank */
    int64_t info;
    int64_t written_before; /* the context's bytes_out when the operands were wrapped */
    const char *remark;     /* on the path, for the log */
    const char *refusal;    /* the cause of a status that did not come from the library */
};

static inline MPI_Comm as_communicator(any_communicator comm)
{
    MPI_Comm own;
    memcpy(&own, &comm, sizeof(MPI_Comm));
    return own;
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline hoist_triangle job_triangle(const struct job *job)
{
    return letter(job->call->uplo) == 'U' ? HOIST_UPPER : HOIST_LOWER;
}

static inline hoist_diagonal job_diagonal(const struct job *job)
{
    return letter(job->call->diag) == 'U' ? HOIST_UNIT_DIAGONAL : HOIST_STORED_DIAGONAL;
}

static inline hoist_transpose op_of(const char *argument)
{
    if (letter(argument) == 'T')
        return HOIST_TRANSPOSE;
    return letter(argument) == 'C' ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE;
}

/* Fills in the operands, apart from their handles. */
void job_describe(struct job *job);

/* Makes the handles. Release them whatever the status. Collective. */
hoist_status job_wrap(struct job *job);
void job_unwrap(struct job *job);

/* Copies an operand to the devices. Destroy the copy whatever the status. Collective. */
hoist_status job_copy_in(const struct job *job, const struct operand *x, hoist_dense **copy);

/* Whether it holds on all ranks. Collective. */
bool job_holds_everywhere(const struct job *job, bool holds);

/* The library looks for NaN only in what it factors and in right-hand sides. Each rank scans its
 * own part of the other inputs, and this then gives the cause if any has found one. Collective. */
bool agree_on_finite(struct job *job, bool finite_here);

/* Whether Hoist has written to any rank's arrays since they were wrapped or marked. Collective. */
bool job_has_written(const struct job *job);
void job_mark_unwritten(struct job *job);

/* After a failure, ends the MPI job unless the call can still be passed on. Collective. */
void job_abort_if_written(const struct job *job, const char *call, const char *cause);

/* ScaLAPACK's NUMROC: how many of the first `length` indices go to the process that lies `distance`
 * after the source. */
int64_t numroc(int64_t length, int64_t block, int distance, int processes);

/* These count an index from the sub-matrix's corner, and need a legal descriptor. */
int process_of(const struct job *job, const struct operand *x, int dim, int64_t index);
/* How many of this rank's rows or columns in the whole array come before it. */
int64_t local_index(const struct job *job, const struct operand *x, int dim, int64_t index);

#endif
