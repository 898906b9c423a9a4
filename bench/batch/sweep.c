/* The sweep: routines, types and orders beside the vendor's fastest routine. Each of the three is a
 * list with commas, or `all`, and without any triple everything is swept. Each point gives a line
 *
 *   routine type order hoist_seconds vendor_seconds vendor_name speed-up count residual
 *
 * with - for a baseline that did not run. Least squares has half as many columns as its order.
 * Solves have one right-hand side, or 16 if their name says so. */
#include "bench.h"

static const struct routine {
    const char *name;
    enum task task;
    int sides; /* -1 for as many as the order */
    hoist_batch_kind kind;
    int megabytes; /* of A, for about a millisecond */
    int fewest_members;
} routines[] = {{"batch_lu", LU_FACTORS, 0, HOIST_STRIDED, 256, 256},
                {"batch_cholesky", CHOLESKY_FACTORS, 0, HOIST_STRIDED, 256, 256},
                {"batch_lu_solve", LU_SOLVES, 1, HOIST_STRIDED, 256, 256},
                {"batch_cholesky_solve", CHOLESKY_SOLVES, 1, HOIST_STRIDED, 256, 256},
                {"batch_lu_solve_16", LU_SOLVES, 16, HOIST_STRIDED, 64, 256},
                {"batch_qr", QR_FACTORS, 0, HOIST_STRIDED, 32, 128},
                {"batch_least_squares", FITS, 1, HOIST_STRIDED, 32, 128},
                {"batch_eigen", EIGENPAIRS, 0, HOIST_STRIDED, 64, 128},
                {"batch_product", PRODUCTS, -1, HOIST_STRIDED, 128, 64},
                {"batch_product_pointers", PRODUCTS, -1, HOIST_POINTERS, 128, 64}};
enum { ROUTINES = sizeof routines / sizeof *routines, MOST_MEMBERS = 1 << 20 };

static const char *const type_names[SCALAR_TYPES] = {"single", "double", "complex-single",
                                                     "complex-double"};
static const char all_orders[] = "2,3,5,8,16,32,64,128,256,512";

static bool run_point(const struct settings *const settings, const struct routine *const routine,
                      const hoist_type type, const int64_t m)
{
    const int64_t n = routine->task == FITS ? ceil_div(m, 2) : m,
                  sides = routine->sides < 0 ? n : routine->sides;
    const int64_t fitting =
        ((int64_t)routine->megabytes << 20) / (m * larger(n, sides) * scalar_bytes(type));
    const int64_t count = ceil_div(larger(routine->fewest_members, smaller(fitting, MOST_MEMBERS)),
                                   settings->divisor);
    const struct row row = {routine->name, routine->task, type, count, m, n, sides};
    struct batches b = batches_create(settings, row, routine->kind);
    const struct score hoist = time_hoist("hoist", &b), vendor = time_best_vendor(&b);
    batches_destroy(&b);
    const bool accurate = is_accurate(hoist, vendor);
    printf("%s %s %lld %.4g ", row.name, type_names[type], (long long)m, hoist.seconds);
    if (vendor.seconds > 0)
        printf("%.4g %.*s %.2fx", vendor.seconds, (int)strcspn(vendor.name, " "), vendor.name,
               vendor.seconds / hoist.seconds);
    else
        printf("- - -");
    printf(" %lld %.2g%s\n", (long long)count, worse(hoist.residual, hoist.orthogonality),
           accurate ? "" : " FAILED");
    fflush(stdout);
    return accurate;
}

/* Copies the list's next item, and moves past it. Returns false at the end. */
static bool next_item(const char **const list, char *const item, const size_t room)
{
    const size_t length = strcspn(*list, ",");
    if (length == 0)
        return false;
    snprintf(item, room, "%.*s", (int)length, *list);
    *list += length + ((*list)[length] == ',');
    return true;
}

/* One bit for each name that the list has. */
static unsigned chosen(const char *list, const char *const *const names, const int count)
{
    unsigned set = 0;
    for (char item[64]; next_item(&list, item, sizeof item);) {
        int i = 0;
        while (i < count && strcmp(item, names[i]) != 0)
            i++;
        if (i == count && strcmp(item, "all") != 0) {
            fprintf(stderr, "bench_batch: '%s' is not among: all", item);
            for (i = 0; i < count; i++)
                fprintf(stderr, " %s", names[i]);
            fputc('\n', stderr);
            exit(2);
        }
        set |= i < count ? 1U << i : ~0U;
    }
    return set;
}

static bool run_triple(const struct settings *const settings, const char *const routine_list,
                       const char *const type_list, const char *const order_list)
{
    const char *names[ROUTINES];
    for (int i = 0; i < ROUTINES; i++)
        names[i] = routines[i].name;
    const unsigned routine_set = chosen(routine_list, names, ROUTINES),
                   type_set = chosen(type_list, type_names, SCALAR_TYPES);
    bool accurate = true;
    for (int i = 0; i < ROUTINES * SCALAR_TYPES; i++) {
        const int routine = i / SCALAR_TYPES, type = i % SCALAR_TYPES;
        const char *orders = strcmp(order_list, "all") == 0 ? all_orders : order_list;
        for (char item[32]; (routine_set >> routine & type_set >> type & 1) &&
                            next_item(&orders, item, sizeof item);)
            accurate &= run_point(settings, &routines[routine], (hoist_type)type,
                                  number_within(item, 1, 4096));
    }
    return accurate;
}

bool run_sweep(const struct settings *const settings, const int count, char *const *const lists)
{
    demand(count % 3 == 0, "the sweep takes triples of routines, types and orders");
    bool accurate = count > 0 || run_triple(settings, "all", "all", "all");
    for (int i = 0; i < count; i += 3)
        accurate &= run_triple(settings, lists[i], lists[i + 1], lists[i + 2]);
    return accurate;
}
