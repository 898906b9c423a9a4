/* The owner broadcasts each request to its team, and a request of kind 0 ends the guests' loop. */
#include "dist/context/callbacks.h"

enum { STOP_SERVING = 0 };

static bool run_callback(const struct callback_service *service, struct callback_request request,
                         void *local)
{
    service->handler(service->self, request, local);
    call_resume(service->context);
    return context_agree(service->context);
}

bool callbacks_invoke(const struct callback_service *service, struct callback_request request,
                      void *local)
{
    if (!owners_agree(service->context->owners))
        return false;
    team_broadcast(&service->context->team, &request, sizeof request);
    return run_callback(service, request, local);
}

void callbacks_serve(const struct callback_service *service)
{
    for (;;) {
        struct callback_request request = {.kind = STOP_SERVING};
        team_broadcast(&service->context->team, &request, sizeof request);
        if (request.kind == STOP_SERVING)
            return;
        run_callback(service, request, NULL);
    }
}
