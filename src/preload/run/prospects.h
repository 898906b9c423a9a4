/* Whether this process is likely to own a GPU, and can open it early without harm. */
#ifndef HOIST_PRELOAD_RUN_PROSPECTS_H
#define HOIST_PRELOAD_RUN_PROSPECTS_H

#include <stdbool.h>

struct prospects {
    bool dense;    /* it links ScaLAPACK, ELPA or SLEPc for itself, and so may need cuBLAS */
    bool launched; /* it is a rank of a job, though MPI may not have started */
    int libraries; /* how many were loaded when it started, with the program itself */
    int (*mpi_initialized)(int *flag), (*mpi_finalized)(int *flag);
};

/* The quick tests, for a constructor. `arguments` ends with NULL. */
bool read_prospects(char *const *arguments, struct prospects *prospects);

/* The slow test: whether the program uses CUDA itself, or may change how CUDA starts. */
bool program_minds_cuda(const struct prospects *prospects);

#endif
