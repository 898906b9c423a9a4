/* Solves that run in the background, while every rank goes on with its own work.
 *
 * Each *_begin here takes the arguments of its blocking twin, and gives a task; those of LU and
 * Cholesky also take right-hand sides. It is collective, waits for no earlier task, and on failure
 * starts nothing and sets *task to NULL. What goes wrong in the solve itself, most bad arguments
 * included, is hoist_task_end's status.
 *
 * A context runs its tasks in the order in which they began, on a thread of its own. Other calls on
 * the context or its objects first wait for those tasks, except hoist_context_get_binding,
 * hoist_context_create_queue, hoist_context_destroy and the calls of halo.h. Use a second context
 * for other work that must not wait.
 *
 * With one owner the thread makes no MPI call. Several owners need MPI_THREAD_MULTIPLE. Without it,
 * or if the solve has callbacks, the begin does the whole solve, and says so once. The progress
 * callback is not called in the background. */
#ifndef HOIST_TASK_H
#define HOIST_TASK_H

#include <hoist/eigen.h>
#include <hoist/solver.h>

typedef struct hoist_task hoist_task;

/* As hoist_solve. b, and x if it is the guess, are copied at once, outside memory_limit. x and
 * *result are written only by hoist_task_end, and must last until then. A solver may have several
 * tasks. */
HOIST_API hoist_status hoist_solve_begin(hoist_solver *solver, hoist_transpose op,
                                         hoist_memory memory, const void *b, void *x,
                                         hoist_result *result, hoist_task **task);

/* As hoist_matrix_set_values. *csr and its `plus` are copied at once, but the values are read until
 * the task has run. If it fails, the tasks after it use the old values. */
HOIST_API hoist_status hoist_matrix_set_values_begin(hoist_matrix *matrix, const hoist_csr *csr,
                                                     hoist_task **task);

/* The dense routines work in place. So the arrays behind their matrices, and their other outputs,
 * are Hoist's until hoist_task_end. */

/* As hoist_lu or hoist_cholesky and then, unless `b` is NULL or *info is not 0, the solve with the
 * factors. */
HOIST_API hoist_status hoist_lu_begin(hoist_dense *a, int64_t *pivots, hoist_dense *b,
                                      int64_t *info, hoist_task **task);
HOIST_API hoist_status hoist_cholesky_begin(hoist_triangle triangle, hoist_dense *a, hoist_dense *b,
                                            int64_t *info, hoist_task **task);

HOIST_API hoist_status hoist_least_squares_begin(hoist_transpose op, hoist_dense *a, hoist_dense *b,
                                                 int64_t *info, hoist_task **task);

/* *request is copied at once. */
HOIST_API hoist_status hoist_eigh_begin(hoist_dense *a, hoist_dense *b,
                                        const hoist_eigen_request *request, double *values,
                                        hoist_dense *z, hoist_eigen_result *result,
                                        hoist_task **task);

/* Sets *done to whether hoist_task_end would return without waiting. Not collective, so ranks may
 * get different answers. A task advances whether or not it is tested. */
HOIST_API hoist_status hoist_task_test(hoist_task *task, int *done);

/* Sleeps until the task has run, delivers its outputs, and frees it. Every rank must end each task
 * once, before MPI_Finalize, and in any order. The status is the same on all of them, unless a
 * device fails while it delivers x. NULL is allowed. */
HOIST_API hoist_status hoist_task_end(hoist_task *task);

#endif
