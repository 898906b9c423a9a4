/* Block Lanczos with full reorthogonalization on Op = (A - sigma B)^-1 B, after Grimes, Lewis and
 * Simon (SIAM J. Matrix Anal. Appl. 15, 1994):
 *
 *     Op V_j = V_(j-1) R_(j-1)^H + V_j H_j + V_(j+1) R_j.
 *
 * The basis lies on the devices, by rows like A, and every owner has the band matrix of the H_j and
 * R_j. A step takes one solve with a block, five products with B and six reductions. A run does not
 * restart: once its basis is full, a new shift costs no more and gains more.
 *
 * Both the first block and the Ritz vectors pass through Op. That purifies them of what a singular
 * B does not see, and of errors in stiff rows. */
#include "sparse/modes/lanczos.h"

#include <math.h>
#include <stdlib.h>

struct ritz {
    double theta, residual; /* the second is relative to the first */
    int64_t index;          /* in the band matrix's eigenvalues */
    bool converged, locked;
};

/* epsilon^(1/4): the ratio of sizes that a run tolerates. */
static double dynamic_range(const struct lanczos *lanczos)
{
    return 1 / sqrt(sqrt(lanczos->op->pencil->epsilon));
}

static double tolerance(const struct lanczos *lanczos)
{
    return lanczos->op->pencil->epsilon * dynamic_range(lanczos);
}

static double value_of(const struct lanczos *lanczos, double theta)
{
    return lanczos->op->shift + lanczos->op->unit / theta;
}

bool lanczos_create(struct lanczos *lanczos, struct shift_invert *op, struct locked *locked,
                    struct scope *scope)
{
    const struct column_space *space = &op->pencil->space;
    struct owners *owners = space->vectors.owners;
    const int64_t steps = owners->gpu.tuning.sparse.lanczos_steps;
    const int64_t room = owners_reduce(
        owners, pool_available(&owners->gpu.memory) / 2 / larger(vector_bytes(&space->vectors), 1),
        MPI_MIN);
    const int64_t widest = smaller(owners->gpu.tuning.sparse.lanczos_block, WIDEST_BLOCK);
    const int64_t b = smaller(larger(room / (steps + 4), 2), widest), most = b * steps;
    *lanczos = (struct lanczos){
        .op = op, .locked = locked, .block = b, .most_steps = steps, .yield = larger(most / 6, 1)};
    lanczos->orthogonalizer = orthogonalizer_create(op->pencil, locked, b, most, scope);
    lanczos->basis = columns_new(space, most + b, scope);
    lanczos->ritz_block = columns_new(space, b, scope);
    lanczos->purified = columns_new(space, b, scope);
    lanczos->projected = scope_host(scope, (most + b) * most, sizeof *lanczos->projected);
    lanczos->ritz_vectors = scope_host(scope, most * most, sizeof *lanczos->ritz_vectors);
    lanczos->band = band_create(most, b, scope);
    lanczos->ritz = scope_host(scope, most, sizeof *lanczos->ritz);
    lanczos->chosen = scope_host(scope, most, sizeof *lanczos->chosen);
    lanczos->indices = scope_host(scope, most, sizeof *lanczos->indices);
    return owners_agree(owners);
}

static bool apply(struct lanczos *lanczos, struct columns y, struct columns x)
{
    lanczos->solves++;
    return shift_invert_apply(lanczos->op, y, x);
}

/* Makes the block of the basis that follows its first m columns, from Op X. Returns its rank. */
static int64_t extend(struct lanczos *lanczos, int64_t m, struct columns x, struct block_qr *qr)
{
    const struct pencil *pencil = lanczos->op->pencil;
    const struct columns w = columns_part(&pencil->space, lanczos->basis, m, lanczos->block);
    *qr = (struct block_qr){.v = {lanczos->basis.data, m},
                            .low = -INFINITY,
                            .high = INFINITY,
                            .refills = pencil->mass != MASS_SEMIDEFINITE};
    if (!apply(lanczos, w, x))
        return -1;
    /* Massless rows would grow from step to step, and nothing reads them. */
    for (int64_t j = 0; j < w.count && pencil->mask; j++) {
        void *column = column_at(&pencil->space, w, j);
        vector_weigh(&pencil->space.vectors, column, pencil->mask, 1, column);
    }
    return orthonormalize(&lanczos->orthogonalizer, w, qr);
}

