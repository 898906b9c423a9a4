/* A matrix file's header and entries, in the same form for every file format. */
#ifndef HOIST_CLI_FILES_MATRIX_HEADER_H
#define HOIST_CLI_FILES_MATRIX_HEADER_H

#include <stdint.h>

enum matrix_format { MATRIX_COORDINATE, MATRIX_ARRAY };
enum matrix_field { MATRIX_REAL, MATRIX_COMPLEX, MATRIX_PATTERN };
enum matrix_symmetry { MATRIX_GENERAL, MATRIX_SYMMETRIC, MATRIX_SKEW, MATRIX_HERMITIAN };

struct matrix_header {
    enum matrix_format format;
    enum matrix_field field; /* integers are read as reals */
    enum matrix_symmetry symmetry;
    int64_t rows;
    int64_t columns;
    int64_t stored;    /* the entries that the file lists */
    int64_t size_line; /* the line that says so, or 0 in a binary file */
};

/* The doubles that one of the file's values takes. */
static inline int matrix_parts(const struct matrix_header *header)
{
    return header->field == MATRIX_COMPLEX ? 2 : 1;
}

struct entry {
    int64_t row;     /* from 0 */
    int64_t column;  /* from 0 */
    double value[2]; /* real and imaginary parts */
};

#endif
