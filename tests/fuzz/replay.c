/* Usage: fuzz_TARGET FILE...
 * Gives a target each file, and each of its beginnings, as a file that was cut short. */
#include "target.h"

int main(int argc, char **argv)
{
    PROMISE(argc > 1);
    for (int i = 1; i < argc; i++) {
        static uint8_t data[1 << 16];
        FILE *const file = fopen(argv[i], "r");
        PROMISE(file);
        const size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        fprintf(stderr, "%s\n", argv[i]);
        for (size_t length = 0; length <= size; length++)
            LLVMFuzzerTestOneInput(data, length);
    }
    return 0;
}
