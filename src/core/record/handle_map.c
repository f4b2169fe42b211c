#include "core/record/handle_map.h"

#include <stdlib.h>

#define FIRST_BITS 7

struct handle_index {
    struct handle_index *older; /* Kept, because a reader may still be in it. */
    unsigned shift;
    size_t mask;
    struct handle_place places[];
};

void *handle_map_search(const struct handle_map *map, uint64_t key)
{
    const struct handle_index *index = PUBLISHED(map->index);
    if (!index)
        return NULL;
    for (size_t place = key * HASH_MULTIPLIER >> index->shift;; place = (place + 1) & index->mask) {
        void *entry = PUBLISHED(index->places[place].entry);
        if (!entry || index->places[place].key == key)
            return entry;
    }
}

static void fill(struct handle_place *place, uint64_t key, void *entry)
{
    place->key = key;
    PUBLISH(place->entry, entry);
}

static void put(struct handle_index *index, uint64_t key, void *entry)
{
    size_t place = key * HASH_MULTIPLIER >> index->shift;
    while (index->places[place].entry)
        place = (place + 1) & index->mask;
    fill(&index->places[place], key, entry);
}

static bool make_room(struct handle_map *map)
{
    struct handle_index *older = map->index;
    if (older && 2 * map->count <= older->mask)
        return true;
    unsigned bits = older ? 64 - older->shift + 1 : FIRST_BITS;
    struct handle_index *index = calloc(1, sizeof *index + (sizeof index->places[0] << bits));
    if (!index)
        return false;
    index->older = older;
    index->shift = 64 - bits;
    index->mask = ((size_t)1 << bits) - 1;
    for (size_t i = 0; older && i <= older->mask; i++)
        if (older->places[i].entry)
            put(index, older->places[i].key, older->places[i].entry);
    PUBLISH(map->index, index);
    return true;
}

static void *add_under_lock(struct handle_map *map, uint64_t key)
{
    SHIELD;
    HOLD(&map->adding);
    void *entry = handle_map_search(map, key);
    if (entry)
        return entry;
    entry = make_room(map) ? calloc(1, map->entry_bytes) : NULL;
    if (!entry) {
        recording_fail("out of memory");
        return NULL;
    }
    put(map->index, key, entry);
    if (!map->front[handle_front_place(key)].entry)
        fill(&map->front[handle_front_place(key)], key, entry);
    map->count++;
    return entry;
}

void *handle_map_add(struct handle_map *map, uint64_t key)
{
    void *entry = handle_map_search(map, key);
    return entry ? entry : add_under_lock(map, key);
}
