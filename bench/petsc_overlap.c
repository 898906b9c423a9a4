/* A PETSc program whose own work, MPI calls included, lasts as long as its solve. It times each
 * alone, and both between HoistKSPSolveBegin and HoistKSPSolveEnd. Each solve has new values.
 *
 * Usage: bench_overlap [-n 256] [-problem bubbles] [-steps 3] [PETSc's options] */
#include "petsc_system.h"

#include <hoist/petsc.h>

enum { PARTICLES = 1 << 12, MOVES = 64, TRIAL_ROUNDS = 1000 };

/* A fixed amount of arithmetic, so that a thread which takes the core makes it last longer. */
static PetscErrorCode work(int64_t rounds)
{
    static double positions[PARTICLES];
    for (int64_t round = 0; round < rounds; round++) {
        for (int i = 0; i < MOVES * PARTICLES; i++)
            positions[i % PARTICLES] = 0.5 * positions[i % PARTICLES] + (i & 7);
        PetscCallMPI(
            MPI_Allreduce(MPI_IN_PLACE, positions, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
    }
    return 0;
}

struct timing {
    double all, begin, end;
};

/* With no rounds of work, the solve is a plain KSPSolve. */
static PetscErrorCode time_solve(struct system *s, KSP ksp, int64_t rounds, struct timing *timing)
{
    PetscReal residual;
    PetscCall(system_advance(s));
    const double start = now();
    PetscCall(KSPSetOperators(ksp, s->a, s->a));
    if (rounds > 0) {
        PetscCall(HoistKSPSolveBegin(ksp, s->b, s->x));
        timing->begin = MPI_Wtime() - start;
        PetscCall(work(rounds));
        timing->end = -MPI_Wtime();
        PetscCall(HoistKSPSolveEnd(ksp, s->b, s->x));
        timing->end += MPI_Wtime();
    } else {
        PetscCall(KSPSolve(ksp, s->b, s->x));
    }
    timing->all = now() - start;
    return system_check(s, &residual);
}

static PetscErrorCode time_work(int64_t rounds, double *seconds)
{
    const double start = now();
    PetscCall(work(rounds));
    *seconds = now() - start;
    return 0;
}

static PetscErrorCode run(struct system *s)
{
    struct timing solve = {0}, both = {0};
    double trial = 1, alone = 0;
    KSP ksp;
    PetscCall(system_solver(&ksp));
    for (int warm = 0; warm < 2; warm++)
        PetscCall(time_solve(s, ksp, 0, &solve));
    PetscCall(time_work(TRIAL_ROUNDS, &trial));
    int64_t rounds = 1 + (int64_t)(TRIAL_ROUNDS * solve.all / trial);
    PetscCallMPI(MPI_Bcast(&rounds, 1, MPI_INT64_T, 0, PETSC_COMM_WORLD));
    for (int step = 0; step < s->steps; step++) {
        PetscCall(time_work(rounds, &alone));
        PetscCall(time_solve(s, ksp, rounds, &both));
        PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                              "solve %.3f s, work %.3f s, both %.3f s: %.2f times the longer; "
                              "in the begin %.3f s, in the end %.3f s\n",
                              solve.all, alone, both.all, both.all / PetscMax(solve.all, alone),
                              both.begin, both.end));
    }
    return KSPDestroy(&ksp);
}

int main(int argc, char **argv)
{
    struct system s;
    /* Only several owners need this. */
    if (getenv("BENCH_THREAD_MULTIPLE"))
        PETSC_MPI_THREAD_REQUIRED = MPI_THREAD_MULTIPLE;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(system_create(&s));
    PetscCall(run(&s));
    PetscCall(system_destroy(&s));
    return (int)PetscFinalize();
}
