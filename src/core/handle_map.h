/* Finds what we know about an MPI handle, from any thread and without a lock.
 *
 * MPI reuses handles at once, so entries are never removed: a handle keeps its entry, at a fixed
 * address, and the next object with that handle overwrites it. */
#pragma once

#include "core/state.h"
#include "util/hash.h"

/* Handles are pointers in some libraries and integers in others. */
#define HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

struct handle_index {
    struct handle_index *older; /* Kept, because a reader may still be in it. */
    unsigned shift;
    size_t mask;
    struct {
        uint64_t key;
        void *entry;
    } places[];
};

struct handle_map {
    struct handle_index *index;
    size_t entry_bytes, count;
    pthread_mutex_t adding;
};

#define HANDLE_MAP_OF(type)                                                                        \
    {                                                                                              \
        .entry_bytes = sizeof(type), .adding = PTHREAD_MUTEX_INITIALIZER                           \
    }

/* NULL if the handle was never added. */
HOT void *handle_map_find(const struct handle_map *map, uint64_t key)
{
    const struct handle_index *index = __atomic_load_n(&map->index, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!index))
        return NULL;
    for (size_t place = key * HASH_MULTIPLIER >> index->shift;; place = (place + 1) & index->mask) {
        void *entry = __atomic_load_n(&index->places[place].entry, __ATOMIC_ACQUIRE);
        if (!entry || LIKELY(index->places[place].key == key))
            return entry;
    }
}

void *handle_map_add(struct handle_map *map, uint64_t key);

/* The entry, which is zero when new. Without memory, recording stops and this is NULL. */
HOT void *handle_map_get(struct handle_map *map, uint64_t key)
{
    void *entry = handle_map_find(map, key);
    return LIKELY(entry) ? entry : handle_map_add(map, key);
}
