#include "sparse/precond/precond.h"

void *precond_begin(struct owners *owners, size_t size, struct precond operations)
{
    operations.scope = scope_open(&owners->gpu);
    struct precond *precond = scope_host(&operations.scope, 1, (int64_t)size);
    if (precond)
        *precond = operations;
    return precond_finish(owners, precond);
}

struct precond *precond_finish(struct owners *owners, struct precond *precond)
{
    if (owners_agree(owners))
        return precond;
    precond_destroy(precond);
    return NULL;
}

struct precond *precond_finish_factors(struct owners *owners, struct precond *precond,
                                       int64_t bad_row)
{
    if (owners_reduce(owners, bad_row, MPI_MAX) < 0)
        return precond_finish(owners, precond);
    precond_destroy(precond);
    return NULL;
}

void precond_destroy(struct precond *precond)
{
    if (!precond)
        return;
    if (precond->release)
        precond->release(precond);
    scope_close(&precond->scope);
}
