/* Output appears whole or not at all. */
#include "files/output_file.h"
#include "harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The number of files in the present folder, unfinished ones included. */
static size_t count_files(void)
{
    glob_t found = {0};
    glob("{*,.hoist-*}", GLOB_BRACE, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* A file's size and mode; the size is -1 if there is no such file. */
static struct stat status_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){.st_size = -1};
}

static bool write_bytes(const char *path, int bytes, struct failure *failure)
{
    struct output_file output;
    const off_t before = status_of(path).st_size;
    if (!output_file_open(&output, path, failure))
        return false;
    fprintf(output.file, "%*s", bytes, "");
    CHECK_WITH(status_of(path).st_size == before, "nothing shows before the end");
    return output_file_close(&output, failure);
}

static void check_replacing(void)
{
    struct failure failure = {""};
    umask(027);
    CHECK_WITH(output_file_check("x", &failure) && count_files() == 0, failure.message);
    CHECK_WITH(write_bytes("x", 100000, &failure), failure.message);
    CHECK_WITH(status_of("x").st_size == 100000 && (status_of("x").st_mode & 0777) == 0640, "new");

    CHECK_WITH(chmod("x", 0604) == 0 && symlink("x", "link") == 0, "set-up");
    CHECK_WITH(write_bytes("link", 7, &failure), failure.message);
    CHECK_WITH(status_of("x").st_size == 7 && (status_of("x").st_mode & 0777) == 0604, "by a link");
    CHECK_WITH(unlink("link") == 0 && count_files() == 1, "nothing else is left");
}

static void check_failed_write(void)
{
    struct failure old_file = {""}, new_file = {""};
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(const struct rlimit){5000, limit.rlim_max});
    const bool replaced = write_bytes("x", 100000, &old_file);
    const bool created = write_bytes("y", 100000, &new_file);
    setrlimit(RLIMIT_FSIZE, &limit);
    CHECK_WITH(!replaced && strstr(old_file.message, "cannot write x: "), old_file.message);
    CHECK_WITH(!created && strstr(new_file.message, "cannot write y: "), new_file.message);
    CHECK_WITH(status_of("x").st_size == 7 && count_files() == 1, "the old file alone stays");
}

static void check_refusals(void)
{
    struct failure failure = {""};
    CHECK_WITH(!output_file_check("none/x", &failure) && strstr(failure.message, "none/x: No such"),
               failure.message);
    CHECK_WITH(!output_file_check(".", &failure) && strstr(failure.message, "Is a directory"),
               failure.message);
    CHECK_WITH(!output_file_check("", &failure), "an empty name");
    CHECK_WITH(!write_bytes("/dev/full", 10, &failure) && strstr(failure.message, "No space left"),
               failure.message);
}

int main(void)
{
    char folder[] = "output-XXXXXX";
    CHECK_WITH(mkdtemp(folder) && chdir(folder) == 0, "set-up");
    check_replacing();
    check_failed_write();
    check_refusals();
    CHECK_WITH(unlink("x") == 0 && chdir("..") == 0 && rmdir(folder) == 0, "clean-up");
    return 0;
}
