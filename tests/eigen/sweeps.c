/* Random problems over types, orders, blocks, layouts, subsets and pencils. */
#include "problem.h"

enum { SUBSETS = 4, PENCILS = 3, STANDARD = PENCILS };

struct variant {
    int64_t n;
    int type, subset, pencil;
    bool vectors;
};

static struct problem pose(struct path path, struct variant v)
{
    const hoist_type type = (hoist_type)v.type;
    struct problem p = problem_of(path, type, random_hermitian(v.n, type));
    if (v.pencil != STANDARD)
        add_pencil(&p, (hoist_pencil)v.pencil);
    draw_subset(&p, (hoist_subset)v.subset);
    p.columns = v.vectors ? p.columns : NO_VECTORS;
    return p;
}

static void solve_and_forget(struct problem *p)
{
    describe("method=%d block=%lld n=%lld type=%d triangle=%d subset=%d pencil=%d columns=%lld "
             "storages=%d,%d,%d grid_rows=%d",
             p->path.method, (long long)p->path.context->options.block, (long long)p->a.n, p->type,
             p->request.triangle, p->request.subset, p->b.at ? (int)p->request.pencil : -1,
             (long long)p->columns, p->storages[A], p->storages[B], p->storages[Z], p->grid_rows);
    solve(p);
    free_scratch();
}

/* Mostly all pairs of a standard problem. */
static void try_order(struct path path, int64_t n, int type)
{
    struct variant v = {n, type, HOIST_ALL_PAIRS, STANDARD, .vectors = draw(6) > 0};
    v.subset = draw(3) ? v.subset : (int)draw(SUBSETS);
    v.pencil = draw(4) ? v.pencil : (int)draw(PENCILS);
    struct problem p = pose(path, v);
    solve_and_forget(&p);
}

static void smallest_orders(hoist_context *job)
{
    for (struct path path = {0}; next_path(&path, job);) {
        for (int i = 0; i < 4 * SCALAR_TYPES * SUBSETS; i++) {
            const int n = i / (SCALAR_TYPES * SUBSETS), type = i % SCALAR_TYPES,
                      subset = i / SCALAR_TYPES % SUBSETS;
            struct problem p =
                pose(path, (struct variant){n, type, subset, (type + subset + n) % 4, draw(4) > 0});
            solve_and_forget(&p);
        }
    }
}

static void orders_around_small_blocks(hoist_context *job)
{
    static const int64_t blocks[] = {1, 2, 4, 6, 16};
    for (int k = 0; k < COUNT(blocks); k++) {
        const int64_t b = blocks[k], orders[] = {b - 1,     b,         b + 1,     b + 2,     2 * b,
                                                 2 * b + 1, 2 * b + 2, 3 * b + 1, 4 * b + 3, 7 * b};
        const struct path path = open_path(job->comm, TWO_STAGE, "block=%lld", (long long)b);
        for (int i = 0; i < COUNT(orders) * SCALAR_TYPES; i++)
            try_order(path, orders[i / SCALAR_TYPES], i % SCALAR_TYPES);
        close_path(path);
    }
}

/* The band is narrower than these blocks: 64 or 32 wide, or with several owners 50 or 25 in blocks
 * of 100, and 1 in blocks of 67. */
static void orders_around_wide_bands(hoist_context *job)
{
    static const int64_t orders[] = {26, 32, 33, 34, 51, 63, 64, 65, 66, 99, 100, 101, 130, 201};
    static const int blocks[] = {100, 67, 0};
    for (int k = 0; k < COUNT(blocks); k++) {
        const struct path path = open_path(job->comm, TWO_STAGE, "block=%d", blocks[k]);
        for (int i = 0; i < COUNT(orders); i++)
            for (int type = k ? (i + k) % SCALAR_TYPES : 0; type < SCALAR_TYPES;
                 type += k ? SCALAR_TYPES : 1)
                try_order(path, orders[i], type);
        close_path(path);
    }
}

/* Several groups of the widest band, which a GPU may apply with a fused kernel. The orders end at
 * and around a step's last row. */
static void orders_with_several_groups(hoist_context *job)
{
    static const int64_t orders[] = {128, 129, 193, 258, 327};
    const struct path path = open_path(job->comm, TWO_STAGE, "block=64");
    for (int i = 0; i < COUNT(orders) * SCALAR_TYPES; i++) {
        struct problem p =
            pose(path, (struct variant){orders[i / SCALAR_TYPES], i % SCALAR_TYPES,
                                        i % 3 ? HOIST_BY_INDEX : HOIST_ALL_PAIRS, STANDARD, true});
        solve_and_forget(&p);
    }
    close_path(path);
}

