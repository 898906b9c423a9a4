/* Preloaded into ScaLAPACK's testers, with or without the drop-in. Up to release 2.2.2, p?lacon
 * branches on its output EST before anything has set it. Its callers leave it unset, so ranks with
 * different stacks part ways, and the LU and Cholesky testers hang. This starts it at zero. */
#include <dlfcn.h>
#include <string.h>

#define VECTORS                                                                                    \
    const int *n, void *v, const int *iv, const int *jv, const int *descv, void *x, const int *ix, \
        const int *jx, const int *descx
#define REAL_PARAMETERS VECTORS, int *signs, void *estimate, int *stage
#define REAL_ARGUMENTS n, v, iv, jv, descv, x, ix, jx, descx, signs, estimate, stage
#define COMPLEX_PARAMETERS VECTORS, void *estimate, int *stage
#define COMPLEX_ARGUMENTS n, v, iv, jv, descv, x, ix, jx, descx, estimate, stage

#define WRAP(symbol, real, KIND)                                                                   \
    __attribute__((visibility("default"))) void symbol(KIND##_PARAMETERS);                         \
    void symbol(KIND##_PARAMETERS)                                                                 \
    {                                                                                              \
        const void *address = dlsym(RTLD_NEXT, #symbol);                                           \
        void (*stock)(KIND##_PARAMETERS);                                                          \
        memcpy(&stock, &address, sizeof stock);                                                    \
        if (*stage == 0)                                                                           \
            memset(estimate, 0, sizeof(real));                                                     \
        stock(KIND##_ARGUMENTS);                                                                   \
    }

WRAP(pslacon_, float, REAL)
WRAP(pdlacon_, double, REAL)
WRAP(pclacon_, float, COMPLEX)
WRAP(pzlacon_, double, COMPLEX)
