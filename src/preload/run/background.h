/* A thread that works beside a program which does not know of it. Its work comes in steps, and the
 * program does not fork, exit or patch code in the middle of one. It gets no signals, and it sees
 * the environment as it was when it started. */
#ifndef HOIST_PRELOAD_RUN_BACKGROUND_H
#define HOIST_PRELOAD_RUN_BACKGROUND_H

#include <stdbool.h>

/* Call it once, from a constructor. It may fail silently. */
void background_start(void (*function)(void));

/* Begins a step, once the program lets it. False if the process is exiting. */
bool background_begin_step(void);
void background_end_step(void);

void background_sleep(int milliseconds);

#endif
