/* Scratch memory. Each array is an allocation of its own, so that a sanitizer sees both its ends.
 */
#include "harness.h"

#include <stdlib.h>

static struct allocation {
    void *memory;
    struct allocation *older;
} * newest;

void *scratch(int64_t count, size_t size)
{
    CHECK(count >= 0);
    struct allocation *allocation = malloc(sizeof *allocation);
    void *memory = count > 0 && size > 0 ? calloc((size_t)count, size) : calloc(1, 1);
    CHECK(allocation && memory);
    *allocation = (struct allocation){memory, newest};
    newest = allocation;
    return memory;
}

void free_scratch(void)
{
    while (newest) {
        struct allocation *older = newest->older;
        free(newest->memory);
        free(newest);
        newest = older;
    }
}