static int64_t start(struct lanczos *lanczos, struct block_qr *qr)
{
    const struct columns x = lanczos->ritz_block;
    for (int64_t j = 0; j < x.count; j++)
        draw_vector(&lanczos->orthogonalizer, column_at(&lanczos->op->pencil->space, x, j));
    *qr = (struct block_qr){.low = -INFINITY, .high = INFINITY};
    return orthonormalize(&lanczos->orthogonalizer, x, qr) > 0 ? extend(lanczos, 0, x, qr) : 0;
}

static int64_t leading_of(const struct lanczos *lanczos)
{
    return lanczos->basis.count;
}

/* Enters H_j and R_j, for the block that ends at column m. */
static void record(struct lanczos *lanczos, int64_t m, const struct block_qr *qr)
{
    const int64_t b = lanczos->block;
    for (int64_t j = 0; j < b; j++) {
        coefficient *column = lanczos->projected + (m - b + j) * leading_of(lanczos) + m - b;
        for (int64_t i = 0; i < b; i++) {
            column[i] = (qr->diagonal_block[i + j * b] + conj(qr->diagonal_block[j + i * b])) / 2;
            column[b + i] = qr->r[i + j * b];
        }
    }
}

static int nearest_first(const void *first, const void *second)
{
    const struct ritz *x = first, *y = second;
    if (fabs(x->theta) != fabs(y->theta))
        return fabs(x->theta) < fabs(y->theta) ? 1 : -1;
    return (x->index > y->index) - (x->index < y->index);
}

/* Lists the Ritz values of the first m columns that stand above rounding, and returns how many. */
static int64_t find_ritz(struct lanczos *lanczos, int64_t m, const coefficient *r)
{
    const int64_t b = lanczos->block;
    const struct band *band = &lanczos->band;
    int64_t count = 0;
    if (!band_solve(&lanczos->band, m, lanczos->projected, leading_of(lanczos)))
        return 0;
    for (int64_t k = 0; k < m; k++) {
        const double theta = band->values[k];
        if (fabs(theta) <= 64 * lanczos->op->pencil->epsilon * band->norm + DBL_MIN)
            continue;
        /* |Op y - theta y| = |R_j s|, where s ends the projected vector */
        double square = 0;
        for (int64_t i = 0; i < b; i++) {
            coefficient x = 0;
            for (int64_t j = i; j < b; j++)
                x += r[i + j * b] * band->last[j + k * b];
            square += squared_magnitude(x / theta);
        }
        lanczos->ritz[count++] = (struct ritz){.theta = theta,
                                               .residual = sqrt(square),
                                               .index = k,
                                               .converged = sqrt(square) <= tolerance(lanczos)};
    }
    qsort(lanczos->ritz, (size_t)count, sizeof *lanczos->ritz, nearest_first);
    return count;
}

/* Rounding in the nearest pair is too large for this one. */
static bool is_swamped(const struct lanczos *lanczos, const struct ritz *ritz)
{
    return fabs(ritz->theta) * dynamic_range(lanczos) < fabs(lanczos->ritz[0].theta);
}

/* From so far away, the tolerance would not resolve the eigenvalue to its own size. */
static bool is_remote(const struct lanczos *lanczos, const struct ritz *ritz)
{
    const double range = sqrt(dynamic_range(lanczos)), size = fabs(value_of(lanczos, ritz->theta));
    return lanczos->op->unit / fabs(ritz->theta) >
           fmax(size * range, lanczos->op->pencil->scale / range);
}

static bool is_inside(struct lanczos_goal goal, double value)
{
    return value >= goal.low && value <= goal.high;
}

