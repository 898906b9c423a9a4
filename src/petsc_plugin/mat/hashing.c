/* The arrays are hashed in chunks, each seeded by its place, and the chunks' hashes are added. So a
 * thread and the caller can share them in any way, and neither waits for more than one. */
#include "mat/hashing.h"

#include <string.h>

enum { CHUNK = 1 << 20, PATTERN_ARRAYS = 6 };

static uint64_t stir(uint64_t hash, uint64_t word)
{
    hash = (hash + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Each step is one to one, so a change to a single word always shows. Four independent lanes keep
 * up with the memory. The loop must store nothing: some virtual machines make every load wait for
 * the stores before it. */
static uint64_t hash_bytes(uint64_t hash, const char *array, size_t bytes)
{
    enum { LINE = 64, AHEAD = 32 * LINE };
    uint64_t a = 0, b = 0, c = 0, d = 0, tail[LINE / sizeof(uint64_t)] = {0};
    size_t done = 0;
    for (; done + LINE <= bytes; done += LINE) {
        const char *line = array + done;
        __builtin_prefetch(done + AHEAD < bytes ? line + AHEAD : line);
        a = stir(stir(a, load_word(line)), load_word(line + 32));
        b = stir(stir(b, load_word(line + 8)), load_word(line + 40));
        c = stir(stir(c, load_word(line + 16)), load_word(line + 48));
        d = stir(stir(d, load_word(line + 24)), load_word(line + 56));
    }
    if (done < bytes)
        memcpy(tail, array + done, bytes - done);
    hash = stir(stir(stir(stir(hash, a), b), c), d);
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(tail); i++)
        hash = stir(hash, tail[i]);
    return hash;
}

uint64_t rows_hash_sizes(const struct rows *rows)
{
    return stir(stir(stir(0, (uint64_t)rows->own.csr.entries), (uint64_t)rows->others.csr.entries),
                (uint64_t)rows->others.csr.column_map_length);
}

static struct hashed_array array_of(const void *start, int64_t count, size_t size)
{
    return (struct hashed_array){start, start ? (size_t)count * size : 0};
}

/* A block of an AIJ matrix has its pattern on the host, wherever its description points. */
static void list_pattern(const struct block *block, struct hashed_array arrays[3])
{
    const hoist_csr *csr = &block->csr;
    if (csr->rows == 0)
        return;
    arrays[0] = array_of(csr->row_starts, csr->rows + 1, sizeof(PetscInt));
    arrays[1] =
        array_of(block->matrix ? block->columns : csr->columns, csr->entries, sizeof(PetscInt));
    arrays[2] = array_of(csr->column_map, csr->column_map_length, sizeof(PetscInt));
}

static struct hashes hash_chunks(struct hashing *hashing)
{
    struct hashes sums = {0, 0};
    size_t chunk = atomic_fetch_add(&hashing->next_chunk, 1), first = 0;
    for (size_t k = 0; k < HASHED_ARRAYS; k++) {
        const struct hashed_array array = hashing->arrays[k];
        const size_t end = first + (array.bytes + CHUNK - 1) / CHUNK;
        for (; chunk < end; chunk = atomic_fetch_add(&hashing->next_chunk, 1)) {
            const size_t at = (chunk - first) * CHUNK, bytes = PetscMin(CHUNK, array.bytes - at);
            *(k < PATTERN_ARRAYS ? &sums.pattern : &sums.values) +=
                hash_bytes(stir(stir(0, k), at), array.start + at, bytes);
        }
        first = end;
    }
    return sums;
}

static void *hash_in_background(void *self)
{
    struct hashing *hashing = self;
    sem_timedwait(&hashing->awaited, &hashing->start);
    hashing->of_thread = hash_chunks(hashing);
    return NULL;
}

static void list_arrays(const struct rows *rows, bool with_values, struct hashing *hashing)
{
    const struct block *const blocks[] = {&rows->own, &rows->others};
    *hashing = (struct hashing){0};
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(blocks); i++) {
        if (!rows->is_full)
            list_pattern(blocks[i], &hashing->arrays[3 * i]);
        if (with_values)
            hashing->arrays[PATTERN_ARRAYS + i] =
                array_of(blocks[i]->values, blocks[i]->csr.entries, sizeof(PetscScalar));
    }
}

uint64_t rows_hash_pattern(const struct rows *rows)
{
    struct hashing hashing;
    list_arrays(rows, false, &hashing);
    return hash_chunks(&hashing).pattern;
}

void hashing_begin(const struct rows *rows, int64_t delay, struct hashing *hashing)
{
    enum { SECOND = 1000000000 };
    list_arrays(rows, true, hashing);
    if (delay < 0)
        return;
    clock_gettime(CLOCK_REALTIME, &hashing->start);
    delay += hashing->start.tv_nsec;
    hashing->start.tv_sec += delay / SECOND;
    hashing->start.tv_nsec = delay % SECOND;
    sem_init(&hashing->awaited, 0, 0);
    hashing->threaded = pthread_create(&hashing->thread, NULL, hash_in_background, hashing) == 0;
}

struct hashes hashing_end(struct hashing *hashing)
{
    if (hashing->threaded)
        sem_post(&hashing->awaited);
    const struct hashes own = hash_chunks(hashing);
    if (hashing->threaded) {
        pthread_join(hashing->thread, NULL);
        sem_destroy(&hashing->awaited);
    }
    return (struct hashes){own.pattern + hashing->of_thread.pattern,
                           own.values + hashing->of_thread.values};
}
