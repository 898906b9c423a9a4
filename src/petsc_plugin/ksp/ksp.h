/* -ksp_type hoist: the state that its files share.
 *
 * ksp.c makes, configures and views the KSP; prepare.c keeps its solver current; solve.c runs a
 * solve, and columns.c several; callbacks.c holds what Hoist calls during one; task.c runs one in
 * the background. */
#ifndef HOIST_PETSC_PLUGIN_KSP_KSP_H
#define HOIST_PETSC_PLUGIN_KSP_KSP_H

#include "common/settings.h"
#include "mat/mirror.h"

#include <hoist/task.h>
#include <petsc/private/kspimpl.h>

/* A solve between HoistKSPSolveBegin and HoistKSPSolveEnd. */
struct async_solve {
    bool begun, explained;
    bool knows_cores, spare_cores; /* the ranks have cores for sending values in the background */
    Vec given[2];                  /* b and x, only to be compared */
    hoist_task *task;              /* NULL if the end must do the solve */
    Mat sent;                      /* the matrix whose copy the task solves with, or NULL, */
    uint64_t values;               /* and the serial number of its values there */
    Vec x;                         /* the task has its array */
    PetscScalar *array;
    hoist_memory memory;
    hoist_result result;
};

/* What a KSP that Hoist has made for its own ends stands for. */
struct role {
    bool exact;       /* a factorization: it iterates to the rounding floor, whatever its limits */
    bool has_reserve; /* another solver takes over if it fails, so it gives up early and quietly */
};

struct ksp_data {
    struct role role;
    struct settings settings;
    PetscInt restart; /* from KSPGMRESSetRestart; 0 if it was not called */

    hoist_solver *solver;
    uint64_t serial; /* of the matrix that the solver was made for */
    /* What the solver was last told. Telling it again would wait for other KSPs' tasks. */
    char *solver_options;
    bool builds_pc, monitored;
    hoist_preconditioner *attached;
    struct async_solve async;

    /* For an operator or a PC that stays in PETSc. */
    struct device_matrix callback_operator;
    PetscObjectId operator_id;
    PetscObjectState operator_state;
    hoist_preconditioner *callback_preconditioner;
    Vec input, output;

    /* During a solve. */
    bool in_monitor;
    Vec iterate;
    PetscErrorCode callback_error;

    char failure[512];   /* what kept the last solve from running, or empty */
    hoist_result result; /* of the last solve; its reason is HOIST_ITERATING if none ran */
};

/* Where the PC's work is done. */
enum pc_route { PC_ON_DEVICE, PC_IS_IDENTITY, PC_BY_CALLBACK };

PetscErrorCode ksp_find_pc_route(KSP ksp, enum pc_route *route);

void ksp_set_role(KSP ksp, struct role role);

/* Whether it does a fixed number of iterations, as a multigrid smoother does. */
bool ksp_only_counts(KSP ksp);

/* Whether the KSP's own test, not Hoist's, says when to stop. */
bool ksp_test_decides(KSP ksp);

/* Frees the solver now if the operator has outgrown it, and with it the old matrix. */
PetscErrorCode ksp_drop_stale_solver(KSP ksp);
PetscErrorCode ksp_drop_solver(KSP ksp);
PetscErrorCode ksp_set_up(KSP ksp);
PetscErrorCode ksp_solve(KSP ksp);
/* Makes a result for ksp->vec_sol the KSP's, as the end of ksp_solve does. */
PetscErrorCode ksp_take_result(KSP ksp, const hoist_result *result);

/* KSPMatSolve. An attempt is ksp_try_batch, or a function that may call it; each column that it
 * leaves gets a KSPSolve. */
struct column_batch;
typedef PetscErrorCode batch_attempt(KSP ksp, struct column_batch *batch);
batch_attempt ksp_try_batch;
PetscErrorCode ksp_solve_columns_by(KSP ksp, Mat b, Mat x, batch_attempt *attempt);
PetscErrorCode ksp_solve_columns(KSP ksp, Mat b, Mat x);

/* A copy of the initial guess, which is NULL if that is zero, and the way back. */
PetscErrorCode ksp_keep_guess(KSP ksp, Vec *guess);
PetscErrorCode ksp_restore_guess(KSP ksp, Vec guess);

/* Words for why the last solve has a negative reason. */
void ksp_describe_failure(KSP ksp, char *text, size_t size);

struct preparation {
    enum { NO_OBSTACLE, OPERATOR_NOT_FINITE, PC_HAS_FAILED } obstacle;
    bool calls_back;
    struct audit audit; /* of the operator */
};

/* Makes the solver ready. A task's solver takes over a PC's set-up that was postponed. A first
 * attempt may leave its audit running, for the caller to end. */
enum attempt { FIRST_ATTEMPT, SECOND_ATTEMPT, TASK };
PetscErrorCode ksp_prepare(KSP ksp, enum attempt attempt, struct preparation *prepared);

/* The solver holds the PC's preconditioner only for a solve, so that the PC can free it before
 * building the next. */
PetscErrorCode ksp_attach_preconditioner(KSP ksp, hoist_preconditioner *preconditioner);

PetscErrorCode ksp_begin(KSP ksp, Vec b, Vec x);
PetscErrorCode ksp_test(KSP ksp, PetscBool *done);
PetscErrorCode ksp_end(KSP ksp, Vec b, Vec x);
/* Waits for the task, if there is one, and then sets *status. */
PetscErrorCode ksp_end_task(KSP ksp, hoist_status *status);

/* Each takes the KSP as `user`, and leaves a PETSc error in callback_error. */
int ksp_call_operator(void *user, hoist_transpose transpose, const void *x, void *y);
int ksp_call_pc(void *user, hoist_transpose transpose, const void *x, void *y);
int ksp_call_monitors(void *user, int64_t iteration, double norm, hoist_reason *reason);

PetscErrorCode ksp_build_solution(KSP ksp, Vec destination, Vec *solution);

#endif
