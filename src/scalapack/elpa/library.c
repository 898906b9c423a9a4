/* Everything is read through ELPA's public elpa_get_integer, so nothing depends on the layout of
 * its object. Its communicators are Fortran handles. */
#include "library.h"

#include "front/lookup.h"
#include "tuning.h"

#include <pthread.h>
#include <stdio.h>

/* The major numbers of the shared library whose conventions have been checked, and the newest
 * interface that a program may ask elpa_init for. */
static const int known_majors[] = {17, 19};
enum { NEWEST_INTERFACE = 20260202 };

/* A datatype or an operation of any MPI. */
typedef uintptr_t any_handle;
typedef void combiner(void *from, void *to, int *count, any_handle *type);

static struct {
    void (*get_integer)(void *handle, const char *name, int *value, int *error);
    any_communicator (*from_fortran)(int comm); /* NULL where C's handles are Fortran's */
    int (*get_rank)(any_communicator, int *rank);
    int (*get_size)(any_communicator, int *size);
    int (*integer_type)(int digits, any_handle *type);
    int (*create_operation)(combiner *, int commutes, any_handle *operation);
    int (*free_operation)(any_handle *operation);
    int (*all_reduce)(const void *, void *, int count, any_handle, any_handle, any_communicator);
} elpa;

any_function elpa_function_of(struct elpa_entry *entry)
{
    if (!entry->real)
        entry->real = find_beside(entry->symbol, entry->symbol);
    if (!entry->real) {
        fprintf(stderr, "hoist: the program calls %s, but no ELPA that has it is loaded\n",
                entry->symbol);
        exit(127);
    }
    return entry->real;
}

static bool find(void *library, const char *symbol, void *slot)
{
    const void *const address = dlsym(library, symbol);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}

/* `file` may be a link without a number. */
static bool has_known_major(const char *file)
{
    char path[PATH_MAX];
    const char *const suffix = realpath(file, path) ? strstr(strrchr(path, '/'), ".so.") : NULL;
    for (size_t i = 0; suffix && i < sizeof known_majors / sizeof *known_majors; i++)
        if (strtol(suffix + strlen(".so."), NULL, 10) == known_majors[i])
            return true;
    return false;
}

static bool find_mpi(void *library)
{
    find(library, "PMPI_Comm_f2c", &elpa.from_fortran);
    return find(library, "PMPI_Comm_rank", &elpa.get_rank) &&
           find(library, "PMPI_Comm_size", &elpa.get_size) &&
           find(library, "PMPI_Type_create_f90_integer", &elpa.integer_type) &&
           find(library, "PMPI_Op_create", &elpa.create_operation) &&
           find(library, "PMPI_Op_free", &elpa.free_operation) &&
           find(library, "PMPI_Allreduce", &elpa.all_reduce);
}

static void examine(const char *file, char refusal[TEXT_BYTES])
{
    void *const library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    const char *const slash = strrchr(file, '/'), *const name = slash ? slash + 1 : file;
    int (*get_interface)(void);
    if (!library || !has_known_major(file) || !find(library, "elpa_get_integer", &elpa.get_integer))
        snprintf(refusal, TEXT_BYTES, "%.80s is a version of ELPA that Hoist does not know", name);
    else if (find(library, "__elpa_api_MOD_elpa_get_api_version", &get_interface) &&
             get_interface() > NEWEST_INTERFACE)
        snprintf(refusal, TEXT_BYTES,
                 "%d is a version of ELPA's interface that Hoist does not know", get_interface());
    else if (!find_mpi(library))
        snprintf(refusal, TEXT_BYTES, "%.80s was built without a shared MPI", name);
}

const char *elpa_library_refusal(any_function function)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char refusal[TEXT_BYTES];
    static bool examined;
    const void *address;
    memcpy(&address, &function, sizeof address);
    pthread_mutex_lock(&lock);
    if (!examined)
        examine(file_of(address), refusal);
    examined = true;
    pthread_mutex_unlock(&lock);
    return *refusal ? refusal : NULL;
}

static void keep_larger(void *from, void *to, int *count, any_handle *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        if (((int *)from)[i] > ((int *)to)[i])
            ((int *)to)[i] = ((int *)from)[i];
}

/* MPI_INT and MPI_MAX differ from one MPI to the next, so it makes its own. */
static void reduce_by_mpi(const struct party *party, int *words, int count)
{
    enum { DIGITS_OF_INT = 9 };
    any_handle type = 0, operation = 0;
    int own[MOST_PARTY_WORDS];
    memcpy(own, words, (size_t)count * sizeof *words);
    elpa.integer_type(DIGITS_OF_INT, &type);
    elpa.create_operation(keep_larger, 1, &operation);
    elpa.all_reduce(own, words, count, type, operation, party->comm);
    elpa.free_operation(&operation);
}

/* `absent` is for a setting that this release lacks. */
static int setting(const struct elpa_call *call, const char *name, int absent)
{
    int value = 0, error = 0;
    elpa.get_integer(call->handle, name, &value, &error);
    return error == 0 ? value : absent;
}

static any_communicator locate_in(int handle, int *rank, int *size)
{
    const any_communicator comm = elpa.from_fortran ? elpa.from_fortran(handle) : (unsigned)handle;
    elpa.get_rank(comm, rank);
    elpa.get_size(comm, size);
    return comm;
}

/* Settings with which ELPA does more, or less, than solve the whole problem on the cores. */
static const char *special_request(const struct elpa_call *call)
{
    if (setting(call, "nvidia-gpu", 0) || setting(call, "amd-gpu", 0) ||
        setting(call, "intel-gpu", 0) || setting(call, "gpu", 0))
        return "ELPA is set to use GPUs itself";
    if (elpa_is_tuning(call->handle))
        return "ELPA is autotuning";
    if (setting(call, "timings", 0))
        return "ELPA is set to time its stages";
    if (setting(call, "bandwidth", -1) > 0)
        return "ELPA is told that the matrix is banded";
    if (setting(call, "is_skewsymmetric", 0) || setting(call, "check_pd", 0))
        return "ELPA is set to check definiteness, or for a skew-symmetric matrix";
    return NULL;
}

const char *elpa_describe(const struct elpa_call *call, struct elpa_problem *problem,
                          struct party *party)
{
    *problem = (struct elpa_problem){.type = call->entry->type,
                                     .a = call->a,
                                     .b = call->b,
                                     .q = call->q,
                                     .ev = call->ev,
                                     .b_is_inverse_factor = call->is_already_decomposed,
                                     .order = setting(call, "na", 0),
                                     .vectors = call->q ? setting(call, "nev", -1) : 0,
                                     .block = setting(call, "nblk", 0),
                                     .leading = setting(call, "local_nrows", 0)};
    const int parent = setting(call, "mpi_comm_parent", 0),
              rows = setting(call, "mpi_comm_rows", 0), columns = setting(call, "mpi_comm_cols", 0);
    struct grid *const grid = &problem->grid;
    if (setting(call, "num_processes", 0) < 1)
        return "ELPA has not been set up";
    party->comm = problem->comm = locate_in(parent, &party->rank, &party->ranks);
    party->reduce_to_largest = reduce_by_mpi;
    locate_in(rows, &grid->own[0], &grid->shape[0]);
    locate_in(columns, &grid->own[1], &grid->shape[1]);
    if (problem->order < 1 || problem->vectors < 0 || problem->vectors > problem->order)
        return "illegal argument";
    return special_request(call);
}
