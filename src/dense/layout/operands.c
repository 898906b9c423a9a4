/* An owner broadcasts each request to its team, and all of the team's ranks then serve it. */
#include "dense/layout/operands.h"

#include "dist/context/worker.h"

#include <math.h>

struct request {
    enum { DISMISSED, GIVE, TAKE, REPORT } kind;
    int operand;
    int64_t firsts[2], lengths[2]; /* as stored, in the whole array */
    double done;
};

/* A guest that could not read its device array has given junk, so its owner must hear at once. */
static void pass_faults_up(hoist_context *context)
{
    struct team *team = &context->team;
    struct fault heard;
    if (context->size > 1)
        fault_place(&context->fault, context->rank);
    if (!context->owners)
        team_send_to_owner(team, &context->fault, sizeof context->fault);
    for (int guest = 0; context->owners && guest < team->size; guest++) {
        if (guest == team->owner)
            continue;
        team_receive_from(team, guest, &heard, sizeof heard);
        if (!faulted(&context->fault))
            context->fault = heard;
    }
}

static void serve(const struct operands *operands, const struct request *request)
{
    hoist_context *context = operands->context;
    if (request->kind == REPORT) {
        if (context->progress && !worker_is_caller(context))
            context->progress(context->progress_user, request->done);
        call_resume(context);
        return;
    }
    const struct tiles *whole = &operands->tiles[request->operand];
    const int64_t top = request->firsts[0] - whole->axes[0].first,
                  left = request->firsts[1] - whole->axes[1].first;
    const struct tiles part =
        tiles_part(*whole, top, top + request->lengths[0], left, left + request->lengths[1]);
    const struct block own = tiles_local(&part);
    const int64_t bytes = scalar_bytes(part.type);
    team_move_strided(&context->team, request->kind == GIVE, own.data, own.rows * bytes,
                      own.leading * bytes, own.columns, part.memory);
    if (request->kind == GIVE && part.any_on_device)
        pass_faults_up(context);
}

static void ask(const struct operands *operands, struct request request)
{
    team_broadcast(&operands->context->team, &request, sizeof request);
    serve(operands, &request);
}

void operands_move(const struct operands *operands, const struct tiles *part, bool up,
                   struct gpu_queue *queue)
{
    struct team *team = &operands->context->team;
    struct gpu_queue *usual = team->queue;
    team->queue = queue;
    ask(operands, (struct request){up ? GIVE : TAKE,
                                   part->operand,
                                   {part->axes[0].first, part->axes[1].first},
                                   .lengths = {part->axes[0].length, part->axes[1].length}});
    team->queue = usual;
}

void operands_report(const struct operands *operands, double done)
{
    const double begin = operands->progress[0], end = operands->progress[1];
    ask(operands,
        (struct request){.kind = REPORT,
                         .done = done < 1 ? fmin(begin + (end - begin) * done, end) : end});
}

void operands_serve(const struct operands *operands)
{
    for (;;) {
        struct request request = {.kind = DISMISSED};
        team_broadcast(&operands->context->team, &request, sizeof request);
        if (request.kind == DISMISSED)
            return;
        serve(operands, &request);
    }
}
