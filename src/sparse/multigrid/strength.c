/* Classical strength of connection, with a threshold for each row.
 *
 * Elements that are thin in z give about K_z (x) M_x (x) M_y. The mass matrices spread the one true
 * coupling over the diagonal neighbours, at up to half its size, and add positive entries that
 * cancel them. So a row's threshold rises for as long as the links that it drops are cancelled.
 * Rows of well-shaped elements have few positive entries, and keep the threshold that was given.
 *
 * Where conduction runs at an angle to the mesh, the positive entries cancel nothing that can be
 * dropped, and lumping them raises the diagonal. That marks a level as oblique.
 *
 * It takes one pass over the matrix and, if that is unsymmetric, one exchange of ghost rows. */
#include "sparse/multigrid/strength.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/remote_rows.h"

struct couplings measure_couplings(const struct sparse_matrix *a, void *weights,
                                   struct strength_measure measure, struct scope *scope)
{
    const struct vector_space *space = &a->op.range;
    struct couplings couplings;
    couplings.strength = scope_device(scope, a->entries, sizeof(float));
    couplings.inverse_diagonal =
        scope_device(scope, space->n + a->halo->ghosts, scalar_bytes(space->type));
    struct scope scratch = scope_open(scope->gpu);
    struct global_csr remote = {0};
    if (!measure.symmetric) {
        halo_extend(a->halo, weights);
        remote = fetch_ghost_rows(a->halo, a, &scratch).csr;
    }
    GPU_RUN_SPARSE(
        space->owners->queue, space->type, filter_couplings, .m = a->csr, .remote = remote,
        .signs = weights, .inverse_diagonal = couplings.inverse_diagonal,
        .strength = couplings.strength, .n = space->n, .first = space->first,
        .longest = larger(500, 50 * a->entries / larger(space->n, 1)),
        .threshold = measure.threshold, .usual_positive = measure.usual_positive,
        .positive_cone = measure.cancels ? 0.5 : 0,

        .lanes = sparse_lanes(a, measure.cancels ? 8 : 2), .symmetric = measure.symmetric,
        .magnetic = measure.magnetic_sign != 0, .cancels = measure.cancels);
    if (!measure.symmetric)
        halo_extend(a->halo, couplings.inverse_diagonal);
    scope_close(&scratch);
    return couplings;
}

bool has_long_rows(const struct sparse_matrix *a)
{
    return sparse_global_entries(a) > 12 * sparse_global_rows(a);
}

bool couplings_are_oblique(const struct sparse_matrix *a, struct couplings couplings)
{
    struct owners *owners = a->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number rows, *sum = scope_device(&scope, 1, sizeof *sum);
    GPU_RUN_SPARSE(owners->queue, a->op.range.type, count_oblique_rows, .m = a->csr,
                   .inverse_diagonal = couplings.inverse_diagonal, .sums = sum, .n = a->op.range.n,
                   .sum_count = 1);
    owners_sum(owners, sum, 1);
    owners_fetch(owners, &rows, sum, sizeof rows);
    scope_close(&scope);
    /* Long rows make a wide prolongator dear, and half of them pass for oblique at high order. */
    const double share = has_long_rows(a) ? 0.8 : 0.4;
    return rows.re > share * (double)sparse_global_rows(a);
}
