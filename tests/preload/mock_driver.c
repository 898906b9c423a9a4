/* Stands for libcuda, NVML, cuBLAS, cuSOLVER and UCX, and appends what it is asked to the file
 * `log`.
 *
 *   MOCK_CARD  "devices multiprocessors kilohertz major minor ratio compute_mode percent_free"
 *   MOCK_SLOW  if set, cuInit takes a while, in which the program can interfere */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define EXPORT(...)                                                                                \
    __attribute__((visibility("default"))) int __VA_ARGS__;                                        \
    int __VA_ARGS__

enum { DEVICES, MULTIPROCESSORS, KILOHERTZ, MAJOR, MINOR, RATIO, MODE, PERCENT_FREE };

static atomic_bool initializing;

static int note(const char *event)
{
    FILE *const log = fopen("log", "ae");
    return !log || fprintf(log, "%s\n", event) < 0 || fclose(log) != 0;
}

static int card(int word)
{
    const char *text = getenv("MOCK_CARD");
    char *end = NULL;
    long value = 0;
    for (text = text ? text : "1 132 1980000 9 0 2 0 99"; word >= 0; word--, text = end)
        value = strtol(text, &end, 10);
    return (int)value;
}

/* As UCX does in its constructor. By the second time, the opening is waiting for the loader. */
static void patch_twice(void)
{
    void *const page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC);
    note("patched");
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC);
}

__attribute__((constructor)) static void note_loading(void)
{
    Dl_info file;
    if (!dladdr(&initializing, &file))
        abort();
    note(strrchr(file.dli_fname, '/') + 1);
    if (strstr(file.dli_fname, "libpatcher"))
        patch_twice();
}

static void tear_down(void)
{
    if (initializing)
        note("FAULT: torn down during cuInit");
}

EXPORT(cuInit(unsigned flags))
{
    sigset_t blocked;
    initializing = true;
    atexit(tear_down);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    note(sigismember(&blocked, SIGUSR1) ? "init, signals blocked" : "init");
    if (getenv("MOCK_SLOW"))
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    if (getenv("LATE") || secure_getenv("LATE"))
        note("FAULT: read the environment while it changed");
    initializing = false;
    return note("initialized") || flags != 0;
}

EXPORT(cuDeviceGetCount(int *count))
{
    *count = card(DEVICES);
    return 0;
}

EXPORT(cuDeviceGet(int *device, int index))
{
    *device = index;
    return index >= card(DEVICES);
}

EXPORT(cuDeviceGetAttribute(int *value, int attribute, int device))
{
    static const int attributes[] = {[MULTIPROCESSORS] = 16, [KILOHERTZ] = 13, [MAJOR] = 75,
                                     [MINOR] = 76,           [RATIO] = 87,     [MODE] = 20};
    for (int word = MULTIPROCESSORS; word <= MODE; word++)
        if (attributes[word] == attribute) {
            *value = card(word);
            return device >= card(DEVICES);
        }
    return 1;
}

EXPORT(cuDeviceGetUuid_v2(char uuid[16], int device))
{
    memset(uuid, '0' + device, 16);
    return 0;
}

EXPORT(cuDeviceTotalMem_v2(size_t *bytes, int device))
{
    *bytes = (size_t)5 << 30;
    return device >= card(DEVICES);
}

EXPORT(cuDeviceGetPCIBusId(char *name, int room, int device))
{
    return snprintf(name, (size_t)room, "0000:%02d:00.0", device) >= room;
}

EXPORT(cuDevicePrimaryCtxRetain(void **context, int device))
{
    *context = &initializing;
    return note("retain") || device != 0;
}

EXPORT(cuDevicePrimaryCtxRelease_v2(int device))
{
    return note("release") || device != 0;
}

EXPORT(nvmlInit_v2(void))
{
    return 0;
}

EXPORT(nvmlShutdown(void))
{
    return 0;
}

EXPORT(nvmlDeviceGetHandleByPciBusId_v2(const char *bus, void **handle))
{
    *handle = &initializing;
    return strcmp(bus, "0000:00:00.0") != 0;
}

EXPORT(nvmlDeviceGetMemoryInfo(void *handle, unsigned long long memory[3]))
{
    memory[0] = 100;
    memory[1] = (unsigned long long)card(PERCENT_FREE);
    memory[2] = memory[0] - memory[1];
    return handle != &initializing;
}
