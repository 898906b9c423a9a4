/* libhoist_cudss_layer.so. cuDSS takes its communication only from a library that it opens itself,
 * as a table of functions with this name. gpu/cuda/cudss_layer.c fills the table in. */
enum { ROOM = 64 };

__attribute__((visibility("default"))) void (*cudssDistributedInterface[ROOM])(void);
