/* Keeps one user's processes from exhausting a card together. Each that opens the card holds one of
 * its seats until it ends, and a call that needs more memory than a seat has waits for the card's
 * turn. */
#ifndef HOIST_LAPACK_SHARING_H
#define HOIST_LAPACK_SHARING_H

#include <stdint.h>

/* Takes a seat on the card that this process will open, if it sees any. Returns NULL, or why it
 * must not open one. */
const char *take_seat(void);

/* `card` is its UUID. */
void await_turn(const char *card);
void end_turn(const char *card);

#endif
