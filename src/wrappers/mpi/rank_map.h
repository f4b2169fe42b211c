/* Translates the ranks of a group into world ranks, asking MPI only about those that are used.
 *
 * A NULL map is that of a group with the world's own order. */
#pragma once

#include <mpi.h>

#include "core/process/state.h"
#include "trace/event.h"

#define RANK_MAP_BIAS 8 /* Keeps zero free to mean "not asked yet". */

struct rank_map {
    MPI_Group group;
    uint32_t references;
    int size;
    int32_t biased[];
};

/* Takes over the group of all ranks in the job. */
void rank_maps_start(MPI_Group world);

int rank_maps_own_rank(void);

/* Takes over `group`. Without memory, recording stops. */
struct rank_map *rank_map_create(MPI_Group group);

struct rank_map *rank_map_retain(struct rank_map *map);
void rank_map_release(struct rank_map *map);

int32_t rank_map_translate_slowly(struct rank_map *map, int rank);

/* A world rank or a PEER_ value. Takes any number, valid or not. */
HOT int32_t rank_map_translate(struct rank_map *map, int rank)
{
    if (UNLIKELY(rank < 0))
        return rank == MPI_ANY_SOURCE ? PEER_ANY : PEER_NONE;
    if (LIKELY(!map))
        return rank;
    if (UNLIKELY(rank >= map->size))
        return PEER_NONE;
    int32_t biased = __atomic_load_n(&map->biased[rank], __ATOMIC_RELAXED);
    return LIKELY(biased) ? biased - RANK_MAP_BIAS : rank_map_translate_slowly(map, rank);
}

struct membership {
    uint64_t hash;   /* Of the world ranks, in the group's order. */
    uint64_t inside; /* How many members belong to this job. */
};

/* These two look at every member, and leave the group to the caller. */
struct membership group_membership(MPI_Group group);
int32_t group_world_rank(MPI_Group group, int rank);
