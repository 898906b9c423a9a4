/* Block classical Gram-Schmidt with Cholesky QR, repeated until a pass no longer cancels, which
 * most often takes two. With the metric M, a pass is
 *
 *     W -= X (X^H M W) + V (V^H M W),    T^H T = W^H M W,    W = W T^-1,
 *
 * and takes three reductions. Any invertible T keeps the factorization exact, so where the Gram
 * matrix cannot resolve a column, T only magnifies what is left of it for the next pass. */
#include "sparse/modes/orthogonal.h"

#include <math.h>
#include <string.h>

enum { MOST_PASSES = 10, SQUARE = WIDEST_BLOCK * WIDEST_BLOCK };

struct orthogonalizer orthogonalizer_create(const struct pencil *pencil,
                                            const struct locked *locked, int64_t block,
                                            int64_t most, struct scope *scope)
{
    struct orthogonalizer self = {.pencil = pencil, .locked = locked};
    self.work = columns_new(&pencil->space, larger(block, 2), scope);
    self.products = scope_host(scope, larger(most, TILE_ROWS) * block, sizeof *self.products);
    return self;
}

void draw_vector(struct orthogonalizer *self, void *x)
{
    struct vector_space stream = self->pencil->space.vectors;
    stream.first += ++self->draws * self->pencil->order;
    vector_fill(&stream, x, 0, 1);
    vector_weigh(&stream, x, self->pencil->weights, 1, x);
}

/* What the passes know of one column. */
struct progress {
    double removed; /* the squared norm that this pass has projected out */
    double left;    /* the share of its norm that all passes have kept */
    bool refilled;
};

/* W -= V C, for the C in self->products. */
static void subtract(struct orthogonalizer *self, struct columns w, struct columns v,
                     struct progress *progress)
{
    for (int64_t i = 0; i < v.count * w.count; i++)
        progress[i / v.count].removed += squared_magnitude(self->products[i]);
    columns_combine(&self->pencil->space, 1, w, -1, v, self->products);
}

static void project_locked(struct orthogonalizer *self, struct columns w, struct columns mw,
                           const struct block_qr *qr, struct progress *progress)
{
    const struct locked *locked = self->locked;
    for (int64_t first = 0; first < locked->vectors.count; first += TILE_ROWS) {
        const struct columns x = columns_part(&self->pencil->space, locked->vectors, first,
                                              smaller(TILE_ROWS, locked->vectors.count - first));
        columns_inner(&self->pencil->space, self->products, x, mw);
        for (int64_t k = 0; k < locked->vectors.count; k++) {
            const struct mode *mode = &locked->modes[k];
            const int64_t i = mode->column - first;
            if (i >= 0 && i < x.count && (mode->value < qr->low || mode->value > qr->high))
                for (int64_t j = 0; j < w.count; j++)
                    self->products[i + j * x.count] = 0;
        }
        subtract(self, w, x, progress);
    }
}

static void project_basis(struct orthogonalizer *self, struct columns w, struct columns mw,
                          struct block_qr *qr, struct progress *progress)
{
    const int64_t b = w.count, m = qr->v.count;
    columns_inner(&self->pencil->space, self->products, qr->v, mw);
    subtract(self, w, qr->v, progress);
    /* H += C R */
    for (int64_t i = 0; i < b * b && m >= b; i++)
        for (int64_t k = 0; k <= i / b; k++)
            qr->diagonal_block[i] += self->products[m - b + i % b + k * m] * qr->r[k + i / b * b];
}

/* Where B has null vectors that its diagonal does not show, W can grow along them unseen. This
 * gives the squared norm of each column that rounding could then feign. */
static void find_noise(struct orthogonalizer *self, struct columns w, double *noise)
{
    const struct pencil *pencil = self->pencil;
    const struct columns scaled = {self->work.data, w.count};
    for (int64_t j = 0; j < w.count; j++)
        vector_weigh(&pencil->space.vectors, column_at(&pencil->space, scaled, j), pencil->roots, 1,
                     column_at(&pencil->space, w, j));
    columns_inner(&pencil->space, self->products, scaled, scaled);
    for (int64_t j = 0; j < w.count; j++)
        noise[j] = 100 * pencil->epsilon * creal(self->products[j + j * w.count]);
}

