/* A transfer's messages as MPI sends and receives, for the transports that are built on them. MPI
 * gets a side's staging buffer if it has one, and else its array. */
#ifndef HOIST_DIST_TRANSPORT_MESSAGES_H
#define HOIST_DIST_TRANSPORT_MESSAGES_H

#include "dist/transport/transfer.h"

/* The steps of a pipelined exchange: start all receives, start the send of one message, wait for
 * any one receive and return its message, and wait for all sends. */
void messages_start_receives(const struct transfer *transfer);
void messages_start_send(const struct transfer *transfer, int index);
const struct transfer_message *messages_next_arrival(const struct transfer *transfer);
void messages_finish_sends(const struct transfer *transfer);

/* The steps of a posted exchange, as transfer_post and transfer_wait describe them. */
void messages_post(const struct transfer *transfer, hoist_status status);
void messages_wait(const struct transfer *transfer, struct fault *fault);

#endif
