/* The ScaLAPACK routines that the tests compare with. It ships no header. */
#ifndef HOIST_TESTS_DENSE_SCALAPACK_H
#define HOIST_TESTS_DENSE_SCALAPACK_H

#include <hoist/dense.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridexit(int context);

/* Each matrix comes as its array, first row, first column and descriptor. */
#define MATRIX double *, const int *, const int *, const int *
void pdgetrf_(const int *m, const int *n, MATRIX, int *pivots, int *info);
void pdgetrs_(const char *op, const int *n, const int *count, MATRIX, const int *pivots, MATRIX,
              int *info, size_t);
void pdpotrf_(const char *triangle, const int *n, MATRIX, int *info, size_t);
void pdgeqrf_(const int *m, const int *n, MATRIX, double *tau, double *work, const int *length,
              int *info);
void pdormqr_(const char *side, const char *op, const int *m, const int *n, const int *count,
              MATRIX, const double *tau, MATRIX, double *work, const int *length, int *info, size_t,
              size_t);
#undef MATRIX

struct descriptor {
    int words[9];
};

/* For a layout that starts at the corner of its array. */
static inline struct descriptor describe_layout(const hoist_layout *layout, int grid)
{
    return (struct descriptor){{1, grid, (int)layout->rows, (int)layout->columns,
                                (int)layout->row_block, (int)layout->column_block,
                                layout->source_row, layout->source_column, (int)layout->leading}};
}

#endif
