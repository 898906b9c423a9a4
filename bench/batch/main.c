/* Times batched routines on device data, beside the vendor's on a GPU, and checks a sample of the
 * results. It exits with 1 if Hoist's accuracy is not within the limits.
 *
 * Usage: bench_batch [-r REPEATS] [-d DIVISOR] [-o OPTIONS] [ROW...]
 *        bench_batch [-r REPEATS] [-d DIVISOR] [-o OPTIONS] sweep [ROUTINES TYPES ORDERS]...
 * Each contender runs once to warm up, and the median of the repeats is shown; with 0 repeats, or
 * if it is very long, that first run is. The divisor shrinks every count. Without rows, all are
 * run. sweep.c describes the second form. */
#include "bench.h"

#include <unistd.h>

static const struct row rows[] = {{"eig3", EIGENPAIRS, HOIST_F64, 10000, 3, 3, 0},
                                  {"eig5", EIGENPAIRS, HOIST_F64, 10000, 5, 5, 0},
                                  {"eig3_million", EIGENPAIRS, HOIST_F64, 1000000, 3, 3, 0},
                                  {"eig5_million", EIGENPAIRS, HOIST_F64, 1000000, 5, 5, 0},
                                  {"pencil3", PENCILS, HOIST_F64, 10000, 3, 3, 0},
                                  {"pencil5", PENCILS, HOIST_F64, 10000, 5, 5, 0},
                                  {"pencil3_million", PENCILS, HOIST_F64, 1000000, 3, 3, 0},
                                  {"pencil5_million", PENCILS, HOIST_F64, 1000000, 5, 5, 0},
                                  {"eig60", EIGENPAIRS, HOIST_F64, 4000, 60, 60, 0},
                                  {"eig128", EIGENPAIRS, HOIST_F64, 4000, 128, 128, 0},
                                  {"eig128_complex", EIGENPAIRS, HOIST_C64, 4000, 128, 128, 0},
                                  {"fits_single", FITS, HOIST_F32, 10000, 200, 100, 1},
                                  {"fits_double", FITS, HOIST_F64, 10000, 200, 100, 1},
                                  {"mixed_single", MIXED_FITS, HOIST_F32, 10000, 200, 100, 1},
                                  {"mixed_double", MIXED_FITS, HOIST_F64, 10000, 200, 100, 1},
                                  {"qr600", QR_FACTORS, HOIST_F64, 60, 600, 600, 0},
                                  {"threads", THREAD_QUEUES, HOIST_F64, 20000, 100, 100, 0}};
enum { ROWS = sizeof rows / sizeof *rows, LARGEST_INTERLEAVED = 8 };

/* Times Hoist if there is a name, and otherwise the vendor. */
static struct score time_row(const char *const name, const struct settings *const settings,
                             const struct row row, const hoist_batch_kind kind)
{
    if (!name && !settings->on_gpu)
        return (struct score){0};
    struct batches b = batches_create(settings, row, kind);
    const struct score score = name ? time_hoist(name, &b) : time_best_vendor(&b);
    batches_destroy(&b);
    return score;
}

/* No vendor solves pencils, so their baseline is the standard problem in the same layout. */
static bool run_batch_row(const struct settings *const settings, const struct row row)
{
    static const char *const names[] = {"hoist, strided", "hoist, pointers", "hoist, interleaved"};
    const hoist_batch_kind kinds[] = {row.task == MIXED_FITS ? HOIST_POINTERS : HOIST_STRIDED,
                                      HOIST_INTERLEAVED};
    struct row standard = row;
    standard.task = EIGENPAIRS;
    struct score baseline = {0};
    if (row.task != PENCILS)
        baseline = time_row(NULL, settings, row, HOIST_STRIDED);
    bool accurate = true;
    for (int i = 0; i < (row.n <= LARGEST_INTERLEAVED ? 2 : 1); i++) {
        if (row.task == PENCILS)
            baseline = time_row("hoist, standard", settings, standard, kinds[i]);
        accurate &= print_verdict(time_row(names[kinds[i]], settings, row, kinds[i]), baseline);
    }
    return accurate;
}

static bool run_row(const struct settings *const settings, struct row row)
{
    static const char *const types[] = {"single", "double", "complex single", "complex double"};
    row.count = ceil_div(row.count, settings->divisor);
    printf("%s: %lld of %s%lld x %lld, %s\n", row.name, (long long)row.count,
           row.task == MIXED_FITS ? "up to " : "", (long long)row.m, (long long)row.n,
           types[row.type]);
    return row.task == THREAD_QUEUES ? run_thread_row(settings, row) : run_batch_row(settings, row);
}

static _Noreturn void usage(void)
{
    fprintf(stderr, "usage: bench_batch [-r REPEATS] [-d DIVISOR] [-o OPTIONS] [ROW...]\n"
                    "   or: the same options, and sweep [ROUTINES TYPES ORDERS]...\nrows:");
    for (int i = 0; i < ROWS; i++)
        fprintf(stderr, " %s", rows[i].name);
    fputc('\n', stderr);
    exit(2);
}

static const struct row *row_named(const char *const name)
{
    for (int i = 0; i < ROWS; i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    usage();
}

static struct settings read_settings(const int argc, char **const argv)
{
    struct settings settings = {.repeats = 7, .divisor = 1};
    for (int flag; (flag = getopt(argc, argv, "r:d:o:")) != -1;) {
        if (flag == 'r')
            settings.repeats = (int)number_within(optarg, 0, MOST_REPEATS);
        else if (flag == 'd')
            settings.divisor = number_within(optarg, 1, INT32_MAX);
        else if (flag == 'o')
            settings.options = optarg;
        else
            usage();
    }
    settings.brief = optind < argc && strcmp(argv[optind], "sweep") == 0;
    for (int i = optind; !settings.brief && i < argc; i++)
        row_named(argv[i]);
    return settings;
}

int main(int argc, char **argv)
{
    struct settings settings = read_settings(argc, argv);
    hoist_queue *queue;
    succeed(hoist_queue_create(0, settings.options, &queue));
    const hoist_queue_state state = state_of(queue);
    succeed(hoist_queue_destroy(queue));
    settings.on_gpu = strcmp(state.backend, "cuda") == 0;
    const char *const comment = settings.brief ? "# " : "";
    printf("%s%s, median of %d\n", comment, state.device_name, (int)larger(settings.repeats, 1));
#ifdef HOIST_HAVE_CUDA
    if (settings.on_gpu) {
        fputs(comment, stdout);
        print_vendor_versions();
    }
#endif
    if (settings.brief)
        return !run_sweep(&settings, argc - optind - 1, argv + optind + 1);
    bool accurate = true;
    for (int i = 0; optind == argc && i < ROWS; i++)
        accurate &= run_row(&settings, rows[i]);
    for (int i = optind; i < argc; i++)
        accurate &= run_row(&settings, *row_named(argv[i]));
    return !accurate;
}
