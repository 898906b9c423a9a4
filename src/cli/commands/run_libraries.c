/* Finds Hoist's libraries relative to this program, and adds them to the environment. */
#include "commands/run_libraries.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLUGIN "libhoist_petsc.so"
#define PRELOAD "libhoist_preload.so"
#define SCALAPACK "libhoist_scalapack.so"
#define LAPACK "libhoist_lapack.so"

/* They lie at a fixed place relative to this program, wherever the tree has been moved. */
static bool find_folder(char folder[PATH_MAX], struct failure *failure)
{
    char own[PATH_MAX], path[PATH_MAX + sizeof HOIST_BIN_TO_LIB + 1];
    if (!realpath("/proc/self/exe", own))
        return FAIL(failure, "cannot find where Hoist is installed: /proc/self/exe: %s",
                    strerror(errno));
    *strrchr(own, '/') = '\0';
    snprintf(path, sizeof path, "%s/" HOIST_BIN_TO_LIB, own);
    return realpath(path, folder) ||
           FAIL(failure, "cannot find Hoist's libraries: %.4096s: %s", path, strerror(errno));
}

static bool find_file(const char *folder, const char *name, char path[PATH_MAX])
{
    const bool found =
        snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX && access(path, F_OK) == 0;
    if (!found)
        *path = '\0';
    return found;
}

bool run_libraries_find(struct run_libraries *libraries, bool needs_plugin, struct failure *failure)
{
    const char *const folder = libraries->folder;
    char path[PATH_MAX];
    if (!find_folder(libraries->folder, failure))
        return false;
    libraries->has_scalapack = find_file(folder, SCALAPACK, path);
    libraries->has_lapack = find_file(folder, LAPACK, path);
    const bool has_drop_in = libraries->has_scalapack || libraries->has_lapack;
    if (!find_file(folder, PLUGIN, libraries->plugin) && (needs_plugin || !has_drop_in))
        return FAIL(failure,
                    "this build of Hoist has no PETSc plug-in (%s/" PLUGIN
                    "); build it again with -DHOIST_PETSC=ON",
                    folder);
    if (!find_file(folder, PRELOAD, path))
        return FAIL(failure, "there is no %s/" PRELOAD "; install Hoist again", folder);
    if (strpbrk(libraries->plugin, ",\"\n"))
        return FAIL(failure,
                    "PETSc cannot load %s, whose path has a comma, a double quote or a line "
                    "break; move Hoist",
                    libraries->plugin);
    return !strpbrk(folder, ":;") ||
           FAIL(failure,
                "nothing can be preloaded from %s, whose path has a colon or a semicolon; "
                "move Hoist",
                folder);
}

/* The user's entries stay in front, where a sanitizer's library has to be. */
static bool append(const char *variable, const char *folder, const char *name)
{
    const char *const set = getenv(variable);
    const char *const theirs = set ? set : "";
    char *joined = NULL;
    if (asprintf(&joined, "%s%s%s%s%s", theirs, *theirs ? ":" : "", folder,
                 *folder && *name ? "/" : "", name) < 0)
        return false;
    const bool ok = setenv(variable, joined, 1) == 0;
    free(joined);
    return ok;
}

/* A space separates the entries of LD_PRELOAD, but not those of LD_LIBRARY_PATH. */
bool run_libraries_preload(const struct run_libraries *libraries, struct failure *failure)
{
    const bool searched = strchr(libraries->folder, ' ') != NULL;
    const char *const folder = searched ? "" : libraries->folder;
    return ((!searched || append("LD_LIBRARY_PATH", libraries->folder, "")) &&
            append("LD_PRELOAD", folder, PRELOAD) &&
            (!libraries->has_scalapack || append("LD_PRELOAD", folder, SCALAPACK)) &&
            (!libraries->has_lapack || append("LD_PRELOAD", folder, LAPACK))) ||
           FAIL(failure, "no memory for the program's environment");
}
