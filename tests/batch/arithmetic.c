/* Copies, products, sums and axpys of single matrices on a queue. */
#include "suites.h"

static const int64_t sizes[] = {0, 1, 2, 7, 33, 70};

struct stored {
    struct array array;
    struct whole matrix;
    int64_t leading;
};

static struct stored store_apart(hoist_queue *queue, enum place place, hoist_type type,
                                 struct whole a, int64_t leading)
{
    struct stored s = {array_open(queue, place, type, a.n ? (a.n - 1) * leading + a.m : 0), a,
                       leading};
    for (int64_t j = 0; j < a.n; j++)
        for (int64_t i = 0; i < a.m; i++)
            array_put(&s.array, i + j * leading, AT(a, i, j));
    array_send(&s.array);
    return s;
}

static struct stored store(hoist_queue *queue, enum place place, hoist_type type, struct whole a)
{
    return store_apart(queue, place, type, a, larger(a.m, 1) + draw(3));
}

static struct whole take_back(struct stored *s)
{
    const struct whole a = whole_zero(s->matrix.m, s->matrix.n);
    array_fetch(&s->array);
    for (int64_t j = 0; j < a.n; j++)
        for (int64_t i = 0; i < a.m; i++)
            AT(a, i, j) = array_take(&s->array, i + j * s->leading);
    array_close(&s->array);
    return a;
}

static void check_untouched(struct stored *s)
{
    array_fetch(&s->array);
    array_close(&s->array);
}

static int64_t any_size(void)
{
    return sizes[draw(COUNT(sizes))];
}

/* A term of a sum. Its matrix is NaN if its factor is 0, and `reference` is then zero. */
struct term {
    value factor;
    void *typed_factor;
    struct whole reference;
    struct stored stored;
};

static struct term any_term(hoist_queue *queue, hoist_type type, value factor, int64_t m, int64_t n,
                            hoist_transpose op)
{
    const struct whole a = factor == 0 ? whole_zero(m, n) : whole_random(m, n, type);
    return (struct term){
        factor, to_type(type, &factor, 1), a,
        store(queue, ON_DEVICE, type, whole_op(factor == 0 ? filled(m, n, NAN) : a, op))};
}

/* The factors are read at once. */
static void forget_factors(hoist_type type, const struct term *x, const struct term *y)
{
    memset(x->typed_factor, 0xff, (size_t)scalar_bytes(type));
    memset(y->typed_factor, 0xff, (size_t)scalar_bytes(type));
}

static void copy_between(hoist_queue *queue, struct stored *from, struct stored *to)
{
    const struct whole a = from->matrix;
    OK(hoist_queue_copy(queue, (hoist_type)from->array.type, a.m, a.n, memory_of(from->array.place),
                        from->array.data, from->leading, memory_of(to->array.place), to->array.data,
                        to->leading));
    OK(hoist_queue_wait(queue));
    CHECK(identical(take_back(to), a));
    check_untouched(from);
}

static void copies(hoist_queue *queue)
{
    static const enum place ways[][2] = {{ON_HOST, ON_DEVICE},
                                         {PINNED, ON_DEVICE},
                                         {ON_DEVICE, ON_DEVICE},
                                         {ON_DEVICE, ON_HOST},
                                         {ON_DEVICE, PINNED}};
    for (int i = 0; i < 20 * SCALAR_TYPES * COUNT(ways); i++) {
        const hoist_type type = i % SCALAR_TYPES;
        const enum place *way = ways[i % COUNT(ways)];
        const int64_t m = any_size(), n = any_size();
        describe("copy %s, %lld x %lld, from place %d to %d", type_names[type], (long long)m,
                 (long long)n, way[0], way[1]);
        struct stored from = store(queue, way[0], type, whole_random(m, n, type)),
                      to = store(queue, way[1], type, whole_zero(m, n));
        copy_between(queue, &from, &to);
        free_scratch();
    }
}

/* CUDA's copies of pitched memory take no pitch of 2^31 bytes. */
static void copies_with_a_huge_leading_dimension(hoist_queue *queue)
{
    hoist_queue *plain = open_queue("check=0");
    (void)queue;
    for (int i = 0; i < 4; i++) {
        const struct whole a = whole_random(3, 2, HOIST_F32), zero = whole_zero(3, 2);
        const int64_t far = ((int64_t)1 << 31) + 1;
        struct stored from = store_apart(plain, i % 2 ? ON_HOST : ON_DEVICE, HOIST_F32, a,
                                         i / 2 ? far : 3),
                      to = store_apart(plain, i % 2 ? ON_DEVICE : ON_HOST, HOIST_F32, zero,
                                       i / 2 ? 3 : far);
        copy_between(plain, &from, &to);
    }
    OK(hoist_queue_destroy(plain));
}

