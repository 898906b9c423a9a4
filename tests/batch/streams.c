/* Usage: test_batch_streams [TEST...] [--list]
 * Queues made of the caller's CUDA streams, and calls captured in graphs. Skipped without a GPU. */
#include "problem.h"

#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <threads.h>

#define CUDA(call) CHECK((call) == cudaSuccess)

enum { LENGTH = 1000 };

static hoist_queue *wrap(cudaStream_t stream)
{
    hoist_queue *queue;
    OK(hoist_queue_wrap(0, stream, "backend=cuda", &queue));
    return queue;
}

static void solve_all_routines(hoist_queue *queue)
{
    for (int i = 0; i < 4 * ROUTINES; i++) {
        const struct problem p = problem_random(i / 4, i % SCALAR_TYPES, i % 2 ? 5 : 40, 9);
        solve(queue, &p, placed_anyhow());
        free_scratch();
    }
}

static atomic_bool released;

static void hold_stream(void *unused)
{
    (void)unused;
    while (!atomic_load(&released))
        thrd_yield();
}

/* The stream is held up, so a call that waited would hang, and one on another stream would run
 * before the caller's upload. */
static void keep_the_order_of_the_stream(hoist_queue *queue, cudaStream_t stream)
{
    const size_t bytes = LENGTH * sizeof(double);
    const double two = 2;
    void *pinned, *x, *y;
    CUDA(cudaMallocHost(&pinned, bytes));
    CUDA(cudaMalloc(&x, bytes));
    CUDA(cudaMalloc(&y, bytes));
    double *host = pinned;
    for (int i = 0; i < LENGTH; i++)
        host[i] = i;
    /* The first use of a kernel loads it, which may wait for the whole device. */
    CUDA(cudaMemsetAsync(x, 0, bytes, stream));
    CUDA(cudaMemsetAsync(y, 0, bytes, stream));
    OK(hoist_queue_axpy(queue, HOIST_F64, LENGTH, &two, x, 1, y, 1));
    OK(hoist_queue_wait(queue));

    atomic_store(&released, false);
    CUDA(cudaLaunchHostFunc(stream, hold_stream, NULL));
    CUDA(cudaMemcpyAsync(x, host, bytes, cudaMemcpyHostToDevice, stream));
    OK(hoist_queue_axpy(queue, HOIST_F64, LENGTH, &two, x, 1, y, 1));
    CUDA(cudaMemcpyAsync(host, y, bytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
    atomic_store(&released, true);
    CUDA(cudaStreamSynchronize(stream));
    for (int i = 0; i < LENGTH; i++)
        CHECK(host[i] == 2 * i);
    CUDA(cudaFree(x));
    CUDA(cudaFree(y));
    CUDA(cudaFreeHost(pinned));
}

static void wrapped_streams(cudaStream_t stream)
{
    int devices;
    CUDA(cudaGetDeviceCount(&devices));
    const cudaStream_t streams[2] = {stream, NULL};
    for (int i = 0; i < 2; i++) {
        hoist_queue *queue = wrap(streams[i]);
        CHECK(streams[i] == NULL || state_of(queue).stream == streams[i]);
        keep_the_order_of_the_stream(queue, streams[i]);
        int current;
        CUDA(cudaSetDevice(devices - 1));
        solve_all_routines(queue);
        OK(hoist_queue_destroy(queue));
        CUDA(cudaGetDevice(&current));
        CHECK(current == devices - 1);
        CUDA(cudaSetDevice(0));
        CUDA(cudaStreamQuery(streams[i]));
    }
}

/* The graph must work on what the arrays hold when it is launched. */
static void capture_and_replay(hoist_queue *queue, cudaStream_t stream, const struct problem *p,
                               hoist_batch_kind kind)
{
    struct laid *laid = lay(queue, p, placed(ON_DEVICE, kind));
    OK(issue(queue, p, &laid->arguments));
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(issue(queue, p, &laid->arguments));
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    for (int i = 0; i < 2; i++) {
        send_again(laid);
        CUDA(cudaGraphLaunch(replay, stream));
    }
    const struct output *replayed = collect(laid);
    judge(p, replayed);
    const struct output *direct = run(queue, p, placed(ON_DEVICE, kind));
    for (int64_t k = 0; p->routine != MULTIPLY && k < p->count; k++)
        check_same(p, &replayed[k], &direct[k]);
    CUDA(cudaGraphExecDestroy(replay));
    CUDA(cudaGraphDestroy(graph));
}

static void graphs(cudaStream_t stream)
{
    static const int64_t sizes[] = {3, 20, 70, 180};
    hoist_queue *queue = wrap(stream);
    for (int i = 0; i < ROUTINES * COUNT(sizes) * KINDS; i++) {
        const struct problem p = problem_random(i / KINDS / COUNT(sizes), (hoist_type)draw(4),
                                                sizes[i / KINDS % COUNT(sizes)], 3);
        capture_and_replay(queue, stream, &p, i % KINDS);
        free_scratch();
    }
    OK(hoist_queue_destroy(queue));
}

/* CUDA refuses to wait for a stream that is being captured, and that harms nothing else. */
static void cuda_errors_become_statuses(cudaStream_t stream)
{
    hoist_queue *queue = wrap(stream);
    cudaGraph_t graph;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    FAILS(hoist_queue_wait(queue), HOIST_ERROR_DEVICE, "(cudaErrorStreamCapture");
    CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
    cudaGetLastError();
    solve_all_routines(queue);
    OK(hoist_queue_destroy(queue));
}

struct stream_test {
    const char *name;
    void (*run)(cudaStream_t stream);
};

static int run_on_stream(const void *test)
{
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        skip("there is no GPU");
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    ((const struct stream_test *)test)->run(stream);
    CUDA(cudaStreamDestroy(stream));
    return 0;
}

int main(int argc, char **argv)
{
    static const struct stream_test tests[] = {
        TEST(wrapped_streams), TEST(graphs), TEST(cuda_errors_become_statuses), {0}};
    static const struct suite all[] = {{"streams", tests}, {0}};
    run_tests(&(struct runner){all, .test_size = sizeof *tests, .run = run_on_stream},
              read_selection(argc - 1, argv + 1));
    print_worst_ratios();
    return 0;
}
