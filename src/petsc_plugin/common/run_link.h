/* The plug-in's link to `hoist run`, through libhoist_preload, which is absent without that. */
#ifndef HOIST_PETSC_PLUGIN_COMMON_RUN_LINK_H
#define HOIST_PETSC_PLUGIN_COMMON_RUN_LINK_H

#include "common/plugin.h"

struct petsc_hooks;
struct run_call;

/* The functions of preload/preload.h. */
struct run_link {
    void (*record)(const struct run_call *call);
    bool (*has_served)(void);
    void (*speak_for_all)(void);
    void (*attach)(const struct petsc_hooks *hooks);
};

/* Looks them up; NULL unless the program runs under `hoist run`. */
const struct run_link *run_link_open(void);

/* Whether that link is open, and the command has --take. */
bool run_has_take(void);

/* These bracket a top-level KSP solve. The second returns whether Hoist had a part in it. */
void run_solve_begin(void);
bool run_solve_end(void);

/* Records a served call for the report at exit, or inside such a solve credits that. `begun` is
 * from MPI_Wtime. */
void record_served(const char *what, PetscInt order, double begun) SHARED(record_served);

/* The same for a call that is not timed. */
void note_served(const char *what) SHARED(note_served);

#endif
