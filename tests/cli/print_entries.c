/* Usage: print_entries FILE
 * Prints the sizes that the reader finds, then each entry as: row column real imaginary. */
#include "files/matrix_market.h"

static bool print_entries(FILE *file, const char *name, struct failure *failure)
{
    struct market_reader reader;
    if (!market_begin(&reader, file, name, failure))
        return false;
    printf("%" PRId64 " x %" PRId64 "\n", reader.header.rows, reader.header.columns);
    for (int count = 1; count > 0;) {
        struct entry entries[2];
        if (!market_next(&reader, entries, &count, failure))
            return false;
        /* Adding 0 turns -0 into 0. */
        for (int i = 0; i < count; i++)
            printf("%" PRId64 " %" PRId64 " %.17g %.17g\n", entries[i].row + 1,
                   entries[i].column + 1, entries[i].value[0] + 0.0, entries[i].value[1] + 0.0);
    }
    return true;
}

int main(int argc, char **argv)
{
    FILE *const file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        fputs("print_entries needs one file that it can open\n", stderr);
        return 2;
    }
    struct failure failure = {""};
    const bool ok = print_entries(file, argv[1], &failure);
    fclose(file);
    if (!ok)
        fprintf(stderr, "%s\n", failure.message);
    return !ok;
}
