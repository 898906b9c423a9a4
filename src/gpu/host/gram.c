/* The gram_step of gpu/panel.h, in complex double whatever the type. It runs Cholesky's elimination
 * of G and the LU of A1 - R together. Below the diagonal, G turns into the inverse of its unit
 * lower factor, from which |R^-1| follows. */
#include "gpu/host/gram.h"

#include "gpu/host/host.h"

#include <complex.h>
#include <math.h>
#include <string.h>

struct gram_call {
    struct gram_step step;
    hoist_type type;
};

struct squares {
    double complex g[GRAM_WIDTH][GRAM_WIDTH], a[GRAM_WIDTH][GRAM_WIDTH];
    double lengths[GRAM_WIDTH], betas[GRAM_WIDTH]; /* g_jj at first, and r_jj */
};

static double complex load(hoist_type type, const void *array, int64_t at)
{
    const int64_t parts = scalar_is_complex(type) ? 2 : 1;
    double x[2] = {0, 0};
    for (int64_t k = 0; k < parts; k++)
        x[k] = scalar_is_single(type) ? ((const float *)array)[at * parts + k]
                                      : ((const double *)array)[at * parts + k];
    return x[0] + x[1] * I;
}

static void store(hoist_type type, void *array, int64_t at, double complex x)
{
    const union scalar_value value = scalar_value(type, (struct number){creal(x), cimag(x)});
    memcpy(advance(array, at * scalar_bytes(type)), &value, (size_t)scalar_bytes(type));
}

static double squared(double complex x)
{
    return creal(x) * creal(x) + cimag(x) * cimag(x);
}

/* Returns whether enough of column j lies below the diagonal. */
static bool eliminate(const struct gram_step *s, struct squares *x, int j)
{
    const double square = creal(x->g[j][j]);
    if (!(square - squared(x->a[j][j]) > s->least_tail * square && square > 0))
        return false;
    /* r_jj = -sign(re a_jj) sqrt(g_jj),  u_jk = a_jk - g_jk / r_jj */
    x->betas[j] = -copysign(sqrt(square), creal(x->a[j][j]));
    x->g[j][j] = square;
    for (int k = j; k < s->width; k++)
        x->a[j][k] -= x->g[j][k] / x->betas[j];
    for (int i = j + 1; i < s->width; i++) {
        const double complex l = conj(x->g[j][i]) / square, v = x->a[i][j] / x->a[j][j];
        /* g_ik -= l_i g_jk,  a_ik -= v_i u_jk */
        for (int k = 0; k < s->width; k++)
            x->g[i][k] = k == j ? -l : x->g[i][k] - l * x->g[j][k];
        for (int k = j; k < s->width; k++)
            x->a[i][k] = k == j ? v : x->a[i][k] - v * x->a[j][k];
    }
    return true;
}

static bool factor_squares(const struct gram_step *s, struct squares *x)
{
    double inverse_norm = 0;
    for (int j = 0; j < s->width; j++) {
        if (!(x->lengths[j] > s->least_square && x->lengths[j] < s->most_square) ||
            !eliminate(s, x, j))
            return false;
        for (int k = 0; k <= j; k++)
            inverse_norm += (k == j ? 1 : squared(x->g[j][k])) * x->lengths[k] / creal(x->g[j][j]);
    }
    return inverse_norm <= GRAM_GROWTH * s->width;
}

static void run_step(const void *arguments)
{
    const struct gram_call *call = arguments;
    const struct gram_step *s = &call->step;
    const hoist_type type = call->type;
    const int width = s->width;
    struct squares squares = {0}, *const x = &squares;
    for (int at = 0; at < width * width; at++) {
        const int i = at % width, k = at / width;
        x->g[i][k] = load(type, s->gram, at);
        x->a[i][k] = load(type, s->top, i + k * s->leading);
        if (i == k)
            x->lengths[k] = creal(x->g[i][k]);
    }
    const bool good = (s->first == 0 || *s->accepted == s->first) && factor_squares(s, x);
    for (int at = 0; at < width * width; at++) {
        const int i = at % width, k = at / width;
        store(type, s->gram, at, good && i <= k ? x->a[i][k] : i == k);
        if (good)
            store(type, s->top, i + k * s->leading, i > k ? x->a[i][k] : x->g[i][k] / x->betas[i]);
        if (i == k)
            store(type, s->tau, k, good ? -x->a[k][k] / x->betas[k] : 0);
    }
    if (good || s->first == 0)
        *s->accepted = good ? s->first + width : 0;
}

void host_reflect_from_gram(struct gpu_queue *queue, hoist_type type, struct gram_step step)
{
    struct gram_call call = {step, type};
    if (host_resolve(queue, "a factorization", &call.step,
                     offsetof(struct gram_step, leading) / sizeof(void *)))
        host_submit(queue, run_step, &call, sizeof call);
}
