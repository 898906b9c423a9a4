/* Hoist's options in PETSc's database: -<prefix>hoist_name value. */
#ifndef HOIST_PETSC_PLUGIN_COMMON_SETTINGS_H
#define HOIST_PETSC_PLUGIN_COMMON_SETTINGS_H

#include "common/plugin.h"

/* The options that one object has been given. Zero is empty. */
struct settings {
    char **values; /* by position in the option table; NULL where none was given */
    char *words;   /* the same as a string for Hoist; NULL if there are none */
};

/* Reads the options of one scope, inside PetscOptionsBegin, and lists them for -help. Values from
 * earlier calls stay unless they are given again. A bad value is an error. */
PetscErrorCode settings_read(struct settings *settings, hoist_option_scope scope,
                             option_items PetscOptionsObject);

/* Where the value starts that these settings, or else HOIST_OPTIONS, give an option; NULL if
 * neither does. It ends at white space. */
const char *settings_find(const struct settings *settings, const char *name);

PetscErrorCode settings_clear(struct settings *settings);

/* Raises an error if the database has a -hoist_ option, bare or with the object's prefix, that
 * nothing will ever read. */
PetscErrorCode settings_reject_unknown(PetscObject object) SHARED(settings_reject_unknown);

#endif
