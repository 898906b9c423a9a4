/* Times Hoist's public dense calls beside cuSOLVER and cuBLAS, on matrices made on the devices, and
 * checks every result.
 *
 * Usage: bench_sweep [SETTING...] ROUTINES TYPES ORDERS [[SETTING...] ROUTINES TYPES ORDERS]...
 *
 * Each of the three is a list with commas, and the first two may be `all`. The types are single,
 * double, complex-single and complex-double. The routines are
 *
 *   lu, cholesky, qr
 *   lu_solve, cholesky_solve      with one right-hand side
 *   least_squares                 the same, with 2 n rows
 *   qr_apply, triangular_solve    with n right-hand sides
 *   product, rank_update
 *   svd, singular_values, svd_graded    the last with columns that fall through all the digits
 *   eigen, eigenvalues, generalized
 *   eigen_tenth, asymmetry, asymmetry_definite    which have no baseline, and are not in `all`
 *
 * A setting holds until it is given again:
 *
 *   vendor=0|1        whether the baseline runs (1); it needs a GPU, one owner and host=0
 *   host=0|1          whether the matrices lie in the ranks' ordinary memory (0)
 *   options=OPTIONS   of the context
 *   sides=K           right-hand sides, columns of a product, or the rank of an update; 0 for the
 * above repeats=R         the most runs after the first (9)
 *
 * A first run of over a second counts alone. Otherwise the median of the repeats is shown, which
 * end once they have taken 0.1 s. Each point gives a line
 *
 *   routine type order hoist_seconds vendor_seconds vendor_name ...
 *
 * with - for a baseline that did not run. The exit status is 1 if an accuracy ratio is above 30, or
 * above ten times the larger of 0.1 and the vendor's. */
#include "sweep.h"

#include <math.h>
#include <string.h>

enum { MOST_REPEATS = 32, WARM_UP_ORDER = 512, RATIO_LIMIT = 30, MOST_ORDERS = 64 };
static const double long_run = 1, repeating_time = 0.1;

static const char *const type_names[SCALAR_TYPES] = {"single", "double", "complex-single",
                                                     "complex-double"};

struct sweep {
    hoist_context *context;
    const char *options;
    int64_t vendor, host, sides, repeats;
    bool failed;
};

struct timing {
    double seconds; /* negative if the routine did not run */
    hoist_eigen_result stages;
};

struct outcome {
    struct timing timing;
    struct accuracy accuracy;
};

typedef double timer(struct point *p);

static double time_hoist(struct point *p)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    call_hoist(p, p->routine);
    double seconds = MPI_Wtime() - start;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

static int faster_first(const void *a, const void *b)
{
    const double x = ((const struct timing *)a)->seconds, y = ((const struct timing *)b)->seconds;
    return (x > y) - (x < y);
}

static struct outcome measure(struct point p, timer *time, int64_t repeats)
{
    struct timing runs[MOST_REPEATS + 1];
    double spent = 0;
    int count = 0;
    point_open(&p);
    do {
        if (count > 0)
            point_reset(&p);
        runs[count].seconds = time(&p);
        runs[count].stages = p.stages;
        spent += count > 0 ? runs[count].seconds : 0;
    } while (++count <= repeats && runs[0].seconds >= 0 && runs[0].seconds < long_run &&
             spent < repeating_time);
    qsort(runs + 1, (size_t)count - 1, sizeof *runs, faster_first);
    struct outcome outcome = {.timing = runs[count / 2]};
    if (outcome.timing.seconds >= 0)
        outcome.accuracy = measure_accuracy(&p);
    point_close(&p);
    return outcome;
}

/* Returns the baseline's name, or NULL if it does not run. */
static const char *measure_vendor(const struct sweep *s, struct point p, int64_t repeats,
                                  struct outcome *outcome)
{
    *outcome = (struct outcome){.timing.seconds = -1};
#ifdef HOIST_HAVE_CUDA
    const hoist_binding *binding = &s->context->binding;
    if (s->vendor && !s->host && binding->teams == 1 && strcmp(binding->backend, "cuda") == 0 &&
        vendor_name(&p))
        *outcome = measure(p, time_vendor, repeats);
    return outcome->timing.seconds < 0 ? NULL : vendor_name(&p);
#else
    (void)s, (void)p, (void)repeats;
    return NULL;
#endif
}

static bool passes(double ratio, bool compared, double vendors)
{
    return ratio <= RATIO_LIMIT && (!compared || ratio <= 10 * fmax(0.1, vendors));
}

static void print_point(const struct point *p, struct outcome own, const char *name,
                        struct outcome vendors)
{
    const hoist_eigen_result *s = &own.timing.stages;
    printf("%s %s %lld %.4g", routine_name(p->routine), type_names[p->type], (long long)p->n,
           own.timing.seconds);
    if (name)
        printf(" %.4g %s  %.2fx", vendors.timing.seconds, name,
               vendors.timing.seconds / own.timing.seconds);
    else
        printf(" - -");
    printf("  residual %.2g", own.accuracy.residual);
    if (name)
        printf(" (%.2g)", vendors.accuracy.residual);
    if (own.accuracy.orthogonality != 0)
        printf(" orthogonality %.2g", own.accuracy.orthogonality);
    if (name && own.accuracy.orthogonality != 0)
        printf(" (%.2g)", vendors.accuracy.orthogonality);
    if (s->size > 0)
        printf("  %s: pencil %.3g band %.3g chase %.3g tridiagonal %.3g chase_back %.3g "
               "band_back %.3g",
               s->two_stage ? "own" : "vendor's", s->pencil_seconds, s->band_seconds,
               s->chase_seconds, s->tridiagonal_seconds, s->chase_back_seconds,
               s->band_back_seconds);
}

