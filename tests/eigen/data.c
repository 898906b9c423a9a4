/* Public matrices from the folder HOIST_TEST_DATA, against their published eigenvalues. */
#include "problem.h"

#include <glob.h>
#include <unistd.h>

enum { LARGE_ORDER = 1000, PATH_BYTES = 4096 };

/* Ends the job as skipped if the folder is missing. */
static const char *data_path(const char *folder, const char *name)
{
    const char *root = getenv("HOIST_TEST_DATA");
    char *path = scratch(PATH_BYTES, 1);
    snprintf(path, PATH_BYTES, "%s/%s", root ? root : "", folder);
    if (!root || access(path, F_OK) != 0)
        skip("there is no $HOIST_TEST_DATA/%s", folder);
    snprintf(path, PATH_BYTES, "%s/%s/%s", root, folder, name);
    return path;
}

static double next_number(FILE *file)
{
    char word[64], *end;
    CHECK(fscanf(file, "%63s", word) == 1);
    const double number = strtod(word, &end);
    CHECK(*end == '\0');
    return number;
}

struct collected {
    int64_t n;
    double *diagonal, *beside, *spectrum;
};

/* A .dat file has the order, then "i d(i) e(i)" for each row. The .eig or .computed.eig beside it
 * has the order, then the eigenvalues. */
static struct collected read_collected(const char *path)
{
    FILE *matrix = fopen(path, "r"), *values = NULL;
    for (int i = 0; i < 2 && !values; i++) {
        char name[PATH_BYTES];
        snprintf(name, sizeof name, "%.*s%s.eig", (int)(strlen(path) - strlen(".dat")), path,
                 i ? ".computed" : "");
        values = fopen(name, "r");
    }
    CHECK(matrix && values);
    const int64_t n = (int64_t)next_number(matrix);
    double *numbers = scratch(3 * n, sizeof *numbers);
    const struct collected t = {n, numbers, numbers + n, numbers + 2 * n};
    CHECK(next_number(values) == (double)n);
    for (int64_t i = 0; i < n; i++) {
        CHECK(next_number(matrix) == (double)(i + 1));
        t.diagonal[i] = next_number(matrix);
        t.beside[i] = next_number(matrix);
        t.spectrum[i] = next_number(values);
    }
    fclose(matrix);
    fclose(values);
    return t;
}

struct form {
    hoist_type type;
    bool rotate, vectors;
};

/* Solves the collection's large or small matrices in one form. */
static void solve_collection(hoist_context *job, bool large, struct form form)
{
    glob_t files;
    int solved = 0;
    CHECK(glob(data_path("tridiagonal", "*.dat"), 0, NULL, &files) == 0);
    const struct path path =
        open_path(job->comm, TWO_STAGE, "block=%lld", (long long)job->options.block);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        describe("%s type=%d rotate=%d vectors=%d", files.gl_pathv[i], form.type, form.rotate,
                 form.vectors);
        const struct collected t = read_collected(files.gl_pathv[i]);
        if ((t.n > LARGE_ORDER) != large ||
            (scalar_is_single(form.type) && t.spectrum[t.n - 1] > FLT_MAX))
            continue;
        const struct whole a = tridiagonal(t.n, t.diagonal, t.beside);
        struct problem p =
            problem_of(path, form.type, form.rotate ? rotated(path.comm, form.type, a) : a);
        if (large)
            store_all(&p, PLAIN);
        p.spectrum = t.spectrum;
        p.columns = form.vectors ? p.columns : NO_VECTORS;
        solve(&p);
        solved++;
        free_scratch();
    }
    CHECK(solved >= (large ? 3 : 11));
    close_path(path);
    globfree(&files);
}

static void tridiagonal_matrices(hoist_context *job)
{
    solve_collection(job, false, (struct form){HOIST_F64, .vectors = true});
}

static void rotated_matrices(hoist_context *job)
{
    solve_collection(job, false, (struct form){HOIST_F64, true, true});
}

static void tridiagonal_values_alone(hoist_context *job)
{
    solve_collection(job, false, (struct form){HOIST_F64, .vectors = false});
}

static void rotated_single_complex_matrices(hoist_context *job)
{
    solve_collection(job, false, (struct form){HOIST_C32, true, true});
}

static void large_tridiagonal_matrices(hoist_context *job)
{
    solve_collection(job, true, (struct form){HOIST_F64, .vectors = true});
}

static void large_rotated_matrices(hoist_context *job)
{
    solve_collection(job, true, (struct form){HOIST_F64, true, true});
}

