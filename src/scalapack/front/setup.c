/* Loading the service and libhoist takes as long as a call of order 1,000. So it is put off until
 * a call pays, unless there are options to read. */
#include "setup.h"

#include "../../preload/offload.h"
#include "../../preload/services.h"
#include "lookup.h"

#include <stdio.h>

static void note_problem(struct setup *setup, const char *problem)
{
    if (problem)
        snprintf(setup->problem, sizeof setup->problem, "%s", problem);
}

void setup_prepare_to_serve(struct setup *setup)
{
    if (*setup->problem)
        return;
    if (setup->service)
        note_problem(setup, lack_of_headroom());
    else
        setup->service = open_service(setup->problem);
}

static bool find(const char *symbol, void *slot)
{
    const any_function function = find_elsewhere(symbol);
    memcpy(slot, &function, sizeof function);
    return function != NULL;
}

static bool find_blacs(struct blacs *blacs)
{
    return find("Cblacs_gridinfo", &blacs->grid_info) && find("Cblacs_get", &blacs->get) &&
           find("Cblacs2sys_handle", &blacs->to_communicator) &&
           find("Cigamx2d", &blacs->largest_magnitude) &&
           find("PMPI_Comm_create_keyval", &blacs->create_key) &&
           find("PMPI_Comm_get_attr", &blacs->get_attribute) &&
           find("PMPI_Comm_set_attr", &blacs->set_attribute);
}

void setup_start(struct setup *setup, void (*pass_on)(const struct invocation *call))
{
    setup->settings = (struct settings){.offload_min = OFFLOAD_AUTO};
    setup->has_blacs = find_blacs(&setup->blacs);
    if (!setup->has_blacs) {
        fputs("hoist: all ScaLAPACK calls are passed on: the program's BLACS lack their C "
              "interface, or they or its MPI are not shared\n",
              stderr);
        return;
    }
    setup->scalapack = (struct scalapack_library){pass_on, (any_function)setup->blacs.get,
                                                  (any_function)setup->blacs.to_communicator};
    const char *const options = getenv("HOIST_OPTIONS");
    if (!options || !*options)
        return;
    setup_prepare_to_serve(setup);
    if (setup->service)
        note_problem(setup, setup->service->read_settings(&setup->settings));
}