static void products(hoist_queue *queue)
{
    for (int i = 0; i < 12 * 9 * SCALAR_TYPES; i++) {
        const hoist_type type = i % SCALAR_TYPES;
        const struct problem p = problem_new(MULTIPLY, type, i % 9, 0);
        const int64_t m = any_size(), n = any_size(), k = any_size();
        describe("product %s, %lld x %lld x %lld, variant %d", type_names[type], (long long)m,
                 (long long)n, (long long)k, p.variant);
        struct term a = any_term(queue, type, p.alpha, m, k, p.op_a),
                    b = any_term(queue, type, p.alpha, k, n, p.op_b),
                    c = any_term(queue, type, p.beta, m, n, HOIST_NO_TRANSPOSE);
        const int64_t waits = state_of(queue).waits;
        OK(hoist_queue_multiply(queue, type, p.op_a, p.op_b, m, n, k, a.typed_factor,
                                a.stored.array.data, a.stored.leading, b.stored.array.data,
                                b.stored.leading, c.typed_factor, c.stored.array.data,
                                c.stored.leading));
        forget_factors(type, &a, &c);
        CHECK(state_of(queue).waits == waits);
        const struct whole wanted =
            whole_sum(p.alpha, product(a.reference, b.reference), p.beta, c.reference);
        const double scale = cabs(p.alpha) * one_norm(a.reference) * one_norm(b.reference) +
                             cabs(p.beta) * one_norm(c.reference);
        AT_MOST(error_ratio(type, take_back(&c.stored), wanted, (double)k + 1, scale), RATIO_LIMIT);
        check_untouched(&a.stored);
        check_untouched(&b.stored);
        free_scratch();
    }
}

static void check_sum(hoist_type type, struct whole got, value alpha, struct whole a, value beta,
                      struct whole b)
{
    AT_MOST(error_ratio(type, got, whole_sum(alpha, a, beta, b), 1,
                        cabs(alpha) * one_norm(a) + cabs(beta) * one_norm(b)),
            RATIO_LIMIT);
}

static void sums(hoist_queue *queue)
{
    for (int i = 0; i < 12 * 9 * SCALAR_TYPES; i++) {
        const hoist_type type = i % SCALAR_TYPES;
        const struct problem p = problem_new(MULTIPLY, type, i % 9, 0);
        const int64_t m = any_size(), n = any_size();
        struct term a = any_term(queue, type, p.alpha, m, n, p.op_a),
                    b = any_term(queue, type, p.beta, m, n, p.op_b);
        struct stored own = store(queue, ON_DEVICE, type, filled(m, n, NAN));
        struct stored *const all[] = {&a.stored, &b.stored, &own};
        const int target = !p.op_a && draw(2) ? A : !p.op_b && draw(2) ? B : C;
        describe("sum %s, %lld x %lld, variant %d, into %c", type_names[type], (long long)m,
                 (long long)n, p.variant, "ABC"[target]);
        const int64_t waits = state_of(queue).waits;
        OK(hoist_queue_add(queue, type, p.op_a, p.op_b, m, n, a.typed_factor, a.stored.array.data,
                           a.stored.leading, b.typed_factor, b.stored.array.data, b.stored.leading,
                           all[target]->array.data, all[target]->leading));
        forget_factors(type, &a, &b);
        CHECK(state_of(queue).waits == waits);
        check_sum(type, take_back(all[target]), p.alpha, a.reference, p.beta, b.reference);
        for (int j = 0; j < OPERANDS; j++)
            if (j != target)
                check_untouched(all[j]);
        free_scratch();
    }
}

/* A vector is a matrix of one row, and its step is the leading dimension. */
static void axpys(hoist_queue *queue)
{
    for (int i = 0; i < 40 * SCALAR_TYPES; i++) {
        const hoist_type type = i % SCALAR_TYPES;
        const value alpha = problem_new(MULTIPLY, type, 0, 0).alpha;
        const int64_t n = i < 2 * SCALAR_TYPES ? 70001 : any_size();
        describe("axpy %s of length %lld", type_names[type], (long long)n);
        struct term x = any_term(queue, type, alpha, 1, n, HOIST_NO_TRANSPOSE),
                    y = any_term(queue, type, 1, 1, n, HOIST_NO_TRANSPOSE);
        const int64_t waits = state_of(queue).waits;
        OK(hoist_queue_axpy(queue, type, n, x.typed_factor, x.stored.array.data, x.stored.leading,
                            y.stored.array.data, y.stored.leading));
        forget_factors(type, &x, &y);
        CHECK(state_of(queue).waits == waits);
        check_sum(type, take_back(&y.stored), alpha, x.reference, 1, y.reference);
        check_untouched(&x.stored);
        free_scratch();
    }
}

