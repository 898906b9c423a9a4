/* Counting eigenvalues by inertia assumes that B is semidefinite, so that is tested first. A mass
 * matrix is well conditioned once its diagonal is scaled to 1, and then conjugate gradients prove
 * it definite in a few dozen products: while all curvatures are positive, the residual keeps its
 * part along any eigenvalue that is not, so a random one could not vanish. Any other B is
 * factored. */
#include "sparse/modes/pencil.h"

#include "sparse/modes/rows.h"
#include "sparse/modes/sum.h"

#include <math.h>

/* Takes over the matrix. */
static bool factor(struct pencil *pencil, struct sparse_matrix *m, struct inertia *inertia)
{
    if (!(m = sparse_pack(m)))
        return false;
    struct matrix_properties properties = sparse_find_properties(m);
    /* Cancellation may have left little but the terms' rounding in a row. */
    properties.hermitian = true;
    pencil->factorizations++;
    const bool factored = direct_factor(pencil->direct, m, &properties, SINGULAR_SOLVE) &&
                          direct_inertia(pencil->direct, inertia);
    sparse_release(m);
    return factored;
}

double pencil_factor_scale(double shift)
{
    return fabs(shift) > 1 ? ldexp(1, -ilogb(shift) / 2) : 1;
}

static struct sparse_matrix *shifted(const struct pencil *pencil, double of_a, double shift)
{
    return sparse_add(of_a, pencil->a, -of_a * shift, pencil->b, pencil->pattern);
}

bool pencil_factor(struct pencil *pencil, double shift, struct inertia *inertia)
{
    return factor(pencil, shifted(pencil, pencil_factor_scale(shift), shift), inertia);
}

double pencil_clearance(const struct pencil *pencil, double value)
{
    return pencil_separation(pencil) * fmax(fabs(value), pencil->scale);
}

double pencil_padding(const struct pencil *pencil, double end)
{
    const double rounding = 4 * pencil->epsilon * pencil->scale;
    return fabs(end) <= rounding ? pencil_clearance(pencil, end)
                                 : fmax(pencil_separation(pencil) * fabs(end), rounding);
}

/* `sum` is work space on the device. */
static double dot(const struct vector_space *vectors, struct number *sum, const void *x,
                  const void *y)
{
    struct number product;
    vector_dots(vectors, sum, y, VECTORS(x));
    owners_fetch(vectors->owners, &product, sum, sizeof product);
    return product.re;
}

/* Runs conjugate gradients on W B W, where W has the weights. */
static bool converges_as_definite(const struct pencil *pencil)
{
    enum { MOST_STEPS = 200 };
    const struct vector_space *vectors = &pencil->space.vectors;
    struct scope scratch = scope_open(&vectors->owners->gpu);
    struct number *sum = scope_device(&scratch, 1, sizeof *sum);
    void *r = vector_new(vectors, &scratch), *p = vector_new(vectors, &scratch),
         *q = vector_new(vectors, &scratch), *t = vector_new(vectors, &scratch);
    vector_fill(vectors, r, 0, 1);
    vector_weigh(vectors, r, pencil->mask, 1, r);
    vector_copy(vectors, p, r);
    const double vanished = 1e-14;
    double square = dot(vectors, sum, r, r);
    for (int step = 0; step < MOST_STEPS && square > vanished; step++) {
        /* q = W B W p */
        vector_weigh(vectors, t, pencil->weights, 1, p);
        sparse_spmv(pencil->b, (struct spmv_args){
                                   .y = q, .x = t, .weights = pencil->weights, .of_product = 1});
        const double curvature = dot(vectors, sum, p, q), before = square;
        if (!(curvature > sqrt(pencil->epsilon) * square))
            break;
        /* r -= (r^H r / p^H q) q, and p = r + beta p */
        vector_add(vectors, q, -square / curvature, r);
        vector_copy(vectors, r, q);
        square = dot(vectors, sum, r, r);
        vector_add(vectors, p, square / before, r);
    }
    scope_close(&scratch);
    return square <= vanished;
}

