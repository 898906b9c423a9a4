/* LAPACK calls from threads, from forked children, around MPI, and beside other processes. */
#include "problems.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *solve_several(void *order)
{
    for (int i = 0; i < 5; i++)
        solve_and_check(*(const int *)order);
    return NULL;
}

static void threads(void)
{
    int orders[] = {31, 32, 33, 34};
    pthread_t running[COUNT(orders)];
    for (int i = 0; i < COUNT(orders); i++)
        CHECK(pthread_create(&running[i], NULL, solve_several, &orders[i]) == 0);
    for (int i = 0; i < COUNT(orders); i++)
        pthread_join(running[i], NULL);
}

static void await_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void solve_in_child(int n)
{
    const pid_t child = fork();
    if (child == 0) {
        solve_and_check(n);
        exit(0);
    }
    await_success(child);
}

static void forks(void)
{
    solve_and_check(5);
    solve_in_child(20);
    solve_and_check(21);
    solve_in_child(22);
    solve_and_check(23);
}

static void around_mpi(void)
{
    int started;
    solve_and_check(20);
    MPI_Initialized(&started);
    CHECK(!started);
    MPI_Init(NULL, NULL);
    solve_and_check(21);
    MPI_Finalize();
    solve_and_check(22);
}

/* A call whose B is zero counts toward opening the GPU like any other, and soon ends. */
static void earn_the_opening(void)
{
    enum { LARGE = 2200 };
    double *const zeros = scratch((int64_t)LARGE * LARGE, sizeof *zeros);
    double w[LARGE], work[3 * LARGE];
    int info, iwork;
    dsygvd_(&(int){1}, "N", "L", &(int){LARGE}, zeros, &(int){LARGE}, zeros, &(int){LARGE}, w, work,
            &(int){COUNT(work)}, &iwork, &(int){1}, &info, 1, 1);
    CHECK(info == LARGE + 1);
}

/* Only the first rank has opened its GPU, and all must get the same vectors. */
static void replicated(void)
{
    MPI_Init(NULL, NULL);
    struct problem p = new_problem(500), first = copy_of(&p);
    if (is_first_rank())
        earn_the_opening();
    call_sygvd(dsygvd_, "L", &p);
    memcpy(first.a, p.a, p.bytes);
    MPI_Bcast(first.a, (int)p.bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(p.info == 0 && memcmp(first.a, p.a, p.bytes) == 0);
    free_problem(&p);
    free_problem(&first);
    MPI_Finalize();
}

/* Somewhere among these orders an LU begins to pay for one caller. */
static void *solve_growing(void *unused)
{
    for (int n = 200; n < 1300; n += n / 4)
        solve_and_check(n);
    return unused;
}

static void unpooled(void)
{
    solve_growing(NULL);
}

static void pooled(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, solve_growing, NULL) == 0);
    pthread_join(thread, NULL);
}

/* Stands for a process in the middle of a large call, on whichever card. */
static void hold_every_turn(void)
{
    char name[48];
    snprintf(name, sizeof name, "/dev/shm/hoist-%lu.lock", (unsigned long)geteuid());
    const int file = open(name, O_RDWR);
    CHECK(file >= 0 && fcntl(file, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0);
}

static void turns(void)
{
    enum { LARGE = 100, SMALL = 10 };
    enum { STARTING, HOLDING, SMALL_CALL_DONE, RELEASING };
    _Atomic int *const stage =
        mmap(NULL, sizeof *stage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    solve_and_check(LARGE);
    pid_t holder = fork();
    if (holder == 0) {
        hold_every_turn();
        for (*stage = HOLDING; *stage == HOLDING;)
            usleep(1000);
        usleep(200000);
        *stage = RELEASING;
        _exit(0);
    }
    while (*stage != HOLDING)
        usleep(1000);
    solve_and_check(SMALL);
    *stage = SMALL_CALL_DONE;
    solve_and_check(LARGE);
    CHECK(*stage == RELEASING);
    await_success(holder);

    if ((holder = fork()) == 0) {
        hold_every_turn();
        _exit(raise(SIGSTOP));
    }
    CHECK(waitpid(holder, NULL, WUNTRACED) == holder);
    solve_and_check(LARGE);
    kill(holder, SIGCONT);
    await_success(holder);
}

/* Each of five processes makes a call while those before it still run. */
static void crowd(void)
{
    enum { PROCESSES = 5 };
    pid_t children[PROCESSES];
    for (int i = 0; i < PROCESSES; i++) {
        if ((children[i] = fork()) == 0) {
            solve_and_check(20 + i);
            _exit(raise(SIGSTOP));
        }
        CHECK(waitpid(children[i], NULL, WUNTRACED) == children[i]);
    }
    for (int i = 0; i < PROCESSES; i++) {
        kill(children[i], SIGCONT);
        await_success(children[i]);
    }
    solve_and_check(30);
}

const struct plain_test process_tests[] = {TEST(threads),    TEST(forks),    TEST(around_mpi),
                                           TEST(replicated), TEST(unpooled), TEST(pooled),
                                           TEST(turns),      TEST(crowd),    {0}};
