/* The host's reflect_from_gram of struct gpu_panel_factorization. */
#ifndef HOIST_GPU_HOST_GRAM_H
#define HOIST_GPU_HOST_GRAM_H

#include "gpu/panel.h"

void host_reflect_from_gram(struct gpu_queue *queue, hoist_type type, struct gram_step step);

#endif
