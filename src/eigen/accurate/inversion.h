/* The spectral transformation of a formulation about one shift, as a dense matrix. */
#ifndef HOIST_EIGEN_ACCURATE_INVERSION_H
#define HOIST_EIGEN_ACCURATE_INVERSION_H

#include "eigen/accurate/job.h"

/* An eigenvalue nu of the transformed matrix stands for theta = shift - unit / nu. */
struct inversion {
    struct job *job;
    long double shift, unit;
    double condition; /* of the equilibrated P - shift Q */
    double asymmetry; /* of the same */
    /* Three matrices with a row and a column more for each constraint, and their leading blocks. */
    struct {
        hoist_dense *whole, *square;
    } m, f, w; /* for P - shift Q and then C, for F and then the vectors, and for M^-1 F */
};

enum inverted { INVERTED, SHIFT_IS_SINGULAR, Q_HAS_NO_FACTOR };

struct inversion inversion_open(struct job *job);
void inversion_close(struct inversion *v);

/* Forms the transformed matrix. */
enum inverted invert(struct inversion *v, long double shift);

/* Solves it, and puts the vectors that `choose` marks with mark_chosen in their columns of Z. */
void solve_inverse(struct inversion *v, hoist_choose_function choose, void *user);

#endif
