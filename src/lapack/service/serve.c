/* The service's entry points. All of the process's calls share one serial context, which lasts
 * until the process ends. */
#include "../../launcher/launcher.h"
#include "../../preload/preload.h"
#include "../../preload/symbols.h"
#include "job.h"
#include "sharing.h"

#include <fenv.h>
#include <stdio.h>

enum backend { AUTO, CUDA, HOST };

static hoist_context *context;
static hoist_binding binding = {.size = sizeof binding};
/* A call that may need more device memory waits for its turn, and the pool keeps no more after it.
 */
static int64_t idle_bytes = 256 << 20;

static int64_t option(const char *name)
{
    int64_t value = 0;
    hoist_options_get(NULL, name, &value);
    return value;
}

static const char *read_settings(struct settings *settings)
{
    if (hoist_options_get(NULL, "offload_min", &settings->offload_min) == HOIST_OK &&
        hoist_options_get(NULL, "log", &settings->log) == HOIST_OK)
        return NULL;
    return hoist_error_message();
}

/* The host back end is slower than LAPACK, so it is used only if the user has chosen a back end, or
 * has set offload_min to 0. The library's log is off, since the drop-in logs each call itself. The
 * lack of a GPU is no error, and under `hoist run` the line at exit reports it. */
static const char *create_context(void)
{
    static char refusal[TEXT_BYTES];
    const bool only_gpus = option("backend") == AUTO && option("offload_min") != 0;
    const char *const crowded = option("backend") == HOST ? NULL : take_seat();
    if (!crowded && hoist_context_create_serial(only_gpus ? "log=0 backend=cuda" : "log=0",
                                                &context) == HOIST_OK)
        return NULL;
    const char *const message = crowded ? crowded : hoist_error_message();
    const char *const no_gpu = only_gpus ? strstr(message, "no usable GPU") : NULL;
    snprintf(refusal, sizeof refusal, "%s", no_gpu ? no_gpu : message);
    if (read_launcher().rank == 0 && !((no_gpu || crowded) && find_global(RUN_RECORD_SYMBOL)))
        fprintf(stderr, "hoist: all LAPACK calls are passed on: %s\n", refusal);
    return refusal;
}

static const char *open_context(int *device)
{
    fenv_t environment;
    feholdexcept(&environment);
    const char *const refusal = create_context();
    fesetenv(&environment);
    if (refusal)
        return refusal;
    hoist_context_get_binding(context, &binding);
    if (option("memory_limit") > 0)
        idle_bytes = smaller(idle_bytes, option("memory_limit") / 8);
    *device = strcmp(binding.backend, "cuda") == 0 ? binding.device : -1;
    return NULL;
}

/* Generously: the operands, and the workspace of a spectrum. */
static bool needs_turn(const struct invocation *c)
{
    const double m = (double)rows_of(c), n = *c->n, k = (double)order_of(c);
    double entries = 2 * m * n + (c->nrhs ? 2 * n * *c->nrhs : 0) + (c->lwork ? 5 * k * k : 0);
    if (is_svd(c))
        entries += m * (double)singular_vectors(c, LEFT) + n * (double)singular_vectors(c, RIGHT);
    return entries * (double)entry_bytes(c->type) > (double)idle_bytes;
}

static int64_t bytes_held(void)
{
    hoist_counters counters = {.size = sizeof counters};
    hoist_context_get_counters(context, &counters);
    return counters.device_bytes;
}

/* Once the input is overwritten no INFO describes the failure, and many programs ignore INFO. */
static struct job attempt(const struct invocation *call, void *list, bool staged)
{
    struct job job = {call, context, staged, .list = list};
    job_mark_intact(&job);
    (is_svd(call) ? run_svd : is_eigensolver(call) ? run_eigensolver : run_factorization)(&job);
    if (job.status != HOIST_OK && !job_is_intact(&job)) {
        fprintf(stderr, "hoist: %s failed after its input was overwritten: %s\n", call->name,
                hoist_error_message());
        abort();
    }
    job_release(&job);
    return job;
}

static void reply_to(const struct job *job, struct service_reply *reply)
{
    static bool has_warned;
    if (job->status == HOIST_OK && !job->refusal) {
        *job->call->info = (int)job->info;
        reply->outcome = job->only_factored ? FACTORED : SERVED;
        snprintf(reply->text, sizeof reply->text, "path=%s%s%s", binding.backend,
                 job->staged ? "" : " streamed",
                 job->only_factored ? ", substitution by LAPACK" : "");
        return;
    }
    reply->outcome = DECLINED;
    snprintf(reply->text, sizeof reply->text, "%s",
             job->refusal                        ? job->refusal
             : job->status == HOIST_ERROR_DEVICE ? hoist_error_message()
                                                 : hoist_status_string(job->status));
    if (job->status == HOIST_ERROR_DEVICE && !has_warned)
        fprintf(stderr, "hoist: a LAPACK call is passed on: %s\n", reply->text);
    has_warned |= job->status == HOIST_ERROR_DEVICE;
}

/* The program may trap floating-point exceptions, or read their flags, as NumPy does. */
static void serve(const struct invocation *call, struct service_reply *reply)
{
    fenv_t environment;
    feholdexcept(&environment);
    const bool takes_turn = needs_turn(call);
    void *const list = malloc((size_t)order_of(call) * sizeof(double));
    struct job job = {call, .refusal = "out of host memory"};
    if (takes_turn)
        await_turn(binding.device_uuid);
    if (list)
        job = attempt(call, list, true);
    if (job.status == HOIST_ERROR_MEMORY)
        job = attempt(call, list, false);
    reply_to(&job, reply);
    if (takes_turn || reply->outcome != SERVED || bytes_held() > idle_bytes)
        hoist_context_trim(context);
    if (takes_turn)
        end_turn(binding.device_uuid);
    free(list);
    fesetenv(&environment);
}

HOIST_API const struct service hoist_lapack_service = {read_settings, open_context, serve};
