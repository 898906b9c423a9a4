/* Each drop-in has its own copy of this file, and so finds its own folder. */
#include "services.h"

#include "symbols.h"

#include <stdio.h>
#include <sys/mman.h>

enum { HEADROOM = 512 << 20 };

static char folder[PATH_MAX];

/* Runs at load time, since the drop-in may be named by a relative path and the program may chdir.
 */
__attribute__((constructor)) static void find_folder(void)
{
    if (!find_folder_of(folder, folder))
        *folder = '\0';
}

/* Under a limit on the address space, what Hoist loads and opens must not take the room of the
 * program's BLAS: OpenBLAS waits for ever for a buffer of 128 MiB that it cannot map. */
const char *lack_of_headroom(void)
{
    void *room = mmap(NULL, HEADROOM, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return "less than 512 MiB of memory can be mapped; see ulimit -v and -d";
    munmap(room, HEADROOM);
    return NULL;
}

/* Another library's constructor may make a call before ours has run. */
const void *load_service(const char *file, const char *symbol, char *problem, size_t room)
{
    char path[PATH_MAX + 32];
    const char *const lack = lack_of_headroom();
    if (lack) {
        snprintf(problem, room, "%s", lack);
        return NULL;
    }
    if (!*folder)
        find_folder();
    snprintf(path, sizeof path, "%s/hoist/%s", folder, file);
    void *const library = *folder ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    const void *const service = library ? dlsym(library, symbol) : NULL;
    if (!service)
        snprintf(problem, room, "hoist/%s does not load (%s); install Hoist again", file,
                 *folder ? dlerror() : "the drop-in cannot find its own folder");
    return service;
}
