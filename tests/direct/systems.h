/* Test matrices for the sparse direct solver, and solves that are judged by their error. */
#ifndef HOIST_TESTS_DIRECT_SYSTEMS_H
#define HOIST_TESTS_DIRECT_SYSTEMS_H

#include "support.h"

/* Mixed Poisson on side^2 cells: [M B^T; sign B 0], with each cell's pressure among its fluxes.
 * With `closed` no flux leaves the square, so the constant pressure is a null vector. */
struct mixed {
    int64_t side;
    double mass, sign;
    bool closed;
};
struct model model_mixed(struct mixed p);

/* Row i of the result is row i * step mod n of `m`. */
struct model model_shuffle(struct model m, int64_t step);

/* `copies` of `m` along the diagonal. */
struct model model_repeat(struct model m, int64_t copies);

/* The grid's eigenvalues below zero, from their formula. It must have wall = 1 and no wind or
 * twist.
 */
int64_t grid_negative_eigenvalues(struct grid grid);

/* Skips the job if no library can factor. In checking mode the host imitates static pivoting. */
hoist_direct *direct_open(const struct fixture *f, const char *options);
hoist_direct_info direct_info(const hoist_direct *direct);
void check_inertia(hoist_direct *direct, int64_t negative, int64_t zero, int64_t positive);

/* The whole solution, or NULL if the call has not returned HOIST_OK. */
value *direct_run(const struct fixture *f, hoist_direct *direct, hoist_transpose op, const value *b,
                  hoist_status *status);

/* Solves for a random x in both orientations, and returns the larger relative error. */
double direct_error(const struct fixture *f, hoist_direct *direct);

/* Whether the factor must be the first library's: always, unless this job has only MUMPS. */
void check_stayed_static(const struct fixture *f, const hoist_direct *direct);

void set_values(struct fixture *f);

#endif
