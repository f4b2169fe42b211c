#include "core/handle_map.h"

#include <stdlib.h>

#define FIRST_BITS 7

static void put(struct handle_index *index, uint64_t key, void *entry)
{
    size_t place = key * HASH_MULTIPLIER >> index->shift;
    while (index->places[place].entry)
        place = (place + 1) & index->mask;
    index->places[place].key = key;
    __atomic_store_n(&index->places[place].entry, entry, __ATOMIC_RELEASE);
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
    __atomic_store_n(&map->index, index, __ATOMIC_RELEASE);
    return true;
}

void *handle_map_add(struct handle_map *map, uint64_t key)
{
    SHIELD;
    HOLD(&map->adding);
    void *entry = handle_map_find(map, key);
    if (entry)
        return entry;
    entry = make_room(map) ? calloc(1, map->entry_bytes) : NULL;
    if (!entry) {
        recording_fail("out of memory");
        return NULL;
    }
    put(map->index, key, entry);
    map->count++;
    return entry;
}
