/* Finds what we know about an MPI handle, from any thread and without a lock.
 *
 * MPI reuses handles at once, so entries are never removed: a handle keeps its entry, at a fixed
 * address, and the next object with that handle overwrites it. */
#pragma once

#include "core/process/state.h"
#include "util/hash.h"

/* Handles are pointers in some libraries and integers in others. */
#define HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

#define HANDLE_FRONT_BITS 8

struct handle_place {
    uint64_t key;
    void *entry;
};

struct handle_map {
    struct handle_place front[1 << HANDLE_FRONT_BITS]; /* The first handle that hashed to each. */
    struct handle_index *index;                        /* All of them. */
    size_t entry_bytes, count;
    pthread_mutex_t adding;
};

#define HANDLE_MAP_OF(type)                                                                        \
    {                                                                                              \
        .entry_bytes = sizeof(type), .adding = PTHREAD_MUTEX_INITIALIZER                           \
    }

HOT size_t handle_front_place(uint64_t key)
{
    return (uint32_t)key * (uint32_t)(HASH_MULTIPLIER >> 32) >> (32 - HANDLE_FRONT_BITS);
}

/* NULL unless the handle is at the front. */
HOT void *handle_map_peek(const struct handle_map *map, uint64_t key)
{
    const struct handle_place *place = &map->front[handle_front_place(key)];
    void *entry = PUBLISHED(place->entry);
    return LIKELY(entry) && LIKELY(place->key == key) ? entry : NULL;
}

void *handle_map_search(const struct handle_map *map, uint64_t key) OFFERED(handle_map_search);

/* NULL if the handle was never added. */
HOT void *handle_map_find(const struct handle_map *map, uint64_t key)
{
    void *entry = handle_map_peek(map, key);
    return LIKELY(entry) ? entry : handle_map_search(map, key);
}

void *handle_map_add(struct handle_map *map, uint64_t key) OFFERED(handle_map_add);

/* The entry, which is zero when new. Without memory, recording stops and this is NULL. */
HOT void *handle_map_get(struct handle_map *map, uint64_t key)
{
    void *entry = handle_map_peek(map, key);
    return LIKELY(entry) ? entry : handle_map_add(map, key);
}