/* Whether B + tilt diag(B) has a negative eigenvalue. Rows of zeros get a 1. */
static bool has_negative(struct pencil *pencil, const struct row_size *b, double tilt, double *work)
{
    const struct vector_space *vectors = &pencil->space.vectors;
    struct scope scratch = scope_open(&vectors->owners->gpu);
    struct inertia inertia = {0};
    for (int64_t i = 0; i < vectors->n; i++)
        work[i] = b[i].diagonal > 0 ? tilt * b[i].diagonal : 1;
    struct sparse_matrix *added = sparse_diagonal(pencil->b, rows_upload(vectors, work, &scratch));
    factor(pencil, sparse_add(1, pencil->b, 1, added, pencil->pattern), &inertia);
    sparse_release(added);
    scope_close(&scratch);
    return inertia.negative > 0;
}

/* Takes the roots and the weights from the metric's rows. */
static void set_weights(struct pencil *pencil, const struct row_size *metric, double *work)
{
    const struct vector_space *vectors = &pencil->space.vectors;
    for (int64_t i = 0; i < vectors->n; i++)
        work[i] = sqrt(metric[i].diagonal);
    pencil->roots = rows_upload(vectors, work, &pencil->scope);
    for (int64_t i = 0; i < vectors->n; i++)
        work[i] = work[i] > 0 ? 1 / work[i] : 0;
    pencil->weights = rows_upload(vectors, work, &pencil->scope);
}

static bool anywhere(const struct pencil *pencil, bool here)
{
    return owners_reduce(pencil->space.vectors.owners, here, MPI_MAX) != 0;
}

static enum mass_kind classify_mass(struct pencil *pencil, const struct row_size *b, double *work)
{
    const struct vector_space *vectors = &pencil->space.vectors;
    bool negative = false, massless = false, coupled = false;
    for (int64_t i = 0; i < vectors->n; i++) {
        negative |= b[i].diagonal < 0 || (b[i].diagonal == 0 && b[i].others > 0);
        massless |= b[i].diagonal == 0;
        coupled |= b[i].others > 0;
        work[i] = b[i].diagonal > 0;
    }
    pencil->diagonal_mass = !anywhere(pencil, coupled);
    if (anywhere(pencil, negative))
        return MASS_INDEFINITE;
    if ((massless = anywhere(pencil, massless)))
        pencil->mask = rows_upload(vectors, work, &pencil->scope);
    set_weights(pencil, b, work);
    const double tilt = pencil_separation(pencil);
    if (pencil->diagonal_mass || converges_as_definite(pencil) ||
        !has_negative(pencil, b, -tilt, work))
        return massless ? MASS_ZERO_ROWS : MASS_DEFINITE;
    return has_negative(pencil, b, tilt, work) ? MASS_INDEFINITE : MASS_SEMIDEFINITE;
}

/* Rows that stand alone, as boundary conditions leave them, say nothing of the others' units. They
 * only cap the ratio, so that their own eigenvalues stay accurate. */
static double typical_ratio(const struct pencil *pencil, const struct row_size *a, double *ratios)
{
    const struct vector_space *vectors = &pencil->space.vectors;
    const double most = rows_typical(vectors, ratios) / (64 * pencil->epsilon);
    bool coupled = false;
    for (int64_t i = 0; i < vectors->n; i++)
        coupled |= ratios[i] > 0 && a[i].others > 0;
    coupled = anywhere(pencil, coupled);
    for (int64_t i = 0; i < vectors->n && coupled; i++)
        ratios[i] = a[i].others > 0 ? ratios[i] : 0;
    return fmin(rows_typical(vectors, ratios), most);
}

static void find_scales(struct pencil *pencil, const struct row_size *a, const struct row_size *b,
                        double *ratios)
{
    const struct vector_space *vectors = &pencil->space.vectors;
    double outward[2] = {-INFINITY, -INFINITY}, heaviest = 1;
    bool crosses[2] = {false, false}, constrained = false;
    for (int64_t i = 0; i < vectors->n; i++) {
        const double mass = fmax(fabs(b[i].diagonal), b[i].largest);
        ratios[i] = mass > 0 ? a[i].largest / mass : 0;
        heaviest = fmax(heaviest, mass);
        constrained |= mass == 0 && a[i].diagonal <= 0;
        for (enum side side = BELOW; side <= ABOVE && mass > 0; side++) {
            const double centre = side_sign(side) * a[i].diagonal;
            outward[side] = fmax(outward[side], (centre + a[i].others) / mass);
            crosses[side] |= centre > 0;
        }
    }
    const double top = scalar_is_single(vectors->type) ? FLT_MAX / 64 : DBL_MAX / 64;
    const double room = top / owners_largest(vectors->owners, heaviest);
    pencil->largest = fmin(top, room * room);
    pencil->scale = typical_ratio(pencil, a, ratios);
    pencil->constrained = anywhere(pencil, constrained);
    for (enum side side = BELOW; side <= ABOVE; side++) {
        const double bound = owners_largest(vectors->owners, outward[side]);
        pencil->bounds[side] =
            side_sign(side) * fmax(fmin(bound, pencil->largest), -pencil->largest);
        pencil->crosses_zero[side] = anywhere(pencil, crosses[side]);
    }
}