/* Above order 128 divide and conquer merges by products, and above 256 on two levels. */
static void orders_with_large_merges(hoist_context *job)
{
    static const struct {
        int block;
        struct variant variant;
    } cases[] = {{1, {131, HOIST_F64, HOIST_ALL_PAIRS, STANDARD, true}},
                 {2, {129, HOIST_C64, HOIST_BY_CHOICE, STANDARD, true}},
                 {4, {128, HOIST_F32, HOIST_ALL_PAIRS, HOIST_ABX, true}},
                 {4, {257, HOIST_F64, HOIST_BY_INDEX, STANDARD, true}},
                 {6, {259, HOIST_C32, HOIST_ALL_PAIRS, STANDARD, true}},
                 {6, {300, HOIST_F64, HOIST_ALL_PAIRS, STANDARD, false}},
                 {16, {256, HOIST_C64, HOIST_BY_VALUE, HOIST_BAX, true}},
                 {16, {523, HOIST_F32, HOIST_BY_CHOICE, STANDARD, true}},
                 {100, {333, HOIST_C64, HOIST_ALL_PAIRS, HOIST_AX_BX, true}},
                 {100, {450, HOIST_F64, HOIST_BY_VALUE, STANDARD, true}},
                 {128, {400, HOIST_F32, HOIST_ALL_PAIRS, STANDARD, true}},
                 {0, {300, HOIST_C32, HOIST_BY_INDEX, STANDARD, false}},
                 {0, {600, HOIST_F64, HOIST_ALL_PAIRS, STANDARD, true}}};
    for (int i = 0; i < COUNT(cases); i++) {
        const struct path path = open_path(job->comm, TWO_STAGE, "block=%d", cases[i].block);
        struct problem p = pose(path, cases[i].variant);
        solve_and_forget(&p);
        close_path(path);
    }
}

static void every_storage_solves(hoist_context *job)
{
    for (struct path path = {0}; next_path(&path, job);) {
        for (int i = 0; i < 4 * (STORAGES + 1); i++) {
            struct problem p = pose(
                path, (struct variant){3 * job_block(job) + i % 5, (i + i / 4) % SCALAR_TYPES,
                                       HOIST_ALL_PAIRS, i % 4 < 2 ? STANDARD : i % PENCILS, true});
            store_all(&p, (enum storage)(i / 4));
            p.request.triangle = (hoist_triangle)(i % 2);
            solve_and_forget(&p);
        }
    }
}

static void every_subset_of_every_pencil(hoist_context *job)
{
    for (struct path path = {0}; next_path(&path, job);) {
        for (int i = 0; i < 3 * SUBSETS * (PENCILS + 1); i++) {
            const int subset = i / 3 % SUBSETS, pencil = i / 3 / SUBSETS;
            const int type = i % 3 ? 2 * (i % 3 - 1) + (int)draw(2) : (int)draw(SCALAR_TYPES);
            struct problem p = pose(path, (struct variant){2 * job_block(job) + 3 + draw(20), type,
                                                           subset, pencil, i % 3 > 0});
            solve_and_forget(&p);
        }
    }
}

/* Matrices from hoist_dense_create are worked on where they lie, so their grid is the solver's. */
static void every_grid_solves(hoist_context *job)
{
    const int teams = job->binding.teams;
    const int64_t block = job_block(job);
    const struct path path = open_path(job->comm, TWO_STAGE, "block=%lld", (long long)block);
    const struct variant variants[] = {
        {1, HOIST_F64, HOIST_ALL_PAIRS, STANDARD, true},
        {block + 1, HOIST_C32, HOIST_ALL_PAIRS, HOIST_BAX, true},
        {(teams + 2) * block + 1, HOIST_C64, HOIST_ALL_PAIRS, HOIST_AX_BX, true},
        {5 * block - 1, HOIST_F32, HOIST_BY_VALUE, HOIST_ABX, false},
        {150, HOIST_F64, HOIST_BY_CHOICE, STANDARD, true},
        {270, HOIST_F64, HOIST_ALL_PAIRS, STANDARD, true}};
    for (int rows = 1; rows <= teams; rows++) {
        for (int i = 0; teams % rows == 0 && i < COUNT(variants); i++) {
            struct problem p = pose(path, variants[i]);
            store_all(&p, PLAIN);
            p.grid_rows = rows;
            solve_and_forget(&p);
        }
    }
    close_path(path);
}

static void default_options_solve(hoist_context *job)
{
    const struct path path = open_path(job->comm, AUTOMATIC, "block=0");
    for (int i = 0; i < 2 * SCALAR_TYPES; i++)
        try_order(path, 20 + 25 * i, i % SCALAR_TYPES);
    close_path(path);
}

const struct test sweep_tests[] = {TEST(smallest_orders),
                                   TEST(orders_around_small_blocks),
                                   TEST(orders_around_wide_bands),
                                   TEST(orders_with_several_groups),
                                   TEST(orders_with_large_merges),
                                   TEST(every_storage_solves),
                                   TEST(every_subset_of_every_pencil),
                                   TEST(every_grid_solves),
                                   TEST(default_options_solve),
                                   {0}};
