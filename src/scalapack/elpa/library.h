/* The program's ELPA, and the MPI under it. */
#ifndef HOIST_SCALAPACK_ELPA_LIBRARY_H
#define HOIST_SCALAPACK_ELPA_LIBRARY_H

#include "front/grids.h"
#include "offer.h"

/* ELPA's own function for the entry. If there is none, it ends the process as the dynamic linker
 * would. */
any_function elpa_function_of(struct elpa_entry *entry);

/* Why Hoist serves no call of the ELPA that has this function, or NULL. Ranks that run one program
 * get the same answer. The calls below need a NULL from it. */
const char *elpa_library_refusal(any_function function);

/* Reads the problem's sizes and grid from ELPA's object. Returns NULL, or why it is not one to
 * serve. Without a communicator the party has no ranks. */
const char *elpa_describe(const struct elpa_call *call, struct elpa_problem *problem,
                          struct party *party);

#endif
