/* Turns a struct invocation back into a call. */
#include "lapack.h"

#include "signatures.h"

#include <stdio.h>

#define ARGUMENT(field) call->field

/* Fortran passes the lengths of its strings last. No routine has more than three. */
#define CALL(ROUTINE, KIND)                                                                        \
    ((void (*)(ROUTINE##_ARGUMENTS(TYPE_OF, KIND), size_t, size_t, size_t))routine)(               \
        ROUTINE##_ARGUMENTS(ARGUMENT, KIND), 1, 1, 1)

#define CASE(ROUTINE, real, complex)                                                               \
    case ROUTINE:                                                                                  \
        is_complex(call->type) ? CALL(ROUTINE, COMPLEX) : CALL(ROUTINE, REAL);                     \
        break;

void lapack_call(any_function routine, const struct invocation *call)
{
    switch (call->routine) {
        EVERY_ROUTINE(CASE)
    case ROUTINES:
        break;
    }
}

/* The routine gets an empty problem, in words that read alike in both widths on a little-endian
 * machine. It sets INFO to 0, which clears either half of a word or all of it. */
bool lapack_has_wide_integers(any_function routine, const struct invocation *call)
{
    enum { ROOM = 64 };
    _Alignas(int64_t) static const int zero[2] = {0}, one[2] = {1}, room[2] = {ROOM};
    _Alignas(int64_t) int info[2] = {-1, -1}, integers[2 * ROOM] = {0};
    double reals[2 * ROOM] = {0};
    const struct invocation empty = {
        call->routine,     call->type,         call->name,       .uplo = "L",
        .jobz = "N",       .range = "A",       .jobu = "N",      .jobvt = "N",
        .itype = one,      .m = zero,          .n = zero,        .nrhs = zero,
        .il = one,         .iu = zero,         .vl = reals,      .vu = reals,
        .abstol = reals,   .a = reals,         .b = reals,       .z = reals,
        .u = reals,        .vt = reals,        .lda = one,       .ldb = one,
        .ldz = one,        .ldu = one,         .ldvt = one,      .w = reals,
        .work = reals,     .rwork = reals,     .lwork = room,    .lrwork = room,
        .liwork = room,    .found = integers,  .ipiv = integers, .iwork = integers,
        .ifail = integers, .isuppz = integers, .info = info};
    lapack_call(routine, &empty);
    return info[1] == 0;
}

void lapack_substitute(any_function routine, const struct invocation *call)
{
    typedef void getrs(const char *, GESV_ARGUMENTS(TYPE_OF, REAL), size_t);
    typedef void potrs(POSV_ARGUMENTS(TYPE_OF, REAL), size_t);
    char symbol[16];
    const void *address;
    memcpy(&address, &routine, sizeof address);
    snprintf(symbol, sizeof symbol, "%.3strs_", call->name);
    void *const library = dlopen(file_of(address), RTLD_LAZY | RTLD_NOLOAD);
    const any_function solve = as_function(dlsym(library, symbol));
    if (!solve) {
        fprintf(stderr, "hoist: %s has %s but no %s\n", file_of(address), call->name, symbol);
        exit(127);
    }
    if (call->routine == GESV)
        ((getrs *)solve)("N", GESV_ARGUMENTS(ARGUMENT, REAL), 1);
    else
        ((potrs *)solve)(POSV_ARGUMENTS(ARGUMENT, REAL), 1);
}
