/* Whole matrices, which every rank has, and their copies in Hoist under any kind of layout. */
#ifndef HOIST_TESTS_HELD_H
#define HOIST_TESTS_HELD_H

#include "support.h"

struct whole {
    int64_t m, n;
    value *at;
};
#define AT(w, i, j) ((w).at[(i) + (j) * (w).m])

struct whole whole_zero(int64_t m, int64_t n);
struct whole whole_random(int64_t m, int64_t n, hoist_type type);
struct whole whole_op(struct whole a, hoist_transpose op);
struct whole whole_part(struct whole a, int64_t m, int64_t n);
struct whole whole_product(struct whole a, struct whole b);
/* alpha a + beta b */
struct whole whole_sum(value alpha, struct whole a, value beta, struct whole b);
/* The symmetric or, by `mirror`, Hermitian matrix of which a has that triangle. */
struct whole whole_mirrored(struct whole a, hoist_triangle triangle, hoist_transpose mirror);
/* One triangle, with `rest` in the other and, if `unit`, ones on the diagonal. */
struct whole whole_triangle(struct whole a, hoist_triangle triangle, bool unit, value rest);
/* Hermitian and positive definite, and exact in every type. */
struct whole whole_definite(int64_t n, hoist_type type);
double one_norm(struct whole a);
bool same_bits(struct whole a, struct whole b);

/* |a - b| / (count eps scale) in the 1-norm; 0 if they are equal. */
double error_ratio(hoist_type type, struct whole a, struct whole b, double count, double scale);
enum { RATIO_LIMIT = 30 };

enum storage {
    ALLOCATED,
    OWNERS_CYCLIC,
    HOST_CYCLIC,
    DEVICE_CYCLIC,
    ROW_SLABS,
    COLUMN_SLABS,
    ONE_RANK,
    STORAGES
};

struct held {
    hoist_context *context;
    hoist_type type;
    enum storage storage;
    hoist_dense *dense;
    hoist_layout layout;
    int64_t *places[2], columns; /* each local index's row or column, or -1 for padding */
    void *array;
    struct device_array *device;
};

/* Grids, blocks, sources, offsets and padding are drawn at random. Padding holds NaN. */
struct held hold(hoist_context *context, hoist_type type, struct whole w, enum storage storage);
/* The same for a layout that is filled in, apart from `leading` and `slab`. */
void wrap_whole(struct held *h, struct whole w);
/* Reads the matrix without Hoist's help if it is wrapped, and checks that the padding is untouched.
 */
struct whole look(const struct held *h);
/* Also destroys it. */
struct whole let_go(struct held *h);

/* Allows `bytes` of device memory beyond what is in use, or with 0 any amount. */
void allow_device_bytes(hoist_context *context, int64_t bytes);

/* Like OK. But while `slack` is not 0, the call first meets a limit that it must refuse, and then
 * gets the bytes that it asked for plus the slack. So it must also have left its arguments
 * untouched. */
#define FITTED(context, call) for (squeeze(context); must_retry(context, call);)
extern int64_t slack;
void squeeze(hoist_context *context);
bool must_retry(hoist_context *context, hoist_status status);

/* A trial is one random case of a routine, of about the given size, with its main matrix so stored.
 */
typedef void trial(hoist_context *context, hoist_type type, int64_t size, enum storage storage);
extern trial try_multiply, try_rank_update, try_triangular, try_norms, try_lu, try_cholesky, try_qr,
    try_least_squares;
extern trial try_symmetric_product, try_symmetric_update, try_triangular_product;
/* Runs it for every type and storage, at sizes around the context's block. */
void sweep(hoist_context *context, trial *run);
/* Q c, one reflector at a time. */
struct whole times_q(struct whole factors, const value *tau, struct whole c);
/* These check the factors against a; the second returns Q. */
void check_lu(hoist_type type, struct whole a, struct whole factors, const int64_t *pivots);
struct whole check_qr(hoist_type type, struct whole a, struct whole factors, const void *tau);
/* A second extent: equal, much smaller, or a little different. */
int64_t other_size(int64_t size);

#endif
