/* A subnormal pivot, whose reciprocal overflows, in every kind of dense solve. */
#include "graded.h"

struct instance {
    hoist_context *context;
    hoist_type type;
    int64_t n, k, sides;
};

static struct graded square(struct instance c, enum grading grading, enum form form)
{
    return graded_system(c.type, c.n, c.n, c.k, c.sides, grading, form);
}

static struct graded tall(struct instance c)
{
    return graded_system(c.type, c.n + 7, c.n, c.k, c.sides, TINY_COLUMN, FULL);
}

static struct held anywhere(struct instance c, struct whole w)
{
    return hold(c.context, c.type, w, (enum storage)draw(STORAGES));
}

/* The pivot is the first, the last, or between. */
static void for_instances(hoist_context *context, void (*run)(struct instance))
{
    static const int64_t shapes[][3] = {
        {1, 0, 1}, {2, 1, 1}, {19, 0, 3}, {19, 18, 1}, {45, 21, 34}};
    for (int type = 0; type < SCALAR_TYPES; type++) {
        for (int i = 0; i < COUNT(shapes); i++) {
            const int64_t *s = shapes[i];
            describe("type %d, order %lld, pivot %lld", type, (long long)s[0], (long long)s[1]);
            run((struct instance){context, (hoist_type)type, s[0], s[1], s[2]});
            free_scratch();
        }
    }
}

static void solve_by_lu(struct instance c)
{
    for (hoist_transpose op = 0; op <= HOIST_CONJUGATE_TRANSPOSE; op++) {
        const struct graded g = square(c, op ? TINY_ROW : TINY_COLUMN, FULL);
        struct held a = anywhere(c, whole_op(g.a, op)), b = anywhere(c, g.b);
        int64_t info = -1, *pivots = scratch(c.n, sizeof *pivots);
        OK(hoist_lu(a.dense, pivots, &info));
        OK(hoist_lu_solve(op, a.dense, pivots, b.dense));
        CHECK(info == 0 && isfinite(one_norm(let_go(&a))));
        check_graded(&g, let_go(&b));
    }
}

static void solve_by_cholesky(struct instance c)
{
    const hoist_triangle triangle = (hoist_triangle)draw(2);
    const struct graded g = square(c, TINY_BOTH, FULL);
    struct held a = anywhere(c, g.a), b = anywhere(c, g.b);
    int64_t info = -1;
    OK(hoist_cholesky(triangle, a.dense, &info));
    OK(hoist_cholesky_solve(triangle, a.dense, b.dense));
    CHECK(info == 0 && isfinite(one_norm(let_go(&a))));
    check_graded(&g, let_go(&b));
}

static void solve_by_qr(struct instance c)
{
    const struct graded g = tall(c);
    struct held a = anywhere(c, g.a), b = anywhere(c, g.b);
    int64_t info = -1;
    OK(hoist_least_squares(HOIST_NO_TRANSPOSE, a.dense, b.dense, &info));
    CHECK(info == 0 && isfinite(one_norm(let_go(&a))));
    check_graded(&g, let_go(&b));
}

/* From the right, the system is transposed as a whole. */
static void solve_with_triangles(struct instance c)
{
    for (int variant = 0; variant < 4; variant++) {
        const bool right = variant % 2, lower = variant / 2;
        const hoist_transpose op = (hoist_transpose)draw(3),
                              turn = right ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE;
        const struct graded g = square(c, (enum grading)draw(2), lower ? LOWER_ONLY : UPPER_ONLY);
        const struct whole stored = whole_op(whole_op(g.a, turn), op);
        const hoist_triangle triangle = lower ^ right ^ (op != 0) ? HOIST_LOWER : HOIST_UPPER;
        struct held a = anywhere(c, whole_triangle(stored, triangle, false, NAN)),
                    b = anywhere(c, whole_op(g.b, turn));
        OK(hoist_dense_solve_triangular(right ? HOIST_RIGHT : HOIST_LEFT, triangle, op,
                                        HOIST_STORED_DIAGONAL, to_type(c.type, &(value){1}, 1),
                                        a.dense, b.dense));
        let_go(&a);
        check_graded(&g, whole_op(let_go(&b), turn));
    }
}

static void solve_distributed(struct instance c)
{
    solve_by_lu(c);
    solve_by_cholesky(c);
    solve_by_qr(c);
    solve_with_triangles(c);
}

static void distributed_solves_divide(hoist_context *context)
{
    for_instances(context, solve_distributed);
}

/* Blocks of the default size reach the vendor's routines, and the recursive triangular solve. The
 * ranks share out the types. */
static void wide_blocks_divide(hoist_context *job)
{
    hoist_context *context;
    OK(hoist_context_create(MPI_COMM_SELF, context_options("block=0"), &context));
    for (int type = job->rank; type < SCALAR_TYPES; type += job->size) {
        for (int64_t sides = 1; sides < 40; sides += 32) {
            describe("type %d, %lld right-hand sides", type, (long long)sides);
            solve_distributed((struct instance){context, (hoist_type)type, 140, 77, sides});
            free_scratch();
        }
    }
    OK(hoist_context_destroy(context));
}