/* A Matrix Market file of the kind "coordinate real symmetric". */
static struct whole read_market(const char *folder, const char *name)
{
    FILE *file = fopen(data_path(folder, name), "r");
    CHECK(file);
    char line[1024];
    int next;
    while ((next = getc(file)) == '%')
        CHECK(fgets(line, sizeof line, file));
    ungetc(next, file);
    const int64_t n = (int64_t)next_number(file);
    CHECK(next_number(file) == (double)n);
    const struct whole a = whole_zero(n, n);
    for (int64_t left = (int64_t)next_number(file); left > 0; left--) {
        const int64_t i = (int64_t)next_number(file) - 1;
        const int64_t j = (int64_t)next_number(file) - 1;
        CHECK(j >= 0 && j <= i && i < n);
        AT(a, i, j) = AT(a, j, i) = next_number(file);
    }
    fclose(file);
    return a;
}

/* D^H a D for the diagonal D of these phases. */
static struct whole with_phases(struct whole a, const value *angles)
{
    const struct whole b = whole_zero(a.m, a.n);
    for (int64_t j = 0; j < a.n; j++)
        for (int64_t i = 0; i < a.m; i++)
            AT(b, i, j) = AT(a, i, j) * cexp(I * M_PI * (angles[j] - angles[i]));
    return b;
}

/* ELSI's Hamiltonian and overlap, with 224 electrons in the lowest 112 states. */
static void electronic_band_energy(hoist_context *job)
{
    enum { OCCUPIED = 112 };
    const struct whole h = read_market("electronic", "elsi_H_real.mtx"),
                       s = read_market("electronic", "elsi_S_real.mtx");
    const value *angles = random_vector(h.n, HOIST_F64);
    for (struct path path = {0}; next_path(&path, job);) {
        for (int i = 0; i < 4; i++) {
            const hoist_type type = i / 2 ? HOIST_C64 : HOIST_F64;
            struct problem p = problem_of(path, type, i / 2 ? with_phases(h, angles) : h);
            describe("method=%d type=%d subset=%d", path.method, type, i % 2);
            p.b = i / 2 ? with_phases(s, angles) : s;
            p.condition = 1.3e4;
            p.request.subset = i % 2 ? HOIST_BY_INDEX : HOIST_ALL_PAIRS;
            p.request.count = OCCUPIED + 1;
            const double *values = solve(&p).values;
            double energy = 0;
            for (int k = 0; k < OCCUPIED; k++)
                energy += 2 * values[k];
            AT_MOST(fabs(energy + 2622.88214509316), 1e-9);
            AT_MOST(fabs(values[OCCUPIED] - values[OCCUPIED - 1] - 0.0376171), 1e-7);
        }
    }
}

/* The mass is singular, so it cannot be B. With the stiffness as B, the largest eigenvalues are the
 * inverses of the structure's lowest. */
static void structural_pencil(hoist_context *job)
{
    static const double lowest[] = {3733.75696, 3733.76281, 9089.31103};
    const struct whole stiffness = read_market("matrices", "bcsstk03.mtx"),
                       mass = read_market("matrices", "bcsstm03.mtx");
    const int64_t n = mass.n;
    int64_t massless = 0;
    while (massless < n && AT(mass, massless, massless) != 0)
        massless++;
    for (struct path path = {0}; next_path(&path, job);) {
        describe("method=%d", path.method);
        struct problem p = problem_of(path, HOIST_F64, stiffness);
        p.b = mass;
        struct run r = run_begin(&p);
        OK(run_call(&r));
        CHECK(r.result.info == massless + 1 && r.result.count == 0 && is_unchanged(&r, A));
        run_end(&r);

        p.a = mass;
        p.b = stiffness;
        p.condition = 6.8e6;
        const double *values = solve(&p).values;
        for (int k = 0; k < COUNT(lowest); k++)
            AT_MOST(fabs(1 / values[n - 1 - k] - lowest[k]), 1e-5);
    }
}

const struct test data_tests[] = {TEST(tridiagonal_matrices),
                                  TEST(rotated_matrices),
                                  TEST(electronic_band_energy),
                                  TEST(structural_pencil),
                                  {0}};
const struct test more_data_tests[] = {
    TEST(tridiagonal_values_alone), TEST(rotated_single_complex_matrices), {0}};
const struct test large_data_tests[] = {
    TEST(large_tridiagonal_matrices), TEST(large_rotated_matrices), {0}};
