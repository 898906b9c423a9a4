/* Whether a KSP is an outer solve, or runs inside a preconditioner. */
#ifndef HOIST_PETSC_PLUGIN_COMMON_NESTING_H
#define HOIST_PETSC_PLUGIN_COMMON_NESTING_H

#include "common/plugin.h"

/* Counts the calls to a PC that are running. Only `hoist run` reports them. */
void nesting_note_pc_call(int change);

/* Whether the KSP is that of a spectral transformation that only preconditions, as for LOBPCG. */
bool only_preconditions_eigensolver(KSP ksp);

/* Whether the KSP is part of a preconditioner, where a rough answer is the purpose. */
bool serves_as_preconditioner(KSP ksp);

/* Whether the prefix is that of a solver inside SLEPc, which inverts matrices that are singular or
 * nearly so on purpose. */
bool belongs_to_eigensolver(const char *prefix);

#endif
