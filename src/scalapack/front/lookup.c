/* Looks symbols up with dlsym, and checks that the service uses the program's MPI library. */
#include "lookup.h"

#include <stdio.h>

static const char inside_front = 0;

static void *search_libraries(const char *symbol)
{
    void *library;
    for (int skipped = 0; (library = open_loaded("", skipped)); skipped++) {
        void *address = dlsym(library, symbol);
        if (address && strcmp(file_of(address), file_of(&inside_front)) != 0)
            return address;
        dlclose(library);
    }
    return NULL;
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

static char service_path[PATH_MAX];

/* Runs at load time, since the front may be named by a relative path and the program may chdir. */
__attribute__((constructor)) static void find_service(void)
{
    char folder[PATH_MAX];
    if (find_folder_of(&inside_front, folder) &&
        snprintf(service_path, PATH_MAX, "%s/hoist/scalapack.so", folder) >= PATH_MAX)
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
