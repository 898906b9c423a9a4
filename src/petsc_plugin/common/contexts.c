/* Contexts are found by MPI group, not by communicator: PETSc frees its inner communicator with
 * the last object on it, and a context has to outlive that. */
#include "common/contexts.h"

#include "common/device.h"
#include "common/settings.h"

#include <string.h>
#include <strings.h>

struct entry {
    MPI_Group group;
    hoist_context *context;   /* NULL until it is opened */
    struct settings settings; /* empty until they are read */
    bool reported_inconsistency;
    /* What the ranks have agreed on for --take. */
    bool has_terms, wants_any_backend, has_refused;
    int64_t least_order;
    struct entry *older;
};

static struct entry *newest;

/* Up to about this order a few cores solve a sparse system before a GPU has built its multigrid. */
enum { LEAST_ORDER = 10000 };

static PetscErrorCode read_settings(MPI_Comm comm, struct settings *settings)
{
    PetscFunctionBegin;
    PetscOptionsBegin(comm, NULL, "Hoist options for the whole program", "KSP");
    PetscCall(settings_read(settings, HOIST_SCOPE_CONTEXT, PetscOptionsObject));
    PetscOptionsEnd();
    PetscFunctionReturn(PETSC_SUCCESS);
}

static bool may_follow_petsc(const struct settings *settings)
{
    const char *backend = settings_find(settings, "backend");
    int devices = 0;
    return !settings_find(settings, "team_size") && !settings_find(settings, "devices") &&
           !(backend && strncasecmp(backend, "host", strlen("host")) == 0) &&
           hoist_device_count("backend=cuda", &devices) == HOIST_OK && devices > 0;
}

/* A guest's device arrays would pass through the host, so if PETSc has started its devices, each
 * rank drives its own. */
