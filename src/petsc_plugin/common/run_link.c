/* The preloaded library's functions are found by name, so that the plug-in works without it. */
#include "common/run_link.h"

#include "../../preload/preload.h"
#include "../../preload/symbols.h"

static struct run_link preload;
static bool is_open, is_in_solve, has_part_in_solve;

const struct run_link *run_link_open(void)
{
    preload.record = (void (*)(const struct run_call *))find_global(RUN_RECORD_SYMBOL);
    preload.has_served = (bool (*)(void))find_global("hoist_run_has_served");
    preload.speak_for_all = find_global("hoist_run_speak_for_all");
    preload.attach = (void (*)(const struct petsc_hooks *))find_global("hoist_run_attach");
    is_open = preload.record && preload.has_served && preload.speak_for_all && preload.attach;
    return is_open ? &preload : NULL;
}

bool run_has_take(void)
{
    return is_open && getenv(RUN_TAKE_VARIABLE);
}

void run_solve_begin(void)
{
    is_in_solve = true;
    has_part_in_solve = false;
}

bool run_solve_end(void)
{
    is_in_solve = false;
    return has_part_in_solve;
}

static void record(const struct run_call *call)
{
    if (is_in_solve)
        has_part_in_solve = true;
    else if (is_open)
        preload.record(call);
}

void record_served(const char *what, PetscInt order, double begun)
{
    record(&(struct run_call){what, true, .size = {order}, .seconds = MPI_Wtime() - begun});
}

void note_served(const char *what)
{
    record(&(struct run_call){what, .served = true});
}
