/* Blocks of Householder reflectors in compact WY form, H_1 ... H_w = I - V T V^H: LAPACK's larft
 * and larfb. As in the UT transform, T is kept as its inverse, which is the upper triangle of V^H V
 * with 1 / tau on the diagonal. That takes one product to form, where T takes a recurrence. */
#ifndef HOIST_LOCAL_REFLECTORS_H
#define HOIST_LOCAL_REFLECTORS_H

#include "local/block.h"

struct reflectors {
    struct block v, inverse;
};

/* From the reflectors as geqrf has `stored` them, and their tau on the device. V goes to `v`, which
 * may be a packed `stored`, and T^-1 to `square`. */
struct reflectors block_form_reflectors(struct gpu_queue *queue, hoist_type type,
                                        struct block stored, const void *tau, void *v,
                                        void *square);

/* c = H c or H^H c. `scratch` takes w entries for each column of c. */
void block_apply_reflectors(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                            struct reflectors h, bool adjoint, struct block c, void *scratch);

/* The same two in halves, for a V whose rows are spread over devices. Between the halves the caller
 * adds up the devices' `inverse`, or their W. `top` says that this device has V's first rows. */
struct reflectors reflectors_form_begin(struct gpu_queue *queue, hoist_type type,
                                        struct block stored, const void *tau, void *v, void *square,
                                        bool top);
void reflectors_form_end(struct gpu_queue *queue, hoist_type type, struct reflectors h,
                         const void *tau);
struct block reflectors_apply_begin(struct gpu_queue *queue, hoist_type type, struct reflectors h,
                                    struct block c, void *scratch);
void reflectors_apply_end(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                          struct reflectors h, bool adjoint, struct block w, struct block c);

#endif
