#include "dist/context/service.h"

enum { DISMISSED = 0 };

static bool run_errand(const struct service *service, struct errand errand, void *local)
{
    service->handler(service->self, errand, local);
    call_resume(service->context);
    return context_agree(service->context);
}

bool service_request(const struct service *service, struct errand errand, void *local)
{
    if (!owners_agree(service->context->owners))
        return false;
    team_announce(&service->context->team, &errand, sizeof errand);
    return run_errand(service, errand, local);
}

void service_attend(const struct service *service)
{
    for (;;) {
        struct errand errand = {.kind = DISMISSED};
        team_announce(&service->context->team, &errand, sizeof errand);
        if (errand.kind == DISMISSED)
            return;
        run_errand(service, errand, NULL);
    }
}
