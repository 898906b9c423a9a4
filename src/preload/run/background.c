/* Steps are kept apart from forks, exits and patches by atomic flags and short sleeps, since a
 * signal handler may fork or exit too. All those waits together are bounded. */
#include "background.h"

#include "../preload.h"
#include "../symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_WAIT_MILLISECONDS = 10000, PATCH_MILLISECONDS = 20, LOADER_BYTES = 1 << 20 };

static void (*work)(void);
static pthread_t thread;
static char syscall_file[64];
static pid_t process; /* a forked child does not have the thread */
static atomic_bool running, in_step, exiting, patching;
static atomic_int holds; /* threads that need the next step to wait */
static char **first_environment;
static char *(*next_getenv)(const char *name);
static pid_t (*next_fork)(void);
static void (*next_exit)(int status);
static int (*next_mprotect)(void *address, size_t length, int protection);

/* The hook behind C++'s thread_local destructors, which run before any other exit handler. */
// NOLINTNEXTLINE(*-reserved-identifier,cert-*)
int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);

/* Another library's constructor may call these functions before this one has run. */
__attribute__((constructor(101))) static void find_next(void)
{
    next_getenv = (char *(*)(const char *))as_function(dlsym(RTLD_NEXT, "getenv"));
    next_fork = (pid_t(*)(void))as_function(dlsym(RTLD_NEXT, "fork"));
    next_exit = (void (*)(int))as_function(dlsym(RTLD_NEXT, "exit"));
    next_mprotect = (int (*)(void *, size_t, int))as_function(dlsym(RTLD_NEXT, "mprotect"));
}

static bool is_background(void)
{
    return running && pthread_equal(thread, pthread_self());
}

void background_sleep(int milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

/* A library's constructor holds the loader's lock, which the step may be waiting for. The kernel
 * shows the thread's system call and its first argument, and glibc's mutexes name their owner. */
static bool step_waits_for_this_thread(void)
{
    char text[64] = "", *rest;
    const int file = open(syscall_file, O_RDONLY | O_CLOEXEC);
    const bool known = file >= 0 && read(file, text, sizeof text - 1) > 0;
    if (file >= 0)
        close(file);
    if (!known || strtol(text, &rest, 10) != SYS_futex)
        return false;
    const uintptr_t address = strtoul(rest, NULL, 16);
    const pthread_mutex_t *const lock = (void *)address; // NOLINT(performance-no-int-to-ptr)
    return address - getauxval(AT_BASE) < LOADER_BYTES &&
           lock->__data.__owner == syscall(SYS_gettid);
}

static void await_step(void)
{
    static atomic_int waited;
    if (!in_step || getpid() != process || is_background())
        return;
    const int error = errno;
    for (; in_step && waited < LONGEST_WAIT_MILLISECONDS && !step_waits_for_this_thread(); waited++)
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
        if (holds == 0 && !exiting && !patching)
            return true;
        in_step = false;
        if (exiting)
            return false;
        if (atomic_exchange(&patching, false))
            background_sleep(PATCH_MILLISECONDS);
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
    holds++;
    await_step();
    const pid_t child = next_fork();
    holds--;
    if (child == 0)
        running = false;
    return child;
}

/* Open MPI and UCX make munmap and its like writable to overwrite their first instructions, to
 * which a step might be about to return. An allocator may call this too early for dlsym. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
PRELOAD_API int mprotect(void *address, size_t length, int protection)
{
    if (running && (protection & PROT_WRITE) && (protection & PROT_EXEC) && !is_background()) {
        holds++;
        await_step();
        patching = true;
        holds--;
    }
    return next_mprotect ? next_mprotect(address, length, protection)
                         : (int)syscall(SYS_mprotect, address, length, protection);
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
    snprintf(syscall_file, sizeof syscall_file, "/proc/self/task/%ld/syscall", syscall(SYS_gettid));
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
