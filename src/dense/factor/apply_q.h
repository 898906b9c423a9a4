/* Products with the Q of a QR factorization, as ScaLAPACK's p?unmqr. All are collective on the
 * owners. Q's reflectors may lie anywhere, and their tau is in host memory. */
#ifndef HOIST_DENSE_FACTOR_APPLY_Q_H
#define HOIST_DENSE_FACTOR_APPLY_Q_H

#include "dense/workspace/workspace.h"
#include "local/reflectors.h"

struct reflector_buffers {
    void *inverse[2], *tau[2]; /* T^-1 and tau, for each set of panel buffers */
    /* What a sum down a grid column receives: W on the main queue, and a square on the panel queue.
     */
    void *received_w, *received_square;
};

/* V and W take the column and row panels, so a routine must reserve row panels too. */
struct reflector_buffers reserve_reflectors(struct workspace_plan *plan,
                                            const struct dense_workspace *ws);

/* The routine that needs only those. */
struct dense_routine apply_q_routine(const struct operands *operands,
                                     struct reflector_buffers *buffers);

/* Brings a panel of reflectors to the rows of `like`, into the present set of panel buffers, on the
 * panel queue. */
struct reflectors fetch_reflectors(struct dense_workspace *ws,
                                   const struct reflector_buffers *buffers,
                                   const struct tiles *panel, const void *tau,
                                   const struct tiles *like);

/* c = H c or H^H c on the main queue, for those reflectors and a part c of the work matrix. */
void apply_reflectors(struct dense_workspace *ws, const struct reflector_buffers *buffers,
                      struct reflectors h, bool adjoint, const struct tiles *c);

/* c = Q c or Q^H c, for all the reflectors in the columns of v. */
void apply_q(struct dense_workspace *ws, const struct reflector_buffers *buffers,
             const struct tiles *v, const void *tau, bool adjoint, const struct tiles *c);

/* The same as a whole routine, for any c. */
void dense_apply_q(const struct operands *operands, const struct tiles *v, const void *tau,
                   bool adjoint, struct tiles c);

#endif
