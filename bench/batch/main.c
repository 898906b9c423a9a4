/* Times batched routines on device data, beside the vendor's on a GPU, and checks a sample of the
 * results. It exits with 1 if Hoist's accuracy is not within the limits.
 *
 * Usage: bench_batch [-r REPEATS] [-d DIVISOR] [-o OPTIONS] [ROW...]
 * Each contender runs once to warm up, and the median of the repeats is shown; with 0 repeats, that
 * first run is. The divisor shrinks every count. Without rows, all are run. */
#include "bench.h"

#include <unistd.h>

static const struct row rows[] = {{"eig3", EIGENPAIRS, HOIST_F64, 10000, 3, 3},
                                  {"eig5", EIGENPAIRS, HOIST_F64, 10000, 5, 5},
                                  {"eig3_million", EIGENPAIRS, HOIST_F64, 1000000, 3, 3},
                                  {"eig5_million", EIGENPAIRS, HOIST_F64, 1000000, 5, 5},
                                  {"pencil3", PENCILS, HOIST_F64, 10000, 3, 3},
                                  {"pencil5", PENCILS, HOIST_F64, 10000, 5, 5},
                                  {"pencil3_million", PENCILS, HOIST_F64, 1000000, 3, 3},
                                  {"pencil5_million", PENCILS, HOIST_F64, 1000000, 5, 5},
                                  {"eig60", EIGENPAIRS, HOIST_F64, 4000, 60, 60},
                                  {"eig128", EIGENPAIRS, HOIST_F64, 4000, 128, 128},
                                  {"eig128_complex", EIGENPAIRS, HOIST_C64, 4000, 128, 128},
                                  {"fits_single", FITS, HOIST_F32, 10000, 200, 100},
                                  {"fits_double", FITS, HOIST_F64, 10000, 200, 100},
                                  {"mixed_single", MIXED_FITS, HOIST_F32, 10000, 200, 100},
                                  {"mixed_double", MIXED_FITS, HOIST_F64, 10000, 200, 100},
                                  {"qr600", QR_FACTORS, HOIST_F64, 60, 600, 600},
                                  {"threads", THREAD_QUEUES, HOIST_F64, 20000, 100, 100}};
enum { ROWS = sizeof rows / sizeof *rows, LARGEST_INTERLEAVED = 8 };

static void call_hoist(const struct batches *const b, void *const state)
{
    const hoist_batch *const a = &b->operand[0].batch;
    const hoist_batch *const other = b->operands > 1 ? &b->operand[1].batch : NULL;
    (void)state;
    if (b->row.task == QR_FACTORS)
        succeed(hoist_batch_qr(b->queue, a, b->list, b->info));
    else if (b->row.task == FITS || b->row.task == MIXED_FITS)
        succeed(hoist_batch_least_squares(b->queue, a, other, b->info));
    else
        succeed(hoist_batch_eigh(b->queue, HOIST_VALUES_AND_VECTORS, HOIST_LOWER, HOIST_AX_BX, a,
                                 other, b->list, b->info));
}

static struct score time_hoist(const char *const name, const struct settings *const settings,
                               const struct row row, const hoist_batch_kind kind)
{
    struct batches b = batches_create(settings->options, row, kind);
    const struct score score = time_call(name, &b, settings->repeats, call_hoist, NULL);
    batches_destroy(&b);
    print_score(score);
    return score;
}

static struct score time_best_vendor(const struct settings *const settings, const struct row row)
{
    struct score best = {0};
#ifdef HOIST_HAVE_CUDA
    if (settings->on_gpu) {
        struct batches b = batches_create(settings->options, row, HOIST_STRIDED);
        best = time_vendor(&b, settings->repeats);
        batches_destroy(&b);
    }
#else
    (void)settings;
    (void)row;
#endif
    return best;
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
        baseline = time_best_vendor(settings, row);
    bool accurate = true;
    for (int i = 0; i < (row.n <= LARGEST_INTERLEAVED ? 2 : 1); i++) {
        if (row.task == PENCILS)
            baseline = time_hoist("hoist, standard", settings, standard, kinds[i]);
        accurate &= print_verdict(time_hoist(names[kinds[i]], settings, row, kinds[i]), baseline);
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
    fprintf(stderr, "usage: bench_batch [-r REPEATS] [-d DIVISOR] [-o OPTIONS] [ROW...]\nrows:");
    for (int i = 0; i < ROWS; i++)
        fprintf(stderr, " %s", rows[i].name);
    fputc('\n', stderr);
    exit(2);
}

static int64_t number_within(const char *const text, const int64_t least, const int64_t most)
{
    char *end;
    const int64_t number = strtoll(text, &end, 10);
    if (end == text || *end || number < least || number > most)
        usage();
    return number;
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
    for (int i = optind; i < argc; i++)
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
    printf("%s, median of %d\n", state.device_name, (int)larger(settings.repeats, 1));
#ifdef HOIST_HAVE_CUDA
    if (settings.on_gpu)
        print_vendor_versions();
#endif
    bool accurate = true;
    for (int i = 0; optind == argc && i < ROWS; i++)
        accurate &= run_row(&settings, rows[i]);
    for (int i = optind; i < argc; i++)
        accurate &= run_row(&settings, *row_named(argv[i]));
    return !accurate;
}
