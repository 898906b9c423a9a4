/* The relative residual of a dense solve, with a floor for its own rounding error.
 *
 * A factorization of a numerically singular matrix seldom meets an exact zero. It gives a huge x
 * whose product with A is mostly rounding, which may even cancel b by chance. So a residual counts
 * as no smaller than that rounding, about eps |D x| for the diagonal D of A's column norms.
 *
 * Squares are summed as long doubles, whose range holds the square of any double. */
#include "solve/accuracy.h"

#include <float.h>
#include <math.h>

enum { COLUMNS_AT_ONCE = 1024 };

/* Numbers of either type. */
static const double zero[2] = {0, 0}, one[2] = {1, 0}, minus_one[2] = {-1, 0};

struct scratch {
    struct dense_rows norms;     /* of A's columns, divided among the ranks like the rows of X */
    long double a_norm;          /* Frobenius */
    struct slab_matrix residual; /* each column over the norm of its b */
    struct slab_matrix gradient; /* A^H times that, if A is tall */
};

static bool is_tall(const struct dense_system *system)
{
    return system->a.rows.split.total > system->a.rows.columns;
}

/* This rank's share of a column's squares, each row weighted if there are `weights`. */
static long double own_squares(const struct dense_rows *rows, int64_t column, const double *weights)
{
    const double *const values = dense_rows_column(rows, column);
    long double sum = 0;
    for (int64_t i = 0; i < rows->split.count * rows->parts; i++) {
        const long double value = (long double)values[i] * (weights ? weights[i / rows->parts] : 1);
        sum += value * value;
    }
    return sum;
}

static long double column_norm(const struct dense_rows *rows, int64_t column, const double *weights,
                               MPI_Comm comm)
{
    long double sum = own_squares(rows, column, weights);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM, comm);
    return sqrtl(sum);
}

static void find_norms(const struct dense_rows *a, MPI_Comm comm, struct scratch *scratch)
{
    const struct row_split own = scratch->norms.split;
    long double total = 0;
    for (int64_t first = 0; first < a->columns; first += COLUMNS_AT_ONCE) {
        const int64_t left = a->columns - first;
        const int count = left < COLUMNS_AT_ONCE ? (int)left : COLUMNS_AT_ONCE;
        long double squares[COLUMNS_AT_ONCE] = {0};
        for (int j = 0; j < count; j++)
            squares[j] = own_squares(a, first + j, NULL);
        MPI_Allreduce(MPI_IN_PLACE, squares, count, MPI_LONG_DOUBLE, MPI_SUM, comm);
        for (int j = 0; j < count; j++) {
            const int64_t place = first + j - own.first;
            total += squares[j];
            if (place >= 0 && place < own.count)
                scratch->norms.values[place] = (double)fminl(sqrtl(squares[j]), DBL_MAX);
        }
    }
    scratch->a_norm = sqrtl(total);
}

/* 0 / 0 is 0, and NaN becomes infinity. */
static double ratio(long double part, long double whole)
{
    const double quotient = part == 0 ? 0 : (double)(part / whole);
    return isnan(quotient) ? INFINITY : quotient;
}

/* Dividing by |b| keeps the product with A^H in range. */
static bool find_residual(const struct dense_system *system, MPI_Comm comm,
                          const struct slab_matrix *residual, struct failure *failure)
{
    const struct dense_rows *const b = &system->b.rows;
    if (!succeeded(hoist_dense_multiply(HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, minus_one,
                                        system->a.matrix, system->x.matrix, zero, residual->matrix),
                   NULL, failure))
        return false;
    for (int64_t column = 0; column < b->columns; column++) {
        const long double norm = column_norm(b, column, NULL, comm);
        const double *const given = dense_rows_column(b, column);
        double *const values = dense_rows_column(&residual->rows, column);
        for (int64_t i = 0; i < b->split.count * b->parts; i++)
            values[i] = ratio(given[i] + values[i], norm);
    }
    return true;
}

static bool fill_scratch(const struct problem *problem, const struct dense_system *system,
                         struct scratch *scratch, struct failure *failure)
{
    const struct matrix_input *const input = &problem->files.a;
    const int64_t columns = problem->files.columns;
    if (!matrix_input_allocated(
            input, dense_rows_create(&scratch->norms, system->x.rows.split, 1, 1), failure) ||
        !slab_matrix_create(&scratch->residual, problem_slab_config(problem), input->header.rows,
                            columns, failure) ||
        !find_residual(system, input->comm, &scratch->residual, failure))
        return false;
    find_norms(&system->a.rows, input->comm, scratch);
    if (!is_tall(system))
        return true;
    return slab_matrix_create(&scratch->gradient, problem_slab_config(problem),
                              input->header.columns, columns, failure) &&
           succeeded(hoist_dense_multiply(HOIST_CONJUGATE_TRANSPOSE, HOIST_NO_TRANSPOSE, one,
                                          system->a.matrix, scratch->residual.matrix, zero,
                                          scratch->gradient.matrix),
                     NULL, failure);
}

static struct accuracy measure_column(const struct dense_system *system,
                                      const struct scratch *scratch, int64_t column, MPI_Comm comm)
{
    const long double b_norm = column_norm(&system->b.rows, column, NULL, comm);
    const long double terms = column_norm(&system->x.rows, column, scratch->norms.values, comm);
    struct accuracy accuracy = {
        .column = column,
        .residual = ratio(column_norm(&scratch->residual.rows, column, NULL, comm), 1)};
    if (is_tall(system))
        accuracy.optimality =
            ratio(column_norm(&scratch->gradient.rows, column, NULL, comm), scratch->a_norm);
    accuracy.error = fmax(is_tall(system) ? accuracy.optimality : accuracy.residual,
                          ratio(DBL_EPSILON * terms, b_norm));
    return accuracy;
}

bool measure_accuracy(const struct problem *problem, const struct dense_system *system,
                      struct accuracy *worst, struct failure *failure)
{
    struct scratch scratch = {0};
    const bool ok = fill_scratch(problem, system, &scratch, failure);
    *worst = (struct accuracy){0};
    for (int64_t column = 0; ok && column < problem->files.columns; column++) {
        const struct accuracy accuracy =
            measure_column(system, &scratch, column, problem->files.a.comm);
        if (column == 0 || accuracy.error > worst->error)
            *worst = accuracy;
    }
    dense_rows_free(&scratch.norms);
    slab_matrix_free(&scratch.residual);
    slab_matrix_free(&scratch.gradient);
    return ok;
}
