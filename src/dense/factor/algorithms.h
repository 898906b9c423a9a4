/* The dense algorithms. All are collective on the owners. A matrix that is written, passed by
 * pointer to const like the others, is a part of the workspace's work matrix; those that are read
 * may lie anywhere. */
#ifndef HOIST_DENSE_FACTOR_ALGORITHMS_H
#define HOIST_DENSE_FACTOR_ALGORITHMS_H

#include "dense/workspace/panels.h"
#include "local/recursive.h"

/* c += alpha a b. With `lower`, c's corner is on the diagonal, and only what is on or below it
 * changes. */
void add_matrix_product(struct dense_workspace *ws, struct number alpha, const struct tiles *a,
                        const struct tiles *b, const struct tiles *c, bool lower);

/* The same from panels that have been fetched, for c's columns from `left` up to `right`. */
void update_lower(struct dense_workspace *ws, struct number alpha, struct block a, struct block b,
                  const struct tiles *c, int64_t left, int64_t right);

/* b = a^-1 b. A lower a may have more rows than columns, and then b's further rows are only
 * updated. */
void solve_triangular(struct dense_workspace *ws, struct triangle triangle, const struct tiles *a,
                      const struct tiles *b);

/* b = a b, for one triangle of a square a. */
void multiply_triangular(struct dense_workspace *ws, bool lower, const struct tiles *a,
                         const struct tiles *b);

/* Swaps row i of a resident matrix with row pivots[i] - 1, for i from `begin` up to `end` or, with
 * `undo`, in reverse, as one permutation on the main queue. */
void swap_rows(struct dense_workspace *ws, const struct tiles *t, const int64_t *pivots,
               int64_t begin, int64_t end, bool undo);

/* The largest magnitude in a region of the target, which is NaN if any entry is. With `by_parts`,
 * real and imaginary parts count apart, so it cannot overflow. It leaves the first window loaded.
 */
double largest_in_target(struct dense_workspace *ws, enum region region, bool by_parts);
double target_norm(struct dense_workspace *ws, hoist_norm norm);

/* The largest exponent that leaves room for sums and growth and, if asked, for squares. */
int exponent_ceiling(hoist_type type, bool squares);

/* The even power of two to divide a matrix by, so that factoring it stays in range. It is 0 unless
 * the largest entry is extreme, and never more than is needed, which would push small entries out
 * of range. */
int scaling_exponent(const struct dense_workspace *ws, double largest);

/* Multiplies a region of a resident matrix by 2^exponent, in time for both queues. */
void rescale(struct dense_workspace *ws, const struct tiles *t, enum region region, int exponent);

/* The same on and above the diagonal of the window that starts at column `left`. */
void rescale_upper(struct dense_workspace *ws, const struct tiles *window, int64_t left,
                   int exponent);

/* Factor the target, and return LAPACK's info; for QR, that is the first zero on R's diagonal.
 * They work on the target over 2^exponent; QR leaves R so unless told to `restore` it. */
int64_t factor_lu(struct dense_workspace *ws, int exponent, int64_t *pivots);
int64_t factor_cholesky(struct dense_workspace *ws, int exponent);
int64_t factor_qr(struct dense_workspace *ws, int exponent, bool restore, void *tau);

/* c = Q c or Q^H c, for the reflectors in the columns of v. tau is in host memory. */
void apply_q(struct dense_workspace *ws, const struct tiles *v, const void *tau, bool adjoint,
             const struct tiles *c);

/* Reflectors H_1 ... H_w = I - V T V^H, with T's inverse in the upper triangle of `inverse`. */
struct reflectors {
    struct block v, inverse;
};

/* On the panel queue, makes that form from LAPACK's. `top` says that the block starts at the
 * diagonal, and `across` that its other rows are on the other owners of the grid column. */
struct reflectors form_reflectors(struct dense_workspace *ws, struct block stored, const void *tau,
                                  void *v, void *square, bool top, bool across);
void apply_reflectors(struct dense_workspace *ws, struct gpu_queue *queue, struct reflectors h,
                      bool adjoint, struct block c, void *scratch, bool across);

/* Brings a panel of reflectors to the rows of `like`, into the present buffers. */
struct reflectors fetch_reflectors(struct dense_workspace *ws, const struct tiles *panel,
                                   const void *tau, const struct tiles *like);

/* Factors a panel on the panel queue, and gives all owners its tau. Its top square must lie in one
 * block. A zero on R's diagonal is marked in the workspace's word, counting from `first`. */
void factor_qr_panel(struct dense_workspace *ws, const struct tiles *panel, int64_t first,
                     void *tau);

/* QR of a panel that spans several grid rows, by the owners of its grid column, on the urgent
 * queue. The owner of its top gets tau in the workspace's list. */
void tall_skinny_qr(struct dense_workspace *ws, const struct tiles *panel);

#endif
