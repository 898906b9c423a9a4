/* Matrices whose structure or spectrum makes reflectors vanish, or eigenvalues deflate. */
#include "problem.h"

enum structure {
    ZERO,
    IDENTITY,
    DIAGONAL,
    ONES,
    RANK_ONE,
    TRIDIAGONAL,
    BANDED,
    BLOCK_DIAGONAL,
    ARROW,
    EXCHANGE,
    GRADED_DOWN,
    GRADED_UP,
    STRUCTURES
};

/* Entry (i, j) of a structure that is cut from a random Hermitian matrix. */
static value structured_entry(enum structure structure, struct whole random, int64_t block,
                              int range, int64_t i, int64_t j)
{
    const int64_t n = random.n, apart = llabs(i - j);
    const value x = AT(random, i, j);
    switch (structure) {
    case IDENTITY:
        return i == j;
    case DIAGONAL:
        return i == j ? round(8 * creal(x)) : 0;
    case ONES:
        return 1;
    case RANK_ONE:
        return i == j ? pow(cabs(random.at[i]), 2) : random.at[i] * conj(random.at[j]);
    case TRIDIAGONAL:
        return apart <= 1 ? x : 0;
    case BANDED:
        return apart <= block ? x : 0;
    case BLOCK_DIAGONAL:
        return i / (block + 3) == j / (block + 3) ? x : 0;
    case ARROW:
        return i == j || larger(i, j) == n - 1 ? x : 0;
    case EXCHANGE:
        return i + j == n - 1;
    case GRADED_DOWN:
        return x * ldexp(1, (int)(-range * (i + j) / (2 * n)));
    case GRADED_UP:
        return x * ldexp(1, (int)(range * (i + j) / (2 * n)) - range);
    default:
        return 0;
    }
}

/* The graded ones run down into the subnormal numbers, so the squares of whole columns underflow.
 */
static struct whole structured(enum structure structure, hoist_type type, int64_t n, int64_t block)
{
    const struct whole random = random_hermitian(n, type), a = whole_zero(n, n);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            AT(a, i, j) = structured_entry(structure, random, block,
                                           scalar_is_single(type) ? 145 : 1070, i, j);
    return rounded(type, a);
}

/* Each structure in every type at a small order, and once at an order with a large merge. */
static void structured_matrices(hoist_context *job)
{
    const int64_t block = job_block(job);
    for (struct path path = {0}; next_path(&path, job);) {
        for (int i = 0; i < STRUCTURES * (SCALAR_TYPES + 1); i++) {
            const int structure = i % STRUCTURES, round = i / STRUCTURES;
            const hoist_type type = (hoist_type)((structure + round) % SCALAR_TYPES);
            const int64_t n = round == SCALAR_TYPES ? 140 : 3 * block + 5;
            describe("method=%d structure=%d type=%d n=%lld", path.method, structure, type,
                     (long long)n);
            struct problem p =
                problem_of(path, type, structured((enum structure)structure, type, n, block));
            if (round == 1)
                draw_subset(&p, HOIST_BY_INDEX);
            p.defeats_vendor = structure == ONES || structure >= GRADED_DOWN;
            p.columns = round == 2 ? NO_VECTORS : p.columns;
            solve(&p);
            free_scratch();
        }
    }
}

/* Wherever the vendor's routine is trusted with a graded matrix, it must be right. */
static void every_depth_of_grading(hoist_context *job)
{
    enum { DEPTHS = 9, ORDER = 45 };
    const struct path path = open_path(job->comm, AUTOMATIC, "block=16");
    for (int i = 0; i < DEPTHS * 3 * SCALAR_TYPES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        const int form = i / SCALAR_TYPES % 3,
                  range = (i / SCALAR_TYPES / 3 + 1) * (scalar_is_single(type) ? 11 : 110);
        const struct whole a = random_hermitian(ORDER, type);
        describe("type=%d form=%d range=%d", type, form, range);
        /* The last form has rank one, so its reduction leaves ever smaller rounding errors. */
        for (int64_t k = 0; form == 2 && k < a.n * a.n; k++)
            a.at[k] = 1;
        for (int64_t k = 0; k < a.n * a.n; k++)
            a.at[k] =
                structured_entry(form ? GRADED_UP : GRADED_DOWN, a, 0, range, k % a.n, k / a.n);
        struct problem p = problem_of(path, type, rounded(type, a));
        solve(&p);
        free_scratch();
    }
    close_path(path);
}

enum spectrum {
    ONE_LARGE,
    ONE_SMALL,
    TWO_POINTS,
    TIGHT_CLUSTERS,
    LOOSE_CLUSTER,
    GEOMETRIC,
    GEOMETRIC_SIGNED,
    SPECTRA
};

