/* Only a program that is linked to one of the libraries that Hoist serves is a prospect. So shells,
 * launchers and interpreters are left alone, and with them whatever they fork. */
#include "prospects.h"

#include "../../launcher/launcher.h"
#include "../preload.h"
#include "../symbols.h"

#include <glob.h>
#include <sys/resource.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static bool has_symbol(const char *name)
{
    return dlsym(RTLD_DEFAULT, name) != NULL;
}

/* The driver reserves tens of gigabytes of addresses. */
static bool has_memory_limit(void)
{
    struct rlimit space, data;
    return getrlimit(RLIMIT_AS, &space) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 ||
           space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

static bool mentions(const char *text, const char *word)
{
    return text && strcasestr(text, word);
}

/* Options that lead away from the GPU, or to one that only the context can name. */
static bool options_choose_device(char *const *arguments)
{
    const char *const own = getenv("HOIST_OPTIONS");
    bool chosen = mentions(own, "backend=host") || mentions(own, "devices=");
    for (const char *text = getenv("PETSC_OPTIONS");; text = *arguments++) {
        chosen |= mentions(text, "-hoist_backend") || mentions(text, "-hoist_devices");
        if (!*arguments)
            return chosen;
    }
}

/* Without the driver, which is what guests must be spared. */
static long count_devices(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    long count = 1;
    glob_t files;
    if (list && (!*list || *list == '-'))
        return 0;
    if (list) {
        for (; (list = strchr(list, ',')); list++)
            count++;
    } else if (glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &files) == 0) {
        count = (long)files.gl_pathc;
        globfree(&files);
    }
    return count;
}

/* The node's ranks are cut into one run for each device, whose first rank usually owns it. */
static bool starts_team(struct launch launch)
{
    const long devices = count_devices();
    if (launch.rank == 0 || launch.size == 0)
        return devices > 0;
    return launch.rank * devices / launch.size != (launch.rank - 1) * devices / launch.size;
}

static int count_library(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)library, (void)size;
    ++*(int *)count;
    return 0;
}

/* PETSc links ScaLAPACK for MUMPS. A launcher that does not give ranks their places on the node
 * leaves no way to tell an owner from a guest. */
bool read_prospects(char *const *arguments, struct prospects *prospects)
{
    const bool petsc = has_symbol("PetscInitialize");
    const bool scalapack = has_symbol("Cblacs_gridinit") || has_symbol("elpa_init");
    const struct launch launch = read_launcher();
    *prospects =
        (struct prospects){.dense = petsc ? has_symbol("SlepcInitialize") : scalapack,
                           .launched = launch.size > 0,
                           .mpi_initialized = (int (*)(int *))find_global("PMPI_Initialized"),
                           .mpi_finalized = (int (*)(int *))find_global("PMPI_Finalized")};
    dlerror();
    if (!(petsc || scalapack) || !prospects->mpi_initialized || !prospects->mpi_finalized ||
        getenv(RUN_LAZY_VARIABLE) || (!prospects->launched && read_job_rank() > 0) ||
        has_memory_limit() || options_choose_device(arguments) || !starts_team(launch))
        return false;
    dl_iterate_phdr(count_library, &prospects->libraries);
    return true;
}

static bool is_gpu_library(const char *path)
{
    static const char *const stems[] = {"libcuda",      "libcublas", "libcusolver", "libcufft",
                                        "libomptarget", "libacc",    "libnvomp"};
    const char *const slash = strrchr(path, '/');
    for (size_t i = 0; i < COUNT(stems); i++)
        if (strncmp(slash ? slash + 1 : path, stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

static const void *address_in(const struct dl_phdr_info *library, uintptr_t offset)
{
    return (const void *)(library->dlpi_addr + offset); // NOLINT(performance-no-int-to-ptr)
}

/* Not memmem: a program's AddressSanitizer would object to the gaps between its constants. */
static bool holds(const char *bytes, size_t length, const char *text)
{
    const size_t wanted = strlen(text);
    for (size_t at = 0; at + wanted <= length; at++) {
        size_t matched = 0;
        while (matched < wanted && bytes[at + matched] == text[matched])
            matched++;
        if (matched == wanted)
            return true;
    }
    return false;
}

/* By the names of its dynamic symbols. On most machines the loader has relocated their address. */
static bool sets_variables(const struct dl_phdr_info *library)
{
    uintptr_t names = 0, length = 0;
    for (const ElfW(Phdr) *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        if (part->p_type != PT_DYNAMIC)
            continue;
        for (const ElfW(Dyn) *entry = address_in(library, part->p_vaddr); entry->d_tag; entry++) {
            names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
            length = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : length;
        }
    }
    const void *const table =
        address_in(library, names >= library->dlpi_addr ? names - library->dlpi_addr : names);
    return names && (holds(table, length, "setenv") || holds(table, length, "putenv"));
}

/* Constants follow the code in a segment of their own, or else share the code's. */
static bool has_constant(const struct dl_phdr_info *library, const char *text)
{
    const ElfW(Phdr) *last = NULL;
    for (const ElfW(Phdr) *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && (part->p_flags & (PF_R | PF_W)) == PF_R)
            last = part;
    return last && holds(address_in(library, last->p_vaddr), last->p_filesz, text);
}

struct search {
    int seen, libraries;
    bool found;
};

/* The program comes first. A static CUDA runtime names the driver's file, and GCC's offloading
 * leaves code for its target. */
static int inspect(struct dl_phdr_info *library, size_t size, void *data)
{
    struct search *const search = data;
    const bool is_program = search->seen++ == 0;
    (void)size;
    search->found = is_gpu_library(library->dlpi_name) ||
                    (is_program && (has_constant(library, "libcuda.so") ||
                                    has_constant(library, ".target sm_"))) ||
                    (sets_variables(library) && has_constant(library, "CUDA_"));
    return search->found || search->seen == search->libraries;
}

bool program_minds_cuda(const struct prospects *prospects)
{
    struct search search = {.libraries = prospects->libraries};
    dl_iterate_phdr(inspect, &search);
    return search.found;
}
