/* The routines, on a job whose arguments are legal and whose matrices are wrapped. All are
 * collective, and leave INFO in the job. */
#ifndef HOIST_SCALAPACK_ROUTINES_H
#define HOIST_SCALAPACK_ROUTINES_H

#include "job.h"

typedef hoist_status routine_function(struct job *job);

routine_function run_product, run_symmetric_product;
routine_function run_rank_update;   /* p?syrk and p?syr2k */
routine_function run_triangular;    /* p?trmm and p?trsm */
routine_function run_factorization; /* p?getrf and p?potrf */
routine_function run_substitution;  /* p?getrs and p?potrs */
routine_function run_system;        /* p?gesv and p?posv */
routine_function run_inversion;     /* p?trtri, p?potri and p?getri */
routine_function run_reduction;     /* p?sygst and p?syngst */
routine_function run_qr, run_least_squares, run_svd, run_eigensolver;

#endif
