/* Sparse pencils whose spectra are known in closed form, and checks of what Hoist finds of them. */
#ifndef HOIST_TESTS_MODES_PENCILS_H
#define HOIST_TESTS_MODES_PENCILS_H

#include "support.h"
#include "values.h"

struct triplet {
    int64_t row, column;
    value entry;
};

struct triplets {
    int64_t count;
    struct triplet *list;
};

/* Every rank holds all of it. Pieces are added one after another along the diagonal. */
struct model_pencil {
    hoist_context *context;
    hoist_type type;
    int64_t order, finite;
    struct triplets a, b;
    double *spectrum; /* the finite eigenvalues; ascending once the pencil is open */
    bool standard;    /* B is the identity, and Hoist is not given it */
    double floor;     /* errors are relative to an eigenvalue's size, or to this if it is more */
    /* From model_open on: */
    int64_t first, rows;
    hoist_matrix *matrices[2];
};

struct model_pencil model_begin(hoist_context *context, hoist_type type);

/* Adds an entry and its mirror image. */
void model_couple(struct triplets *m, int64_t row, int64_t column, value entry);

/* A row of its own, with these entries. */
void add_point(struct model_pencil *p, double a, double b);

/* Bilinear elements of size 1 on width x height unknowns, held all around. Its mass is `mass`
 * times the consistent one, and its A gets `shift` times the mass. */
void add_membrane(struct model_pencil *p, int width, int height, double mass, double shift);

/* Unit springs and masses in a row, with free or held ends. */
void add_chain(struct model_pencil *p, int length, bool is_free);

/* Eigenvalue k, from 1, of the held chain. */
double chain_eigenvalue(int k, int length);

/* Creates the matrices, after a change of phases if the type is complex. The first rank of several
 * gets no rows. */
void model_open(struct model_pencil *p);
void model_close(struct model_pencil *p);

/* Makes the request, and returns what Hoist says of it. `size` is set here. */
hoist_modes_info model_ask(const struct model_pencil *p, hoist_modes_request request);

/* Expects just the eigenvalues that the request names, and B-orthonormal vectors with small
 * residuals. */
hoist_modes_info expect_modes(const struct model_pencil *p, hoist_modes_request request);

static inline hoist_modes_request lowest(int64_t count)
{
    return (hoist_modes_request){.count = count, .any_b = 1};
}

static inline hoist_modes_request nearest(double target, int64_t count)
{
    return (hoist_modes_request){
        .choice = HOIST_MODES_NEAREST, .count = count, .target = target, .any_b = 1};
}

static inline hoist_modes_request between(double low, double high)
{
    return (hoist_modes_request){
        .choice = HOIST_MODES_BY_VALUE, .low = low, .high = high, .any_b = 1};
}

/* Skips all tests if no sparse direct solver is installed. */
void require_direct_solver(hoist_context *context);

#endif
