/* LAPACK's costly routines that Hoist does not serve. */
#include "../../preload/observed.h"
#include "binding.h"
#include "session.h"

static void forward(const struct observed_routine *routine, call_sites *sites, const void *caller,
                    void *const words[OBSERVED_WORDS])
{
    const struct terms *const terms = session_terms();
    observe(routine, bind_name(routine->name, sites, caller), words, terms->offload_min,
            terms->reports);
}

#define NONE NO_ARGUMENT
#define REAL(name, ...)                                                                            \
    OBSERVED_ENTRY(s##name, forward, call_sites, __VA_ARGS__)                                      \
    OBSERVED_ENTRY(d##name, forward, call_sites, __VA_ARGS__)
#define COMPLEX(name, ...)                                                                         \
    OBSERVED_ENTRY(c##name, forward, call_sites, __VA_ARGS__)                                      \
    OBSERVED_ENTRY(z##name, forward, call_sites, __VA_ARGS__)
#define BOTH(real, complex, ...) REAL(real, __VA_ARGS__) COMPLEX(complex, __VA_ARGS__)

/* The positions of M, N, K and LWORK. */
REAL(gees, NONE, 3, NONE, 12)
COMPLEX(gees, NONE, 3, NONE, 11)
REAL(geev, NONE, 2, NONE, 12)
COMPLEX(geev, NONE, 2, NONE, 11)
BOTH(gels, gels, 1, 2, NONE, 9)
BOTH(gelsd, gelsd, 0, 1, NONE, 11)
BOTH(gelss, gelss, 0, 1, NONE, 11)
BOTH(geqp3, geqp3, 0, 1, NONE, 7)
BOTH(geqrf, geqrf, 0, 1, NONE, 6)
BOTH(getri, getri, NONE, 0, NONE, 5)
REAL(ggev, NONE, 2, NONE, 15)
COMPLEX(ggev, NONE, 2, NONE, 14)
BOTH(orgqr, ungqr, 0, 1, 2, 7)
BOTH(potri, potri, NONE, 1, NONE, NONE)
BOTH(spev, hpev, NONE, 2, NONE, NONE)
BOTH(sysv, hesv, NONE, 1, NONE, 9)
BOTH(sytrf, hetrf, NONE, 1, NONE, 6)
