/* A program that has Hoist's objects linked in, as the tests have, finds modules by its RPATH. */
#include "core/module.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

void module_path(const char *name, char path[PATH_MAX])
{
    static const char inside = 0;
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(&inside, &info, (void **)&object, RTLD_DL_LINKMAP);
    const char *slash = object ? strrchr(object->l_name, '/') : NULL;
    if (slash)
        snprintf(path, PATH_MAX, "%.*s/hoist/lib%s.so", (int)(slash - object->l_name),
                 object->l_name, name);
    else
        snprintf(path, PATH_MAX, "lib%s.so", name);
}
