/* The lifetime of a caller's fields. */
#include "sparse/block/fields.h"

struct fields *fields_create(const struct vector_space *rows, int count, bool has_constraints)
{
    struct scope scope = scope_open(&rows->owners->gpu);
    struct fields *fields = scope_host(&scope, 1, sizeof *fields);
    double *numbers = scope_device(&scope, rows->n, sizeof *numbers);
    if (!owners_agree(rows->owners)) {
        scope_close(&scope);
        return NULL;
    }
    *fields = (struct fields){scope, 1, count, has_constraints, numbers};
    return fields;
}

struct fields *fields_retain(struct fields *fields)
{
    if (fields)
        fields->references++;
    return fields;
}

void fields_release(struct fields *fields)
{
    if (fields && --fields->references == 0)
        scope_close(&fields->scope);
}
