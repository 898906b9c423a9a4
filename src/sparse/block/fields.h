/* The field of each row, as a caller has given it. */
#ifndef HOIST_SPARSE_BLOCK_FIELDS_H
#define HOIST_SPARSE_BLOCK_FIELDS_H

#include "sparse/matrix/vector.h"

/* They do not change once they are filled in. */
struct fields {
    struct scope scope;
    int references;
    int count;            /* the highest number on any owner, plus one */
    bool has_constraints; /* some number on some owner is negative */
    double *numbers;      /* on the device */
};

/* Leaves the numbers to be filled in. Collective; NULL after a fault. */
struct fields *fields_create(const struct vector_space *rows, int count, bool has_constraints);

/* These two take NULL too. */
struct fields *fields_retain(struct fields *fields);
void fields_release(struct fields *fields);

#endif
