/* The sizes of datatypes, asked of MPI once each. */
#pragma once

#include <mpi.h>

#include "core/record/handle_map.h"

struct datatype {
    uint64_t known; /* The size plus one, or zero once it is freed. */
    uint64_t freed_size, freed_ticks;
};

extern INTERNAL struct handle_map datatype_map;

uint64_t datatype_size_slowly(MPI_Datatype handle);

/* Only for a call that succeeded, so that the datatype was valid wherever the count is positive. */
HOT uint64_t datatype_bytes(MPI_Count count, MPI_Datatype handle)
{
    if (UNLIKELY(count <= 0))
        return 0;
    const struct datatype *datatype = handle_map_find(&datatype_map, HANDLE_KEY(handle));
    uint64_t known = datatype ? __atomic_load_n(&datatype->known, __ATOMIC_ACQUIRE) : 0;
    return (uint64_t)count * (LIKELY(known) ? known - 1 : datatype_size_slowly(handle));
}

/* Before the free, since another thread may get the handle the moment it is free. */
void datatype_free_before(const MPI_Datatype *handle);

/* Learns the size while it can be asked, for a call that another thread frees the type under. */
void datatype_commit_after(MPI_Datatype handle);
