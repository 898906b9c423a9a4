/* Usage: scalapack_late MODULE ARGUMENT...
 * Links neither MPI nor ScaLAPACK, and runs the main of a module that it opens as Python does. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *module = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    const void *address = module ? dlsym(module, "main") : NULL;
    int (*run)(int, char **);
    if (!address) {
        fprintf(stderr, "scalapack_late: %s\n", argc > 1 ? dlerror() : "no module is named");
        return 1;
    }
    memcpy(&run, &address, sizeof run);
    return run(argc - 1, argv + 1);
}