/* The largest residual among the pairs that the run still waits for, or 0 if it can stop. */
static double judge(const struct lanczos *lanczos, int64_t count, struct lanczos_goal goal,
                    struct lanczos_outcome *outcome)
{
    const double equal = sqrt(lanczos->op->pencil->epsilon);
    const struct ritz *ritz = lanczos->ritz;
    double worst = 0;
    int64_t wanted = 0;
    for (int64_t k = 0, copies = 0; k < count && wanted < goal.count; k++) {
        if (is_swamped(lanczos, &ritz[k])) {
            for (int64_t i = 0; i < k; i++)
                worst = fmax(worst, ritz[i].converged ? 0 : ritz[i].residual);
            outcome->interrupted = worst == 0;
            return worst;
        }
        if (!is_inside(goal, value_of(lanczos, ritz[k].theta)))
            continue;
        wanted++;
        worst = fmax(worst, ritz[k].converged ? 0 : ritz[k].residual);
        copies = k > 0 && fabs(ritz[k].theta / ritz[k - 1].theta - 1) < equal ? copies + 1 : 1;
        if (worst == 0 && copies == lanczos->block) {
            outcome->interrupted = true;
            outcome->repeated = value_of(lanczos, ritz[k].theta);
            return 0;
        }
    }
    return wanted < goal.count ? 1 : worst;
}

/* Whether the run is worth going on with: the shift may be too far from all that is left. */
static bool makes_headway(const struct lanczos *lanczos, int64_t count, int64_t steps)
{
    const double residual = count > 0 ? lanczos->ritz[0].residual : 1;
    if (count > 0 && is_remote(lanczos, &lanczos->ritz[0]))
        return steps < 4;
    return steps < 12 || residual < 1e-3;
}

/* Builds the basis. Returns the number of Ritz values, with the band matrix solved. */
static int64_t iterate(struct lanczos *lanczos, struct lanczos_goal goal,
                       struct lanczos_outcome *outcome)
{
    const struct column_space *space = &lanczos->op->pencil->space;
    const int64_t b = lanczos->block;
    struct block_qr qr;
    int64_t count = 0, rank = start(lanczos, &qr);
    for (int64_t steps = 1, due = 1; rank > 0; steps++) {
        const int64_t m = steps * b;
        rank = extend(lanczos, m, columns_part(space, lanczos->basis, m - b, b), &qr);
        if (rank < 0)
            break;
        record(lanczos, m, &qr);
        const bool last = rank == 0 || steps == lanczos->most_steps;
        if (steps < due && !last)
            continue;
        count = find_ritz(lanczos, m, qr.r);
        const double worst = judge(lanczos, count, goal, outcome);
        if (worst == 0 || last || !makes_headway(lanczos, count, steps))
            break;
        /* A test of a large basis costs as much as a step on a GPU. */
        due = steps + (steps >= 8 && worst > 1e4 * tolerance(lanczos) ? 2 : 1);
    }
    return count;
}

/* The relative error that rounding in the solves leaves in Op, along the nearest pairs. */
static double solve_noise(const struct lanczos *lanczos, double rounding)
{
    const struct pencil *pencil = lanczos->op->pencil;
    return fmax(rounding, pencil->epsilon * lanczos->op->unit) * fabs(lanczos->ritz[0].theta) /
           lanczos->op->unit;
}

/* Lists in `chosen` the places of the Ritz values to lock. If none has converged, those will do
 * that have reached the noise, as copies of an eigenvalue may never get below it. */
static int64_t choose(struct lanczos *lanczos, int64_t count, struct lanczos_goal goal)
{
    const double noise = fmin(solve_noise(lanczos, 0), 1e-3);
    int64_t chosen = 0, outside = 0;
    for (int64_t k = 0; k < count && chosen - outside < goal.count + lanczos->block; k++) {
        const struct ritz *ritz = &lanczos->ritz[k];
        const bool inside = is_inside(goal, value_of(lanczos, ritz->theta));
        const bool good =
            ritz->converged || (!lanczos->ritz[0].converged && ritz->residual < noise);
        if (is_swamped(lanczos, ritz) || (!inside && outside == lanczos->yield))
            continue;
        if (good && !is_remote(lanczos, ritz)) {
            lanczos->chosen[chosen++] = k;
            outside += !inside;
        }
    }
    return chosen;
}

/* Purifies and locks a block of Ritz vectors Y, whose places are listed. Z = Op Y also checks them,
 * whatever has become of the recurrence. */
