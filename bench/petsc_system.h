/* A benchmark problem on a DMDA, from the options -n, -problem and -steps. */
#ifndef HOIST_BENCH_PETSC_SYSTEM_H
#define HOIST_BENCH_PETSC_SYSTEM_H

#include "problems.h"

#include <petscdmda.h>
#include <petscksp.h>

struct system {
    struct problem problem;
    PetscInt steps, assembled;
    DM grid;
    Mat a;
    Vec b, x, r;
};

PetscErrorCode system_create(struct system *s);
PetscErrorCode system_destroy(struct system *s);
PetscErrorCode system_solver(KSP *ksp);

/* Assembles the next step, with the bubbles a cell further on, and zeroes x. */
PetscErrorCode system_advance(struct system *s);

/* Fails unless the relative residual is at most 1e-8. */
PetscErrorCode system_check(const struct system *s, PetscReal *residual);

/* The time, once all ranks are here. */
double now(void);

#endif
