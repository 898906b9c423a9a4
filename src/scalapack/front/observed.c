/* ScaLAPACK's costly routines that Hoist does not serve. */
#include "../../preload/observed.h"
#include "dispatch.h"
#include "lookup.h"

#include <stdio.h>

static void forward(const struct observed_routine *routine, any_function *function,
                    const void *caller, void *const words[OBSERVED_WORDS])
{
    (void)caller;
    if (!*function) {
        char symbol[16];
        snprintf(symbol, sizeof symbol, "%s_", routine->name);
        *function = find_routine(symbol);
    }
    observe(routine, *function, words, started_setup()->settings.offload_min, true);
}

#define NONE NO_ARGUMENT
#define REAL(name, ...)                                                                            \
    OBSERVED_ENTRY(ps##name, forward, any_function, __VA_ARGS__)                                   \
    OBSERVED_ENTRY(pd##name, forward, any_function, __VA_ARGS__)
#define COMPLEX(name, ...)                                                                         \
    OBSERVED_ENTRY(pc##name, forward, any_function, __VA_ARGS__)                                   \
    OBSERVED_ENTRY(pz##name, forward, any_function, __VA_ARGS__)
#define BOTH(real, complex, ...) REAL(real, __VA_ARGS__) COMPLEX(complex, __VA_ARGS__)

/* The positions of M, N, K and LWORK. */
BOTH(gebrd, gebrd, 0, 1, NONE, 11)
BOTH(gehrd, gehrd, NONE, 0, NONE, 9)
BOTH(gelqf, gelqf, 0, 1, NONE, 8)
BOTH(geqlf, geqlf, 0, 1, NONE, 8)
BOTH(geqpf, geqpf, 0, 1, NONE, 9)
BOTH(gerqf, gerqf, 0, 1, NONE, 8)
REAL(hseqr, NONE, 2, NONE, 12)
BOTH(lahqr, lahqr, NONE, 2, NONE, NONE)
BOTH(orglq, unglq, 0, 1, 2, 9)
BOTH(orgqr, ungqr, 0, 1, 2, 9)
BOTH(ormbr, unmbr, 3, 4, 5, 16)
BOTH(ormhr, unmhr, 2, 3, NONE, 16)
BOTH(ormlq, unmlq, 2, 3, 4, 15)
BOTH(ormqr, unmqr, 2, 3, 4, 15)
BOTH(ormtr, unmtr, 3, 4, NONE, 15)
REAL(stedc, NONE, 1, NONE, 9)
BOTH(syntrd, hentrd, NONE, 1, NONE, 10)
BOTH(sytrd, hetrd, NONE, 1, NONE, 10)
BOTH(tzrzf, tzrzf, 0, 1, NONE, 8)
