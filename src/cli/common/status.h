/* The command's exit statuses, and the library's statuses as failures. */
#ifndef HOIST_CLI_COMMON_STATUS_H
#define HOIST_CLI_COMMON_STATUS_H

#include "common/failure.h"

#include <hoist/base.h>

enum exit_status {
    STATUS_OK = 0,
    STATUS_NOT_SOLVED = 1,
    STATUS_ERROR = 2,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127
};

/* Whether a library call succeeded. If not, takes its message, with `subject` in front if given. */
static inline bool succeeded(hoist_status status, const char *subject, struct failure *failure)
{
    return status == HOIST_OK || FAIL(failure, "%s%s%s", subject ? subject : "",
                                      subject ? ": " : "", hoist_error_message());
}

#endif
