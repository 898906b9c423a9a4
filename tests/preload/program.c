/* Usage: program ACTION...
 * Looks like a program that links what LINKS_* says, and interferes with the opening of the GPU.
 *
 *   await:EVENT  waits until the mock driver has logged a line that starts so
 *   settle       waits until no other thread is left
 *   mpi          lets MPI_Initialized say yes
 *   fork         starts a child that exits at once, and waits for it
 *   exec         becomes `true`
 *   exit         exits from another thread
 *   signal       blocks a signal, sends it to the process, and requires that it is still pending
 *   kill         ends by SIGTERM
 *   patch        loads a library whose constructor patches code
 *   setenv       sets many variables */
#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_int mpi_started;

int PMPI_Initialized(int *flag);
int PMPI_Initialized(int *flag)
{
    *flag = mpi_started;
    return 0;
}

int PMPI_Finalized(int *flag);
int PMPI_Finalized(int *flag)
{
    *flag = 0;
    return 0;
}

#ifdef LINKS_SCALAPACK
const char Cblacs_gridinit = 0;
#endif
#ifdef LINKS_PETSC
const char PetscInitialize = 0, Cblacs_gridinit = 0;
#endif
#ifdef CONSTANT
const char constant[] = CONSTANT;
#endif

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static bool is_logged(const char *event)
{
    FILE *const log = fopen("log", "re");
    char line[80];
    bool found = false;
    while (log && !found && fgets(line, sizeof line, log))
        found = strncmp(line, event, strlen(event)) == 0;
    if (log)
        fclose(log);
    return found;
}

static size_t count_threads(void)
{
    glob_t tasks;
    if (glob("/proc/self/task/*", 0, NULL, &tasks) != 0)
        exit(EXIT_FAILURE);
    const size_t count = tasks.gl_pathc;
    globfree(&tasks);
    return count;
}

static void *end_process(void *unused)
{
    (void)unused;
    exit(EXIT_SUCCESS);
}

static bool fork_and_wait(void)
{
    int status;
    const pid_t child = fork();
    if (child == 0)
        exit(EXIT_SUCCESS);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* A thread that had not blocked the signal would have ended the process. */
static bool keeps_signal(void)
{
    sigset_t set, before;
    int received;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, &before);
    return !sigismember(&before, SIGUSR1) && kill(getpid(), SIGUSR1) == 0 &&
           sigwait(&set, &received) == 0;
}

static bool set_variables(void)
{
    char name[16];
    bool set = setenv("LATE", "1", 1) == 0;
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof name, "LATE%d", i);
        set &= setenv(name, "1", 1) == 0 && getenv(name) && secure_getenv(name);
    }
    return set && !getenv("LAT");
}

static bool act(const char *action)
{
    pthread_t thread;
    if (strncmp(action, "await:", strlen("await:")) == 0)
        while (!is_logged(action + strlen("await:")))
            nap();
    else if (strcmp(action, "settle") == 0)
        while (count_threads() > 1)
            nap();
    else if (strcmp(action, "mpi") == 0)
        mpi_started = 1;
    else if (strcmp(action, "fork") == 0)
        return fork_and_wait();
    else if (strcmp(action, "exec") == 0)
        return execlp("true", "true", (char *)NULL) == 0;
    else if (strcmp(action, "exit") == 0)
        return pthread_create(&thread, NULL, end_process, NULL) == 0 && pause() == 0;
    else if (strcmp(action, "signal") == 0)
        return keeps_signal();
    else if (strcmp(action, "kill") == 0)
        return kill(getpid(), SIGTERM) == 0;
    else if (strcmp(action, "patch") == 0)
        return dlopen("libpatcher.so", RTLD_NOW) != NULL;
    else if (strcmp(action, "setenv") == 0)
        return set_variables();
    return true;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!act(argv[i]))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
