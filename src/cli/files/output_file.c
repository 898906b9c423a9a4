/* Writes to a temporary file in the target's folder, and renames it when it is complete. */
#include "files/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *name, int error, struct failure *failure)
{
    return FAIL(failure, "cannot write %s: %s", name, strerror(error));
}

static bool names_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

bool output_file_is(const char *path, const char *other)
{
    struct stat own, named;
    const int found = names_standard_output(path) ? fstat(STDOUT_FILENO, &own) : stat(path, &own);
    return found == 0 && stat(other, &named) == 0 && own.st_dev == named.st_dev &&
           own.st_ino == named.st_ino;
}

bool output_file_is_standard(const char *path)
{
    return names_standard_output(path) || output_file_is(NULL, path);
}

static bool standard_output_is_open(void)
{
    const int flags = fcntl(STDOUT_FILENO, F_GETFL);
    return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

static bool is_pipe_or_device(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

bool output_file_is_stream(const char *path)
{
    return output_file_is_standard(path) || is_pipe_or_device(path);
}

void output_file_ignore_sigxfsz(void)
{
    signal(SIGXFSZ, SIG_IGN);
}

/* Sets the target and the mode that the file is to have. Returns 0 or an errno value. */
static int find_target(struct output_file *output, mode_t *mode)
{
    struct stat old;
    if (stat(output->name, &old) == 0) {
        *mode = old.st_mode & 0777;
        if (S_ISDIR(old.st_mode))
            return EISDIR;
        return access(output->name, W_OK) == 0 && realpath(output->name, output->target) ? 0
                                                                                         : errno;
    }
    if (errno != ENOENT || !*output->name)
        return errno;
    const mode_t mask = umask(0);
    umask(mask);
    *mode = 0666 & ~mask;
    snprintf(output->target, sizeof output->target, "%s", output->name);
    return 0;
}

/* Makes a file in the target's folder. Returns 0 or an errno value. */
static int open_temporary(struct output_file *output, mode_t mode)
{
    const char *const slash = strrchr(output->target, '/');
    const int folder_length = slash ? (int)(slash + 1 - output->target) : 0;
    if (snprintf(output->temporary, sizeof output->temporary, "%.*s.hoist-XXXXXX", folder_length,
                 output->target) >= (int)sizeof output->temporary)
        return ENAMETOOLONG;
    const int descriptor = mkstemp(output->temporary);
    if (descriptor < 0)
        return errno;
    /* A file system without modes refuses this, and is no worse for it. */
    (void)fchmod(descriptor, mode);
    output->file = fdopen(descriptor, "w");
    if (output->file)
        return 0;
    close(descriptor);
    unlink(output->temporary);
    return ENOMEM;
}

bool output_file_open(struct output_file *output, const char *path, struct failure *failure)
{
    if (output_file_is_standard(path)) {
        *output = (struct output_file){.file = stdout, .name = "standard output"};
        return true;
    }
    *output = (struct output_file){.name = path};
    if (is_pipe_or_device(path)) {
        output->file = fopen(path, "w");
        return output->file || cannot_write(path, errno, failure);
    }
    output_file_ignore_sigxfsz();
    mode_t mode = 0;
    int error = find_target(output, &mode);
    if (!error)
        error = open_temporary(output, mode);
    return !error || cannot_write(path, error, failure);
}

bool output_file_check(const char *path, struct failure *failure)
{
    if (output_file_is_standard(path))
        return standard_output_is_open() ||
               FAIL(failure, "cannot write standard output: it is closed");
    /* Closing a pipe would tell its reader that the output is over. */
    if (is_pipe_or_device(path))
        return access(path, W_OK) == 0 || cannot_write(path, errno, failure);
    struct output_file trial;
    if (!output_file_open(&trial, path, failure))
        return false;
    output_file_discard(&trial);
    return true;
}

void output_file_discard(struct output_file *output)
{
    fclose(output->file);
    unlink(output->temporary);
    output->file = NULL;
}

bool output_file_close(struct output_file *output, struct failure *failure)
{
    const bool renamed = output->temporary[0] != '\0';
    int error = 0;
    if (fflush(output->file) != 0 || (renamed && fsync(fileno(output->file)) != 0))
        error = errno;
    else if (ferror(output->file))
        error = EIO;
    if (output->file != stdout && fclose(output->file) != 0 && !error)
        error = errno;
    if (renamed && !error && rename(output->temporary, output->target) != 0)
        error = errno;
    if (renamed && error)
        unlink(output->temporary);
    output->file = NULL;
    return !error || cannot_write(output->name, error, failure);
}

bool output_file_check_distinct(const char *flag, const char *path, char *const *inputs, int count,
                                struct failure *failure)
{
    for (int i = 0; path && i < count; i++) {
        if (output_file_is(path, inputs[i]))
            return FAIL(failure, "%s %s would overwrite the input %s", flag, path, inputs[i]);
    }
    return true;
}

bool output_file_check_vectors(const char *flag, const char *path, char *const *inputs, int count,
                               struct failure *failure)
{
    if (!output_file_check_distinct(flag, path, inputs, count, failure))
        return false;
    return !path || !output_file_is_standard(path) || output_file_is(path, "/dev/null") ||
           FAIL(failure, "%s %s is standard output, where the values go", flag, path);
}

/* Returns the path's last part. */
static const char *split_path(const char *path, char folder[PATH_MAX])
{
    const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path;
    snprintf(folder, PATH_MAX, "%.*s.", (int)(name - path), path);
    return name;
}

bool output_files_collide(const char *path, const char *other)
{
    char folders[2][PATH_MAX];
    const bool same_name = strcmp(split_path(path, folders[0]), split_path(other, folders[1])) == 0;
    return !output_file_is_stream(path) &&
           (output_file_is(path, other) || (same_name && output_file_is(folders[0], folders[1])));
}

bool output_file_print(const double *values, int64_t count, struct failure *failure)
{
    struct output_file output;
    if (!output_file_open(&output, NULL, failure))
        return false;
    for (int64_t i = 0; i < count; i++)
        fprintf(output.file, "%.17g\n", values[i]);
    return output_file_close(&output, failure);
}