static struct sparse_matrix *identity_like(const struct sparse_matrix *a)
{
    return sparse_identity(a->op.range.owners, a->op.range.type, a->partition, a->partition);
}

/* The union of A, B and the diagonal. */
static struct sparse_matrix *join_patterns(const struct pencil *pencil)
{
    struct sparse_matrix *identity = identity_like(pencil->a),
                         *masses = sparse_union(pencil->b, identity),
                         *all = sparse_union(pencil->a, masses);
    sparse_release(masses);
    sparse_release(identity);
    return all;
}

bool pencil_open(struct pencil *pencil, struct sparse_matrix *a, struct sparse_matrix *b,
                 const struct options *options, const struct team_cores *cores)
{
    struct owners *owners = a->op.range.owners;
    *pencil = (struct pencil){.scope = scope_open(&owners->gpu),
                              .order = sparse_global_rows(a),
                              .a = sparse_retain(a),
                              .b = b ? sparse_retain(b) : sparse_pack(identity_like(a)),
                              .epsilon = scalar_epsilon(a->op.range.type)};
    pencil->space = column_space_create(a->op.range, &pencil->scope);
    if (!(pencil->pattern = join_patterns(pencil)) ||
        !(pencil->analysis = analysis_create(pencil->pattern, cores)) ||
        !(pencil->direct = direct_create(pencil->analysis, options)))
        return false;
    struct scope scratch = scope_open(&owners->gpu);
    double *work = scope_host(&scratch, a->op.range.n, sizeof *work);
    const struct row_size *of_a = rows_measure(a, NULL, 0, &scratch),
                          *of_b = rows_measure(pencil->b, NULL, 0, &scratch);
    if (of_a && of_b) {
        find_scales(pencil, of_a, of_b, work);
        pencil->mass = classify_mass(pencil, of_b, work);
        if (pencil->mass != MASS_INDEFINITE)
            pencil->metric = sparse_retain(pencil->b);
    }
    scope_close(&scratch);
    return owners_agree(owners);
}

static bool set_metric(struct pencil *pencil, double shift, double sign)
{
    struct scope scratch = scope_open(&pencil->space.vectors.owners->gpu);
    double *work = scope_host(&scratch, pencil->space.vectors.n, sizeof *work);
    pencil->metric = sparse_pack(shifted(pencil, sign, shift));
    pencil->metric_shift = shift;
    pencil->metric_sign = sign;
    pencil->mask = NULL;
    const struct row_size *sizes =
        pencil->metric ? rows_measure(pencil->metric, NULL, 0, &scratch) : NULL;
    if (sizes)
        set_weights(pencil, sizes, work);
    scope_close(&scratch);
    return owners_agree(pencil->space.vectors.owners);
}

bool pencil_find_metric(struct pencil *pencil)
{
    static const double shifts[] = {0, -1e-6, 1e-6, -1e-3, 1e-3, -1, 1, -1e3, 1e3};
    struct inertia inertia;
    for (size_t i = 0; i < sizeof shifts / sizeof *shifts; i++) {
        const double shift = shifts[i] * pencil->scale;
        if (!pencil_factor(pencil, shift, &inertia))
            return false;
        if (inertia.positive == pencil->order || inertia.negative == pencil->order)
            return set_metric(pencil, shift, inertia.positive > 0 ? 1 : -1);
    }
    return false;
}

void pencil_close(struct pencil *pencil)
{
    direct_destroy(pencil->direct);
    if (pencil->analysis)
        analysis_release(pencil->analysis);
    sparse_release(pencil->metric);
    sparse_release(pencil->pattern);
    sparse_release(pencil->b);
    sparse_release(pencil->a);
    scope_close(&pencil->scope);
}
