/* Starts MPI if the program has not, and keeps the session as an attribute of MPI_COMM_SELF, so
 * that MPI_Finalize destroys it first. */
#include "drivers/session.h"

#include "core/agree.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* MPI starts once in a process, so these cannot belong to a handle. The lock guards the others. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int key = MPI_KEYVAL_INVALID;
static pid_t mpi_process;
static bool exiting;

bool succeeded(struct fault *fault, hoist_status status)
{
    if (status != HOIST_OK)
        fault_set_verbatim(fault, status, "%s", hoist_error_message());
    return status == HOIST_OK;
}

bool session_agree(const struct session *session, struct fault *fault)
{
    return agree_on(session->comm, fault, (struct consensus){0});
}

/* At exit the device's libraries may be gone already, so the context is left to the system. */
static int close_session(MPI_Comm self, int own_key, void *attribute, void *extra)
{
    (void)self, (void)own_key, (void)extra;
    struct session *session = attribute;
    if (exiting)
        return MPI_SUCCESS;
    hoist_context_destroy(session->context);
    MPI_Comm_free(&session->comm);
    free(session);
    return MPI_SUCCESS;
}

/* The exit handler, if Hoist started MPI. It skips MPI_Finalize on a rank that fails or exits in
 * the middle of a call, which would wait for the others; the launcher then ends the job. It also
 * skips it in a forked child. */
static void finish_mpi(int exit_status, void *unused)
{
    (void)unused;
    if (getpid() != mpi_process || pthread_mutex_trylock(&lock) != 0)
        return;
    int ended, size = 1;
    MPI_Finalized(&ended);
    if (!ended)
        MPI_Comm_size(MPI_COMM_WORLD, &size);
    exiting = true;
    if (!ended && (exit_status == 0 || size == 1))
        MPI_Finalize();
    pthread_mutex_unlock(&lock);
}

static bool start_mpi(struct fault *fault)
{
    int started, ended, level;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (ended) {
        fault_set(fault, HOIST_ERROR_UNSUPPORTED,
                  "the drivers need MPI, which is already finalized; call them before "
                  "MPI_Finalize");
    } else if (!started) {
        mpi_process = getpid();
        if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level) != MPI_SUCCESS)
            fault_set(fault, HOIST_ERROR_UNSUPPORTED, "MPI could not be started");
        else if (on_exit(finish_mpi, NULL) != 0)
            fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for an exit handler");
    }
    return !faulted(fault);
}

/* With several ranks only the main thread may call, since threads could take the lock in a
 * different order on each rank. */
static bool check_thread(struct fault *fault)
{
    int is_main, level, size = 1;
    MPI_Is_thread_main(&is_main);
    if (is_main)
        return true;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_SERIALIZED)
        fault_set(fault, HOIST_ERROR_UNSUPPORTED,
                  "MPI allows no calls from this thread; start it with MPI_THREAD_SERIALIZED or "
                  "more, or call the drivers from the thread that started it");
    else
        MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > 1)
        fault_set(fault, HOIST_ERROR_UNSUPPORTED,
                  "with %d ranks, only the thread that started MPI may call the drivers", size);
    return !faulted(fault);
}

static struct session *open_session(struct fault *fault)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    struct session *session = malloc(sizeof *session);
    if (!session)
        fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for %zu more bytes", sizeof *session);
    if (!agree_on(comm, fault, (struct consensus){0}) || !session ||
        !succeeded(fault, hoist_context_create(comm, NULL, &session->context))) {
        free(session);
        MPI_Comm_free(&comm);
        return NULL;
    }
    int64_t log = 0;
    session->log = hoist_options_get(NULL, "log", &log) == HOIST_OK && log;
    session->comm = comm;
    MPI_Comm_rank(comm, &session->rank);
    MPI_Comm_size(comm, &session->size);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, session);
    return session;
}

static struct session *find_session(struct fault *fault)
{
    struct session *session;
    int found;
    if (key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_session, &key, NULL);
    MPI_Comm_get_attr(MPI_COMM_SELF, key, &session, &found);
    return found ? session : open_session(fault);
}

struct session *session_enter(struct fault *fault)
{
    pthread_mutex_lock(&lock);
    struct session *session = start_mpi(fault) && check_thread(fault) ? find_session(fault) : NULL;
    if (!session)
        session_leave();
    return session;
}

void session_leave(void)
{
    pthread_mutex_unlock(&lock);
}
