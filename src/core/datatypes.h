/* The sizes of datatypes, asked of MPI once each. */
#pragma once

#include <mpi.h>

#include "core/handle_map.h"

/* Each entry is a size plus one, or zero for a handle that was freed. */
extern struct handle_map datatype_sizes;

uint64_t datatype_size_slowly(MPI_Datatype datatype);

/* Only for a call that succeeded, so that the datatype is valid wherever the count is positive. */
HOT uint64_t datatype_bytes(MPI_Count count, MPI_Datatype datatype)
{
    if (count <= 0)
        return 0;
    const uint64_t *entry = handle_map_find(&datatype_sizes, HANDLE_KEY(datatype));
    uint64_t known = entry ? __atomic_load_n(entry, __ATOMIC_RELAXED) : 0;
    return (uint64_t)count * (LIKELY(known) ? known - 1 : datatype_size_slowly(datatype));
}

/* Before the free, since another thread may get the handle the moment it is free. */
void datatype_free_before(const MPI_Datatype *datatype);
