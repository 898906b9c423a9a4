/* A model of a call's time on the program's cores and on the GPU:
 *
 *   cores:  flops / (cores x rate x efficiency) + order x step x log2(ranks)
 *   GPU:    (latency + flops / (peak x efficiency) + order x step + bytes / link) x sharers
 *
 * The cores' steps are the messages for each column. The constants were fitted to an H100 beside 16
 * cores, and then moved in the cores' favour, so that a call that is served gains on most machines.
 *
 * Opening the GPU is a ski-rental problem. Calls are passed on until what they would have saved,
 * with the present one, reaches its price. So a short program never pays it, and a long one loses
 * at most as much again. */
#include "offload.h"

#include "../launcher/launcher.h"
#include "driver.h"
#include "symbols.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Shares of the peak rate, seconds for each column, and seconds for any served call. */
static const struct {
    double core_efficiency, core_step, card_efficiency, card_step, latency;
} kinds[] = {[PRODUCT_WORK] = {1, 0, 0.7, 0, 2.5e-3},
             [FACTORIZATION_WORK] = {0.45, 2e-6, 0.6, 4e-6, 1.2e-3},
             [SPECTRUM_WORK] = {0.22, 7e-6, 0.4, 8e-6, 2e-3}};

static const double core_rate = 55e9;  /* of DGEMM */
static const double rank_link = 5e9;   /* one rank's copies to or from the GPU */
static const double card_link = 20e9;  /* a whole team's */
static const double opening = 0.5;     /* the driver, a context, and the first use of libraries */
static const double least_gain = 1.25; /* a margin for the model's error */
static const double large_flops = 5e8; /* about an LU of order 900 */
static const struct offload_card fast_card = {50000, 50000, 1};

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

static double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Rounded down, which does without libm. */
static int square_root(int number)
{
    int root = 1;
    while (root < number / (root + 1))
        root++;
    return root;
}

/* The cores that this process has to itself, or fewer if its BLAS has been told so. */
static int count_threads(int node_ranks)
{
    static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                                            "BLIS_NUM_THREADS", "OMP_NUM_THREADS"};
    double threads = (double)sysconf(_SC_NPROCESSORS_ONLN) / node_ranks;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        threads = lesser(threads, CPU_COUNT(&allowed));
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *const value = getenv(variables[i]);
        const long given = value ? strtol(value, NULL, 10) : 0;
        if (given > 0)
            return (int)greater(1, lesser(threads, (double)given));
    }
    return (int)greater(1, threads);
}

struct offload_site offload_site(int ranks, int64_t offload_min)
{
    const int node_ranks = (int)greater(1, read_launcher().size);
    return (struct offload_site){.offload_min = offload_min,
                                 .ranks = ranks,
                                 .threads = count_threads(node_ranks),
                                 .node_ranks = node_ranks,
                                 .card = fast_card};
}

/* A threaded tridiagonal reduction is bound by memory, and gains little from more threads. */
static double time_on_cores(const struct offload_site *site, const struct offload_cost *cost)
{
    const int threads = cost->kind == SPECTRUM_WORK ? square_root(site->threads) : site->threads;
    const double rate = core_rate * (cost->single ? 2 : 1) * kinds[cost->kind].core_efficiency;
    const int hops = 31 - __builtin_clz((unsigned)site->ranks);
    return cost->flops / (rate * site->ranks * threads) +
           (double)cost->order * kinds[cost->kind].core_step * hops;
}

/* The node's other ranks are taken to be in sites like this one, which take turns on the cards. */
static double count_sharers(const struct offload_site *site)
{
    return greater(1, (double)site->node_ranks / site->ranks / site->card.visible);
}

/* Until the GPU is open, each node is taken to have one. */
static double time_on_gpu(const struct offload_site *site, const struct offload_cost *cost)
{
    const double nodes = greater(1, (double)site->ranks / site->node_ranks);
    const double cards =
        site->owners > 0 ? lesser(site->owners, nodes * site->card.visible) : nodes;
    const double peak = 1e9 * (cost->single ? site->card.single_rate : site->card.double_rate);
    const double link = lesser(site->ranks * rank_link, cards * card_link);
    return (kinds[cost->kind].latency +
            cost->flops / (cards * peak * kinds[cost->kind].card_efficiency) +
            (double)cost->order * kinds[cost->kind].card_step + cost->bytes / link) *
           count_sharers(site);
}

/* Processes that open one card at once wait for each other during a part of that. */
static double price_of_opening(const struct offload_site *site)
{
    return opening * (1 + (count_sharers(site) - 1) / 4);
}

const char *offload_decide(struct offload_site *site, const struct offload_cost *cost)
{
    if (site->offload_min != OFFLOAD_AUTO)
        return cost->order < site->offload_min ? "below offload_min" : NULL;
    const double on_cores = time_on_cores(site, cost), on_gpu = time_on_gpu(site, cost);
    if (!(on_cores > least_gain * on_gpu))
        return "faster on the CPU";
    if (site->owners > 0)
        return NULL;
    site->forgone += on_cores - on_gpu;
    return site->forgone < price_of_opening(site) ? "too little work yet to open the GPU" : NULL;
}

/* peak = multiprocessors x lanes x 2 x clock. From compute capability 8 on, a card with fast FP64
 * doubles that rate on its tensor cores, until capability 10 takes that back. */
struct offload_card offload_read_card(int device)
{
    struct driver driver;
    int handle, count, kilohertz, major, minor, ratio;
    const int visible = device >= 0 ? driver_start(&driver) : 0;
    if (visible == 0 || driver.get_device(&handle, device) ||
        driver.get_attribute(&count, MULTIPROCESSORS, handle) ||
        driver.get_attribute(&kilohertz, CLOCK_KILOHERTZ, handle) ||
        driver.get_attribute(&major, CAPABILITY_MAJOR, handle) ||
        driver.get_attribute(&minor, CAPABILITY_MINOR, handle) ||
        driver.get_attribute(&ratio, SINGLE_TO_DOUBLE_RATIO, handle) || ratio < 1)
        return fast_card;
    const int lanes = major == 7 || (major == 8 && minor == 0) ? 64 : 128;
    const double single = 2e-6 * count * lanes * kilohertz;
    const int tensor_gain = ratio == 2 && (major == 8 || major == 9) ? 2 : 1;
    return (struct offload_card){(int)greater(1, single),
                                 (int)greater(1, single / ratio * tensor_gain), visible};
}

void offload_open(struct offload_site *site, int owners, struct offload_card card)
{
    site->owners = owners;
    site->card = card;
}

bool offload_is_large(int64_t offload_min, const struct offload_cost *cost)
{
    return offload_min > 0 ? cost->order >= offload_min : cost->flops >= large_flops;
}

static void record_nothing(const struct run_call *call)
{
    (void)call;
}

void offload_record(const struct run_call *call)
{
    typedef void (*recorder)(const struct run_call *);
    static _Atomic(recorder) known;
    recorder record = known;
    if (!record) {
        record = (recorder)find_global(RUN_RECORD_SYMBOL);
        known = record = record ? record : record_nothing;
    }
    record(call);
}

static int *own_depth(void)
{
    static _Thread_local int depth;
    return &depth;
}

int *offload_depth(void)
{
    typedef int *(*counter)(void);
    static _Atomic(counter) known;
    counter count = known;
    if (!count) {
        count = (counter)find_global("hoist_run_depth");
        known = count = count ? count : own_depth;
    }
    return count();
}

double offload_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
