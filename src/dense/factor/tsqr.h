/* QR of a panel that spans several grid rows, with the result in LAPACK's form. */
#ifndef HOIST_DENSE_FACTOR_TSQR_H
#define HOIST_DENSE_FACTOR_TSQR_H

#include "dense/workspace/workspace.h"

/* For panels of up to `width` columns: a bound on the rows that an owner factors, its own and
 * those of all its stacks of triangles, and the entries of its arrays. */
int64_t tsqr_rows(const struct dense_workspace *ws, int64_t width);
int64_t tsqr_entries(const struct dense_workspace *ws, int64_t width);

/* Collective on the owners of the panel's grid column, and ordered on the panel queue. The owner of
 * its top gets tau in ws->factor.list. `arrays` has tsqr_entries, and `inverse` room for a T^-1. */
void tall_skinny_qr(struct dense_workspace *ws, const struct tiles *panel, void *arrays,
                    void *inverse);

#endif
