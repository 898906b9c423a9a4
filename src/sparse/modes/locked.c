/* An eigenvalue is the Rayleigh quotient x^H A x / x^H B x, with each row summed in twice the
 * precision. Its error is then the square of the vector's, whichever shift found it, and however
 * much the entries of A cancel. */
#include "sparse/modes/locked.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>
#include <string.h>

bool locked_reserve(struct locked *locked, const struct column_space *space, int64_t more)
{
    const int64_t count = locked->vectors.count;
    if (count + more <= locked->capacity)
        return true;
    const int64_t capacity = larger(count + more, count + count / 2);
    const struct columns vectors = columns_new(space, capacity, &locked->scope);
    struct mode *modes = scope_host(&locked->scope, capacity, sizeof *modes);
    if (!owners_agree(space->vectors.owners))
        return false;
    if (count > 0) {
        columns_copy(space, vectors, locked->vectors);
        memcpy(modes, locked->modes, (size_t)count * sizeof *modes);
    }
    scope_free(&locked->scope, locked->vectors.data);
    scope_free(&locked->scope, locked->modes);
    locked->vectors.data = vectors.data;
    locked->modes = modes;
    locked->capacity = capacity;
    return true;
}

void locked_add(struct locked *locked, const struct column_space *space, struct mode mode,
                const void *x)
{
    int64_t place = mode.column = locked->vectors.count++;
    vector_copy(&space->vectors, column_at(space, locked->vectors, mode.column), x);
    for (; place > 0 && locked->modes[place - 1].value > mode.value; place--)
        locked->modes[place] = locked->modes[place - 1];
    locked->modes[place] = mode;
}

int64_t locked_below(const struct locked *locked, double x)
{
    int64_t low = 0, high = locked->vectors.count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (locked->modes[middle].value < x)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* sums = (x^H M x, |x|^T |M| |x|) */
static void quadratic_forms(const struct sparse_matrix *m, const void *x, void *y, void *bound,
                            struct number *sums)
{
    const struct vector_space *space = &m->op.range;
    halo_begin(m->halo, x);
    halo_end(m->halo);
    GPU_RUN_SPARSE(space->owners->queue, space->type, compensated_spmv, .m = m->csr, .x = x,
                   .ghosts = m->halo->ghost_values, .y = y, .bound = bound, .n = space->n,
                   .lanes = sparse_lanes(m, 8));
    vector_dots(space, sums, x, VECTORS(y, bound));
}

struct mode measure_mode(const struct pencil *pencil, const void *x, struct columns work)
{
    struct owners *owners = pencil->space.vectors.owners;
    struct scope scratch = scope_open(&owners->gpu);
    struct number forms[4], *sums = scope_device(&scratch, 4, sizeof *sums);
    void *bound = column_at(&pencil->space, work, 1);
    quadratic_forms(pencil->a, x, work.data, bound, sums);
    quadratic_forms(pencil->b, x, work.data, bound, ELEMENT(sums, 2));
    const bool fetched = owners_fetch(owners, forms, sums, sizeof forms);
    scope_close(&scratch);
    const double mass = fabs(forms[2].re);
    if (!fetched || mass == 0)
        return (struct mode){.value = NAN};
    const double value = forms[0].re / forms[2].re;
    const double of_entries = pencil->epsilon * (forms[1].re + fabs(value) * forms[3].re) / mass;
    const double of_vector = pencil_separation(pencil) * pencil_clearance(pencil, 0);
    return (struct mode){.value = value, .rounding = of_entries + of_vector, .mass = mass};
}

/* An eigenvalue that is 0 by the pattern has no rounding of its own, but the factor has. */
double mode_margin(const struct pencil *pencil, const struct mode *mode)
{
    const double size = fabs(mode->value), rounding = 32 * mode->rounding;
    return fmax(size > rounding ? pencil_separation(pencil) * size
                                : 32 * pencil->epsilon * pencil->scale,
                rounding);
}
