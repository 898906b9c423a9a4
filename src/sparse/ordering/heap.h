/* A binary min-heap of numbered items, whose keys may change. */
#ifndef HOIST_SPARSE_ORDERING_HEAP_H
#define HOIST_SPARSE_ORDERING_HEAP_H

#include <stdbool.h>
#include <stdint.h>

struct heap_entry {
    int64_t key;
    int32_t item;
};

struct heap {
    struct heap_entry *entries; /* from 1 to `count` */
    int32_t *slots;             /* each item's entry, or 0 */
    int32_t count;
};

static inline bool heap_holds(const struct heap *heap, int32_t item)
{
    return heap->slots[item] > 0;
}

static inline struct heap_entry heap_top(const struct heap *heap)
{
    return heap->entries[1];
}

/* Puts `entry` into the heap, which has a hole at `slot`. */
static inline void heap_sift(struct heap *heap, int64_t slot, struct heap_entry entry)
{
    struct heap_entry *entries = heap->entries;
    for (; slot > 1 && entries[slot / 2].key > entry.key; slot /= 2) {
        entries[slot] = entries[slot / 2];
        heap->slots[entries[slot].item] = (int32_t)slot;
    }
    for (int64_t child; (child = 2 * slot) <= heap->count; slot = child) {
        child += child < heap->count && entries[child + 1].key < entries[child].key;
        if (entries[child].key >= entry.key)
            break;
        entries[slot] = entries[child];
        heap->slots[entries[slot].item] = (int32_t)slot;
    }
    entries[slot] = entry;
    heap->slots[entry.item] = (int32_t)slot;
}

/* Inserts the item, or changes its key. */
static inline void heap_set(struct heap *heap, int32_t item, int64_t key)
{
    const int32_t slot = heap_holds(heap, item) ? heap->slots[item] : ++heap->count;
    heap_sift(heap, slot, (struct heap_entry){key, item});
}

/* Does nothing if the item is not there. */
static inline void heap_remove(struct heap *heap, int32_t item)
{
    const int32_t slot = heap->slots[item];
    if (slot == 0)
        return;
    heap->slots[item] = 0;
    const struct heap_entry last = heap->entries[heap->count--];
    if (last.item != item)
        heap_sift(heap, slot, last);
}

static inline int32_t heap_pop(struct heap *heap)
{
    const int32_t item = heap_top(heap).item;
    heap_remove(heap, item);
    return item;
}

static inline void heap_clear(struct heap *heap)
{
    for (; heap->count > 0; heap->count--)
        heap->slots[heap->entries[heap->count].item] = 0;
}

#endif