static void run_point(struct sweep *s, struct point p)
{
    struct outcome vendors;
    const char *name = measure_vendor(s, p, s->repeats, &vendors);
    const struct outcome own = measure(p, time_hoist, s->repeats);
    const bool accurate = passes(own.accuracy.residual, name, vendors.accuracy.residual) &&
                          passes(own.accuracy.orthogonality, name, vendors.accuracy.orthogonality);
    s->failed |= !accurate;
    if (s->context->rank == 0) {
        print_point(&p, own, name, vendors);
        puts(accurate ? "" : "  INACCURATE");
        fflush(stdout);
    }
}

/* Loads the libraries and their kernels, so that a first run that counts does not pay for that. */
static void warm_up(const struct sweep *s, struct point p)
{
    struct outcome ignored;
    p.n = smaller(p.n, WARM_UP_ORDER);
    measure_vendor(s, p, 0, &ignored);
    measure(p, time_hoist, 0);
}

static const char *routine_at(int index)
{
    return routine_name((enum routine_id)index);
}

static const char *type_at(int index)
{
    return type_names[index];
}

/* A bit for each name in the list. `all` stands for the first `usual` of the `count` names. */
static unsigned read_names(char *list, const char *(*name_at)(int), int usual, int count)
{
    unsigned chosen = 0;
    for (char *rest, *word = strtok_r(list, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
        int i = 0;
        while (i < count && strcmp(word, name_at(i)) != 0)
            i++;
        require(i < count || strcmp(word, "all") == 0,
                "unknown routine or type; bench/sweep/main.c lists them");
        chosen |= i < count ? 1U << i : (1U << usual) - 1;
    }
    return chosen;
}

static int64_t read_number(const char *word, int64_t least, int64_t most)
{
    char *end;
    const long long value = strtoll(word, &end, 10);
    require(end > word && !*end && value >= least && value <= most,
            "a number is malformed or out of range");
    return value;
}

static void open_context(struct sweep *s)
{
    check(hoist_context_create(MPI_COMM_WORLD, s->options, &s->context));
    if (s->context->rank == 0) {
        printf("# %s", s->context->binding.device_name);
#ifdef HOIST_HAVE_CUDA
        printf(", %s", vendor_versions());
#endif
        printf("%s%s\n", *s->options ? "; " : "", s->options);
    }
}

static void run_lists(struct sweep *s, char **lists)
{
    const unsigned routines = read_names(lists[0], routine_at, EIGEN_TENTH, ROUTINES),
                   types = read_names(lists[1], type_at, SCALAR_TYPES, SCALAR_TYPES);
    int64_t orders[MOST_ORDERS];
    int count = 0;
    for (char *rest, *word = strtok_r(lists[2], ",", &rest); word;
         word = strtok_r(NULL, ",", &rest)) {
        require(count < MOST_ORDERS, "a list has more than 64 orders");
        orders[count++] = read_number(word, 1, 1 << 22);
    }
    if (!s->context)
        open_context(s);
    for (int k = 0; k < ROUTINES * SCALAR_TYPES * count; k++) {
        const int routine = k / count / SCALAR_TYPES, type = k / count % SCALAR_TYPES;
        const struct point p = {s->context,       (enum routine_id)routine,
                                (hoist_type)type, orders[k % count],
                                s->sides,         .memory = s->host ? HOIST_HOST : HOIST_DEVICE};
        if (!(routines >> routine & types >> type & 1))
            continue;
        if (k % count == 0)
            warm_up(s, p);
        run_point(s, p);
    }
}

static void read_setting(struct sweep *s, char *word)
{
    char *value = strchr(word, '=');
    *value++ = '\0';
    if (strcmp(word, "vendor") == 0) {
        s->vendor = read_number(value, 0, 1);
    } else if (strcmp(word, "host") == 0) {
        s->host = read_number(value, 0, 1);
    } else if (strcmp(word, "sides") == 0) {
        s->sides = read_number(value, 0, 1 << 22);
    } else if (strcmp(word, "repeats") == 0) {
        s->repeats = read_number(value, 0, MOST_REPEATS);
    } else {
        require(strcmp(word, "options") == 0,
                "the settings are vendor, host, options, sides and repeats");
        hoist_context_destroy(s->context);
        s->context = NULL;
        s->options = value;
    }
}

int main(int argc, char **argv)
{
    static const char usage[] = "usage: bench_sweep [SETTING...] ROUTINES TYPES ORDERS...";
    struct sweep s = {.options = "", .vendor = 1, .repeats = 9};
    MPI_Init(&argc, &argv);
    require(argc > 3, usage);
    for (int i = 1; i < argc;) {
        if (strchr(argv[i], '=')) {
            read_setting(&s, argv[i++]);
            continue;
        }
        require(i + 3 <= argc, usage);
        run_lists(&s, argv + i);
        i += 3;
    }
    hoist_context_destroy(s.context);
    MPI_Finalize();
    return s.failed;
}
