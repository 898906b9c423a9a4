/* `hoist eig`: from the command line to the eigenvalues and the file of vectors. */
#include "eigen_range.h"
#include "files/dense_output.h"
#include "files/output_file.h"
#include "pencil.h"
#include "progress_bar.h"
#include "report.h"

#include <math.h>

struct job {
    MPI_Comm comm;
    int rank;
    struct arguments arguments;
    hoist_eigen_request request;
    hoist_context *context;
    struct pencil pencil;
    hoist_eigen_result result;
    hoist_eigen_accuracy accuracy;
    double read_seconds, solve_seconds, write_seconds;
};

/* Whether standard output is open, and the results would harm neither the inputs nor each other. */
static bool check_outputs(const struct arguments *arguments, struct failure *failure)
{
    const char *const vectors = arguments->vectors;
    if (!output_file_check(NULL, failure))
        return false;
    if (!vectors)
        return true;
    if (!arguments_spare_inputs(arguments, "--vectors", vectors, failure))
        return false;
    if (output_file_is_standard(vectors) && !output_file_is(vectors, "/dev/null"))
        return FAIL(failure, "--vectors %s is standard output, where the eigenvalues go", vectors);
    return true;
}

static bool parse(struct job *job, int argc, char **argv, struct failure *failure)
{
    struct arguments *const arguments = &job->arguments;
    if (!arguments_parse(arguments, "OiIv", argc, argv, failure) ||
        !eigen_range_parse(&job->request, arguments, failure))
        return false;
    if (arguments->file_count < 1 || arguments->file_count > 2)
        return FAIL(failure, "eig takes one or two files, not %d; see hoist eig --help",
                    arguments->file_count);
    return job->rank != 0 || check_outputs(arguments, failure);
}

static bool prepare(struct job *job, struct failure *failure)
{
    const struct arguments *const arguments = &job->arguments;
    const char *const b_path = arguments->file_count == 2 ? arguments->files[1] : NULL;
    return (!arguments->vectors || dense_output_check(job->comm, arguments->vectors, failure)) &&
           pencil_open(&job->pencil, job->comm, arguments->files[0], b_path, failure) &&
           eigen_range_check(&job->request, arguments, job->pencil.order, failure) &&
           succeeded(hoist_context_create(job->comm, arguments->options, &job->context), NULL,
                     failure);
}

static bool solve_with_bar(struct job *job, struct failure *failure)
{
    const struct pencil *const pencil = &job->pencil;
    struct progress_bar bar = {0};
    if (job->rank == 0)
        progress_bar_start(&bar, job->context, "eig");
    job->accuracy = (hoist_eigen_accuracy){.size = sizeof job->accuracy, .doubts = pencil->doubts};
    const hoist_status status =
        hoist_eigh_accurate(pencil->a.matrix, pencil->b.matrix, &job->request, pencil->values,
                            pencil->z.matrix, &job->result, &job->accuracy);
    progress_bar_stop(&bar);
    return succeeded(status, NULL, failure);
}

static bool check_solved(const struct job *job, struct failure *failure)
{
    const hoist_eigen_result *const result = &job->result;
    if (result->info != 0)
        return FAIL(failure,
                    "%s: B is not positive definite (its leading minor of order %" PRId64
                    " is not)",
                    job->pencil.b_file.path, result->info);
    for (int64_t i = 0; i < result->count; i++) {
        if (job->pencil.doubts[i] > 0)
            return FAIL(failure,
                        "%s: rounding in much larger entries, such as a stiff spring's, leaves "
                        "an eigenvalue of about %.3g uncertain by %.1e; soften or eliminate them",
                        job->pencil.a_file.path, job->pencil.values[i], job->pencil.doubts[i]);
        if (!isfinite(job->pencil.values[i]))
            return FAIL(failure,
                        "%s: eigenvalue %" PRId64 " is past the range of a double; scale A down",
                        job->pencil.a_file.path, result->first + i + 1);
    }
    return true;
}

/* An interval may have filled only the first of Z's columns. */
static bool write_vectors(const struct job *job, struct failure *failure)
{
    const struct pencil *const pencil = &job->pencil;
    const struct dense_rows found = {.split = pencil->a.rows.split,
                                     .columns = job->result.count,
                                     .parts = pencil->parts,
                                     .values = pencil->z.rows.values};
    return dense_output_write(&found, false, job->comm, job->arguments.vectors, failure);
}

