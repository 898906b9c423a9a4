/* Usage: test_foundation OPTIONS_PAGE
 * Options, the pool, ring sizes and the checking mode, none of which needs MPI to be running. */
#include "support.h"

#include "gpu/run.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void options_are_parsed(void)
{
    struct options o;
    struct fault fault = {0};
    setenv("HOIST_OPTIONS", "rtol=1e-3 restart=7", 1);
    options_read(&o, "\trtol=2.5e-4  krylov=BiCGStab\nmemory_limit=1.5GiB devices=0,2 ", &fault);
    OK(fault_report(&fault));
    CHECK(o.rtol == 2.5e-4 && o.restart == 7 && o.krylov == KRYLOV_BICGSTAB && isnan(o.strength));
    CHECK(o.memory_limit == 3LL << 29 && !strcmp(o.devices, "0,2"));
    setenv("HOIST_OPTIONS", "tem_size=2", 1);
    options_read(&o, NULL, &fault);
    FAILS(fault_report(&fault), HOIST_ERROR_OPTION, "in HOIST_OPTIONS; did you mean \"team_size\"");

    static const char *const refusals[][2] = {
        {"krylov=c", "auto|cg|fcg"},
        {"rtol=nan", "from 0 to 1"},
        {"rtol = 1", "without spaces"},
        {"restart=0", "from 1 to"},
        {"restart=2.5", "\"2.5\""},
        {"memory_limit=8X", "such as"},
        {"memory_limit=-1G", "-1G"},
        {"%s%n=1", "\"%s%n\""},
        {"devices=", "<list>"},
        {"max_iterations=99999999999999999999", "max_iterations"},
        {"chip_limit=47K", "at least 48K"}};
    OK(hoist_options_check("chip_limit=48K"));
    for (int i = 0; i < COUNT(refusals); i++)
        FAILS(hoist_options_check(refusals[i][0]), HOIST_ERROR_OPTION, refusals[i][1]);
    FAILS(hoist_options_check(memset(scratch(5000, 1), 'x', 4999)), HOIST_ERROR_OPTION,
          "characters long");

    int64_t number = 0;
    unsetenv("HOIST_OPTIONS");
    OK(hoist_options_get("offload_min=7 memory_limit=2K", "offload_min", &number));
    CHECK(number == 7);
    OK(hoist_options_get("offload_min=7 memory_limit=2K", "memory_limit", &number));
    FAILS(hoist_options_get("", "devices", &number), HOIST_ERROR_OPTION, "takes an integer");
    FAILS(hoist_options_get("offload_min=-1", "log", &number), HOIST_ERROR_OPTION, "offload_min");
    FAILS(hoist_options_get("", NULL, &number), HOIST_ERROR_ARGUMENT, "name");
    CHECK(number == 2048);
    OK(hoist_options_get("backend=host", "backend", &number));
    CHECK(number == BACKEND_HOST);

    hoist_option option = {.size = sizeof option};
    for (int i = 0; i < hoist_option_count(); i++) {
        char word[64];
        OK(hoist_option_describe(i, &option));
        snprintf(word, sizeof word, "%s=%s", option.name, option.default_value);
        OK(hoist_options_check(word));
    }
    FAILS(hoist_option_describe(hoist_option_count(), &option), HOIST_ERROR_ARGUMENT, "no option");
}

static void the_manual_matches_the_table(const char *path)
{
    char *page = scratch(1 << 16, 1);
    FILE *file = fopen(path, "r");
    CHECK(file);
    for (int c, length = 0; length + 1 < 1 << 16 && (c = fgetc(file)) != EOF;)
        if (c != '\\')
            page[length++] = (char)c;
    fclose(file);
    for (int i = 0; i < hoist_option_count(); i++) {
        char row[512];
        hoist_option option = {.size = sizeof option};
        OK(hoist_option_describe(i, &option));
        snprintf(row, sizeof row, "| `%s` | `%s` | `%s` | %s |", option.name, option.values,
                 option.default_value, option.help);
        describe("%s", row);
        CHECK(strstr(page, row));
    }
}

