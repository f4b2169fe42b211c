#include "wrappers/mpi/rank_map.h"

#include <stdlib.h>

#include "util/hash.h"

static MPI_Group world_group;

void rank_maps_start(MPI_Group world)
{
    world_group = world;
}

int rank_maps_own_rank(void)
{
    int rank = 0;
    PMPI_Group_rank(world_group, &rank);
    return rank;
}

struct rank_map *rank_map_create(MPI_Group group)
{
    int size = 0;
    PMPI_Group_size(group, &size);
    struct rank_map *map = calloc(1, sizeof *map + (size_t)size * sizeof map->biased[0]);
    if (!map) {
        PMPI_Group_free(&group);
        recording_fail("out of memory");
        return NULL;
    }
    map->group = group;
    map->references = 1;
    map->size = size;
    return map;
}

struct rank_map *rank_map_retain(struct rank_map *map)
{
    if (map)
        __atomic_add_fetch(&map->references, 1, __ATOMIC_RELAXED);
    return map;
}

void rank_map_release(struct rank_map *map)
{
    if (map && __atomic_sub_fetch(&map->references, 1, __ATOMIC_ACQ_REL) == 0) {
        SHIELD;
        PMPI_Group_free(&map->group);
        free(map);
    }
}

static int32_t as_peer(int world_rank)
{
    return world_rank == MPI_UNDEFINED ? PEER_OUTSIDE : world_rank;
}

int32_t group_world_rank(MPI_Group group, int rank)
{
    int world_rank = MPI_UNDEFINED;
    PMPI_Group_translate_ranks(group, 1, &rank, world_group, &world_rank);
    return as_peer(world_rank);
}

int32_t rank_map_translate_slowly(struct rank_map *map, int rank)
{
    SHIELD;
    int32_t peer = group_world_rank(map->group, rank);
    __atomic_store_n(&map->biased[rank], peer + RANK_MAP_BIAS, __ATOMIC_RELAXED);
    return peer;
}

struct membership group_membership(MPI_Group group)
{
    enum {
        BATCH = 256
    };
    struct membership membership = {0};
    int size = 0;
    PMPI_Group_size(group, &size);
    for (int first = 0; first < size; first += BATCH) {
        int ranks[BATCH];
        int world_ranks[BATCH];
        int count = MIN(size - first, BATCH);
        for (int i = 0; i < count; i++)
            ranks[i] = first + i;
        PMPI_Group_translate_ranks(group, count, ranks, world_group, world_ranks);
        for (int i = 0; i < count; i++) {
            membership.hash = hash_word(membership.hash, (uint64_t)as_peer(world_ranks[i]));
            membership.inside += world_ranks[i] != MPI_UNDEFINED;
        }
    }
    return membership;
}
