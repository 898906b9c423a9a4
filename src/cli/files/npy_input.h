/* The .npy side of a matrix_input: every rank opens the file, and reads its own rows. */
#ifndef HOIST_CLI_FILES_NPY_INPUT_H
#define HOIST_CLI_FILES_NPY_INPUT_H

#include "files/matrix_input.h"

/* Fills the input's headers. Rank 0 has the file open. Collective. */
bool npy_input_open(struct matrix_input *input, struct failure *failure);

/* As matrix_input_distribute. Collective. */
bool npy_input_distribute(const struct matrix_input *input, const struct entry_sink *sink,
                          struct failure *failure);

#endif
