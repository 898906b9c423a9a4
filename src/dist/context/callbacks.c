#include "dist/context/callbacks.h"

enum { DISMISSED = 0 };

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
        struct callback_request request = {.kind = DISMISSED};
        team_broadcast(&service->context->team, &request, sizeof request);
        if (request.kind == DISMISSED)
            return;
        run_callback(service, request, NULL);
    }
}
