/* Panels of triangular and symmetric matrices, of which only one triangle is stored. The other may
 * hold anything, so a panel is copied and its block on the diagonal is completed in the copy. */
#ifndef HOIST_DENSE_BLAS_STRUCTURE_H
#define HOIST_DENSE_BLAS_STRUCTURE_H

#include "dense/workspace/workspace.h"

/* Writes zeros to the other triangle of a square on this device, and ones to a unit diagonal. */
void complete_triangle(struct gpu_queue *queue, hoist_type type, struct block square,
                       struct triangle triangle);

/* Writes the whole symmetric or, by `mirror`, Hermitian matrix whose lower triangle `from` holds.
 */
void complete_symmetric(struct gpu_queue *queue, hoist_type type, struct block to,
                        struct block from, hoist_transpose mirror);

/* As fetch_panel, but the result is always packed in `buffer`, where it may be changed. */
struct block copy_panel(struct dense_workspace *ws, const struct tiles *panel,
                        const struct tiles *like, int dim, void *buffer);

/* The part of a fetched panel that matches the rows or columns of `like` from `begin` up to `end`.
 */
struct block panel_part(struct block panel, const struct tiles *like, int dim, int64_t begin,
                        int64_t end);

/* From a packed column panel that matches c's rows, copies the row panel that is its transpose or
 * adjoint and matches c's columns. c's corner lies on the diagonal. It runs on the panel queue, and
 * saves fetching a matrix from the host twice. */
struct block mirror_panel(struct dense_workspace *ws, struct block panel, hoist_transpose mirror,
                          const struct tiles *c, void *buffer);

#endif
