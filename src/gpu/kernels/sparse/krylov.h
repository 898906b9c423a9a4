/* The scalar recurrences of the Krylov methods. Each runs as one item, turning the dot products
 * that lie in device memory into the coefficients that the next vector kernels read there.
 *
 * Numbers that one kernel reads or writes together stand next to each other. `stop` is a
 * hoist_reason; once it is set the coefficients leave x alone. */
#ifndef HOIST_GPU_KERNELS_SPARSE_KRYLOV_H
#define HOIST_GPU_KERNELS_SPARSE_KRYLOV_H

#include "core/scalar.h"

#include <hoist/reason.h>

#define KRYLOV_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                    \
    EACH(cg_step_length)                                                                           \
    EACH(cg_direction)                                                                             \
    EACH(bicgstab_alpha)                                                                           \
    EACH(bicgstab_omega)                                                                           \
    EACH(bicgstab_direction)                                                                       \
    EACH(minres_start)                                                                             \
    EACH(minres_lanczos)                                                                           \
    EACH(minres_rotate)                                                                            \
    EACH(gmres_start)                                                                              \
    EACH(gmres_rotate)                                                                             \
    EACH(gmres_solve)

struct cg_scalars {
    struct number rz, zz, qz; /* r^H z, z^H z, q^H z */
    struct number pq, rr, alpha, beta;
    double last_rz, last_pq;
    int stop;
};

struct cg_args {
    struct cg_scalars *s;
    int64_t n;
    double epsilon; /* of the vectors' type */
    bool flexible;
};
#define cg_step_length_args cg_args
#define cg_direction_args cg_args

struct bicgstab_scalars {
    struct number rr, rho;  /* r^H r, shadow^H r */
    struct number shadow_v; /* shadow^H v */
    struct number rt, tt;   /* r^H t, t^H t */
    struct number alpha, omega;
    struct number of_p, of_v; /* the next direction's coefficients */
    struct number last_rho;
    int stop;
};

struct bicgstab_args {
    struct bicgstab_scalars *s;
    int64_t n;
};
#define bicgstab_alpha_args bicgstab_args
#define bicgstab_omega_args bicgstab_args
#define bicgstab_direction_args bicgstab_args

struct minres_scalars {
    struct number uz, zq, tt;
    struct number lanczos[3], direction[3], phi, residual[2];
    double sign; /* of the preconditioner */
    double alpha, beta, last_beta, cosine, sine, delta_bar, epsilon, phi_bar;
    /* Estimates, in the preconditioner's norm: the inner products of the last two directions, and
     * the sizes of the matrix and of the correction. */
    double w11, w12, w22, matrix_size, correction_size;
    int stop;
};

struct minres_args {
    struct minres_scalars *s;
    int64_t n;
};
#define minres_start_args minres_args
#define minres_lanczos_args minres_args
#define minres_rotate_args minres_args

struct gmres_scalars {
    struct number ww;    /* w^H w, after orthogonalization */
    struct number scale; /* its inverse root */
    double norm;         /* of the residual */
    double drift;        /* a bound on how far the basis is from orthogonal */
    bool again;          /* the column needs a second pass, and nothing was done with it */
    bool exhausted;      /* the basis spans an invariant subspace */
    int stop;
};

/* For the basis vector `column`. The triangle is packed by columns. `first` and `second` are the
 * two passes of Gram-Schmidt, the second only if `twice`. gmres_solve solves for the `column`
 * leading coefficients. */
struct gmres_args {
    struct gmres_scalars *s;
    struct number *triangle, *cosines, *sines, *rhs, *first, *second, *coefficients;
    int64_t n;
    int column;
    bool twice;
};
#define gmres_start_args gmres_args
#define gmres_rotate_args gmres_args
#define gmres_solve_args gmres_args

#endif
