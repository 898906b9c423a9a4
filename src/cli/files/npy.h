/* NumPy's .npy format: a short header that is a Python dictionary, then the values as in memory.
 * Nothing here is collective. */
#ifndef HOIST_CLI_FILES_NPY_H
#define HOIST_CLI_FILES_NPY_H

#include "common/failure.h"
#include "files/matrix_header.h"

#include <inttypes.h>

enum { NPY_FIRST_BYTE = 0x93, NPY_WRITTEN_HEADER = 128, NPY_LARGEST_VALUE = 16 };

/* It has no padding, so ranks can compare it as bytes. */
struct npy_header {
    int64_t rows, columns;
    int64_t offset;     /* of the first value */
    int dimensions;     /* 1 for a vector, which counts as a column, or 2 */
    int by_columns;     /* NumPy's fortran_order */
    int kind;           /* NumPy's letter: f, c, i, u or b */
    int bytes;          /* of a value */
    int64_t big_endian; /* 0 or 1 */
};

/* Reads the header from the start of a file of `length` bytes, and checks that the values fill the
 * rest. `name` is for messages. */
bool npy_read_header(FILE *file, int64_t length, const char *name, struct npy_header *header,
                     struct failure *failure);

struct matrix_header npy_as_matrix(const struct npy_header *header);

/* Turns one stored value into its real and imaginary parts. */
void npy_decode(const struct npy_header *header, const unsigned char *stored, double value[2]);

/* Writes the header for doubles stored by columns. `parts` is 2 for complex ones. */
void npy_write_header(FILE *file, int64_t rows, int64_t columns, int parts, bool as_vector);

#endif
