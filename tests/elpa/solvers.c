/* Usage: test_elpa ROWSxCOLUMNS TEST...
 * An ELPA program that checks its results against ELPA's conventions. It passes with ELPA alone
 * too, which shows that they are those. */
#include "core/scalar.h"
#include "values.h"

#include <dlfcn.h>
#include <elpa/elpa.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 29, ENTRIES = N * N, BLOCK = 4 };

/* One solve. Its matrices are whole on every rank, apart from the call itself. */
struct problem {
    hoist_type type;
    int vectors; /* -1 for the solver of values alone */
    bool generalized, is_decomposed, through_method;
    const char *setting; /* NULL, or one that is set to 1 */
    value *a, *b, *q, *factor;
    double values[N];
};

static int shape[2], own[2];

static int local_count(int dim)
{
    int count = 0;
    for (int i = 0; i < N; i++)
        count += i / BLOCK % shape[dim] == own[dim];
    return count;
}

/* Copies this rank's entries out of the whole matrix, or into it. */
static void copy_part(value *whole, value *part, bool to_part)
{
    for (int k = 0; k < ENTRIES; k++)
        if (k % N / BLOCK % shape[0] == own[0] && k / N / BLOCK % shape[1] == own[1]) {
            *(to_part ? part : &whole[k]) = to_part ? whole[k] : *part;
            part++;
        }
}

static void *scatter(hoist_type type, value *whole)
{
    value *const part = scratch(ENTRIES, sizeof *part);
    copy_part(whole, part, true);
    return to_type(type, part, ENTRIES);
}

static value *gather(hoist_type type, const void *array)
{
    value *const part = scratch(ENTRIES, sizeof *part), *const whole =
                                                            scratch(ENTRIES, sizeof *whole);
    from_type(type, array, part, ENTRIES);
    copy_part(whole, part, false);
    MPI_Allreduce(MPI_IN_PLACE, whole, 2 * ENTRIES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return whole;
}

static value *random_hermitian(hoist_type type, double diagonal)
{
    value *const m = random_vector(ENTRIES, type);
    for (int j = 0; j < N; j++)
        for (int i = 0; i <= j; i++)
            m[i + j * N] =
                i == j ? diagonal + round(8 * creal(m[i + j * N])) / 8 : conj(m[j + i * N]);
    return m;
}

static struct problem new_problem(hoist_type type, int vectors, bool generalized)
{
    struct problem p = {type, vectors, generalized, .a = random_hermitian(type, 0)};
    p.b = p.factor = generalized ? random_hermitian(type, N) : scratch(ENTRIES, sizeof *p.b);
    for (int i = 0; !generalized && i < N; i++)
        p.b[i + i * N] = 1;
    return p;
}

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
static int blacs_context;

static elpa_t set_up(const struct problem *p)
{
    const struct {
        const char *name;
        int value;
    } settings[] = {{"na", N},
                    {"nev", p->vectors < 0 ? N : p->vectors},
                    {"nblk", BLOCK},
                    {"local_nrows", local_count(0)},
                    {"local_ncols", local_count(1)},
                    {"mpi_comm_parent", MPI_Comm_c2f(MPI_COMM_WORLD)},
                    {"process_row", own[0]},
                    {"process_col", own[1]},
                    {"blacs_context", blacs_context}};
    int error;
    elpa_t handle = elpa_allocate(&error);
    for (int i = 0; i < COUNT(settings) && error == ELPA_OK; i++)
        elpa_set_integer(handle, settings[i].name, settings[i].value, &error);
    CHECK(error == ELPA_OK && elpa_setup(handle) == ELPA_OK);
    if (p->setting)
        elpa_set_integer(handle, p->setting, 1, &error);
    CHECK(error == ELPA_OK);
    return handle;
}

/* ELPA's own C function calls the Fortran method. Releases name them differently. */
static void find_solver(const struct problem *p, void *solver)
{
    static const char *const infixes[] = {"_a_h_a", "_all_host_arrays", ""};
    static const char *const suffixes[] = {"f", "d", "fc", "dc"};
    Dl_info elpa;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "elpa_init"), &elpa));
    void *const library = dlopen(elpa.dli_fname, RTLD_LAZY), *address = NULL;
    for (int i = 0; i < COUNT(infixes) && !address; i++) {
        char symbol[80];
        snprintf(symbol, sizeof symbol, "elpa_%seigen%s%s_%s", p->generalized ? "generalized_" : "",
                 p->vectors < 0 ? "values" : "vectors", infixes[i], suffixes[p->type]);
        if (dlsym(library, symbol))
            address = dlsym(p->through_method ? library : RTLD_DEFAULT, symbol);
    }
    CHECK(address);
    memcpy(solver, &address, sizeof address);
}

/* Returns ELPA's error code. */
static int solve(struct problem *p)
{
    union {
        void (*values)(elpa_t, void *a, void *ev, int *error);
        void (*vectors)(elpa_t, void *a, void *ev, void *q, int *error);
        void (*pencil_values)(elpa_t, void *a, void *b, void *ev, int decomposed, int *error);
        void (*pencil_vectors)(elpa_t, void *a, void *b, void *ev, void *q, int decomposed,
                               int *error);
    } solver;
    void *const a = scatter(p->type, p->a), *const b = scatter(p->type, p->factor);
    void *const q = scratch(ENTRIES, sizeof(value)), *const ev = scratch(N, sizeof(double));
    elpa_t handle = set_up(p);
    int error = ELPA_ERROR, ignored;
    find_solver(p, &solver);
    if (p->generalized && p->vectors >= 0)
        solver.pencil_vectors(handle, a, b, ev, q, p->is_decomposed, &error);
    else if (p->generalized)
        solver.pencil_values(handle, a, b, ev, p->is_decomposed, &error);
    else if (p->vectors >= 0)
        solver.vectors(handle, a, ev, q, &error);
    else
        solver.values(handle, a, ev, &error);
    elpa_deallocate(handle, &ignored);
    p->q = gather(p->type, q);
    p->factor = gather(p->type, b);
    for (int i = 0; i < N; i++)
        p->values[i] = scalar_is_single(p->type) ? ((float *)ev)[i] : ((double *)ev)[i];
    return error;
}

