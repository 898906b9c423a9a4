/* A message's tag holds its sender's status and direction. A rank that has failed sends as many
 * messages as usual, but empty ones, so its neighbours neither hang nor take old bytes for values.
 */
#include "halo/messages.h"

struct messages messages_open(MPI_Comm comm, bool checking)
{
    struct messages messages = {.limit = checking ? CHECKING_MESSAGE : LONGEST_MESSAGE};
    MPI_Comm_dup(comm, &messages.comm);
    MPI_Comm_rank(comm, &messages.rank);
    MPI_Comm_size(comm, &messages.ranks);
    return messages;
}

void messages_close(struct messages *messages)
{
    MPI_Comm_free(&messages->comm);
}

void messages_reserve(struct messages *messages, struct scope *scope, int64_t item_bytes,
                      const struct peers *to, const struct peers *from)
{
    const int64_t bytes = (peers_total(to) + peers_total(from)) * item_bytes;
    const int64_t most = bytes / messages->limit + to->count + from->count;
    messages->requests = scope_host(scope, most, sizeof(MPI_Request));
}

/* Walks through the messages for some peers; set the first two fields. */
struct cut {
    const struct peers *peers;
    int64_t item_bytes, offset;
    int position, peer, bytes;
};

static bool next_message(const struct messages *messages, struct cut *cut)
{
    cut->offset += cut->bytes;
    for (; cut->position < cut->peers->count; cut->position++) {
        const int64_t end = cut->peers->starts[cut->position + 1] * cut->item_bytes;
        cut->peer = cut->peers->ranks[cut->position];
        if (cut->peer != messages->rank && cut->offset < end) {
            cut->bytes = (int)smaller(messages->limit, end - cut->offset);
            return true;
        }
        cut->offset = end;
    }
    return false;
}

void messages_post(struct messages *messages, hoist_status status, bool reverse, int64_t item_bytes,
                   const void *outgoing, const struct peers *to, void *incoming,
                   const struct peers *from)
{
    for (struct cut cut = {.peers = from, .item_bytes = item_bytes}; next_message(messages, &cut);)
        MPI_Irecv(advance(incoming, cut.offset), cut.bytes, MPI_BYTE, cut.peer, MPI_ANY_TAG,
                  messages->comm, &messages->requests[messages->count++]);
    messages->receives = messages->count;
    messages->reverse = reverse;
    for (struct cut cut = {.peers = to, .item_bytes = item_bytes}; next_message(messages, &cut);)
        MPI_Isend(advance_const(outgoing, cut.offset), status == HOIST_OK ? cut.bytes : 0, MPI_BYTE,
                  cut.peer, 2 * (int)status + reverse, messages->comm,
                  &messages->requests[messages->count++]);
}

static void check_arrival(const struct messages *messages, const MPI_Status *arrival,
                          struct fault *fault)
{
    const hoist_status status = (hoist_status)(arrival->MPI_TAG / 2);
    if (status != HOIST_OK)
        fault_set_placed(fault, status,
                         "rank %d failed to begin this exchange (%s), so its values are missing",
                         arrival->MPI_SOURCE, hoist_status_string(status));
    else if (arrival->MPI_TAG % 2 != messages->reverse)
        fault_set_placed(fault, HOIST_ERROR_ARGUMENT,
                         "ranks %d and %d began this exchange in opposite directions",
                         messages->rank, arrival->MPI_SOURCE);
}

/* A message of the other direction may be too long, which must not end the program. Any other error
 * of MPI's is as fatal as it is on the context's communicator. */
static void wait_for(const struct messages *messages, MPI_Request *request, MPI_Status *arrival)
{
    int kind;
    MPI_Comm_set_errhandler(messages->comm, MPI_ERRORS_RETURN);
    const int error = MPI_Wait(request, arrival);
    MPI_Comm_set_errhandler(messages->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Error_class(error, &kind);
    if (kind != MPI_SUCCESS && kind != MPI_ERR_TRUNCATE)
        MPI_Comm_call_errhandler(messages->comm, error);
}

void messages_wait(struct messages *messages, struct fault *fault)
{
    for (int i = 0; i < messages->count; i++) {
        MPI_Status arrival;
        wait_for(messages, &messages->requests[i], &arrival);
        if (i < messages->receives)
            check_arrival(messages, &arrival, fault);
    }
    messages->receives = messages->count = 0;
}
