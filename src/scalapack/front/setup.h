/* What a process finds out at its first call, and the service, which it loads when it needs it. */
#ifndef HOIST_SCALAPACK_SETUP_H
#define HOIST_SCALAPACK_SETUP_H

#include "service.h"

typedef int attribute_copier(any_communicator, int key, void *, void *value, void *, int *copies);
typedef int attribute_deleter(any_communicator, int key, void *value, void *);

/* Functions of the program's BLACS and MPI. */
struct blacs {
    void (*grid_info)(int context, int *rows, int *columns, int *row, int *column);
    void (*get)(int context, int what, int *value);
    any_communicator (*to_communicator)(int handle);
    void (*largest_magnitude)(int context, const char *scope, const char *topology, int m, int n,
                              int *a, int leading, int *rows, int *columns, int locations, int row,
                              int column);
    int (*create_key)(attribute_copier *, attribute_deleter *, int *key, void *);
    int (*get_attribute)(any_communicator, int key, void *value, int *found);
    int (*set_attribute)(any_communicator, int key, void *value);
};

struct setup {
    bool has_blacs; /* if not, no grid is known, and every call is passed on */
    struct blacs blacs;
    struct scalapack_library scalapack;
    struct settings settings;
    const struct service *service; /* NULL until it is loaded */
    char problem[TEXT_BYTES];      /* why this process can serve no call, or empty */
};

void setup_start(struct setup *setup, void (*pass_on)(const struct invocation *call));

/* Loads the service if need be, and checks that there is room to open a context. Sets `problem` on
 * failure. */
void setup_prepare_to_serve(struct setup *setup);

#endif
