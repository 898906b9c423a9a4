/* Which eigenvalues an EPS asks for, and in what order. */
#ifndef HOIST_PETSC_PLUGIN_EPS_CHOICE_H
#define HOIST_PETSC_PLUGIN_EPS_CHOICE_H

#include "common/plugin.h"

#include <slepceps.h>

struct pick {
    PetscReal value;
    bool doubtful;     /* then the value is the best that its doubt allows */
    PetscInt position; /* among all of Hoist's eigenvalues */
    PetscInt column;   /* among Hoist's vectors */
};

struct choice {
    EPS eps;
    const double *doubts; /* of the eigenvalues that Hoist offers */
    PetscInt most;        /* pairs that there is room for */
    struct pick *picks;   /* best first */
    PetscInt count;
    PetscErrorCode error;
};

/* Gives the EPS the comparison of its `which`. */
PetscErrorCode choice_set_comparison(EPS eps);

/* Whether it takes the eigenvalues to know how many pairs are wanted. If not, nev are at most. */
bool choice_is_open_ended(EPS eps);

/* A hoist_choose_function, whose `user` is a choice. A failure leaves an error on every rank. */
void choice_make(void *user, int64_t n, const double *values, unsigned char *wanted);

/* The number of picks before the first doubtful one. */
PetscInt choice_count_accurate(const struct choice *choice);

PetscErrorCode choice_clear(struct choice *choice);

#endif
