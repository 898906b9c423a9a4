/* Finds which PETSc or SLEPc the program has loaded, and opens the plug-in that was built for it.
 */
#include "loader.h"

#include "variant.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

typedef int (*register_function)(void);

/* One kind of plug-in. */
struct family {
    const char *name, *entry;
    const char *provides; /* what a program lacks without it */
    const char *rebuild;
};

static const struct family petsc_family = {
    .name = "petsc",
    .entry = "hoist_plugin_register",
    .provides = "solver",
    .rebuild = "Build Hoist with PETSC_DIR, PETSC_ARCH and MPI_C_COMPILER set to the program's."};

static const struct family slepc_family = {.name = "slepc",
                                           .entry = "hoist_plugin_register_slepc",
                                           .provides = "EPS",
                                           .rebuild =
                                               "Build Hoist with SLEPC_DIR set to the program's."};

/* A plug-in to load, and the program's libraries. `slepc` is NULL if it has not loaded that. */
struct load {
    const struct family *family;
    void *petsc, *slepc;
    const char *petsc_file;
};

/* Every rank reaches the same verdict, so only the first one speaks. */
__attribute__((format(printf, 2, 3))) static void refuse(const struct load *load,
                                                         const char *format, ...)
{
    char reason[3 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    /* Not earlier: this frees what dlerror has returned. */
    const int *rank = load->petsc ? dlsym(load->petsc, "PetscGlobalRank") : NULL;
    if (rank && *rank > 0)
        return;
    fprintf(stderr, "hoist: the %s type \"hoist\" is not available: %s\n", load->family->provides,
            reason);
}

static any_function find_function(void *library, const char *name)
{
    return as_function(dlsym(library, name));
}

static bool plugin_path(const char *family, const char *variant, char path[PATH_MAX])
{
    static const char inside_loader = 0;
    char folder[PATH_MAX];
    return find_folder_of(&inside_loader, folder) &&
           snprintf(path, PATH_MAX, "%s/hoist/%s-%s.so", folder, family, variant) < PATH_MAX;
}

/* A plug-in that brought a second PETSc, SLEPc or MPI with it would mix the handles of the two. */
static bool shares_library(const struct load *load, void *library, const char *witness,
                           void *plugin, const char *path)
{
    const void *programs = dlsym(library, witness), *plugins = dlsym(plugin, witness);
    if (programs != plugins)
        refuse(load, "the program uses %s, but %s uses %s. %s", file_of(programs), path,
               file_of(plugins), load->family->rebuild);
    return programs == plugins;
}

static register_function open_plugin(const struct load *load)
{
    const struct family *family = load->family;
    char variant[64], path[PATH_MAX];
    const struct petsc_probe probe = {
        .version = find_function(load->petsc, "PetscGetVersionNumber"),
        .create = find_function(load->petsc, "PetscOptionsCreate"),
        .destroy = find_function(load->petsc, "PetscOptionsDestroy"),
        .set = find_function(load->petsc, "PetscOptionsSetValue"),
        .get_integer = find_function(load->petsc, "PetscOptionsGetInt"),
        .get_scalar = find_function(load->petsc, "PetscOptionsGetScalar")};
    if (!name_variant(&probe, variant, sizeof variant)) {
        refuse(load, "%s is not a PETSc that Hoist knows. Use 3.18 or later.", load->petsc_file);
        return NULL;
    }
    if (!plugin_path(family->name, variant, path)) {
        refuse(load, "the loader cannot find its own folder. Name it by an absolute path.");
        return NULL;
    }
    if (access(path, F_OK) != 0) {
        refuse(load, "the program uses PETSc %s (%s), and there is no %s. %s", variant,
               load->petsc_file, path, family->rebuild);
        return NULL;
    }
    /* It is never closed: objects that outlive PetscFinalize still point into it. */
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin) {
        refuse(load, "%s does not load (%s). %s", path, dlerror(), family->rebuild);
        return NULL;
    }
    if (!shares_library(load, load->petsc, "PetscInitialize", plugin, path) ||
        !shares_library(load, load->petsc, "PMPI_Init", plugin, path) ||
        (load->slepc && !shares_library(load, load->slepc, "SlepcInitialize", plugin, path)))
        return NULL;
    const any_function entry = find_function(plugin, family->entry);
    if (!entry)
        refuse(load, "%s is not a Hoist plug-in. Install Hoist again.", path);
    return (register_function)entry;
}

static int load_eps(struct load load, enum eps_rule rule)
{
    load.family = &slepc_family;
    load.slepc = open_loaded("libslepc", 0);
    const register_function entry = load.slepc || rule == EPS_ALWAYS ? open_plugin(&load) : NULL;
    if (load.slepc)
        dlclose(load.slepc);
    return entry ? entry() : 0;
}

int load_plugins(enum eps_rule rule, const void *caller)
{
    struct load load = {.family = &petsc_family, .petsc_file = file_of(caller)};
    load.petsc = dlopen(load.petsc_file, RTLD_LAZY | RTLD_NOLOAD);
    if (!load.petsc) {
        refuse(&load,
               "PETSc is linked statically into %s. Relink it with libhoist_petsc_static, and call "
               "HoistRegister.",
               load.petsc_file);
        return 0;
    }
    const register_function entry = open_plugin(&load);
    int error = entry ? entry() : 0;
    if (entry && !error)
        error = load_eps(load, rule);
    dlclose(load.petsc);
    return error;
}
