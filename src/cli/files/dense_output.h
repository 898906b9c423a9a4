/* Writes a dense matrix so that its values read back exactly: as .npy if the path ends in that, and
 * otherwise as a Matrix Market array. A path is as for output_file_open. Both calls are collective.
 */
#ifndef HOIST_CLI_FILES_DENSE_OUTPUT_H
#define HOIST_CLI_FILES_DENSE_OUTPUT_H

#include "files/dense_rows.h"

/* Finds out, before any long work and leaving no trace, whether the file can be written. */
bool dense_output_check(MPI_Comm comm, const char *path, struct failure *failure);

/* `as_vector` gives a .npy file of one column a single dimension. */
bool dense_output_write(const struct dense_rows *rows, bool as_vector, MPI_Comm comm,
                        const char *path, struct failure *failure);

#endif