/* Not collective. */
static bool print_values(const struct job *job, struct failure *failure)
{
    struct output_file output;
    if (!output_file_open(&output, NULL, failure))
        return false;
    for (int64_t i = 0; i < job->result.count; i++)
        fprintf(output.file, "%.17g\n", job->pencil.values[i]);
    return output_file_close(&output, failure);
}

static void print_report(const struct job *job)
{
    const hoist_eigen_result *const result = &job->result;
    report_device(job->context, job->pencil.a_file.ranks);
    fprintf(stderr, "method:            %s\n", result->two_stage ? "two-stage" : "vendor");
    if (job->accuracy.shifts > 0)
        fprintf(stderr, "inversions:        %d, as the largest eigenvalues swamp the wanted ones\n",
                job->accuracy.shifts);
    fprintf(stderr, "eigenvalues:       %" PRId64 " of %" PRId64, result->count, job->pencil.order);
    if (result->count > 0)
        fprintf(stderr, ", index %" PRId64 ":%" PRId64, result->first + 1,
                result->first + result->count);
    fprintf(stderr, "\ntime:              %.3f s reading, %.3f s solving", job->read_seconds,
            job->solve_seconds);
    if (job->arguments.vectors)
        fprintf(stderr, ", %.3f s writing", job->write_seconds);
    fputc('\n', stderr);
}

/* The eigenvalues come last: none is printed unless the file of vectors is complete, and a launcher
 * that forwards both streams would put a later report among them. */
static enum exit_status run(struct job *job, struct failure *failure)
{
    const int64_t vectors =
        job->arguments.vectors ? eigen_range_most(&job->request, job->pencil.order) : 0;
    double mark = MPI_Wtime();
    if (!pencil_read(&job->pencil, job->context, vectors, failure))
        return STATUS_ERROR;
    job->read_seconds = lap(&mark);
    if (!solve_with_bar(job, failure))
        return STATUS_ERROR;
    job->solve_seconds = lap(&mark);
    if (!check_solved(job, failure))
        return STATUS_NOT_SOLVED;
    if (job->arguments.vectors && !write_vectors(job, failure))
        return STATUS_ERROR;
    job->write_seconds = lap(&mark);
    if (job->rank == 0)
        print_report(job);
    const bool printed = agree(job->comm, job->rank != 0 || print_values(job, failure), failure);
    return printed ? STATUS_OK : STATUS_ERROR;
}

static enum exit_status eig(int argc, char **argv, struct failure *failure)
{
    struct job job = {.comm = MPI_COMM_WORLD, .result = {.size = sizeof job.result}};
    enum exit_status status = STATUS_ERROR;
    MPI_Comm_rank(job.comm, &job.rank);
    if (agree(job.comm, parse(&job, argc, argv, failure), failure) && prepare(&job, failure))
        status = run(&job, failure);
    pencil_free(&job.pencil);
    hoist_context_destroy(job.context);
    return status;
}

const struct command eig_command = {
    .name = "eig",
    .arguments = "A.mtx [B.mtx] [--index I:J | --interval LO:HI] [--vectors Z.mtx]",
    .summary = "Solve A x = lambda B x, given as Matrix Market or .npy files",
    .details = "It runs alone or under mpirun. A and B are real symmetric or complex Hermitian,\n"
               "and B, by default the identity, is positive definite. The eigenvalues go to\n"
               "standard output, ascending, one a line, and a report goes to standard error.\n\n"
               "  --index I:J                Only the Ith to the Jth lowest, counting from 1\n"
               "  --interval LO:HI           Only those with LO <= lambda <= HI, as in -inf:0.5\n"
               "  --vectors Z.mtx            Write their eigenvectors there, one in each column;\n"
               "                             as .npy if the name ends so\n"
               "  --options \"NAME=VALUE...\"  Any of those that `hoist options` lists\n\n"
               "The exit status is 0 if solved, 1 if B is not positive definite or an eigenvalue\n"
               "overflows or cannot be made accurate, and 2 after an error.\n",
    .collective = true,
    .run = eig};
