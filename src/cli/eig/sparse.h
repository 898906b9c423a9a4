/* The sparse way of `hoist eig`, by hoist_modes_find. Every call is collective. */
#ifndef HOIST_CLI_EIG_SPARSE_H
#define HOIST_CLI_EIG_SPARSE_H

#include "eig/eigenproblem.h"

/* Whether the request and the kind of the files allow this way at all. */
bool sparse_way_applies(const struct eigenproblem *problem);

/* Sets *most to the number of pairs up to which it is better than the dense way. */
bool sparse_way_advise(const struct eigenproblem *problem, int64_t *most, struct failure *failure);

/* Solves the pencil whose rows have been read, and sets problem->sparse. That stays false, with
 * STATUS_OK, if the dense way has room and should have its turn: because more than `most` pairs are
 * wanted, or because this way has failed. */
enum exit_status solve_sparse(struct eigenproblem *problem, int64_t most, struct failure *failure);

#endif