/* Random takes and gives never overlap, respect the limit, and merge back into whole chunks. */
static void the_pool_keeps_its_books(void)
{
    enum { BLOCKS = 40, LIMIT = 24 << 20 };
    struct fault fault = {0};
    struct gpu gpu;
    gpu_start(&gpu, &(struct gpu_queue){&gpu_host_backend, .fault = &fault}, LIMIT);
    struct pool_block *blocks[BLOCKS] = {0};
    int64_t sizes[BLOCKS], refused = 0;
    for (int step = 0; step < 3000 + BLOCKS; step++) {
        const int i = step < 3000 ? (int)((uniform() + 1) * BLOCKS / 2) : step - 3000;
        if (blocks[i]) {
            const char *bytes = blocks[i]->address;
            CHECK(bytes[0] == i && bytes[sizes[i] / 2] == i && bytes[sizes[i] - 1] == i);
            pool_give(&gpu.memory, blocks[i]);
            blocks[i] = NULL;
        } else if (step < 3000) {
            sizes[i] = (int64_t)exp2(11.5 * (uniform() + 1));
            if ((blocks[i] = pool_take(&gpu.memory, sizes[i])))
                memset(blocks[i]->address, i, (size_t)sizes[i]);
            else
                refused++;
            CHECK(fault_report(&fault) == (blocks[i] ? HOIST_OK : HOIST_ERROR_MEMORY));
        }
    }
    CHECK(refused > 0 && gpu.memory.peak <= LIMIT && gpu.memory.used == 0);
    gpu_stop(&gpu);
    CHECK(gpu.memory.held == 0);
}

static void rings_shrink_to_fit(void)
{
    const int64_t roomy = ring_slot_bytes(10, 40, INT64_MAX),
                  tight = ring_slot_bytes(10, 40, 64 << 20);
    CHECK(tight > 0 && tight < roomy && tight * RING_SLOTS * 40 <= 32 << 20);
    CHECK(ring_slot_bytes(10, 40, 100 << 10) == 0);
}

static bool touching_crashes(const volatile double *address)
{
    int status;
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        _exit(*address == 0);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status);
}

static void checking_mode_catches_misuse(void)
{
    struct fault fault = {0};
    struct gpu gpus[2];
    struct scope scopes[2];
    double *arrays[2], host[4];
    for (int d = 0; d < 2; d++) {
        struct gpu_queue pattern = {&gpu_host_backend, d, true, .fault = &fault};
        gpu_select(&pattern);
        gpu_start(&gpus[d], &pattern, 0);
        scopes[d] = scope_open(&gpus[d]);
        arrays[d] = scope_device(&scopes[d], 4, sizeof(double));
    }
    struct gpu_queue *queue = &gpus[1].queue;
    gpu_download(queue, host, arrays[1], sizeof host);
    OK(fault_report(&fault));
    CHECK(isnan(host[0]) && isnan(host[3]));
    CHECK(touching_crashes(arrays[1]) && !touching_crashes(host));

    GPU_RUN(queue, HOIST_F64, rescale, .y = arrays[1], .x = arrays[0], .n = 4);
    FAILS(fault_report(&fault), HOIST_ERROR_DEVICE,
          "rescale on device 1 got memory of another device");
    GPU_RUN(queue, HOIST_F64, rescale, .y = arrays[1], .x = host, .n = 4);
    FAILS(fault_report(&fault), HOIST_ERROR_DEVICE, "memory of the host");
    gpu_fill(&gpus[0].queue, arrays[0], 0, sizeof host);
    FAILS(fault_report(&fault), HOIST_ERROR_DEVICE,
          "queue of device 0 while that device was not selected");
    for (int d = 0; d < 2; d++) {
        gpu_select(&gpus[d].queue);
        scope_close(&scopes[d]);
        gpu_stop(&gpus[d]);
    }
    OK(fault_report(&fault));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    the_manual_matches_the_table(argv[1]);
    hoist_context *context;
    FAILS(hoist_context_create(MPI_COMM_WORLD, NULL, &context), HOIST_ERROR_ARGUMENT,
          "not initialized");
    options_are_parsed();
    the_pool_keeps_its_books();
    rings_shrink_to_fit();
    checking_mode_catches_misuse();
    free_scratch();
    return 0;
}
