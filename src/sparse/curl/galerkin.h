/* What the matrix's values make of an auxiliary space. All calls are collective. */
#ifndef HOIST_SPARSE_CURL_GALERKIN_H
#define HOIST_SPARSE_CURL_GALERKIN_H

#include "sparse/curl/spaces.h"

/* What all the spaces need to know of the matrix's rows. */
struct edge_rows {
    const struct sparse_matrix *matrix;
    struct scope scope;
    void *norms;
    int64_t *found_null; /* on the device: A has mapped one of this owner's functions to zero */
    /* The identity without the Dirichlet rows; NULL if there are none. */
    struct sparse_matrix *free_edges;
};

struct edge_rows edge_rows_inspect(const struct sparse_matrix *matrix);
void edge_rows_release(struct edge_rows *rows);

/* A new reference to the space, with its functions set to zero on the Dirichlet edges. */
struct auxiliary_space restrict_to_free_edges(const struct edge_rows *rows,
                                              struct auxiliary_space space);

/* R A P, with empty rows for the functions that A maps to zero. NULL if that is all of them, or
 * after a fault. */
struct sparse_matrix *auxiliary_matrix(const struct edge_rows *rows, struct auxiliary_space space);

/* Whether any of those so far has had such a function. */
bool edge_rows_found_null(const struct edge_rows *rows);

#endif
