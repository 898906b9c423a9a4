/* Loading the service brings libhoist and its MPI library into the process, so it is put off until
 * a large call comes, unless offload_min must be read.
 *
 * The ranks of a job often solve the same eigenproblem side by side, and count on getting the same
 * vectors. Hoist's differ from LAPACK's in their signs. So there a call with vectors must earn the
 * opening of the GPU together with earlier calls of its own shape, whatever else its rank has done.
 */
#include "session.h"

#include "../../launcher/launcher.h"
#include "../../preload/services.h"
#include "../../preload/symbols.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The GPU's latency alone exceeds the time of a smaller call, unless that is very tall. */
enum { LEAST_ORDER = 32 };
enum { LEAST_WITH_PETSC = 1024 };

/* The calls of one shape that would have paid on an open GPU. */
struct account {
    double flops, bytes, forgone;
    struct account *next;
};

static struct {
    pthread_once_t started, loaded;
    struct terms terms;
    struct settings settings;
    const struct service *service;
    char problem[TEXT_BYTES]; /* why the service cannot be used, or empty */
    /* The site with its GPU closed; as it would be with a fast one open; and as it is once open. */
    struct offload_site closed, assumed, opened;
    _Atomic(const struct offload_site *) steady; /* one of the last two */
    _Atomic pid_t user;                          /* the process that opens the GPU */
    pid_t loader;                                /* the one that was not forked */
    int (*count_team)(void);                     /* omp_get_num_threads, or NULL */
    atomic_bool exiting;
    pthread_mutex_t lock; /* guards the rest */
    const char *refusal;  /* why the GPU did not open */
    double forgone;
    struct account *accounts;
} session = {.started = PTHREAD_ONCE_INIT,
             .loaded = PTHREAD_ONCE_INIT,
             .settings.offload_min = OFFLOAD_AUTO,
             .lock = PTHREAD_MUTEX_INITIALIZER};

static void load(void)
{
    const struct service *const service =
        load_service("lapack.so", SERVICE_SYMBOL, session.problem, TEXT_BYTES);
    const char *const problem = service ? service->read_settings(&session.settings) : NULL;
    if (problem)
        snprintf(session.problem, TEXT_BYTES, "%s", problem);
    if (service && !problem)
        session.service = service;
}

/* Once on each node. */
static void warn_if_unavailable(void)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!session.service && read_launcher().rank == 0 && !atomic_flag_test_and_set(&has_warned))
        fprintf(stderr, "hoist: all LAPACK calls are passed on: %s\n", session.problem);
}

static bool options_mention(const char *name)
{
    const char *const options = getenv("HOIST_OPTIONS");
    return options && strcasestr(options, name);
}

/* In a PETSc program a low offload_min is meant for --take, and not for the many small calls that
 * PETSc and SLEPc make. */
static int64_t read_offload_min(void)
{
    if (!options_mention("offload_min"))
        return OFFLOAD_AUTO;
    pthread_once(&session.loaded, load);
    const int64_t given = session.settings.offload_min;
    if (given < LEAST_WITH_PETSC && open_loaded("libpetsc", 0))
        return OFFLOAD_AUTO;
    warn_if_unavailable();
    return given;
}

static void start(void)
{
    const int64_t offload_min = read_offload_min();
    const bool reports = getenv(RUN_REPORT_VARIABLE) != NULL;
    const int64_t least = offload_min == OFFLOAD_AUTO ? LEAST_ORDER : offload_min;
    session.terms = (struct terms){offload_min, reports ? 0 : least, reports};
    session.closed = session.assumed = offload_site(1, offload_min);
    offload_open(&session.assumed, 1, session.closed.card);
    session.steady = &session.assumed;
    session.count_team = (int (*)(void))find_global("omp_get_num_threads");
}

const struct terms *session_terms(void)
{
    pthread_once(&session.started, start);
    return &session.terms;
}

bool session_logs(void)
{
    if (!options_mention("log"))
        return false;
    pthread_once(&session.loaded, load);
    return session.settings.log;
}

static int count_cores(void)
{
    cpu_set_t allowed;
    const int64_t share = sysconf(_SC_NPROCESSORS_ONLN) / session.closed.node_ranks;
    const bool known = sched_getaffinity(session.loader, sizeof allowed, &allowed) == 0;
    return (int)larger(known ? smaller(CPU_COUNT(&allowed), share) : share, 1);
}

