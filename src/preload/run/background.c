/* Steps are kept apart from forks and exits by atomic flags and short sleeps, since a signal
 * handler may fork or exit too. Those waits are bounded, because a step may need the loader's lock,
 * which a library's constructor holds. */
#include "background.h"

#include "../preload.h"
#include "../symbols.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_WAIT_MILLISECONDS = 10000 };

static void (*work)(void);
static pthread_t thread;
static pid_t process; /* a forked child does not have the thread */
static atomic_bool running, in_step, exiting;
static atomic_int forks;
static char **first_environment;
static char *(*next_getenv)(const char *name);
static pid_t (*next_fork)(void);
static void (*next_exit)(int status);

/* The hook behind C++'s thread_local destructors, which run before any other exit handler. */
int __cxa_thread_atexit_impl(void (*)(void *), void *,
                             void *); // NOLINT(*-reserved-identifier,cert-*)

/* Another library's constructor may call these functions before this one has run. */
__attribute__((constructor(101))) static void find_next(void)
{
    next_getenv = (char *(*)(const char *))as_function(dlsym(RTLD_NEXT, "getenv"));
    next_fork = (pid_t(*)(void))as_function(dlsym(RTLD_NEXT, "fork"));
    next_exit = (void (*)(int))as_function(dlsym(RTLD_NEXT, "exit"));
}

static bool is_background(void)
{
    return running && pthread_equal(thread, pthread_self());
}

void background_sleep(int milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

static void await_step(void)
{
    if (!in_step || getpid() != process || is_background())
        return;
    const int error = errno;
    for (int waited = 0; in_step && waited < LONGEST_WAIT_MILLISECONDS; waited++)
        background_sleep(1);
    errno = error;
}

/* A child of vfork shares these flags. */
static void stop(void)
{
    if (getpid() == process)
        exiting = true;
    await_step();
}

static void stop_with_main_thread(void *unused)
{
    (void)unused;
    stop();
}

bool background_begin_step(void)
{
    for (;; background_sleep(1)) {
        in_step = true;
        if (forks == 0 && !exiting)
            return true;
        in_step = false;
        if (exiting)
            return false;
    }
}

void background_end_step(void)
{
    in_step = false;
}

/* An exit handler would run too late, after those of the library that a step is starting. A return
 * from main does not come here, but ends the main thread first. */
PRELOAD_API void exit(int status)
{
    stop();
    if (!next_exit)
        find_next();
    next_exit(status);
    abort();
}

/* Not pthread_atfork: before glibc 2.36 its handlers hold a lock that a step may need. */
PRELOAD_API pid_t fork(void)
{
    if (!next_fork)
        find_next();
    forks++;
    await_step();
    const pid_t child = next_fork();
    forks--;
    if (child == 0)
        running = false;
    return child;
}

/* MPI_Init calls setenv, which may free the array that another thread is searching. */
PRELOAD_API char *getenv(const char *name)
{
    const bool frozen = is_background();
    if (next_getenv && !frozen)
        return next_getenv(name);
    const size_t length = strlen(name);
    for (char **entry = frozen ? first_environment : environ; entry && *entry; entry++)
        if (length > 0 && strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

PRELOAD_API char *secure_getenv(const char *name)
{
    return getauxval(AT_SECURE) ? NULL : getenv(name);
}

static bool prepare(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    first_environment = calloc(count + 1, sizeof *first_environment);
    for (size_t i = 0; first_environment && i < count; i++)
        first_environment[i] = environ[i];
    process = getpid();
    return first_environment && __cxa_thread_atexit_impl(stop_with_main_thread, NULL, &thread) == 0;
}

/* A rank is often bound to one core, which is the program's. */
static void *run(void *unused)
{
    cpu_set_t any;
    memset(&any, 0xff, sizeof any);
    sched_setaffinity(0, sizeof any, &any);
    thread = pthread_self();
    running = true;
    work();
    running = false;
    return unused;
}

void background_start(void (*function)(void))
{
    pthread_t handle;
    sigset_t all, own;
    if (!prepare())
        return;
    work = function;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    if (pthread_create(&handle, NULL, run, NULL) == 0)
        pthread_detach(handle);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}
