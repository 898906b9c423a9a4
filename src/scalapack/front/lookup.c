/* Looks symbols up with dlsym, and checks that the service uses the program's MPI library. */
#include "lookup.h"

#include "../../preload/services.h"

#include <stdio.h>

static const char inside_front = 0;
static const char in_blacs[] = "Cblacs_get";

static void *search_libraries(const char *anchor, const char *symbol)
{
    void *library;
    for (int skipped = 0; (library = open_loaded("", skipped)); skipped++) {
        void *address = dlsym(library, anchor) ? dlsym(library, symbol) : NULL;
        if (address && strcmp(file_of(address), file_of(&inside_front)) != 0)
            return address;
        dlclose(library);
    }
    return NULL;
}

static void *locate(const char *anchor, const char *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    if (!address)
        return search_libraries(anchor, symbol);
    /* The address is kept, so its library must outlast the program's dlclose. */
    dlopen(file_of(address), RTLD_LAZY | RTLD_NOLOAD);
    return address;
}

any_function find_beside(const char *anchor, const char *symbol)
{
    return as_function(locate(anchor, symbol));
}

any_function find_elsewhere(const char *symbol)
{
    return find_beside(in_blacs, symbol);
}

any_function find_routine(const char *symbol)
{
    const any_function routine = find_elsewhere(symbol);
    if (!routine) {
        fprintf(stderr,
                "hoist: no ScaLAPACK library with %s is loaded. Link the shared ScaLAPACK after "
                "-lhoist_scalapack, with -Wl,--no-as-needed.\n",
                symbol);
        exit(127);
    }
    return routine;
}

const struct service *open_service(char problem[TEXT_BYTES])
{
    const void *programs_mpi = locate(in_blacs, "PMPI_Init");
    const struct service *service =
        load_service("scalapack.so", SERVICE_SYMBOL, problem, TEXT_BYTES);
    if (!service)
        return NULL;
    const void *own_mpi = dlsym(dlopen(file_of(service), RTLD_LAZY | RTLD_NOLOAD), "PMPI_Init");
    if (own_mpi == programs_mpi)
        return service;
    snprintf(problem, TEXT_BYTES,
             "the program's MPI is %s, but Hoist's is %s; build Hoist with MPI_C_COMPILER set to "
             "the program's",
             file_of(programs_mpi), file_of(own_mpi));
    return NULL;
}
