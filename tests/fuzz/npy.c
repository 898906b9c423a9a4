/* Any bytes give a header whose values lie exactly within them, or a message of one line. */
#include "files/npy.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *const bytes = copy_of(data, size);
    FILE *const file = fmemopen(bytes, size, "r");
    struct npy_header header;
    struct failure failure = {""};
    PROMISE(file);
    if (npy_read_header(file, (int64_t)size, "name", &header, &failure)) {
        const struct matrix_header matrix = npy_as_matrix(&header);
        PROMISE(matrix.rows >= 0 && matrix.columns >= 0 && header.bytes <= NPY_LARGEST_VALUE);
        PROMISE(header.offset + matrix.stored * header.bytes == (int64_t)size);
        for (int64_t i = 0; i < matrix.stored; i++) {
            double value[2];
            npy_decode(&header, data + header.offset + i * header.bytes, value);
            PROMISE(matrix.field == MATRIX_COMPLEX || value[1] == 0);
        }
    } else {
        PROMISE(strncmp(failure.message, "name: ", 6) == 0 && !strchr(failure.message, '\n'));
    }
    fclose(file);
    free(bytes);
    return 0;
}
