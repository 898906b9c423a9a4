/* The MPI calls of exchanges. In a posted exchange a message's tag is 2 status + direction. A rank
 * that has failed sends as many messages as usual, but empty ones, so its neighbours neither hang
 * nor take stale bytes for values. */
#include "dist/transport/messages.h"

enum { PIPELINED_TAG = 1 };

static void *address_of(const struct transfer_side *side, int index)
{
    return advance(side->staging ? side->staging : side->array, side->messages[index].offset);
}

static void start_receives(const struct transfer *transfer, int tag)
{
    const struct transfer_side *in = &transfer->in;
    for (int i = 0; i < in->count; i++)
        MPI_Irecv(address_of(in, i), in->messages[i].bytes, MPI_BYTE, in->messages[i].peer, tag,
                  transfer->channel->comm, &in->requests[i]);
}

static void start_send(const struct transfer *transfer, int index, int bytes, int tag)
{
    const struct transfer_side *out = &transfer->out;
    MPI_Isend(address_of(out, index), bytes, MPI_BYTE, out->messages[index].peer, tag,
              transfer->channel->comm, &out->requests[index]);
}

void messages_start_receives(const struct transfer *transfer)
{
    start_receives(transfer, PIPELINED_TAG);
}

void messages_start_send(const struct transfer *transfer, int index)
{
    start_send(transfer, index, transfer->out.messages[index].bytes, PIPELINED_TAG);
}

const struct transfer_message *messages_next_arrival(const struct transfer *transfer)
{
    const struct transfer_side *in = &transfer->in;
    return &in->messages[channel_wait_any(transfer->channel, in->count, in->requests)];
}

void messages_finish_sends(const struct transfer *transfer)
{
    for (int i = 0; i < transfer->out.count; i++)
        channel_wait_any(transfer->channel, 1, &transfer->out.requests[i]);
}

void messages_post(const struct transfer *transfer, hoist_status status)
{
    start_receives(transfer, MPI_ANY_TAG);
    for (int i = 0; i < transfer->out.count; i++)
        start_send(transfer, i, status == HOIST_OK ? transfer->out.messages[i].bytes : 0,
                   2 * (int)status + transfer->reversed);
}

static void check_arrival(const struct transfer *transfer, const MPI_Status *arrival,
                          struct fault *fault)
{
    const hoist_status status = (hoist_status)(arrival->MPI_TAG / 2);
    if (status != HOIST_OK)
        fault_set_verbatim(fault, status,
                           "rank %d failed to begin this exchange (%s), so its values are missing",
                           arrival->MPI_SOURCE, hoist_status_string(status));
    else if (arrival->MPI_TAG % 2 != transfer->reversed)
        fault_set_verbatim(fault, HOIST_ERROR_ARGUMENT,
                           "ranks %d and %d began this exchange in opposite directions",
                           transfer->channel->rank, arrival->MPI_SOURCE);
}

/* A message of the other direction may be too long for its receive, which must not abort the
 * program. Any other MPI error is fatal, as it is on the context's communicator. */
static MPI_Status wait_allowing_truncation(MPI_Comm comm, MPI_Request *request)
{
    MPI_Status status;
    int kind;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    const int error = MPI_Wait(request, &status);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    MPI_Error_class(error, &kind);
    if (kind != MPI_SUCCESS && kind != MPI_ERR_TRUNCATE)
        MPI_Comm_call_errhandler(comm, error);
    return status;
}

void messages_wait(const struct transfer *transfer, struct fault *fault)
{
    MPI_Comm comm = transfer->channel->comm;
    for (int i = 0; i < transfer->in.count; i++) {
        const MPI_Status arrival = wait_allowing_truncation(comm, &transfer->in.requests[i]);
        check_arrival(transfer, &arrival, fault);
    }
    for (int i = 0; i < transfer->out.count; i++)
        wait_allowing_truncation(comm, &transfer->out.requests[i]);
}
