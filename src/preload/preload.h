/* libhoist_preload, which `hoist run` puts into the program. It records which calls Hoist serves,
 * and interposes on some of PETSc's functions for the plug-in. Its users find it with dlsym, since
 * they also run without it. */
#ifndef HOIST_PRELOAD_PRELOAD_H
#define HOIST_PRELOAD_PRELOAD_H

#include <stdbool.h>
#include <stdint.h>

#define PRELOAD_API __attribute__((visibility("default")))

/* What `hoist run` leaves in the environment: its process number, each value of --take followed
 * by a comma, and whether --report and --lazy were given. */
#define RUN_PROCESS_VARIABLE "HOIST_RUN_PROCESS"
#define RUN_TAKE_VARIABLE "HOIST_RUN_TAKE"
#define RUN_REPORT_VARIABLE "HOIST_RUN_REPORT"
#define RUN_LAZY_VARIABLE "HOIST_RUN_LAZY"

/* One of the program's own calls, after it has returned. */
struct run_call {
    const char *routine; /* such as "pdgesv" */
    bool served;
    const char *reason; /* why it was not, or NULL */
    bool large;         /* if it was not served, the line at exit names it unasked */
    int64_t size[3]; /* its dimensions in the order of its arguments, and then zeros; or only zeros,
                        if size and time are unknown */
    double seconds;  /* whoever did the work */
};

/* Adds a call to the report at exit. The strings are copied. Any thread may call this. */
PRELOAD_API void hoist_run_record(const struct run_call *call);
#define RUN_RECORD_SYMBOL "hoist_run_record"

/* The calling thread's count for offload_depth, which all drop-ins then share. */
PRELOAD_API int *hoist_run_depth(void);

/* Whether this process has recorded a served call. */
PRELOAD_API bool hoist_run_has_served(void);

/* Declares that this rank records every call served on any rank, so the line at exit holds for the
 * whole job. */
PRELOAD_API void hoist_run_speak_for_all(void);

enum petsc_call {
    CALL_KSP_SOLVE,
    CALL_KSP_SET_UP,
    CALL_KSP_VIEW,
    CALL_KSP_RESET,
    CALL_PC_SET_UP, /* from here on the object is a PC */
    CALL_PC_MAKE_FACTOR,
    CALL_PC_WORK,     /* any KSP that runs meanwhile is nested */
    CALL_PC_INSPECT,  /* asks for what a set-up makes */
    CALL_PC_DESCRIBE, /* tells it about the mesh */
    CALL_PC_RESET,
    CALL_PACKAGE /* has no object; PETSc makes it whenever a KSP type is registered */
};

/* The first two return PETSc's error codes. `nested` says that another of these calls is running.
 * If `enter` succeeds the call is made, and then, if it has set *token, `leave` is. After a solve
 * that is not nested, `record` is told how long it took. */
struct petsc_hooks {
    int (*enter)(enum petsc_call call, void *object, bool nested, void **token);
    int (*leave)(void *token, bool failed);
    void (*record)(void *ksp, double seconds);
};

/* Replaces the hooks, which must stay valid until they are replaced. NULL removes them. */
PRELOAD_API void hoist_run_attach(const struct petsc_hooks *hooks);

#endif
