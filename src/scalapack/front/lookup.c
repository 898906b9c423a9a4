#include "lookup.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char inside_front = 0;

static any_function as_function(void *address)
{
    any_function function;
    memcpy(&function, &address, sizeof function);
    return function;
}

/* The file that holds an address. */
static const char *file_of(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) && info.dli_fname ? info.dli_fname : "none";
}

struct walk {
    int skip;
    const char *file;
};

static int stop_at_library(struct dl_phdr_info *library, size_t size, void *data)
{
    struct walk *walk = data;
    (void)size;
    walk->file = library->dlpi_name;
    return walk->skip-- == 0;
}

/* RTLD_NEXT misses what was opened with RTLD_LOCAL, as Python does, so each library is asked in
 * turn. The walk starts afresh for each, since dlopen must not be called during it. */
static void *search_libraries(const char *symbol)
{
    for (int index = 0;; index++) {
        struct walk walk = {index, NULL};
        if (!dl_iterate_phdr(stop_at_library, &walk))
            return NULL;
        void *library = *walk.file ? dlopen(walk.file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!library)
            continue;
        void *address = dlsym(library, symbol);
        if (address && strcmp(file_of(address), file_of(&inside_front)) != 0)
            return address;
        dlclose(library);
    }
}

static void *locate(const char *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    if (!address)
        return search_libraries(symbol);
    /* The address is kept, so its library must outlast the program's dlclose. */
    dlopen(file_of(address), RTLD_LAZY | RTLD_NOLOAD);
    return address;
}

any_function find_elsewhere(const char *symbol)
{
    return as_function(locate(symbol));
}

any_function find_global(const char *symbol)
{
    return as_function(dlsym(RTLD_DEFAULT, symbol));
}

static char service_path[PATH_MAX];

/* The front may be named by a relative path, which the program's chdir would spoil. */
__attribute__((constructor)) static void find_service(void)
{
    char folder[PATH_MAX];
    if (!realpath(file_of(&inside_front), folder))
        return;
    *strrchr(folder, '/') = '\0';
    if (snprintf(service_path, PATH_MAX, "%s/hoist/scalapack.so", folder) >= PATH_MAX)
        *service_path = '\0';
}

const struct service *open_service(char problem[TEXT_BYTES])
{
    const void *programs_mpi = locate("PMPI_Init");
    /* It is never closed: MPI keeps its callbacks. */
    void *library = *service_path ? dlopen(service_path, RTLD_NOW | RTLD_LOCAL) : NULL;
    const struct service *service = library ? dlsym(library, SERVICE_SYMBOL) : NULL;
    if (!service) {
        snprintf(problem, TEXT_BYTES, "hoist/scalapack.so does not load (%s); install Hoist again",
                 *service_path ? dlerror() : "the drop-in cannot find its own folder");
        return NULL;
    }
    const void *own_mpi = dlsym(library, "PMPI_Init");
    if (own_mpi == programs_mpi)
        return service;
    snprintf(problem, TEXT_BYTES,
             "the program's MPI is %s, but Hoist's is %s; build Hoist with MPI_C_COMPILER set to "
             "the program's",
             file_of(programs_mpi), file_of(own_mpi));
    return NULL;
}
