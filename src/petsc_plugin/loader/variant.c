/* PETSc has no run-time query for its scalar type or index width. It is therefore asked to read
 * "1" as a PetscInt and as a PetscScalar, and the bytes that it writes tell which types they are.
 */
#include "variant.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { UNWRITTEN = 0xa5 };

/* Room, and alignment, for any PetscInt or PetscScalar. */
union number {
    unsigned char bytes[64];
    max_align_t alignment;
};

typedef int (*version_function)(void *major, void *minor, void *patch, void *release);
typedef int (*lifetime_function)(void **options);
typedef int (*set_function)(void *options, const char *name, const char *value);
typedef int (*get_function)(void *options, const char *prefix, const char *name, void *value,
                            void *found);

static bool read_one(const struct petsc_probe *petsc, any_function getter, union number *one)
{
    const lifetime_function create = (lifetime_function)petsc->create,
                            destroy = (lifetime_function)petsc->destroy;
    const set_function set = (set_function)petsc->set;
    const get_function get = (get_function)getter;
    void *options = NULL;
    if (!create || !destroy || !set || !get || create(&options) != 0)
        return false;
    memset(one, UNWRITTEN, sizeof *one);
    const bool read = set(options, "-one", "1") == 0 && get(options, NULL, "-one", one, NULL) == 0;
    return destroy(&options) == 0 && read;
}

static bool holds(const union number *number, const void *value, size_t size)
{
    return memcmp(number->bytes, value, size) == 0 && number->bytes[size] == UNWRITTEN;
}

static const char *scalar_name(const union number *one)
{
    static const float single_one[2] = {1, 0};
    static const double double_one[2] = {1, 0};
    if (holds(one, double_one, sizeof(double)))
        return "real-double";
    if (holds(one, double_one, sizeof double_one))
        return "complex-double";
    if (holds(one, single_one, sizeof(float)))
        return "real-single";
    if (holds(one, single_one, sizeof single_one))
        return "complex-single";
    return "other-precision";
}

bool name_variant(const struct petsc_probe *petsc, char *name, size_t size)
{
    const version_function version = (version_function)petsc->version;
    union number index, scalar;
    union {
        int32_t narrow;
        int64_t wide;
    } major = {0}, minor = {0};
    if (!version || version(&major, &minor, NULL, NULL) != 0 ||
        !read_one(petsc, petsc->get_integer, &index) ||
        !read_one(petsc, petsc->get_scalar, &scalar))
        return false;

    const bool wide = holds(&index, &(int64_t){1}, sizeof(int64_t));
    snprintf(name, size, "%d.%d-%s-int%d", wide ? (int)major.wide : major.narrow,
             wide ? (int)minor.wide : minor.narrow, scalar_name(&scalar), wide ? 64 : 32);
    return true;
}