static PetscErrorCode try_context(MPI_Comm comm, struct entry *entry, const char *more,
                                  hoist_status *status)
{
    const char *given = entry->settings.words ? entry->settings.words : "";
    const size_t size = 64 + strlen(given) + strlen(more);
    char *options;
    int device;

    PetscFunctionBegin;
    PetscCall(device_in_use(&device));
    bool follows = device >= 0 && may_follow_petsc(&entry->settings);
    PetscCall(reduce_and(comm, &follows));
    PetscCall(PetscMalloc1(size, &options));
    if (follows)
        snprintf(options, size, "team_size=1 devices=%d %s %s", device, given, more);
    else
        snprintf(options, size, "%s %s", given, more);
    PetscCall(PetscLogEventBegin(events.context, 0, 0, 0, 0));
    *status = hoist_context_create(comm, options, &entry->context);
    PetscCall(PetscLogEventEnd(events.context, 0, 0, 0, 0));
    PetscCall(PetscFree(options));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* After a failure the options are read again. */
static PetscErrorCode open_context(MPI_Comm comm, struct entry *entry)
{
    hoist_status status = HOIST_OK;

    PetscFunctionBegin;
    PetscCall(try_context(comm, entry, "", &status));
    if (status != HOIST_OK)
        PetscCall(settings_clear(&entry->settings));
    PetscCall(check_status(comm, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_entry(MPI_Comm comm, struct entry **found)
{
    MPI_Group group;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_group(comm, &group));
    for (*found = newest; *found; *found = (*found)->older) {
        int likeness;
        PetscCallMPI(MPI_Group_compare(group, (*found)->group, &likeness));
        if (likeness == MPI_IDENT)
            break;
    }
    PetscCallMPI(MPI_Group_free(&group));
    if (!*found) {
        PetscCall(PetscNew(found));
        (*found)->older = newest;
        PetscCallMPI(MPI_Comm_group(comm, &(*found)->group));
        newest = *found;
    }
    if (!(*found)->context && !(*found)->settings.values) {
        struct settings settings = {0};
        PetscCall(read_settings(comm, &settings));
        (*found)->settings = settings;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode context_of(MPI_Comm comm, hoist_context **context)
{
    struct entry *entry;

    PetscFunctionBegin;
    PetscCall(find_entry(comm, &entry));
    if (!entry->context)
        PetscCall(open_context(comm, entry));
    *context = entry->context;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc starts its device for the first vector or matrix of a CUDA type, which a program may make
 * after it has set its solver's options. */
PetscErrorCode context_prepare(MPI_Comm comm)
{
    struct entry *entry;
    int device;

    PetscFunctionBegin;
    PetscCall(find_entry(comm, &entry));
    if (entry->context)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(device_in_use(&device));
    bool settled = !PetscDefined(HAVE_CUDA) || device >= 0;
    PetscCall(reduce_and(comm, &settled));
    if (settled)
        PetscCall(open_context(comm, entry));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank that lacks the options of the others, as under Open MPI without -x, keeps the defaults for
 * all. A bad word is an error. */
static PetscErrorCode agree_on_terms(MPI_Comm comm, struct entry *entry)
{
    const char *const backend = settings_find(&entry->settings, "backend");
    const bool on_host = backend && strncasecmp(backend, "host", strlen("host")) == 0;
    int64_t least = 0;

    PetscFunctionBegin;
    const hoist_status status = hoist_options_get(entry->settings.words, "offload_min", &least);
    if (least < 0)
        least = on_host ? 0 : LEAST_ORDER;
    int64_t terms[] = {least, !on_host && least > 0, status != HOIST_OK};
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, terms, 3, MPI_INT64_T, MPI_MAX, comm));
    if (terms[2])
        PetscCall(open_context(comm, entry));
    entry->has_terms = true;
    entry->least_order = terms[0];
    entry->wants_any_backend = !terms[1];
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode context_least_order(MPI_Comm comm, int64_t *order)
{
    struct entry *entry;

    PetscFunctionBegin;
    PetscCall(find_entry(comm, &entry));
    if (!entry->has_terms)
        PetscCall(agree_on_terms(comm, entry));
    *order = entry->least_order;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The lack of a GPU is no fault. Any other reason not to open is said at once. */
static PetscErrorCode open_for_take(MPI_Comm comm, struct entry *entry)
{
    hoist_status status = HOIST_OK;

    PetscFunctionBegin;
    PetscCall(try_context(comm, entry, entry->wants_any_backend ? "" : "backend=cuda", &status));
    entry->has_refused = status != HOIST_OK;
    if (entry->has_refused &&
        (entry->wants_any_backend || !strstr(hoist_error_message(), "no usable GPU")))
        PetscCall(PetscFPrintf(comm, PETSC_STDERR,
                               "hoist: --take leaves these ranks' KSPs to PETSc, because %s\n",
                               hoist_error_message()));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode context_can_offload(MPI_Comm comm, bool *can_offload)
{
    hoist_binding binding = {.size = sizeof binding};
    struct entry *entry;

    PetscFunctionBegin;
    PetscCall(find_entry(comm, &entry));
    if (!entry->has_terms)
        PetscCall(agree_on_terms(comm, entry));
    if (!entry->context && !entry->has_refused)
        PetscCall(open_for_take(comm, entry));
    if (entry->context)
        PetscCall(
            check_status(PETSC_COMM_SELF, hoist_context_get_binding(entry->context, &binding)));
    *can_offload =
        entry->context && (entry->wants_any_backend || strcmp(binding.backend, "cuda") == 0);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode context_report_inconsistency(MPI_Comm comm, double share)
{
    struct entry *entry;

    PetscFunctionBegin;
    PetscCall(find_entry(comm, &entry));
    if (!entry->reported_inconsistency)
        PetscCall(PetscFPrintf(comm, PETSC_STDERR,
                               "hoist: the right-hand side is inconsistent: the matrix is singular "
                               "and no solution reaches %.2e of its norm. This is said once.\n",
                               share));
    entry->reported_inconsistency = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Newest first is the same order on all ranks that share two contexts, so none waits for ever. */
PetscErrorCode contexts_destroy(void)
{
    PetscFunctionBegin;
    while (newest) {
        struct entry *entry = newest;
        newest = entry->older;
        PetscCall(check_status(PETSC_COMM_SELF, hoist_context_destroy(entry->context)));
        PetscCall(settings_clear(&entry->settings));
        PetscCallMPI(MPI_Group_free(&entry->group));
        PetscCall(PetscFree(entry));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}
