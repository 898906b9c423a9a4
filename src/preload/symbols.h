/* Finds things in the program's loaded libraries, for those of Hoist's that link only libc. */
#ifndef HOIST_PRELOAD_SYMBOLS_H
#define HOIST_PRELOAD_SYMBOLS_H

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef void (*any_function)(void);

static inline any_function as_function(void *address)
{
    any_function function;
    memcpy(&function, &address, sizeof function);
    return function;
}

/* A function that the whole program can see, or NULL. */
static inline any_function find_global(const char *name)
{
    return as_function(dlsym(RTLD_DEFAULT, name));
}

/* The file that holds an address. */
static inline const char *file_of(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) && info.dli_fname ? info.dli_fname : "none";
}

static inline bool find_folder_of(const void *address, char folder[PATH_MAX])
{
    if (!realpath(file_of(address), folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

struct library_walk {
    const char *stem, *file;
    int skipped;
};

static inline int stop_at_library(struct dl_phdr_info *library, size_t size, void *data)
{
    struct library_walk *walk = data;
    const char *const slash = strrchr(library->dlpi_name, '/');
    (void)size;
    walk->file = library->dlpi_name;
    return *walk->file &&
           strncmp(slash ? slash + 1 : walk->file, walk->stem, strlen(walk->stem)) == 0 &&
           walk->skipped-- == 0;
}

/* A handle of the first loaded library whose file name starts with `stem`, after `skipped` such; or
 * NULL. This reaches what was opened with RTLD_LOCAL, as Python does, which RTLD_NEXT and
 * RTLD_DEFAULT miss. */
static inline void *open_loaded(const char *stem, int skipped)
{
    for (void *library;; skipped++) {
        struct library_walk walk = {stem, NULL, skipped};
        if (!dl_iterate_phdr(stop_at_library, &walk))
            return NULL;
        if ((library = dlopen(walk.file, RTLD_LAZY | RTLD_NOLOAD)))
            return library;
    }
}

#endif
