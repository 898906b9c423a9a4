/* The ring buffers lie in one MPI shared-memory window of the owner's: first every rank's slots,
 * and then their counters. */
#include "dist/team/ring.h"

#include "core/comm.h"
#include "core/scalar.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PAGE = 4096, LARGEST_SLOT = 1 << 20, LARGEST_RING = 64 << 20, SPINS = 2000 };

int64_t ring_slot_bytes(int team_size, int ranks, int64_t available)
{
    int64_t bytes = LARGEST_SLOT;
    while (bytes > RING_SMALLEST_SLOT && bytes * RING_SLOTS * team_size > LARGEST_RING)
        bytes /= 2;
    /* Half is left for MPI's own segments, and each rank is charged for the window's overhead. */
    while (bytes >= RING_SMALLEST_SLOT &&
           (bytes * RING_SLOTS + 2 * (int64_t)PAGE) * ranks > available / 2)
        bytes /= 2;
    return bytes >= RING_SMALLEST_SLOT ? bytes : 0;
}

static char *allocate_window(struct ring *ring, int owner, bool is_owner, int64_t bytes,
                             struct fault *fault)
{
    char *base = NULL;
    MPI_Comm_set_errhandler(ring->comm, MPI_ERRORS_RETURN);
    const int error = MPI_Win_allocate_shared(is_owner ? bytes + PAGE : 0, 1, MPI_INFO_NULL,
                                              ring->comm, &base, &ring->window);
    MPI_Comm_set_errhandler(ring->comm, MPI_ERRORS_ARE_FATAL);
    if (error != MPI_SUCCESS) {
        ring->window = MPI_WIN_NULL;
        fault_set(fault, HOIST_ERROR_MEMORY,
                  "MPI gave no shared-memory window of %lld bytes; team_size=1 needs none",
                  (long long)bytes);
        return NULL;
    }
    MPI_Aint size;
    int unit;
    MPI_Win_shared_query(ring->window, owner, &size, &unit, &base);
    /* Mappings start on pages, so every rank skips the same number of bytes. */
    return base + (PAGE - (uintptr_t)base % PAGE) % PAGE;
}

void ring_open(struct ring *ring, MPI_Comm comm, int owner, int64_t slot_bytes, struct fault *fault)
{
    const int rank = comm_rank(comm);
    *ring = (struct ring){.comm = comm, .window = MPI_WIN_NULL, .slot_bytes = slot_bytes};
    ring->team_size = comm_size(comm);
    const int64_t counters =
        ceil_div(ring->team_size * (int64_t)sizeof(struct fifo_pair), PAGE) * PAGE;
    const int64_t bytes = ring_bytes(ring) + counters;
    ring->slots = ring->team_size > 1 ? allocate_window(ring, owner, rank == owner, bytes, fault)
                                      : aligned_alloc(PAGE, (size_t)bytes);
    if (!ring->slots) {
        fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for %lld bytes of staging",
                  (long long)bytes);
        return;
    }
    ring->fifos = (void *)(ring->slots + ring_bytes(ring));
    memset(&ring->fifos[rank], 0, sizeof(struct fifo_pair));
    /* The first touch puts the slots near this rank, and keeps page faults out of solves. */
    if (ring->team_size > 1)
        memset(ring_slot(ring, rank, 0), 0, (size_t)(slot_bytes * RING_SLOTS));
}

void ring_close(struct ring *ring)
{
    if (ring->team_size == 1)
        free(ring->slots);
    else if (ring->team_size > 1 && ring->window != MPI_WIN_NULL)
        MPI_Win_free(&ring->window);
}

void ring_write(void *to, const void *from, int64_t bytes)
{
    int64_t done = 0;
#ifdef __SSE2__
    enum { LINE = 64, AHEAD = 32 * LINE, WORDS = LINE / sizeof(__m128i) };
    if (bytes >= PAGE) {
        done = (int64_t)(-(uintptr_t)to % LINE);
        memcpy(to, from, (size_t)done);
        for (; done + LINE <= bytes; done += LINE) {
            const char *line = advance_const(from, done);
            __m128i words[WORDS];
            __builtin_prefetch(done + AHEAD < bytes ? line + AHEAD : line);
            for (int k = 0; k < WORDS; k++)
                words[k] = _mm_loadu_si128((const __m128i *)advance_const(from, done) + k);
            for (int k = 0; k < WORDS; k++)
                _mm_stream_si128((__m128i *)advance(to, done) + k, words[k]);
        }
        _mm_sfence();
    }
#endif
    memcpy(advance(to, done), advance_const(from, done), (size_t)(bytes - done));
}

void ring_advance(_Atomic uint32_t *counter)
{
    atomic_fetch_add(counter, 1);
    syscall(SYS_futex, counter, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* Spins briefly and then sleeps until the counter changes. Every 5 ms it lets MPI make progress,
 * because the rank that it waits for may still need a message that this one has queued. */
static void await_change(const struct ring *ring, _Atomic uint32_t *counter, uint32_t value)
{
    const struct timespec nap = {.tv_nsec = 5000000};
    for (int spins = 0; atomic_load(counter) == value; spins += spins < SPINS) {
        int ignored;
        if (spins == SPINS && syscall(SYS_futex, counter, FUTEX_WAIT, value, &nap, NULL, 0) != 0 &&
            !ring->avoids_mpi)
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, ring->comm, &ignored, MPI_STATUS_IGNORE);
    }
}

char *ring_await_space(const struct ring *ring, int rank, struct fifo *fifo)
{
    const uint32_t chunk = atomic_load(&fifo->filled);
    await_change(ring, &fifo->drained, chunk - RING_SLOTS);
    return ring_slot(ring, rank, chunk);
}

char *ring_await_chunk(const struct ring *ring, int rank, struct fifo *fifo)
{
    const uint32_t chunk = atomic_load(&fifo->drained);
    await_change(ring, &fifo->filled, chunk);
    return ring_slot(ring, rank, chunk);
}
