/* Any bytes give entries within the announced sizes, or a message with the name and a line. */
#include "files/matrix_market.h"
#include "target.h"

static bool read_all(FILE *file, struct failure *failure)
{
    struct market_reader reader;
    const struct matrix_header *const header = &reader.header;
    if (!market_begin(&reader, file, "name", failure))
        return false;
    int64_t stored = -1;
    for (int count = 1; count > 0; stored++) {
        struct entry entries[2];
        if (!market_next(&reader, entries, &count, failure))
            return false;
        for (int i = 0; i < count; i++)
            PROMISE(entries[i].row >= 0 && entries[i].row < header->rows &&
                    entries[i].column >= 0 && entries[i].column < header->columns);
    }
    PROMISE(stored == header->stored);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *const text = copy_of(data, size);
    FILE *const file = fmemopen(text, size, "r");
    struct failure failure = {""};
    PROMISE(file);
    PROMISE(read_all(file, &failure) || (strncmp(failure.message, "name:", 5) == 0 &&
                                         strtol(failure.message + 5, NULL, 10) > 0));
    PROMISE(!strchr(failure.message, '\n'));
    fclose(file);
    free(text);
    return 0;
}
