/* Usage: lapack_loader STEP...
 * Opens modules as an interpreter does. A step is `local FILE` or `global FILE`, which opens one,
 * `call`, which calls all that are open, or `close`, which closes the last. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool call_all(void *const *modules, int count)
{
    for (int i = 0; i < count; i++) {
        bool (*factor_identity)(void);
        const void *const address = dlsym(modules[i], "factor_identity");
        memcpy(&factor_identity, &address, sizeof address);
        if (!address || !factor_identity())
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    void *modules[16];
    int count = 0;
    for (int i = 1; i < argc && count < 16; i++) {
        bool done;
        if (strcmp(argv[i], "call") == 0) {
            done = call_all(modules, count);
        } else if (strcmp(argv[i], "close") == 0) {
            done = count > 0 && dlclose(modules[--count]) == 0;
        } else {
            const int scope = strcmp(argv[i++], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
            done = (modules[count++] = dlopen(argv[i], RTLD_NOW | scope)) != NULL;
        }
        if (!done) {
            fprintf(stderr, "lapack_loader: word %d has failed\n", i);
            return 1;
        }
    }
    return 0;
}
