/* Usage: test_scalapack [TEST...] [--list]
 * Runs on six ranks, linked ahead of ScaLAPACK. Each test names the options that it needs. */
#include "problem.h"

#include "graded.h"

void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridmap(int *context, const int *map, int leading, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_gridexit(int context);
int Csys2blacs_handle(MPI_Comm comm);
void Cfree_blacs_system_handle(int handle);

enum { RANKS = 6, THRESHOLD = 8 };

/* `order` is R or C, or M for a map that leaves out some ranks and shuffles the others. */
static struct blacs_grid open_grid(MPI_Comm parent, char order, int rows, int columns)
{
    static const int map[] = {5, 0, 3, 2};
    const int handle = Csys2blacs_handle(parent);
    struct blacs_grid grid = {handle, .own = {-1, -1}};
    if (order == 'M')
        Cblacs_gridmap(&grid.context, map, rows, rows, columns);
    else
        Cblacs_gridinit(&grid.context, &order, rows, columns);
    Cfree_blacs_system_handle(handle);
    Cblacs_gridinfo(grid.context, &grid.shape[0], &grid.shape[1], &grid.own[0], &grid.own[1]);
    MPI_Comm_split(parent, grid.own[0] < 0 ? MPI_UNDEFINED : 0, 0, &grid.comm);
    return grid;
}

static void close_grid(struct blacs_grid grid)
{
    if (grid.own[0] < 0)
        return;
    MPI_Comm_free(&grid.comm);
    Cblacs_gridexit(grid.context);
}

static void try_sound(const struct setting *s, enum routine routine)
{
    /* Without vectors, the stock p?heev returns the diagonal of its tridiagonal matrix. */
    const struct problem p =
        routine == SYEV && !s->served ? pose_eigen(s, routine, "V", NULL) : pose(s, routine);
    CHECK(invoke(&p.call, s->served) == 0);
    judge(&p);
}

/* Whoever takes the call, all ranks agree on it and the result is right. */
static void try_either_way(const struct setting *s, enum routine routine)
{
    const struct problem p = routine == SYEV ? pose_eigen(s, routine, "V", NULL) : pose(s, routine);
    bool served;
    CHECK(attempt(&p.call, &served) == 0);
    int votes = served;
    MPI_Allreduce(MPI_IN_PLACE, &votes, 1, MPI_INT, MPI_SUM, s->grid.comm);
    CHECK(votes == (served ? RANKS : 0));
    judge(&p);
}

/* A rank outside the grid gets ScaLAPACK's answer, while the others work. */
static void try_outside(void)
{
    const int descriptor[DESCRIPTOR_WORDS] = {1, -1, 9, 9, 2, 2, 0, 0, 1}, one = 1, n = 9;
    const struct invocation call = {GETRF,      HOIST_F64,          .m = &n, .n = &n, .ia = &one,
                                    .ja = &one, .desca = descriptor};
    CHECK(invoke(&call, false) == -602);
}

/* Runs a trial for every routine and every `step`th type. A size of 0 is drawn. */
static void run_trials(struct setting s, routine_trial *run, int step)
{
    static const int sizes[] = {1, 2, 5, 7, 12, 13, 17, 23};
    const bool drawn = s.size == 0;
    if (s.grid.own[0] < 0) {
        try_outside();
        return;
    }
    for (int type = step - 1; type < TYPES; type += step) {
        for (enum routine routine = 0; routine < ROUTINES; routine++) {
            s.type = (hoist_type)type;
            if (is_complex_symmetric(routine) && !is_complex(s.type))
                continue;
            s.size = drawn ? sizes[pick(COUNT(sizes))] : s.size;
            describe("%s of size %d on a %d by %d grid",
                     call_symbol(&(struct invocation){.routine = routine, .type = s.type}), s.size,
                     s.grid.shape[0], s.grid.shape[1]);
            run(&s, routine);
            end_trial();
        }
    }
}

static void run_on_all(struct setting s, routine_trial *run, int step)
{
    s.grid = open_grid(MPI_COMM_WORLD, 'R', 2, 3);
    run_trials(s, run, step);
    close_grid(s.grid);
}

/* Each grid reuses the BLACS number of the one before. */
static void grids(void)
{
    static const struct {
        char order;
        int rows, columns;
    } list[] = {{'R', 2, 3}, {'C', 3, 2}, {'M', 2, 2}, {'R', 1, 1}};
    for (int i = 0; i < COUNT(list); i++) {
        const struct blacs_grid grid =
            open_grid(MPI_COMM_WORLD, list[i].order, list[i].rows, list[i].columns);
        seed((uint64_t)i + 1);
        run_trials((struct setting){grid, .served = true}, try_sound, 1);
        close_grid(grid);
    }
}

/* The halves, each in reverse, work at the same time, between two calls on a grid of all. */
static void halves(void)
{
    int rank;
    MPI_Comm half;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    const struct setting all = {open_grid(MPI_COMM_WORLD, 'C', 2, 3), HOIST_F64, 11,
                                .served = true};
    const struct blacs_grid own = open_grid(half, 'R', rank % 2 ? 3 : 1, rank % 2 ? 1 : 3);
    try_sound(&all, GESV);
    seed((uint64_t)rank % 2 + 10);
    run_trials((struct setting){own, .served = true}, try_sound, 1);
    seed(12);
    try_sound(&all, SYEVD);
    close_grid(rank % 2 ? own : all.grid);
    close_grid(rank % 2 ? all.grid : own);
    MPI_Comm_free(&half);
}

static void illegal(void)
{
    run_on_all((struct setting){.size = 9, .served = true}, try_illegal_arguments, 2);
}

static void non_finite(void)
{
    run_on_all((struct setting){.size = 9, .plain = true}, try_non_finite, 1);
}

static void singular(void)
{
    run_on_all((struct setting){.size = 14, .served = true}, try_singular, 1);
}

static void try_subnormal(const struct setting *s, enum routine routine)
{
    if (routine != TRSM && routine != GESV && routine != POSV && routine != GELS)
        return;
    const int n = s->size, m = routine == GELS ? n + 3 : n, sides = 2;
    const struct graded g =
        graded_system(s->type, m, n, pick(n), sides, routine == POSV ? TINY_BOTH : TINY_COLUMN,
                      routine == TRSM ? UPPER_ONLY : FULL);
    const struct placement corner = on_a_corner(s);
    const struct spread *a = spread_out(s, g.a, corner), *b = spread_out(s, g.b, beside(s, corner));
    struct invocation call = {routine,
                              s->type,
                              .side = "L",
                              .uplo = "U",
                              .trans = "N",
                              .diag = "N",
                              .m = &m,
                              .n = routine == TRSM ? &sides : &n,
                              .nrhs = &sides,
                              .alpha = scalar(s->type, 1),
                              .ipiv = guarded(a->descriptor[LLD] + corner.block[0], sizeof n),
                              WITH(a, a),
                              WITH(b, b)};
    if (routine == GELS)
        add_workspace(&call);
    CHECK(invoke(&call, true) == 0);
    check_graded(&g, gather(b));
}

static void subnormal(void)
{
    run_on_all((struct setting){.size = 14}, try_subnormal, 1);
}

static void workspace(void)
{
    run_on_all((struct setting){.size = 13, .plain = true}, try_least_workspace, 2);
}

/* The float that a query returns is never less than the size, here 2^25 + 1. */
static void large_query(void)
{
    const struct blacs_grid grid = open_grid(MPI_COMM_WORLD, 'R', 1, 1);
    const int m = 1 << 24, one = 1, descriptor[] = {1, grid.context, m, m, 1, 1, 0, 0, m};
    float size = 0;
    const struct invocation call = {GEQRF,
                                    HOIST_F32,
                                    .m = &m,
                                    .n = &m,
                                    .ia = &one,
                                    .ja = &one,
                                    .desca = descriptor,
                                    .work = &size,
                                    .lwork = integer(-1)};
    if (grid.own[0] == 0)
        CHECK(invoke(&call, false) == 0 && (int)size > 2 * m && (int)size <= 2 * m + 8);
    close_grid(grid);
}

/* With offload_min=8. */
static void threshold(void)
{
    run_on_all((struct setting){.size = THRESHOLD - 1, .plain = true}, try_sound, 2);
    run_on_all((struct setting){.size = THRESHOLD, .served = true}, try_sound, 2);
}

/* With memory_limit=1, or with options that the ranks do not share. */
static void passed_on(void)
{
    run_on_all((struct setting){.size = 11, .plain = true}, try_sound, 2);
}

/* With a memory_limit that these sizes outgrow. */
static void little_memory(void)
{
    for (int size = 10; size <= 40; size += 15)
        run_on_all((struct setting){.size = size, .plain = true}, try_either_way, 2);
}

static void call_illegal_product(const struct setting *s, enum routine routine)
{
    struct problem p = pose(s, routine);
    p.call.ia = integer(1000);
    invoke(&p.call, false);
    CHECK(!"the PBLAS returned from an illegal call");
}

/* The PBLAS end the job. */
static void illegal_product(void)
{
    run_on_all((struct setting){.size = 9}, call_illegal_product, 2);
}

static int run_on_grids(const void *test)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(ranks == RANKS);
    ((const struct plain_test *)test)->run();
    end_trial();
    MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct plain_test tests[] = {TEST(grids),
                                              TEST(halves),
                                              TEST(illegal),
                                              TEST(non_finite),
                                              TEST(singular),
                                              TEST(workspace),
                                              TEST(large_query),
                                              TEST(threshold),
                                              TEST(passed_on),
                                              TEST(subnormal),
                                              TEST(little_memory),
                                              TEST(illegal_product),
                                              {0}};
    static const struct suite all[] = {{"scalapack", tests}, {0}};
    MPI_Init(&argc, &argv);
    run_tests(&(struct runner){.named_only = all, .test_size = sizeof *tests, .run = run_on_grids},
              read_selection(argc - 1, argv + 1));
    MPI_Finalize();
    return 0;
}
