/* `hoist solve`: from the command line to the method that does the work. */
#include "commands/command.h"
#include "common/libraries.h"
#include "files/dense_output.h"
#include "files/output_file.h"
#include "solve/dense_direct.h"
#include "solve/iterative.h"
#include "solve/sparse_direct.h"

#include <string.h>

/* With a larger share of entries, a sparse factor would fill in completely. */
static const double densest_sparse = 0.2;

static bool parse_method(const char *name, enum method *method, struct failure *failure)
{
    for (*method = METHOD_AUTO; *method < METHOD_COUNT; ++*method) {
        if (!name || strcmp(name, method_names[*method]) == 0)
            return true;
    }
    return FAIL(failure, "--method is auto, iterative, direct, lu, cholesky or qr, not '%s'", name);
}

static bool parse(struct problem *problem, int argc, char **argv, struct failure *failure)
{
    struct arguments *const arguments = &problem->arguments;
    if (!arguments_parse(arguments, "OmoTH", argc, argv, failure))
        return false;
    if (arguments->file_count < 1 || arguments->file_count > 2)
        return FAIL(failure, "solve takes one or two files, not %d; see hoist solve --help",
                    arguments->file_count);
    if (arguments->transpose && arguments->adjoint)
        return FAIL(failure, "give --transpose or --adjoint, not both");
    return parse_method(arguments->method, &problem->method, failure) &&
           output_file_check_distinct("-o", arguments->output, arguments->files,
                                      arguments->file_count, failure);
}

static bool choose_method(struct problem *problem, struct failure *failure)
{
    const struct matrix_header *const a = &problem->files.a.header;
    const bool square = a->rows == a->columns;
    if (problem->method == METHOD_AUTO && !square)
        problem->method = METHOD_QR;
    else if (problem->method == METHOD_AUTO)
        problem->method = a->format == MATRIX_ARRAY ? METHOD_LU : METHOD_ITERATIVE;
    return square || problem->method == METHOD_QR ||
           FAIL(failure,
                "%s: the matrix is %" PRId64 " x %" PRId64
                ", but --method %s needs a square one; use --method qr",
                problem->files.a.place, a->rows, a->columns, method_names[problem->method]);
}

static bool prepare(struct problem *problem, MPI_Comm comm, struct failure *failure)
{
    const struct arguments *const arguments = &problem->arguments;
    const char *const b_path = arguments->file_count == 2 ? arguments->files[1] : NULL;
    const hoist_transpose op = arguments->adjoint     ? HOIST_CONJUGATE_TRANSPOSE
                               : arguments->transpose ? HOIST_TRANSPOSE
                                                      : HOIST_NO_TRANSPOSE;
    return dense_output_check(comm, arguments->output, failure) &&
           system_files_open(&problem->files, comm, arguments->files[0], op, b_path, failure) &&
           choose_method(problem, failure) &&
           succeeded(hoist_context_create(comm, arguments->options, &problem->context), NULL,
                     failure);
}

static bool is_sparse(const struct matrix_header *a)
{
    const double entries = (double)a->stored * (a->symmetry == MATRIX_GENERAL ? 1 : 2);
    return a->format == MATRIX_COORDINATE &&
           entries < densest_sparse * (double)a->rows * (double)a->columns;
}

/* Without a library for it, LU and Cholesky make a sparse matrix dense, and say so. */
static bool factors_sparsely(const struct problem *problem)
{
    const struct matrix_input *const a = &problem->files.a;
    struct failure why;
    if (problem->method == METHOD_DIRECT)
        return true;
    if (problem->method == METHOD_QR || !is_sparse(&a->header))
        return false;
    if (probe_direct_solver(problem->context, a->comm, "direct_solver=auto", &why) !=
        HOIST_ERROR_UNSUPPORTED)
        return true;
    if (a->rank == 0)
        fprintf(stderr, "hoist: factoring the matrix as a dense one: %s\n", why.message);
    return false;
}

static enum exit_status run_method(struct problem *problem, struct failure *failure)
{
    if (problem->method == METHOD_ITERATIVE)
        return solve_iteratively(problem, failure);
    return factors_sparsely(problem) ? solve_sparse_directly(problem, failure)
                                     : solve_dense_directly(problem, failure);
}

static enum exit_status solve(int argc, char **argv, struct failure *failure)
{
    struct problem problem = {0};
    enum exit_status status = STATUS_ERROR;
    if (agree(MPI_COMM_WORLD, parse(&problem, argc, argv, failure), failure) &&
        prepare(&problem, MPI_COMM_WORLD, failure))
        status = run_method(&problem, failure);
    system_files_close(&problem.files);
    hoist_context_destroy(problem.context);
    return status;
}

const struct command solve_command = {
    .name = "solve",
    .arguments = "A.mtx [B.mtx] [--method METHOD] [-o X.mtx] [--options \"NAME=VALUE...\"]",
    .summary = "Solve A X = B, given as Matrix Market or .npy files",
    .details =
        "It runs alone or under mpirun. Without B.mtx, B is A times a vector of ones.\n"
        "X is a Matrix Market array, or .npy if its name ends so. A report goes to\n"
        "standard error.\n\n"
        "  --method auto              qr if A is not square, lu if it is an array file,\n"
        "                             else iterative; the default\n"
        "  --method iterative         A Krylov method, on A as a sparse matrix; it turns to\n"
        "                             a factorization if it gets nowhere\n"
        "  --method direct            A sparse factorization: LU, or LDL if A is Hermitian\n"
        "  --method lu|cholesky       The same if the file is sparse, else a dense one\n"
        "  --method qr                Dense QR, which finds the least-squares or\n"
        "                             minimum-norm solution if A is not square\n"
        "  --transpose                Solve with the transpose of A\n"
        "  --adjoint                  Solve with its conjugate transpose\n"
        "  -o, --output X.mtx         Write X there instead of on standard output\n"
        "  --options \"NAME=VALUE...\"  Any of those that `hoist options` lists\n\n"
        "The exit status is 0 if solved, 1 if no accurate solution was found, and 2 after\n"
        "an error. X is written only if solved.\n",
    .collective = true,
    .run = solve};