static double eigenvalue(enum spectrum spectrum, double eps, int64_t n, int64_t i)
{
    const double share = (double)i / (double)(n - 1);
    switch (spectrum) {
    case ONE_LARGE:
        return i ? eps : 1;
    case ONE_SMALL:
        return i ? 1 : eps;
    case TWO_POINTS:
        return i % 2 ? 1 : -1;
    case TIGHT_CLUSTERS:
        return (double)(i % 5) + 8 * eps * (double)i;
    case LOOSE_CLUSTER:
        return 1 + sqrt(eps) * share;
    default:
        return pow(eps, share) * (spectrum == GEOMETRIC_SIGNED && i % 2 ? -1 : 1);
    }
}

/* All pairs, and then a subset whose ends may cut through a cluster. */
static void solve_all_and_some(struct path path, hoist_type type, struct whole a)
{
    struct problem p = problem_of(path, type, a);
    solve(&p);
    draw_subset(&p, draw(2) ? HOIST_BY_INDEX : HOIST_BY_CHOICE);
    p.columns = draw(3) ? p.columns : NO_VECTORS;
    solve(&p);
    free_scratch();
}

static void clustered_and_graded_spectra(hoist_context *job)
{
    const struct path path = open_path(job->comm, TWO_STAGE, "block=16");
    for (int i = 0; i < 2 * SPECTRA; i++) {
        const hoist_type type =
            i < SPECTRA ? HOIST_F64 : (hoist_type[]){HOIST_F32, HOIST_C64, HOIST_C32}[i % 3];
        const int64_t n = i < SPECTRA ? 270 : 140;
        double *diagonal = scratch(n, sizeof *diagonal);
        describe("spectrum=%d type=%d", i % SPECTRA, type);
        for (int64_t k = 0; k < n; k++)
            diagonal[k] = eigenvalue((enum spectrum)(i % SPECTRA), scalar_epsilon(type), n, k);
        solve_all_and_some(path, type, rotated(path.comm, type, tridiagonal(n, diagonal, NULL)));
    }
    close_path(path);
}

static void glued_wilkinson_matrices(hoist_context *job)
{
    enum { HALF = 10, PIECE = 2 * HALF + 1, ORDER = 13 * PIECE };
    static const struct {
        double glue;
        hoist_type type;
        bool rotate;
    } cases[] = {{1e-14, HOIST_F64, false}, {1e-8, HOIST_F64, false}, {1e-8, HOIST_F64, true},
                 {1e12, HOIST_F64, false},  {1e-4, HOIST_F32, false}, {1e-6, HOIST_C32, true}};
    const struct path path = open_path(job->comm, TWO_STAGE, "block=16");
    for (int i = 0; i < COUNT(cases); i++) {
        const hoist_type type = cases[i].type;
        double diagonal[ORDER], beside[ORDER];
        describe("type=%d glue=%g rotate=%d", type, cases[i].glue, cases[i].rotate);
        for (int k = 0; k < ORDER; k++) {
            diagonal[k] = abs(k % PIECE - HALF);
            beside[k] = (k + 1) % PIECE ? 1 : cases[i].glue;
        }
        const struct whole a = tridiagonal(ORDER, diagonal, beside);
        solve_all_and_some(path, type,
                           cases[i].rotate ? rotated(path.comm, type, a) : rounded(type, a));
    }
    close_path(path);
}

/* The halves of a second difference have equal spectra, and Clement's matrix has a zero diagonal.
 * Both have eigenvalues in closed form. */
static void spectra_in_closed_form(hoist_context *job)
{
    enum { ORDER = 288 };
    const struct path path = open_path(job->comm, TWO_STAGE, "block=16");
    for (int clement = 0; clement < 2; clement++) {
        double diagonal[ORDER], beside[ORDER], spectrum[ORDER];
        describe("clement=%d", clement);
        for (int k = 0; k < ORDER; k++) {
            diagonal[k] = clement ? 0 : 2;
            beside[k] = clement ? sqrt((k + 1) * (ORDER - 1 - k)) : -1;
            spectrum[k] = clement ? 2 * k + 1 - ORDER : 2 - 2 * cos((k + 1) * M_PI / (ORDER + 1));
        }
        struct problem p = problem_of(path, HOIST_F64, tridiagonal(ORDER, diagonal, beside));
        p.spectrum = spectrum;
        solve(&p);
    }
    close_path(path);
}

const struct test spectrum_tests[] = {
    TEST(structured_matrices),          TEST(every_depth_of_grading),
    TEST(clustered_and_graded_spectra), TEST(glued_wilkinson_matrices),
    TEST(spectra_in_closed_form),       {0}};