/* X^H M X = diag(wanted) in the first `count` rows and columns; NULL stands for ones. */
static void check_projection(const struct problem *p, const value *m, const value *x, int count,
                             const double *wanted)
{
    double misfit = 0;
    for (int j = 0; j < count; j++) {
        value mx[N] = {0};
        for (int k = 0; k < ENTRIES; k++)
            mx[k % N] += m[k] * x[k / N + j * N];
        for (int i = 0; i < count; i++) {
            value sum = i != j ? 0 : wanted ? -wanted[j] : -1;
            for (int k = 0; k < N; k++)
                sum += conj(x[k + i * N]) * mx[k];
            misfit += cabs(sum) / count / count;
        }
    }
    AT_MOST(misfit, scalar_is_single(p->type) ? 1e-5 : 2e-14);
}

static void solve_and_check(struct problem *p)
{
    describe("type %d, %d vectors, generalized %d, decomposed %d", p->type, p->vectors,
             p->generalized, p->is_decomposed);
    CHECK(solve(p) == ELPA_OK);
    check_projection(p, p->a, p->q, p->vectors, p->values);
    check_projection(p, p->b, p->q, p->vectors, NULL);
    /* B has become the inverse of its upper factor, with zeros below. */
    check_projection(p, p->b, p->factor, N, NULL);
    for (int k = 0; k < ENTRIES; k++)
        CHECK(k % N <= k / N || p->factor[k] == 0);
}

/* With fewer vectors or none, there are still all the values. */
static void check_every_request(hoist_type type, bool generalized)
{
    static const int counts[] = {5, 0, -1};
    struct problem all = new_problem(type, N, generalized);
    solve_and_check(&all);
    for (int i = 0; i < COUNT(counts); i++) {
        struct problem p = all;
        p.vectors = counts[i];
        p.through_method = (i + (int)type) % 2;
        p.is_decomposed = generalized && (i == 0 || type == HOIST_F64);
        p.factor = p.is_decomposed ? all.factor : all.b;
        solve_and_check(&p);
        for (int k = 0; k < N; k++)
            AT_MOST(fabs(p.values[k] - all.values[k]), scalar_is_single(type) ? 1e-4 : 2e-13);
    }
}

static void check_types(hoist_type real, hoist_type hermitian)
{
    for (int generalized = 0; generalized < 2; generalized++) {
        check_every_request(real, generalized);
        check_every_request(hermitian, generalized);
    }
}

static void doubles(void)
{
    check_types(HOIST_F64, HOIST_C64);
}

/* ELPA itself may have been built without them. */
static void singles(void)
{
    check_types(HOIST_F32, HOIST_C32);
}

static void one_problem(void)
{
    struct problem p = new_problem(HOIST_F64, N, true);
    solve_and_check(&p);
}

static void indefinite(void)
{
    struct problem p = new_problem(HOIST_F64, N, true);
    p.b[ENTRIES - 1] = -1;
    const int error = solve(&p);
    printf("error %d, first entry of B %.6f\n", error, creal(p.factor[0]));
}

static void special_setting(void)
{
    struct problem p = new_problem(HOIST_F64, -1, false);
    p.setting = "check_pd";
    solve_and_check(&p);
}

/* An unfinished step is followed by a solve, whose time the next step reads. */
static void autotuning(void)
{
    struct problem p = new_problem(HOIST_F64, N, false);
    int error = ELPA_OK;
    elpa_t handle = set_up(&p);
    elpa_autotune_t state =
        elpa_autotune_setup(handle, ELPA_AUTOTUNE_FAST, ELPA_AUTOTUNE_DOMAIN_REAL, &error);
    double *const q = scratch(ENTRIES, sizeof(value));
    for (bool tuning = true; tuning;) {
        tuning = elpa_autotune_step(handle, state, &error);
        if (!tuning)
            elpa_autotune_set_best(handle, state, &error);
        elpa_eigenvectors(handle, (double *)scatter(p.type, p.a), p.values, q, &error);
        CHECK(error == ELPA_OK);
    }
    check_projection(&p, p.a, gather(p.type, q), N, p.values);
}

int main(int argc, char **argv)
{
    static const struct plain_test tests[] = {TEST(doubles),
                                              TEST(singles),
                                              TEST(one_problem),
                                              TEST(indefinite),
                                              TEST(special_setting),
                                              TEST(autotuning),
                                              {0}};
    int rank;
    char *rest;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(argc > 1 && elpa_init(20211125) == ELPA_OK);
    shape[0] = (int)strtol(argv[1], &rest, 10);
    shape[1] = (int)strtol(rest + 1, NULL, 10);
    own[0] = rank % shape[0];
    own[1] = rank / shape[0];
    Cblacs_get(0, 0, &blacs_context);
    Cblacs_gridinit(&blacs_context, "Column", shape[0], shape[1]);
    run_plain_tests((const struct suite[]){{"elpa", tests}, {0}},
                    read_selection(argc - 2, argv + 2));
    MPI_Finalize();
    return 0;
}
