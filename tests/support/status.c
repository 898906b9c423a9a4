/* Checks the status of a call. */
#include "support.h"

void check_status(const char *file, int line, hoist_status got, hoist_status wanted,
                  const char *words)
{
    const char *message = got == HOIST_OK ? "" : hoist_error_message();
    if (got != wanted || !strstr(message, words))
        fail_check(file, line, "got %s \"%s\", wanted %s \"%s\"", hoist_status_string(got), message,
                   hoist_status_string(wanted), words);
}