/* How many may be making such a call at once, each on a core of its own, while the GPU would take
 * them in turn. Outside OpenMP, any thread but the first and any forked child is taken to be one of
 * a pool that fills the cores. Counting the calls in flight would leave the choice to chance. */
static int count_callers(void)
{
    const int team = session.count_team ? session.count_team() : 1;
    return team > 1 || syscall(SYS_gettid) == session.loader ? team : count_cores();
}

const char *session_refusal(const struct offload_cost *cost)
{
    struct offload_site site = *session.steady;
    if (site.offload_min == OFFLOAD_AUTO && cost->order < LEAST_ORDER)
        return "faster on the CPU";
    const char *const reason = offload_decide(&site, cost);
    const int callers = reason ? 1 : count_callers();
    if (callers == 1)
        return reason;
    site.threads = 1;
    site.node_ranks *= callers;
    return offload_decide(&site, cost);
}

/* NULL if there is no memory. */
static double *forgone_by_shape(const struct offload_cost *cost)
{
    struct account *account = session.accounts;
    while (account && (account->flops != cost->flops || account->bytes != cost->bytes))
        account = account->next;
    if (!account && (account = malloc(sizeof *account))) {
        *account = (struct account){cost->flops, cost->bytes, 0, session.accounts};
        session.accounts = account;
    }
    return account ? &account->forgone : NULL;
}

/* Returns why the call has not yet earned the opening of the GPU, or NULL. */
static const char *weigh(const struct invocation *call, const struct offload_cost *cost)
{
    const bool by_shape = session.closed.node_ranks > 1 && gives_vectors(call);
    if (session.terms.offload_min != OFFLOAD_AUTO ||
        (!by_shape && session.steady == &session.opened))
        return NULL;
    double *const forgone = by_shape ? forgone_by_shape(cost) : &session.forgone;
    if (!forgone)
        return "out of host memory";
    struct offload_site site = session.closed;
    site.forgone = *forgone;
    const char *const reason = offload_decide(&site, cost);
    *forgone = site.forgone;
    return reason;
}

/* Exit handlers that run after this one may find CUDA shut down. */
static void note_exit(void)
{
    session.exiting = true;
}

static const char *open_gpu(void)
{
    int device;
    pthread_once(&session.loaded, load);
    warn_if_unavailable();
    if (!session.service)
        return "Hoist is not available";
    const char *refusal = lack_of_headroom();
    if (refusal || (refusal = session.service->open(&device)))
        return refusal;
    atexit(note_exit);
    session.opened = session.closed;
    offload_open(&session.opened, 1, offload_read_card(device));
    session.steady = &session.opened;
    return NULL;
}

void decline(struct service_reply *reply, const char *reason)
{
    reply->outcome = DECLINED;
    *stpncpy(reply->text, reason, strnlen(reason, TEXT_BYTES - 1)) = '\0';
}

/* CUDA does not work in the child of a process that has used it. */
static bool claim_gpu(void)
{
    pid_t user = 0;
    return atomic_compare_exchange_strong(&session.user, &user, getpid()) || user == getpid();
}

static const char *prepare(const struct invocation *call, const struct offload_cost *cost)
{
    const char *const reason = session.refusal ? session.refusal : weigh(call, cost);
    if (reason)
        return reason;
    if (!claim_gpu())
        return "this process was forked after its parent had opened the GPU";
    if (session.exiting)
        return "the process is exiting";
    if (session.steady != &session.opened)
        session.refusal = open_gpu();
    return session.refusal ? session.refusal : session_refusal(cost);
}

/* The thread that held the lock is not in the child. */
static void unlock_in_child(void)
{
    session.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    session.loader = getpid();
    pthread_atfork(NULL, NULL, unlock_in_child);
}

void session_offer(const struct invocation *call, const struct offload_cost *cost,
                   struct service_reply *reply)
{
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&session.lock);
    const char *const reason = prepare(call, cost);
    if (reason)
        decline(reply, reason);
    else
        session.service->serve(call, reply);
    pthread_mutex_unlock(&session.lock);
    pthread_setcancelstate(cancellation, NULL);
}
