/* Any text gives options within the table's bounds, or HOIST_ERROR_OPTION with a message. */
#include "core/options.h"
#include "core/option_table.h"
#include "target.h"

#include <math.h>
#include <string.h>

#define WITHIN(value, least, most) PROMISE((double)(value) >= (least) && (double)(value) <= (most));
/* -1 stands for "auto". */
#define CHECK_integer(value, least, most)                                                          \
    WITHIN((value) == -1 && may_be_auto ? (least) : (value), least, most)
#define CHECK_bytes(value, least, most) WITHIN((value) ? (value) : (least), least, most)
/* NaN stands for "auto". */
#define CHECK_real(value, least, most) WITHIN(isnan(value) ? (least) : (value), least, most)
#define CHECK_choice(value, least, most) PROMISE((value) >= 0);
#define CHECK_text(value, least, most) PROMISE(memchr(value, 0, sizeof(value)));
#define CHECK(scope, name, kind, values, usual, least, most, help)                                 \
    {                                                                                              \
        const bool may_be_auto = strcmp(usual, "auto") == 0;                                       \
        (void)may_be_auto;                                                                         \
        CHECK_##kind(options.name, least, most)                                                    \
    }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *const text = copy_of(data, size);
    struct options options;
    struct fault fault = {0};
    options_read(&options, text, &fault);
    free(text);
    if (faulted(&fault)) {
        PROMISE(fault.status == HOIST_ERROR_OPTION && strstr(fault.message, "option"));
        return 0;
    }
    OPTION_TABLE(CHECK)
    return 0;
}
