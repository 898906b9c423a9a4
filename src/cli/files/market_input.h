/* The Matrix Market side of a matrix_input: rank 0 reads the file, and scatters its entries. */
#ifndef HOIST_CLI_FILES_MARKET_INPUT_H
#define HOIST_CLI_FILES_MARKET_INPUT_H

#include "files/matrix_input.h"

/* Fills the input's header. Rank 0 has the file open. Collective. */
bool market_input_open(struct matrix_input *input, struct failure *failure);

/* As matrix_input_distribute. Collective. */
bool market_input_distribute(struct matrix_input *input, const struct entry_sink *sink,
                             struct failure *failure);

#endif
