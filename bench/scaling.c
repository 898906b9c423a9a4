/* Counts the messages, bytes and collectives of the busiest owner, on the host back end.
 *
 * Usage: bench_scaling multigrid SIDE OWNERS...
 *        bench_scaling lu|eigen ORDER BLOCK OWNERS...
 * Multigrid has SIDE^3 rows on each owner. The dense matrices keep their order, and lie on the
 * owners already. Each count of owners runs on the job's first ranks. */
#include "boxes.h"
#include "problems.h"
#include "require.h"

#include <string.h>

#define USAGE "usage: bench_scaling multigrid SIDE OWNERS..., or lu|eigen ORDER BLOCK OWNERS..."

struct job {
    const char *name;
    int64_t size, block;
    int owners, rank;
};

static void print_traffic(const struct job *job, const char *phase, struct traffic t)
{
    if (job->rank == 0)
        printf("%6d %-8s %6lld %9lld %11lld %12lld %12lld\n", job->owners, phase,
               (long long)t.peers, (long long)t.messages, (long long)t.bytes,
               (long long)t.collectives, (long long)t.collective_bytes);
}

static void run_multigrid(MPI_Comm comm, void *user)
{
    const struct job *job = user;
    struct boxes boxes = {.side = job->size};
    MPI_Dims_create(job->owners, 3, boxes.grid);
    const struct multigrid_cost cost = count_multigrid(comm, boxes, "preconditioner=amg");
    print_traffic(job, "context", cost.context);
    print_traffic(job, "import", cost.import);
    print_traffic(job, "set-up", cost.setup);
    print_traffic(job, "solve", cost.solve);
    if (job->rank > 0)
        return;
    printf("%6d %lld iterations, %lld device bytes; rows/owners by level:", job->owners,
           (long long)cost.iterations, (long long)cost.device_bytes);
    for (int level = 0; level < cost.info.levels; level++)
        printf(" %lld/%d", (long long)cost.info.rows[level], cost.info.owners[level]);
    printf("\n");
}

/* The eigensolver reads only the lower triangle, so one matrix serves both routines. */
static void fill_randomly(hoist_dense *a, int64_t n, int rank)
{
    const int64_t entries = rank == 0 ? n * n : 0;
    double *whole = calloc((size_t)entries + 1, sizeof *whole);
    require(whole != NULL, "no memory for the matrix");
    for (int64_t i = 0; i < entries; i++)
        whole[i] = problem_rhs(i);
    check(hoist_dense_set(a, (hoist_range){0, 0, n, n}, 0, HOIST_HOST, whole, n));
    free(whole);
}

static void run_dense(MPI_Comm comm, void *user)
{
    const struct job *job = user;
    const hoist_dense_shape shape = {sizeof shape, job->size, .columns = job->size};
    hoist_context *context;
    hoist_dense *a, *z;
    char options[128];
    snprintf(options, sizeof options, COUNTING_OPTIONS " eigensolver=two-stage block=%lld",
             (long long)job->block);
    check(hoist_context_create(comm, options, &context));
    check(hoist_dense_create(context, HOIST_F64, &shape, &a));
    check(hoist_dense_create(context, HOIST_F64, &shape, &z));
    fill_randomly(a, job->size, job->rank);
    void *pivots_or_values = calloc((size_t)job->size, 8);
    require(pivots_or_values != NULL, "no memory for the results");

    int64_t info = 0;
    hoist_eigen_result result = {.size = sizeof result};
    traffic_reset();
    check(strcmp(job->name, "lu") == 0 ? hoist_lu(a, pivots_or_values, &info)
                                       : hoist_eigh(a, NULL, NULL, pivots_or_values, z, &result));
    print_traffic(job, job->name, traffic_most(comm));
    require(info == 0, "the matrix is singular");
    free(pivots_or_values);
    hoist_dense_destroy(z);
    hoist_dense_destroy(a);
    hoist_context_destroy(context);
}

static int read_number(const char *text, int most)
{
    char *end;
    const long number = strtol(text, &end, 10);
    if (*end || number < 1 || number > most) {
        char message[128];
        snprintf(message, sizeof message, "\"%.32s\" is no number from 1 to %d", text, most);
        require(false, message);
    }
    return (int)number;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc > 3, USAGE);
    struct job job = {.name = argv[1]};
    const bool dense = strcmp(job.name, "lu") == 0 || strcmp(job.name, "eigen") == 0;
    require(dense ? argc > 4 : strcmp(job.name, "multigrid") == 0, USAGE);
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    job.size = read_number(argv[2], dense ? 1 << 16 : 1 << 10);
    job.block = dense ? read_number(argv[3], 8192) : 0;
    if (job.rank == 0)
        printf("owners phase     peers  messages       bytes  collectives  their bytes\n");
    for (int i = dense ? 4 : 3; i < argc; i++) {
        job.owners = read_number(argv[i], ranks);
        on_first_ranks(job.owners, dense ? run_dense : run_multigrid, &job);
        fflush(stdout);
    }
    MPI_Finalize();
    return 0;
}
