/* The reduction of a Hermitian pencil to a standard eigenproblem, as ScaLAPACK's p?hegst. With
 * B = L L^H, A's lower triangle is replaced by that of L^-1 A L^-H or of L^H A L. L may lie
 * anywhere. Both are collective on the owners. */
#ifndef HOIST_DENSE_FACTOR_STANDARD_FORM_H
#define HOIST_DENSE_FACTOR_STANDARD_FORM_H

#include "dense/workspace/workspace.h"

/* The whole routine. */
void dense_standard_form(const struct operands *operands, hoist_pencil pencil, struct tiles l,
                         struct tiles a);

/* Both are from reserve_square. */
struct standard_form_buffers {
    void *square, *diagonal;
};

/* Its passes (see passes.h), for a caller that opens the workspace itself, with row panels. */
void reduce_to_standard_form(struct dense_workspace *ws, struct standard_form_buffers buffers,
                             hoist_pencil pencil, const struct tiles *l);

#endif
