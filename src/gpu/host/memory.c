/* The host back end's memory, which it shares with the program. Large chunks are mapped singly:
 * freed in the heap, they would leave holes that a growing problem never fills again. */
#include "gpu/host/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ALIGNMENT = 256, LEAST_MAPPING = 1 << 20 };

/* Outside the checking mode a chunk follows a header with its mapping's length, or 0. */
void *host_allocate(int64_t bytes, bool checking)
{
    const size_t header = checking ? 0 : ALIGNMENT, length = header + (size_t)bytes;
    const bool mapped = !checking && bytes >= LEAST_MAPPING;
    void *start = NULL;
    if (mapped)
        start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped ? start == MAP_FAILED : posix_memalign(&start, ALIGNMENT, length) != 0)
        return NULL;
    if (!checking)
        *(size_t *)start = mapped ? length : 0;
    return (char *)start + header;
}

void host_release(void *memory, bool checking)
{
    void *start = (char *)memory - (checking ? 0 : ALIGNMENT);
    if (!checking && *(size_t *)start > 0)
        munmap(start, *(size_t *)start);
    else
        free(start);
}

/* What is left under one of the process's limits, whose use is that field of /proc/self/statm. */
static int64_t left_under(int resource, int field)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    long long pages = 0;
    FILE *file = fopen("/proc/self/statm", "re");
    while (file && field-- >= 0 && fscanf(file, "%lld", &pages) == 1)
        continue;
    if (file)
        fclose(file);
    return larger((int64_t)limit.rlim_cur - pages * sysconf(_SC_PAGESIZE), 0);
}

int64_t host_mappable_bytes(void)
{
    enum { SIZE_FIELD = 0, DATA_FIELD = 5 };
    return smaller(left_under(RLIMIT_AS, SIZE_FIELD), left_under(RLIMIT_DATA, DATA_FIELD));
}

/* sysconf's figure leaves out the file cache, which on a busy machine is most of what can be had.
 */
int64_t host_free_bytes(struct gpu_queue *queue)
{
    long long kibibytes = 0;
    FILE *file = fopen("/proc/meminfo", "re");
    if (!file ||
        fscanf(file, "MemTotal: %*d kB MemFree: %*d kB MemAvailable: %lld", &kibibytes) != 1)
        fault_set(queue->fault, HOIST_ERROR_DEVICE,
                  "cannot read the free memory from /proc/meminfo");
    if (file)
        fclose(file);
    return smaller(kibibytes * 1024, host_mappable_bytes());
}
