#include "watch.h"

#include <pthread.h>
#include <unistd.h>

struct watch watch;
static pthread_t tester;
static _Atomic bool watching;

static bool in_background(void)
{
    return watching && !pthread_equal(pthread_self(), tester);
}

/* MPI's profiling interface sends Hoist's calls here. */
#define WATCH(type, name, parameters, arguments)                                                   \
    type MPI_##name parameters                                                                     \
    {                                                                                              \
        watch.mpi_calls += in_background();                                                        \
        return PMPI_##name arguments;                                                              \
    }

// clang-format off
WATCH(double, Wtime, (void), ())
WATCH(int, Comm_rank, (MPI_Comm c, int *rank), (c, rank))
WATCH(int, Comm_size, (MPI_Comm c, int *size), (c, size))
WATCH(int, Barrier, (MPI_Comm c), (c))
WATCH(int, Ibarrier, (MPI_Comm c, MPI_Request *r), (c, r))
WATCH(int, Iprobe, (int s, int t, MPI_Comm c, int *f, MPI_Status *u), (s, t, c, f, u))
WATCH(int, Waitall, (int n, MPI_Request *r, MPI_Status *u), (n, r, u))
WATCH(int, Bcast, (void *x, int n, MPI_Datatype t, int root, MPI_Comm c), (x, n, t, root, c))
WATCH(int, Allreduce, (const void *x, void *y, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c),
      (x, y, n, t, o, c))
WATCH(int, Exscan, (const void *x, void *y, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c),
      (x, y, n, t, o, c))
WATCH(int, Allgather,
      (const void *x, int m, MPI_Datatype s, void *y, int n, MPI_Datatype t, MPI_Comm c),
      (x, m, s, y, n, t, c))
// clang-format on

static void begin_call(const char *name)
{
    (void)name;
    while (in_background() && watch.closed)
        usleep(200);
}

static void end_call(void)
{
    watch.calls_run += in_background();
}

static const struct gpu_backend *watched(const struct gpu_backend *real)
{
    static struct gpu_backend backend;
    static struct gpu_runtime runtime;
    runtime = *real->runtime;
    runtime.range_push = begin_call;
    runtime.range_pop = end_call;
    backend = *real;
    backend.runtime = &runtime;
    return &backend;
}

hoist_context *open_watched(const hoist_context *job)
{
    hoist_context *context;
    tester = pthread_self();
    watching = true;
    watch.closed = false;
    watch.calls_run = watch.mpi_calls = 0;
    OK(context_create(job->comm, context_options(""), watched, &context));
    return context;
}

void close_watched(hoist_context *context)
{
    CHECK(counters_of(context).device_bytes_used == 0);
    CHECK(watch.mpi_calls == 0 || (context->binding.teams > 1 && can_overlap(context)));
    OK(hoist_context_destroy(context));
}

bool can_overlap(const hoist_context *context)
{
    int level;
    MPI_Query_thread(&level);
    return context->binding.teams == 1 || level == MPI_THREAD_MULTIPLE;
}

bool is_done(hoist_task *task)
{
    int done = -1;
    OK(hoist_task_test(task, &done));
    return done;
}

void await_calls(const hoist_context *context, int count)
{
    while (context->owners && can_overlap(context) && watch.calls_run < count)
        usleep(200);
}

static FILE *heard;
static int real_errors;

void begin_listening(void)
{
    heard = tmpfile();
    real_errors = dup(STDERR_FILENO);
    CHECK(heard && real_errors >= 0 && dup2(fileno(heard), STDERR_FILENO) >= 0);
}

int64_t end_listening(const hoist_context *context, const char *words)
{
    char line[600];
    int64_t count = 0;
    CHECK(dup2(real_errors, STDERR_FILENO) >= 0 && close(real_errors) == 0);
    rewind(heard);
    while (fgets(line, sizeof line, heard))
        count += strstr(line, words) != NULL;
    fclose(heard);
    return sum_over_ranks(context, count);
}
