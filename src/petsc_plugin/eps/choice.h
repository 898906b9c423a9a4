/* Which eigenvalues an EPS asks for, and in what order. */
#ifndef HOIST_PETSC_PLUGIN_EPS_CHOICE_H
#define HOIST_PETSC_PLUGIN_EPS_CHOICE_H

#include "common/plugin.h"

#include <slepceps.h>

struct candidate {
    PetscReal value;
    bool doubtful;     /* inaccurate; `value` is then the best within its error bound */
    PetscInt position; /* among all of Hoist's eigenvalues */
    PetscInt column;   /* among Hoist's vectors */
};

struct choice {
    EPS eps;
    const double *doubts; /* hoist_eigh_accurate's error bounds; 0 for an accurate eigenvalue */
    PetscInt most;        /* pairs that can be stored */
    struct candidate *candidates; /* best first */
    PetscInt count;
    bool met_threshold; /* it has cut the candidates short */
    PetscErrorCode error;
};

/* Gives the EPS the comparison of its `which`. */
PetscErrorCode choice_set_comparison(EPS eps);

/* Whether the number of wanted pairs depends on the eigenvalues, as for an interval. If not, it is
 * at most nev. */
bool choice_is_open_ended(EPS eps);

/* A hoist_choose_function, whose `user` is a choice. A failure leaves an error on every rank. */
void choice_make(void *user, int64_t n, const double *values, unsigned char *wanted);

/* The number of candidates before the first doubtful one. */
PetscInt choice_count_accurate(const struct choice *choice);

PetscErrorCode choice_clear(struct choice *choice);

#endif
