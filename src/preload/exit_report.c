/* Prints a line at exit if Hoist served no call.
 *
 * Every process that the program starts inherits this library, and each keeps its own record. A
 * process reports only if it has seen a call, or if it is the one that `hoist run` executed and has
 * started no other, which might have done the work. Of a job's ranks only the first reports. */
#include "preload.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_NAMES = 16, NAME_SIZE = 128 };

static atomic_bool has_served, covers_all_ranks;
static pid_t loading_process; /* a forked child inherits the record, but has another pid */

static struct {
    atomic_flag busy;
    char names[MOST_NAMES][NAME_SIZE];
    int count;
    bool overflowed;
} seen = {.busy = ATOMIC_FLAG_INIT};

static void remember(const char *what)
{
    for (int i = 0; i < seen.count; i++) {
        if (strncmp(seen.names[i], what, NAME_SIZE - 1) == 0)
            return;
    }
    if (seen.count < MOST_NAMES)
        snprintf(seen.names[seen.count++], NAME_SIZE, "%s", what);
    else
        seen.overflowed = true;
}

/* A name is dropped rather than waited for, so that no thread or fork can block here. */
void hoist_run_note(int served, const char *what)
{
    if (served) {
        has_served = true;
    } else if (what && !has_served && !atomic_flag_test_and_set(&seen.busy)) {
        remember(what);
        atomic_flag_clear(&seen.busy);
    }
}

bool hoist_run_has_served(void)
{
    return has_served;
}

void hoist_run_speak_for_all(void)
{
    covers_all_ranks = true;
}

/* MPI has ended by now. Slurm's variable comes last, as mpirun inherits it from a batch script. */
static const char *launcher_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                        "SLURM_PROCID"};
    const char *rank = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names && !rank; i++)
        rank = getenv(names[i]);
    return rank;
}

static bool has_had_children(void)
{
    struct rusage ended;
    siginfo_t child;
    return getrusage(RUSAGE_CHILDREN, &ended) != 0 || ended.ru_minflt > 0 || ended.ru_maxrss > 0 ||
           ended.ru_utime.tv_usec > 0 || ended.ru_stime.tv_usec > 0 ||
           waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool is_the_whole_run(void)
{
    const char *const first = getenv(RUN_PROCESS_VARIABLE);
    return first && strtol(first, NULL, 10) == getpid() && !has_had_children();
}

__attribute__((constructor)) static void record_process(void)
{
    loading_process = getpid();
}

__attribute__((destructor)) static void report_at_exit(void)
{
    const char *const rank = launcher_rank();
    if (has_served || getpid() != loading_process || (rank && strcmp(rank, "0") != 0) ||
        !(seen.count > 0 || covers_all_ranks || is_the_whole_run()))
        return;
    char list[MOST_NAMES * (NAME_SIZE + 2)] =
        "no KSP solve, and none of the ScaLAPACK routines that it can serve";
    size_t used = 0;
    for (int i = 0; i < seen.count; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i > 0 ? ", " : "",
                                 seen.names[i]);
    fprintf(stderr, "hoist: Hoist served no call of %s%s. It saw %s%s. See hoist run --help.\n",
            program_invocation_short_name, rank && !covers_all_ranks ? " on rank 0" : "", list,
            seen.overflowed ? " and more" : "");
}
