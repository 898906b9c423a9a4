/* The dynamic linker looks in the global scope, and then among the libraries that were opened
 * together with the caller's. The same search is made here, once for each call site. */
#include "binding.h"

#include "lapack.h"

#include <stdatomic.h>
#include <stdio.h>

/* Sites are never removed, so threads walk the lists without a lock. */
struct site {
    const void *caller;
    _Atomic(void *) routine;
    atomic_ulong unloads; /* as it was when the routine was found */
    struct site *next;
};

static call_sites sites[ROUTINES][TYPES];
static atomic_ulong unloads;

static int close_library(void *library)
{
    static _Atomic(void *) next;
    if (!next)
        next = dlsym(RTLD_NEXT, "dlclose");
    return ((int (*)(void *))as_function(next))(library);
}

/* Another library, with another LAPACK, may take the addresses of one that the program closes. */
HOIST_API int dlclose(void *handle)
{
    unloads++;
    const int error = close_library(handle);
    unloads++;
    return error;
}

/* A loaded library, found by an address in it or else by its position in the order of loading. */
struct library {
    const void *address;
    int position;
    const char *file; /* NULL if there is none, and empty for the program itself */
};

static int stop_at_address(struct dl_phdr_info *info, size_t size, void *data)
{
    struct library *library = data;
    (void)size;
    library->position++;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        if (info->dlpi_phdr[i].p_type == PT_LOAD &&
            (uintptr_t)library->address - start < info->dlpi_phdr[i].p_memsz)
            library->file = info->dlpi_name;
    }
    return library->file != NULL;
}

static struct library library_at(const void *address)
{
    struct library library = {.address = address};
    dl_iterate_phdr(stop_at_address, &library);
    return library;
}

static bool is_loaded_after(const void *address, const void *other)
{
    return library_at(address).position > library_at(other).position;
}

/* Searches the library and its dependencies, and closes it. What was loaded before the drop-in may
 * be a wrapper that has itself passed the call on. */
static void *find_under(void *library, const char *symbol)
{
    if (!library)
        return NULL;
    void *const routine = dlsym(library, symbol);
    close_library(library);
    return routine && is_loaded_after(routine, sites) ? routine : NULL;
}

/* For a caller that names no LAPACK itself, or that was reached by a tail call, as SciPy's Cython
 * wrappers are. Of several LAPACKs, it most likely means one with 32-bit integers. */
static void *find_anywhere(const struct invocation *call, const char *symbol)
{
    void *first = NULL, *library;
    for (int skipped = 0; (library = open_loaded("", skipped)); skipped++) {
        void *const routine = find_under(library, symbol);
        if (routine && !(call && lapack_has_wide_integers(as_function(routine), call)))
            return routine;
        first = first ? first : routine;
    }
    return first;
}

static void *find_routine(const char *name, const struct invocation *call, const void *caller)
{
    char symbol[16];
    snprintf(symbol, sizeof symbol, "%s_", name);
    const char *const file = library_at(caller).file;
    void *const own =
        file && *file ? find_under(dlopen(file, RTLD_LAZY | RTLD_NOLOAD), symbol) : NULL;
    void *const global = dlsym(RTLD_NEXT, symbol);
    /* One that joined the global scope later came too late for the caller's bindings. */
    const bool is_late =
        own && global && is_loaded_after(global, own) && is_loaded_after(global, caller);
    void *routine = global && !is_late ? global : own;
    routine = routine ? routine : find_anywhere(call, symbol);
    if (!routine) {
        fprintf(stderr, "hoist: the program calls %s, but no LAPACK that has it is loaded\n",
                symbol);
        exit(127);
    }
    /* The caller is bound to the drop-in, so nothing else need keep its LAPACK loaded. */
    dlopen(library_at(routine).file, RTLD_LAZY | RTLD_NOLOAD);
    return routine;
}

static void add_site(call_sites *list, const void *caller, void *routine, unsigned long now)
{
    struct site *const site = malloc(sizeof *site);
    if (!site)
        return;
    *site = (struct site){caller, routine, now, *list};
    while (!atomic_compare_exchange_weak(list, &site->next, site))
        continue;
}

/* `call` is NULL for a routine that is only observed. */
static any_function bind(const char *name, const struct invocation *call, call_sites *list,
                         const void *caller)
{
    const unsigned long now = unloads;
    struct site *site = *list;
    while (site && site->caller != caller)
        site = site->next;
    if (site && site->unloads == now)
        return as_function(site->routine);
    void *const routine = find_routine(name, call, caller);
    if (site) {
        site->routine = routine;
        site->unloads = now;
    } else {
        add_site(list, caller, routine, now);
    }
    return as_function(routine);
}

any_function bind_routine(const struct invocation *call, const void *caller)
{
    return bind(call->name, call, &sites[call->routine][call->type], caller);
}

any_function bind_name(const char *name, call_sites *list, const void *caller)
{
    return bind(name, NULL, list, caller);
}
