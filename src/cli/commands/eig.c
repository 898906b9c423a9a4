/* `hoist eig`: checks the command line and the files' headers, and starts the solve. */
#include "commands/command.h"
#include "eig/eigenproblem.h"
#include "eig/range.h"
#include "files/dense_output.h"
#include "files/output_file.h"

/* Whether standard output is open, and the results would harm neither the inputs nor each other. */
static bool check_outputs(const struct arguments *arguments, struct failure *failure)
{
    return output_file_check(NULL, failure) &&
           output_file_check_vectors("--vectors", arguments->vectors, arguments->files,
                                     arguments->file_count, failure);
}

static bool parse(struct eigenproblem *problem, int argc, char **argv, struct failure *failure)
{
    struct arguments *const arguments = &problem->arguments;
    if (!arguments_parse(arguments, "OiIv", argc, argv, failure) ||
        !eigen_range_parse(&problem->request, arguments, failure))
        return false;
    if (arguments->file_count < 1 || arguments->file_count > 2)
        return FAIL(failure, "eig takes one or two files, not %d; see hoist eig --help",
                    arguments->file_count);
    return problem->rank != 0 || check_outputs(arguments, failure);
}

static bool prepare(struct eigenproblem *problem, struct failure *failure)
{
    const struct arguments *const arguments = &problem->arguments;
    const char *const b_path = arguments->file_count == 2 ? arguments->files[1] : NULL;
    return (!arguments->vectors ||
            dense_output_check(problem->comm, arguments->vectors, failure)) &&
           pencil_open(&problem->pencil, problem->comm, arguments->files[0], b_path, failure) &&
           eigen_range_check(&problem->request, arguments, problem->pencil.order, failure) &&
           succeeded(hoist_context_create(problem->comm, arguments->options, &problem->context),
                     NULL, failure);
}

static enum exit_status eig(int argc, char **argv, struct failure *failure)
{
    struct eigenproblem problem = {.comm = MPI_COMM_WORLD,
                                   .result = {.size = sizeof problem.result}};
    enum exit_status status = STATUS_ERROR;
    MPI_Comm_rank(problem.comm, &problem.rank);
    if (agree(problem.comm, parse(&problem, argc, argv, failure), failure) &&
        prepare(&problem, failure))
        status = solve_eigenproblem(&problem, failure);
    pencil_free(&problem.pencil);
    hoist_context_destroy(problem.context);
    return status;
}

const struct command eig_command = {
    .name = "eig",
    .arguments = "A.mtx [B.mtx] [--index I:J | --interval LO:HI] [--vectors Z.mtx]",
    .summary = "Solve A x = lambda B x, given as Matrix Market or .npy files",
    .details = "It runs alone or under mpirun. A and B are real symmetric or complex Hermitian,\n"
               "and B, by default the identity, is positive definite. The eigenvalues go to\n"
               "standard output, ascending, one a line, and a report goes to standard error.\n"
               "A few pairs of large coordinate files are found without making them dense. With\n"
               "--index or --interval, a coordinate file's B may also be singular.\n\n"
               "  --index I:J                Only the Ith to the Jth lowest, counting from 1\n"
               "  --interval LO:HI           Only those with LO <= lambda <= HI, as in -inf:0.5\n"
               "  --vectors Z.mtx            Write their eigenvectors there, one in each column;\n"
               "                             as .npy if the name ends so\n"
               "  --options \"NAME=VALUE...\"  Any of those that `hoist options` lists\n\n"
               "The exit status is 0 if solved, 1 if B is not positive definite or an eigenvalue\n"
               "overflows or cannot be made accurate, and 2 after an error.\n",
    .collective = true,
    .run = eig};
