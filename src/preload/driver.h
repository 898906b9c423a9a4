/* The few calls of the CUDA driver that Hoist makes from libraries that link only libc. */
#ifndef HOIST_PRELOAD_DRIVER_H
#define HOIST_PRELOAD_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

/* The values of CUdevice_attribute. */
enum driver_attribute {
    CLOCK_KILOHERTZ = 13,
    MULTIPROCESSORS = 16,
    COMPUTE_MODE = 20,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
    SINGLE_TO_DOUBLE_RATIO = 87
};

enum { UUID_BYTES = 16 };

/* Each returns 0 on success. */
struct driver {
    int (*init)(unsigned flags);
    int (*count_devices)(int *count);
    int (*get_device)(int *device, int index);
    int (*get_attribute)(int *value, enum driver_attribute attribute, int device);
    int (*get_uuid)(char uuid[UUID_BYTES], int device);
    int (*get_total_memory)(size_t *bytes, int device);
    int (*get_bus)(char *name, int room, int device);
    int (*retain_context)(void **context, int device);
    int (*release_context)(int device);
};

/* Loads libcuda for good and initializes it. Returns the number of devices, or 0 on any failure. */
int driver_start(struct driver *driver);

#endif
