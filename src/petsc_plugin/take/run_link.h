/* The plug-in's link to `hoist run`, through libhoist_preload. Without that these do nothing. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_RUN_LINK_H
#define HOIST_PETSC_PLUGIN_TAKE_RUN_LINK_H

#include "common/plugin.h"

/* Registers the KSP type, and follows the program's calls from now until PetscFinalize. */
PetscErrorCode register_ksp_and_attach(void);

/* Adds a call to the tally. */
void note_served(const char *what) SHARED(note_served);

#endif
