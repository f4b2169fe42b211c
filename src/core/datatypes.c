#include "core/datatypes.h"

struct handle_map datatype_sizes = HANDLE_MAP_OF(uint64_t);

uint64_t datatype_size_slowly(MPI_Datatype datatype)
{
    MPI_Count size = 0;
    if (datatype == MPI_DATATYPE_NULL || PMPI_Type_size_x(datatype, &size) != MPI_SUCCESS ||
        size < 0)
        return 0;
    uint64_t *entry = handle_map_get(&datatype_sizes, HANDLE_KEY(datatype));
    if (entry)
        __atomic_store_n(entry, (uint64_t)size + 1, __ATOMIC_RELAXED);
    return (uint64_t)size;
}

void datatype_free_before(const MPI_Datatype *datatype)
{
    uint64_t *entry = datatype ? handle_map_find(&datatype_sizes, HANDLE_KEY(*datatype)) : NULL;
    if (entry)
        __atomic_store_n(entry, 0, __ATOMIC_RELAXED);
}