/* Turns the Gram matrix into T, and marks the columns of which nothing but rounding is left.
 * Returns whether the pass has cancelled little. */
static bool factor_gram(double epsilon, int64_t b, coefficient *t, const double *noise,
                        struct progress *progress, bool *lost)
{
    bool settled = true, resolved[WIDEST_BLOCK];
    for (int64_t j = 0; j < b; j++) {
        const double square = creal(t[j + j * b]), least = 100 * epsilon * square;
        double pivot = square;
        lost[j] = !(square > noise[j] && isfinite(square));
        for (int64_t i = 0; i < j; i++) {
            coefficient x = t[i + j * b];
            for (int64_t k = 0; k < i; k++)
                x -= conj(t[k + i * b]) * t[k + j * b];
            t[i + j * b] = resolved[i] && !lost[j] ? x / creal(t[i + i * b]) : 0;
            pivot -= squared_magnitude(t[i + j * b]);
        }
        const double norm = lost[j] ? 1 : sqrt(fmax(pivot, least));
        const double kept = lost[j] ? 1 : norm / sqrt(square + progress[j].removed);
        progress[j].left *= kept;
        progress[j].removed = 0;
        lost[j] |= progress[j].left < 4 * epsilon;
        resolved[j] = !lost[j] && pivot > least;
        settled &= kept > 0.5;
        t[j + j * b] = norm;
    }
    return settled;
}

/* W = W T^-1 and R = T R, with the lost columns of W and rows of R set to 0. */
static void divide(struct orthogonalizer *self, struct columns w, const coefficient *t,
                   const bool *lost, coefficient *r)
{
    const int64_t b = w.count;
    const struct columns quotient = {self->work.data, b};
    coefficient inverse[SQUARE] = {0};
    for (int64_t j = 0; j < b; j++) {
        for (int64_t i = j; i >= 0 && !lost[j]; i--) {
            coefficient x = i == j;
            for (int64_t k = i + 1; k <= j; k++)
                x -= t[i + k * b] * inverse[k + j * b];
            inverse[i + j * b] = x / creal(t[i + i * b]);
        }
        for (int64_t i = 0; i <= j; i++) {
            coefficient x = 0;
            for (int64_t k = i; k <= j && !lost[i]; k++)
                x += t[i + k * b] * r[k + j * b];
            r[i + j * b] = x;
        }
    }
    columns_combine(&self->pencil->space, 0, quotient, 1, w, inverse);
    columns_copy(&self->pencil->space, w, quotient);
}

int64_t orthonormalize(struct orthogonalizer *self, struct columns w, struct block_qr *qr)
{
    const struct pencil *pencil = self->pencil;
    const struct column_space *space = &pencil->space;
    const int64_t b = w.count;
    const struct columns mw = {self->work.data, b};
    struct progress progress[WIDEST_BLOCK] = {{0}};
    memset(qr->diagonal_block, 0, sizeof qr->diagonal_block);
    for (int64_t i = 0; i < b * b; i++)
        qr->r[i] = i % (b + 1) == 0;
    for (int64_t j = 0; j < b; j++)
        progress[j] = (struct progress){.left = 1};
    bool settled = false;
    for (int pass = 0; pass < MOST_PASSES && !settled; pass++) {
        coefficient t[SQUARE];
        double noise[WIDEST_BLOCK] = {0};
        columns_multiply(space, mw, 1, pencil->metric, w);
        project_locked(self, w, mw, qr, progress);
        project_basis(self, w, mw, qr, progress);
        if (pencil->mass == MASS_SEMIDEFINITE)
            find_noise(self, w, noise);
        columns_multiply(space, mw, 1, pencil->metric, w);
        if (!columns_inner(space, t, w, mw))
            break;
        settled = factor_gram(pencil->epsilon, b, t, noise, progress, qr->empty);
        divide(self, w, t, qr->empty, qr->r);
        for (int64_t j = 0; j < b && qr->refills; j++) {
            if (qr->empty[j] && !progress[j].refilled) {
                draw_vector(self, column_at(space, w, j));
                progress[j] = (struct progress){.left = 1, .refilled = true};
                settled = false;
            }
        }
    }
    int64_t rank = 0;
    for (int64_t j = 0; j < b; j++) {
        qr->empty[j] |= !settled;
        rank += !qr->empty[j];
    }
    return rank;
}