static void lock_block(struct lanczos *lanczos, struct columns y, const int64_t *places)
{
    const struct pencil *pencil = lanczos->op->pencil;
    const struct column_space *space = &pencil->space;
    const struct columns z = {lanczos->purified.data, y.count},
                         work = {lanczos->orthogonalizer.work.data, y.count};
    /* Op has damped the parts along far pairs below what a projection would put back. */
    const double reach =
        lanczos->op->unit / fabs(lanczos->ritz[places[y.count - 1]].theta) * dynamic_range(lanczos);
    struct block_qr qr = {.low = lanczos->op->shift - reach, .high = lanczos->op->shift + reach};
    coefficient small[WIDEST_BLOCK * WIDEST_BLOCK] = {0};
    if (!apply(lanczos, z, y) || orthonormalize(&lanczos->orthogonalizer, z, &qr) == 0)
        return;
    /* Y -= Z R diag(theta)^-1 */
    for (int64_t i = 0; i < y.count * y.count; i++)
        small[i] = qr.r[i] / lanczos->ritz[places[i / y.count]].theta;
    columns_combine(space, 1, y, -1, z, small);
    columns_multiply(space, work, 1, pencil->metric, y);
    columns_inner(space, small, y, work);
    for (int64_t j = 0; j < y.count; j++) {
        const void *x = column_at(space, z, j);
        const struct mode mode = measure_mode(pencil, x, work);
        const double residual = sqrt(fabs(creal(small[j + j * y.count])));
        const double limit = sqrt(pencil->epsilon) + 100 * solve_noise(lanczos, mode.rounding);
        if (qr.empty[j] || !isfinite(mode.value) || !(residual <= fmin(limit, 0.1)))
            continue;
        locked_add(lanczos->locked, space, mode, x);
        lanczos->ritz[places[j]].locked = true;
    }
}

static void lock(struct lanczos *lanczos, int64_t count)
{
    const struct column_space *space = &lanczos->op->pencil->space;
    const struct columns basis = {lanczos->basis.data, lanczos->band.order};
    int64_t *chosen = lanczos->chosen;
    if (count == 0 || !locked_reserve(lanczos->locked, space, count))
        return;
    for (int64_t k = 0; k < count; k++)
        lanczos->indices[k] = lanczos->ritz[chosen[k]].index;
    band_vectors(&lanczos->band, lanczos->indices, count, lanczos->ritz_vectors);
    for (int64_t first = 0; first < count; first += lanczos->block) {
        const struct columns y = {lanczos->ritz_block.data, smaller(lanczos->block, count - first)};
        columns_combine(space, 0, y, 1, basis, lanczos->ritz_vectors + first * basis.count);
        lock_block(lanczos, y, chosen + first);
    }
}

static void summarize(const struct lanczos *lanczos, int64_t count, struct lanczos_goal goal,
                      struct lanczos_outcome *outcome)
{
    const double least_error = sqrt(lanczos->op->pencil->epsilon);
    double least = INFINITY, greatest = -INFINITY;
    for (int64_t k = 0; k < count; k++) {
        const struct ritz *ritz = &lanczos->ritz[k];
        const double value = value_of(lanczos, ritz->theta);
        struct estimate *next = &outcome->next[ritz->theta > 0 ? ABOVE : BELOW];
        if (!ritz->locked && isnan(next->value)) {
            const double error = fmax(ritz->residual, least_error);
            *next = (struct estimate){value, value_of(lanczos, ritz->theta * (1 + error))};
        } else if (ritz->locked && is_inside(goal, value)) {
            outcome->found++;
            least = fmin(least, value);
            greatest = fmax(greatest, value);
        }
    }
    outcome->span = outcome->found > 0 ? greatest - least : 0;
    outcome->interrupted &= count > 0 && lanczos->ritz[0].locked;
}

struct lanczos_outcome lanczos_run(struct lanczos *lanczos, struct lanczos_goal goal)
{
    struct lanczos_outcome outcome = {.repeated = NAN, .next = {{NAN, NAN}, {NAN, NAN}}};
    const int64_t count = iterate(lanczos, goal, &outcome);
    if (count > 0)
        lock(lanczos, choose(lanczos, count, goal));
    summarize(lanczos, count, goal, &outcome);
    return outcome;
}
