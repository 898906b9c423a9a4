/* A file that appears whole or not at all: it is written under another name, then renamed. Standard
 * output, pipes and devices are written directly. Not collective. */
#ifndef HOIST_CLI_FILES_OUTPUT_FILE_H
#define HOIST_CLI_FILES_OUTPUT_FILE_H

#include "common/failure.h"

#include <stdint.h>

struct output_file {
    FILE *file;
    const char *name;         /* for messages */
    char target[PATH_MAX];    /* with links followed */
    char temporary[PATH_MAX]; /* empty if written directly */
};

/* Whether writing to `path` writes to the existing file `other`, under any name. */
bool output_file_is(const char *path, const char *other);

/* Fails if `path`, the value of `flag` or NULL, is one of the `count` inputs under any name. */
bool output_file_check_distinct(const char *flag, const char *path, char *const *inputs, int count,
                                struct failure *failure);

/* The same for a file of vectors, which cannot be standard output either: the values go there. */
bool output_file_check_vectors(const char *flag, const char *path, char *const *inputs, int count,
                               struct failure *failure);

/* Whether one of two outputs would replace the other. They need not exist yet. */
bool output_files_collide(const char *path, const char *other);

/* Whether the path is standard output. This includes /dev/stdout, and the name of a file that the
 * shell has sent standard output to. */
bool output_file_is_standard(const char *path);

/* Whether the path is written directly. */
bool output_file_is_stream(const char *path);

/* Makes a write past `ulimit -f` fail instead of killing the process, so that the unfinished file
 * can be removed. */
void output_file_ignore_sigxfsz(void);

/* Finds out, before any long work and leaving no trace, whether output_file_open will succeed. */
bool output_file_check(const char *path, struct failure *failure);

/* Opens `path`, which the output borrows. NULL and "-" mean standard output. */
bool output_file_open(struct output_file *output, const char *path, struct failure *failure);

/* Puts the file in place if every write succeeded, and otherwise leaves what was there before. */
bool output_file_close(struct output_file *output, struct failure *failure);

/* Writes numbers to standard output, one a line, so that they read back exactly. */
bool output_file_print(const double *values, int64_t count, struct failure *failure);

/* Removes a file that is not a stream, and leaves what was there before. */
void output_file_discard(struct output_file *output);

#endif
