/* The BLAS and LAPACK routines that MUMPS calls, each passed on to the library that Hoist chose.
 * Left to the loader they would be the program's, whose integers may have 64 bits. */
#include "modules/mumps.h"

#include <dlfcn.h>
#include <stddef.h>

/* X(result, name, arguments). Every argument is a word: an address, or the length of a string. */
// clang-format off
#define BOTH(X, name, count) X(void, d##name, count) X(void, z##name, count)
#define ROUTINES(X) \
    BOTH(X, axpy, 6) BOTH(X, copy, 5) BOTH(X, scal, 4) BOTH(X, swap, 5) BOTH(X, larfg, 5) \
    BOTH(X, gemv, 12) BOTH(X, gemm, 15) BOTH(X, trsm, 15) X(void, dorgqr, 9) X(void, zungqr, 9) \
    X(double, dnrm2, 3) X(double, dznrm2, 3) X(double, dlamch, 2) \
    X(int, idamax, 3) X(int, ilaenv, 9)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LIST_2(T) T a, T b
#define LIST_3(T) LIST_2(T), T c
#define LIST_4(T) LIST_3(T), T d
#define LIST_5(T) LIST_4(T), T e
#define LIST_6(T) LIST_5(T), T f
#define LIST_9(T) LIST_6(T), T g, T h, T i
#define LIST_12(T) LIST_9(T), T j, T k, T l
#define LIST_15(T) LIST_12(T), T m, T n, T o
#define RETURN_void
#define RETURN_double return
#define RETURN_int return
// clang-format on

#define DEFINE(result, name, count)                                                                \
    static result (*name)(LIST_##count(void *));                                                   \
    result name##_(LIST_##count(void *));                                                          \
    result name##_(LIST_##count(void *))                                                           \
    {                                                                                              \
        RETURN_##result name(LIST_##count());                                                      \
    }
ROUTINES(DEFINE)
// NOLINTEND(bugprone-macro-parentheses)

const char *mumps_bind_blas(void *blas)
{
#define FIND(result, name, count)                                                                  \
    if (!(*(void **)&(name) = dlsym(blas, #name "_")))                                             \
        return #name;
    ROUTINES(FIND)
    return NULL;
}
