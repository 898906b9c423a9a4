/* Offers an ELPA call to the service as ScaLAPACK's are offered, with ELPA's parent communicator in
 * the place of a grid, and logs and records it. */
#include "offer.h"

#include "../../launcher/launcher.h"
#include "front/dispatch.h"
#include "library.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* ELPA's C functions call its methods, which come here again. */
static _Thread_local bool is_inside_elpa;

/* Threads may each have a problem of their own. With several ranks, they could take a lock in a
 * different order on each. */
static pthread_mutex_t lone_rank_lock = PTHREAD_MUTEX_INITIALIZER;

/* As for p?sygvx. ELPA inverts B's factor, which takes as long as finding it. */
static struct offload_cost cost_of_problem(const struct elpa_problem *p)
{
    const double n = p->order, vectors = p->vectors, pencil = p->b != NULL;
    const double flops = n * n * ((4 + 5 * pencil) * n + (10 + 3 * pencil) * vectors) / 3;
    return (struct offload_cost){.kind = SPECTRUM_WORK,
                                 .single = is_single(p->type),
                                 .order = p->order,
                                 .flops = flops * (is_complex(p->type) ? 4 : 1),
                                 .bytes = n * ((1 + 2 * pencil) * n + vectors) *
                                          (double)entry_bytes(p->type)};
}

static void log_call(const struct elpa_call *call, const struct elpa_problem *p,
                     const struct service_reply *reply, double seconds)
{
    char start[128];
    snprintf(start, sizeof start, "%s n=%d nev=%d grid=%dx%d", call->entry->name, p->order,
             p->vectors, p->grid.shape[0], p->grid.shape[1]);
    if (reply->outcome == SERVED)
        fprintf(stderr, "hoist: %s %s time=%.4fs\n", start, reply->text, seconds);
    else
        fprintf(stderr, "hoist: %s path=elpa (%s)\n", start, reply->text);
}

static void serve_if_it_pays(const struct elpa_call *call, struct elpa_attempt *attempt,
                             struct service_reply *reply)
{
    struct elpa_problem problem;
    struct party party = {0};
    const char *reason = elpa_describe(call, &problem, &party);
    const struct offload_cost cost = cost_of_problem(&problem);
    if (party.ranks <= 1)
        pthread_mutex_lock(&lone_rank_lock);
    party.setup = started_setup();
    if (!party.setup->has_blacs)
        reason = "Hoist is not available";
    else if (party.ranks > 0)
        reason = party_refusal(&party, &cost, true, reason);
    if (reason)
        snprintf(reply->text, sizeof reply->text, "%s", reason);
    else
        party.setup->service->serve_elpa(&problem, reply);
    if (party.ranks <= 1)
        pthread_mutex_unlock(&lone_rank_lock);
    attempt->order = problem.order;
    attempt->large = offload_is_large(party.setup->settings.offload_min, &cost);
    if (party.setup->settings.log && party.rank == 0)
        log_call(call, &problem, reply, offload_clock() - attempt->begun);
}

static void record(const struct elpa_call *call, const struct elpa_attempt *attempt, bool served)
{
    offload_record(&(struct run_call){call->entry->name,
                                      served,
                                      served ? NULL : attempt->reason,
                                      attempt->large,
                                      {attempt->order},
                                      offload_clock() - attempt->begun});
}

any_function elpa_offer(const struct elpa_call *call, struct elpa_attempt *attempt)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const any_function real = elpa_function_of(call->entry);
    *attempt = (struct elpa_attempt){.is_nested = is_inside_elpa, .begun = offload_clock()};
    if (is_inside_elpa)
        return real;
    struct service_reply reply = {.outcome = DECLINED};
    const char *const refusal = elpa_library_refusal(real);
    if (!refusal)
        serve_if_it_pays(call, attempt, &reply);
    else if (read_job_rank() <= 0 && !atomic_flag_test_and_set(&has_warned))
        fprintf(stderr, "hoist: all ELPA calls are passed on: %s\n", refusal);
    if (reply.outcome == SERVED) {
        if (call->error)
            *call->error = 0;
        record(call, attempt, true);
        return NULL;
    }
    snprintf(attempt->reason, sizeof attempt->reason, "%.*s", (int)sizeof attempt->reason - 1,
             refusal ? refusal : reply.text);
    is_inside_elpa = true;
    return real;
}

void elpa_passed_on(const struct elpa_call *call, const struct elpa_attempt *attempt)
{
    if (attempt->is_nested)
        return;
    is_inside_elpa = false;
    record(call, attempt, false);
}