/* The second pivot is minus the square of a tiny number, and so zero, as it is in LAPACK. */
static void a_pivot_that_underflows_is_reported(hoist_context *context)
{
    for (int type = 0; type < SCALAR_TYPES; type++) {
        const struct instance c = {context, (hoist_type)type, .n = 3};
        const struct whole w = whole_zero(c.n, c.n);
        int64_t info = -1, pivots[3];
        AT(w, 0, 0) = AT(w, 2, 2) = 1;
        AT(w, 0, 1) = AT(w, 1, 0) = scalar_is_single(c.type) ? 0x1p-80 : 0x1p-600;
        struct held a = anywhere(c, w);
        OK(hoist_lu(a.dense, pivots, &info));
        const struct whole factors = let_go(&a);
        CHECK(info == 2 && AT(factors, 1, 1) == 0 && AT(factors, 0, 1) == AT(w, 0, 1));
    }
}

/* The three systems of an instance in host arrays: general, definite and tall. */
struct arrays {
    struct graded systems[3];
    void *a[3], *b[3];
};

static struct arrays arrays_of(struct instance c)
{
    struct arrays x = {
        .systems = {square(c, TINY_COLUMN, FULL), square(c, TINY_BOTH, FULL), tall(c)}};
    for (int i = 0; i < 3; i++) {
        const struct graded *g = &x.systems[i];
        x.a[i] = to_type(c.type, g->a.at, g->a.m * g->a.n);
        x.b[i] = to_type(c.type, g->b.at, g->b.m * g->b.n);
    }
    return x;
}

static void check_arrays(const struct arrays *x, const int64_t info[3])
{
    for (int i = 0; i < 3; i++) {
        const struct graded *g = &x->systems[i];
        const struct whole got = whole_zero(g->b.m, g->b.n);
        from_type(g->type, x->b[i], got.at, got.m * got.n);
        CHECK(info[i] == 0);
        check_graded(g, got);
    }
}

static void solve_by_drivers(struct instance c)
{
    const struct arrays x = arrays_of(c);
    const int64_t n = c.n, m = x.systems[2].a.m;
    int64_t info[3] = {-1, -1, -1};
    OK(hoist_gesv(c.type, n, c.sides, x.a[0], n, scratch(n, sizeof(int32_t)), x.b[0], n, info));
    OK(hoist_posv(c.type, HOIST_LOWER, n, c.sides, x.a[1], n, x.b[1], n, info + 1));
    OK(hoist_gels(c.type, HOIST_NO_TRANSPOSE, m, n, c.sides, x.a[2], m, x.b[2], m, info + 2));
    check_arrays(&x, info);

    /* With 1 in the pivot's row of b, no number of the type is large enough for the solution. */
    struct graded g = square(c, TINY_COLUMN, UPPER_ONLY);
    AT(g.b, c.k, c.sides - 1) = 1;
    FAILS(hoist_gesv(c.type, n, c.sides, to_type(c.type, g.a.at, n * n), n,
                     scratch(n, sizeof(int32_t)), to_type(c.type, g.b.at, n * c.sides), n, info),
          HOIST_ERROR_NOT_FINITE, "the solution overflows");
}

static void drivers_divide(hoist_context *context)
{
    for_instances(context, solve_by_drivers);
}

static hoist_batch one_member(hoist_type type, struct whole shape, void *data)
{
    return (hoist_batch){sizeof(hoist_batch),
                         HOIST_STRIDED,
                         type,
                         HOIST_HOST,
                         .count = 1,
                         shape.m,
                         shape.n,
                         shape.m,
                         data,
                         shape.m * shape.n};
}

static void solve_in_batches(struct instance c)
{
    const struct arrays x = arrays_of(c);
    hoist_batch a[3], b[3];
    hoist_queue *queue;
    int64_t factored[2] = {-1, -1}, info[3] = {-1, -1, -1}, *pivots = scratch(c.n, sizeof *pivots);
    for (int i = 0; i < 3; i++) {
        a[i] = one_member(c.type, x.systems[i].a, x.a[i]);
        b[i] = one_member(c.type, x.systems[i].b, x.b[i]);
    }
    OK(hoist_context_create_queue(c.context, &queue));
    OK(hoist_batch_lu(queue, a, pivots, factored));
    OK(hoist_batch_lu_solve(queue, HOIST_NO_TRANSPOSE, a, pivots, b, info));
    OK(hoist_batch_cholesky(queue, HOIST_UPPER, a + 1, factored + 1));
    OK(hoist_batch_cholesky_solve(queue, HOIST_UPPER, a + 1, b + 1, info + 1));
    OK(hoist_batch_least_squares(queue, a + 2, b + 2, info + 2));
    OK(hoist_queue_destroy(queue));
    CHECK(factored[0] == 0 && factored[1] == 0);
    check_arrays(&x, info);
}

static void batches_divide(hoist_context *context)
{
    for_instances(context, solve_in_batches);
}

const struct test dense_subnormal_tests[] = {TEST(distributed_solves_divide),
                                             TEST(wide_blocks_divide),
                                             TEST(a_pivot_that_underflows_is_reported),
                                             TEST(drivers_divide),
                                             TEST(batches_divide),
                                             {0}};
