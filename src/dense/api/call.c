/* The beginning and the end of a dense call. */
#include "dense/api/call.h"

#include "core/hash.h"

bool dense_enter(struct dense_call *d, const char *function, const char *names,
                 const hoist_dense *const *matrices)
{
    const hoist_dense *any = NULL;
    for (int i = 0; names[i] && !any; i++)
        any = matrices[i];
    if (!any) {
        report_null(function, (const char[]){names[0], '\0'});
        return false;
    }
    hoist_context *context = any->context;
    *d = (struct dense_call){call_enter(context, function),
                             {.context = context, .progress = {0, 1}},
                             .fault = &context->fault};
    for (int i = 0; names[i]; i++) {
        const hoist_dense *matrix = matrices[i] ? matrices[i] : any;
        if (!matrices[i])
            fault_set(d->fault, HOIST_ERROR_ARGUMENT, "%c is NULL", names[i]);
        else if (matrix->context != context || matrix->tiles.type != any->tiles.type)
            fault_set(d->fault, HOIST_ERROR_ARGUMENT, "%c and %c differ in their context or type",
                      names[0], names[i]);
        /* The last matrix is the one that is written. */
        for (int j = 0; j < i && !names[i + 1]; j++)
            if (matrices[j] == matrix)
                fault_set(d->fault, HOIST_ERROR_ARGUMENT, "%c and %c are the same matrix", names[j],
                          names[i]);
        d->operands.tiles[i] = matrix->tiles;
        d->operands.tiles[i].operand = d->operands.count++;
        d->hash = HASH_OF((int64_t)d->hash, (int64_t)matrix->hash);
    }
    return true;
}

void dense_check_choice(struct dense_call *d, const char *name, int value, int last)
{
    check_choice(d->fault, name, value, last);
    d->hash = HASH_OF((int64_t)d->hash, value);
}

void dense_check_length(struct dense_call *d, const char *what, int64_t length, int64_t wanted)
{
    if (length != wanted)
        fault_set_verbatim(d->fault, HOIST_ERROR_ARGUMENT,
                           "the shapes do not fit: %s are %lld, and should be %lld", what,
                           (long long)length, (long long)wanted);
}

void dense_check_adjoint(struct dense_call *d, hoist_transpose op)
{
    dense_check_choice(d, "op", (int)op, HOIST_CONJUGATE_TRANSPOSE);
    if (op == HOIST_TRANSPOSE && scalar_is_complex(d->operands.tiles[0].type))
        fault_set(d->fault, HOIST_ERROR_ARGUMENT,
                  "op is HOIST_TRANSPOSE; complex types need HOIST_CONJUGATE_TRANSPOSE");
}

bool dense_start(struct dense_call *d)
{
    return context_agree_on(d->call.context,
                            (struct consensus){d->hash, "the matrices or the other arguments"}) &&
           d->call.context->owners;
}

bool dense_finish(struct dense_call *d)
{
    operands_serve(&d->operands);
    return context_agree(d->call.context);
}

hoist_status dense_leave(struct dense_call *d)
{
    operands_serve(&d->operands);
    return call_leave(d->call);
}
