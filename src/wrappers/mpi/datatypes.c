#include "wrappers/mpi/datatypes.h"

#include "core/process/clock.h"
#include "core/record/recorder.h"

struct handle_map datatype_map = HANDLE_MAP_OF(struct datatype);

static uint64_t learn_size(struct datatype *datatype, MPI_Datatype handle)
{
    MPI_Count size = 0;
    if (!datatype || handle == MPI_DATATYPE_NULL ||
        PMPI_Type_size_x(handle, &size) != MPI_SUCCESS || size < 0)
        return 0;
    __atomic_store_n(&datatype->known, (uint64_t)size + 1, __ATOMIC_RELEASE);
    return (uint64_t)size;
}

uint64_t datatype_size_slowly(MPI_Datatype handle)
{
    struct datatype *datatype = handle_map_get(&datatype_map, HANDLE_KEY(handle));
    bool freed_meanwhile = datatype && PUBLISHED(datatype->freed_ticks) >
                                           this_thread.recorder->slot->current.enter_ticks;
    return freed_meanwhile ? datatype->freed_size : learn_size(datatype, handle);
}

void datatype_free_before(const MPI_Datatype *handle)
{
    struct datatype *datatype = handle ? handle_map_find(&datatype_map, HANDLE_KEY(*handle)) : NULL;
    if (!datatype || !PUBLISHED(datatype->known))
        return;
    datatype->freed_size = datatype->known - 1;
    PUBLISH(datatype->freed_ticks, calls_are_concurrent ? clock_ticks() : 0);
    PUBLISH(datatype->known, 0);
}

void datatype_commit_after(MPI_Datatype handle)
{
    if (calls_are_concurrent)
        learn_size(handle_map_get(&datatype_map, HANDLE_KEY(handle)), handle);
}
