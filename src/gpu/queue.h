/* Queue operations that do nothing once the queue's fault is set. */
#ifndef HOIST_GPU_QUEUE_H
#define HOIST_GPU_QUEUE_H

#include "gpu/backend.h"

/* The device that was current before gpu_select. */
struct gpu_selection {
    const struct gpu_runtime *runtime;
    void *previous;
};

struct gpu_selection gpu_select(struct gpu_queue *queue);
void gpu_restore(struct gpu_selection selection);

/* Opens a queue whose backend, device, checking and fault are set. Closing a zeroed queue, or one
 * that failed to open, does nothing. */
void gpu_open(struct gpu_queue *queue);
void gpu_close(struct gpu_queue *queue);

/* Waits even after a fault, so that no copy outlives its buffers. */
void gpu_synchronize(struct gpu_queue *queue);

void gpu_copy(struct gpu_queue *queue, void *to, const void *from, int64_t bytes,
              enum gpu_direction direction);
void gpu_copy_2d(struct gpu_queue *queue, void *to, int64_t to_pitch, const void *from,
                 int64_t from_pitch, int64_t bytes, int64_t count, enum gpu_direction direction);
void gpu_fill(struct gpu_queue *queue, void *to, int byte, int64_t bytes);

/* Copies that have ended when they return. After a fault a download gives zeros. */
void gpu_upload(struct gpu_queue *queue, void *to, const void *from, int64_t bytes);
void gpu_download(struct gpu_queue *queue, void *to, const void *from, int64_t bytes);
int64_t gpu_read_integer(struct gpu_queue *queue, const int64_t *from);

struct gpu_event *gpu_event_create(struct gpu_queue *queue);
void gpu_event_destroy(struct gpu_queue *queue, struct gpu_event *event);
void gpu_event_record(struct gpu_queue *queue, struct gpu_event *event);
bool gpu_event_done(struct gpu_queue *queue, struct gpu_event *event);
void gpu_event_wait(struct gpu_queue *queue, struct gpu_event *event);
void gpu_event_follow(struct gpu_queue *queue, struct gpu_event *event);

/* Sets the fault unless `array` can be `bytes` of the caller's in `memory`. The queue need not be
 * open. */
void gpu_check_array(const struct gpu_queue *queue, const char *name, const void *array,
                     int64_t bytes, hoist_memory memory);

/* Pins host memory. Failure is no fault; the first one in a process is announced. */
bool gpu_pin(struct gpu_queue *queue, void *memory, int64_t bytes);

#endif
