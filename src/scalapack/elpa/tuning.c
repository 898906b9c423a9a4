/* Interposes on elpa_autotune_step, and keeps the objects for which it has returned true. */
#include "tuning.h"

#include "library.h"

#include <stdatomic.h>

enum { MOST_OBJECTS = 64 };

typedef int step_function(void *self, void *state, int *error);

static _Atomic(const void *) objects[MOST_OBJECTS];
static atomic_bool overflowed;

bool elpa_is_tuning(const void *handle)
{
    for (int i = 0; i < MOST_OBJECTS; i++)
        if (objects[i] == handle)
            return true;
    return overflowed;
}

static bool replace(const void *old, const void *handle)
{
    for (int i = 0; i < MOST_OBJECTS; i++) {
        const void *expected = old;
        if (atomic_compare_exchange_strong(&objects[i], &expected, handle))
            return true;
    }
    return false;
}

static int note_step(const void *handle, int unfinished)
{
    replace(handle, NULL);
    if (unfinished && !replace(NULL, handle))
        overflowed = true;
    return unfinished;
}

#define STEP(function, handle)                                                                     \
    HOIST_API step_function function;                                                              \
    int function(void *self, void *state, int *error)                                              \
    {                                                                                              \
        static struct elpa_entry entry = {.symbol = #function};                                    \
        return note_step(handle, ((step_function *)elpa_function_of(&entry))(self, state, error)); \
    }

STEP(elpa_autotune_step, self)
STEP(__elpa_impl_MOD_elpa_autotune_step, *(void **)self)
