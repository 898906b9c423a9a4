/* Forming and applying I - V T V^H, by products and one triangular solve. */
#include "local/reflectors.h"

#include "gpu/kernels/dense/table.h"
#include "local/products.h"
#include "local/triangular.h"

struct reflectors reflectors_form_begin(struct gpu_queue *queue, hoist_type type,
                                        struct block stored, const void *tau, void *v, void *square,
                                        bool top)
{
    const int64_t width = stored.columns;
    const struct reflectors h = {block_in(v, stored.rows, width), block_in(square, width, width)};
    if (stored.op) {
        block_copy(queue, type, h.v, stored);
        stored = h.v;
    }
    /* V = the stored vectors, with their ones and zeros */
    GPU_RUN_DENSE(queue, type, explicit_reflectors, .a = stored.data, .tau = tau, .v = v,
                  .n = stored.rows * width, .rows = stored.rows, .leading = stored.leading,
                  .v_leading = h.v.leading, .top = top);
    /* T^-1 = V^H V */
    block_multiply(queue, type, NUMBER(1), block_adjoint(h.v), h.v, NUMBER(0), h.inverse);
    return h;
}

void reflectors_form_end(struct gpu_queue *queue, hoist_type type, struct reflectors h,
                         const void *tau)
{
    /* diag(T^-1) = 1 / tau */
    GPU_RUN_DENSE(queue, type, reflector_diagonal, .tau = tau, .v = h.inverse.data,
                  .n = h.v.columns, .v_leading = h.v.columns);
}

struct reflectors block_form_reflectors(struct gpu_queue *queue, hoist_type type,
                                        struct block stored, const void *tau, void *v, void *square)
{
    const struct reflectors h = reflectors_form_begin(queue, type, stored, tau, v, square, true);
    reflectors_form_end(queue, type, h, tau);
    return h;
}

struct block reflectors_apply_begin(struct gpu_queue *queue, hoist_type type, struct reflectors h,
                                    struct block c, void *scratch)
{
    const struct block w = block_in(scratch, h.v.columns, c.columns);
    /* W = V^H C */
    block_multiply(queue, type, NUMBER(1), block_adjoint(h.v), c, NUMBER(0), w);
    return w;
}

void reflectors_apply_end(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                          struct reflectors h, bool adjoint, struct block w, struct block c)
{
    /* W = T W, or T^H W */
    block_solve(gpu, queue, type, false, (struct triangle){.lower = adjoint},
                adjoint ? block_adjoint(h.inverse) : h.inverse, w);
    /* C -= V W */
    block_multiply(queue, type, NUMBER(-1), h.v, w, NUMBER(1), c);
}

void block_apply_reflectors(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                            struct reflectors h, bool adjoint, struct block c, void *scratch)
{
    reflectors_apply_end(gpu, queue, type, h, adjoint,
                         reflectors_apply_begin(queue, type, h, c, scratch), c);
}