/* The arguments of all four calls. A vector's step is its leading dimension less 2. */
struct operation {
    hoist_queue *queue;
    hoist_type type;
    hoist_transpose op_a, op_b;
    hoist_memory from, to;
    int64_t m, n, k, a_leading, b_leading, c_leading;
    const void *alpha, *beta, *a, *b;
    void *c;
};

enum { COPY = 1, PRODUCT = 2, SUM = 4, AXPY = 8, ANY = 15 };

static void refused_by(int calls, const struct operation *o)
{
    if (calls & COPY)
        FAILS(hoist_queue_copy(o->queue, o->type, o->m, o->n, o->from, o->a, o->a_leading, o->to,
                               o->c, o->c_leading),
              HOIST_ERROR_ARGUMENT, "");
    if (calls & PRODUCT)
        FAILS(hoist_queue_multiply(o->queue, o->type, o->op_a, o->op_b, o->m, o->n, o->k, o->alpha,
                                   o->a, o->a_leading, o->b, o->b_leading, o->beta, o->c,
                                   o->c_leading),
              HOIST_ERROR_ARGUMENT, "");
    if (calls & SUM)
        FAILS(hoist_queue_add(o->queue, o->type, o->op_a, o->op_b, o->m, o->n, o->alpha, o->a,
                              o->a_leading, o->beta, o->b, o->b_leading, o->c, o->c_leading),
              HOIST_ERROR_ARGUMENT, "");
    if (calls & AXPY)
        FAILS(hoist_queue_axpy(o->queue, o->type, o->n, o->alpha, o->a, o->a_leading - 2, o->c,
                               o->c_leading - 2),
              HOIST_ERROR_ARGUMENT, "");
}

#define REFUSED_BY(calls, change)                                                                  \
    do {                                                                                           \
        struct operation o = good;                                                                 \
        change;                                                                                    \
        describe("%s", #change);                                                                   \
        refused_by(calls, &o);                                                                     \
    } while (0)

static void bad_arithmetic_arguments(hoist_queue *plain)
{
    hoist_queue *queue = open_queue("check=1");
    const double one = 1, on_host[9] = {0};
    struct stored s[OPERANDS];
    (void)plain;
    for (int i = 0; i < OPERANDS; i++)
        s[i] = store_apart(queue, ON_DEVICE, HOIST_F64, whole_random(3, 3, HOIST_F64), 3);
    const struct operation good = {.queue = queue,
                                   .type = HOIST_F64,
                                   .from = HOIST_DEVICE,
                                   .to = HOIST_DEVICE,
                                   .m = 3,
                                   .n = 3,
                                   .k = 3,
                                   .a_leading = 3,
                                   .b_leading = 3,
                                   .c_leading = 3,
                                   .alpha = &one,
                                   .beta = &one,
                                   .a = s[A].array.data,
                                   .b = s[B].array.data,
                                   .c = s[C].array.data};
    REFUSED_BY(ANY, o.queue = NULL);
    REFUSED_BY(ANY, o.type = (hoist_type)SCALAR_TYPES);
    REFUSED_BY(ANY - AXPY, o.m = -1);
    REFUSED_BY(ANY, o.n = -1);
    REFUSED_BY(PRODUCT, o.k = -1);
    REFUSED_BY(ANY, o.a = NULL);
    REFUSED_BY(PRODUCT | SUM, o.b = NULL);
    REFUSED_BY(ANY, o.c = NULL);
    REFUSED_BY(ANY, o.a_leading = 2);
    REFUSED_BY(PRODUCT | SUM, o.b_leading = 2);
    REFUSED_BY(ANY, o.c_leading = 2);
    REFUSED_BY(ANY, o.c_leading = INT64_MAX / 2);
    REFUSED_BY(ANY - COPY, o.alpha = NULL);
    REFUSED_BY(PRODUCT | SUM, o.beta = NULL);
    REFUSED_BY(PRODUCT | SUM, o.op_a = 3);
    REFUSED_BY(PRODUCT | SUM, o.op_b = 3);
    REFUSED_BY(COPY, o.from = 2);
    REFUSED_BY(COPY, o.to = 2);
    REFUSED_BY(SUM, (o.a = o.c, o.op_a = HOIST_TRANSPOSE));
    REFUSED_BY(SUM, (o.b = o.c, o.m = o.b_leading = 2));
    REFUSED_BY(ANY, o.a = on_host);
    for (int i = 0; i < OPERANDS; i++)
        check_untouched(&s[i]);
    OK(hoist_queue_destroy(queue));
}

const struct queue_test arithmetic_tests[] = {ONCE(copies),
                                              ONCE(copies_with_a_huge_leading_dimension),
                                              ONCE(products),
                                              ONCE(sums),
                                              ONCE(axpys),
                                              ONCE(bad_arithmetic_arguments),
                                              {0}};
