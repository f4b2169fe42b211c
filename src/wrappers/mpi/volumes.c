#include "wrappers/mpi/volumes.h"

static MPI_Count count_at(const struct blocks *blocks, int index)
{
    if (blocks->counts.narrow)
        return blocks->counts.narrow[index];
    return blocks->counts.wide ? blocks->counts.wide[index] : blocks->count;
}

uint64_t block_bytes(const struct blocks *blocks, int index)
{
    MPI_Count count = count_at(blocks, index);
    if (count <= 0)
        return 0;
    return datatype_bytes(count, blocks->datatypes ? blocks->datatypes[index] : blocks->datatype);
}

uint64_t all_bytes(struct blocks blocks, int block_count)
{
    uint64_t total = 0;
    for (int i = 0; i < block_count; i++)
        total += blocks.datatypes ? block_bytes(&blocks, i) : (uint64_t)count_at(&blocks, i);
    return blocks.datatypes ? total : datatype_bytes((MPI_Count)total, blocks.datatype);
}

bool is_root(const struct collective *collective)
{
    const struct communicator *group = collective_group(collective);
    return collective->root == (group->flags & COMMUNICATOR_INTER ? MPI_ROOT : group->rank);
}

/* On an intercommunicator, the root's own group gives nothing to it. */
static bool gives_to_root(const struct collective *collective)
{
    return collective->root >= 0 || collective->root == NO_ROOT;
}

static int peer_count(const struct collective *collective)
{
    return collective_group(collective)->peer_count;
}

uint64_t bcast_bytes(const struct collective *collective, MPI_Count count, MPI_Datatype datatype)
{
    return is_root(collective) ? datatype_bytes(count, datatype) : 0;
}

uint64_t reduce_bytes(const struct collective *collective, MPI_Count count, MPI_Datatype datatype)
{
    return gives_to_root(collective) ? datatype_bytes(count, datatype) : 0;
}

uint64_t reduce_scatter_bytes(const struct collective *collective, struct counts counts,
                              MPI_Datatype datatype)
{
    return all_bytes((struct blocks){.counts = counts, .datatype = datatype},
                     collective_group(collective)->size);
}

uint64_t reduce_scatter_block_bytes(const struct collective *collective, MPI_Count count,
                                    MPI_Datatype datatype)
{
    return datatype_bytes(count * collective_group(collective)->size, datatype);
}

uint64_t gather_bytes(const struct collective *collective, const void *send_buffer,
                      MPI_Count send_count, MPI_Datatype send_type, MPI_Count receive_count,
                      MPI_Datatype receive_type)
{
    return send_buffer == MPI_IN_PLACE ? reduce_bytes(collective, receive_count, receive_type)
                                       : reduce_bytes(collective, send_count, send_type);
}

uint64_t gatherv_bytes(const struct collective *collective, const void *send_buffer,
                       MPI_Count send_count, MPI_Datatype send_type, struct counts receive_counts,
                       MPI_Datatype receive_type)
{
    if (send_buffer != MPI_IN_PLACE || !gives_to_root(collective))
        return reduce_bytes(collective, send_count, send_type);
    return block_bytes(&(struct blocks){.counts = receive_counts, .datatype = receive_type},
                       collective_group(collective)->rank);
}

uint64_t scatter_bytes(const struct collective *collective, MPI_Count count, MPI_Datatype datatype)
{
    return is_root(collective) ? datatype_bytes(count * peer_count(collective), datatype) : 0;
}

uint64_t scatterv_bytes(const struct collective *collective, struct counts counts,
                        MPI_Datatype datatype)
{
    struct blocks blocks = {.counts = counts, .datatype = datatype};
    return is_root(collective) ? all_bytes(blocks, peer_count(collective)) : 0;
}

uint64_t alltoall_bytes(const struct collective *collective, const void *send_buffer,
                        MPI_Count send_count, MPI_Datatype send_type, MPI_Count receive_count,
                        MPI_Datatype receive_type)
{
    return (uint64_t)peer_count(collective) * gather_bytes(collective, send_buffer, send_count,
                                                           send_type, receive_count, receive_type);
}

uint64_t alltoallv_bytes(const struct collective *collective, const void *send_buffer,
                         struct counts send_counts, MPI_Datatype send_type,
                         struct counts receive_counts, MPI_Datatype receive_type)
{
    struct blocks sent = {.counts = send_counts, .datatype = send_type};
    struct blocks received = {.counts = receive_counts, .datatype = receive_type};
    return all_bytes(send_buffer == MPI_IN_PLACE ? received : sent, peer_count(collective));
}

uint64_t alltoallw_bytes(const struct collective *collective, const void *send_buffer,
                         struct counts send_counts, const MPI_Datatype *send_types,
                         struct counts receive_counts, const MPI_Datatype *receive_types)
{
    struct blocks sent = {.counts = send_counts, .datatypes = send_types};
    struct blocks received = {.counts = receive_counts, .datatypes = receive_types};
    return all_bytes(send_buffer == MPI_IN_PLACE ? received : sent, peer_count(collective));
}

static uint64_t grid_bytes(MPI_Comm grid, const struct blocks *blocks)
{
    uint64_t total = 0;
    int dimensions = 0;
    PMPI_Cartdim_get(grid, &dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        int sides[2];
        PMPI_Cart_shift(grid, dimension, 1, &sides[0], &sides[1]);
        for (int side = 0; side < 2; side++)
            if (sides[side] != MPI_PROC_NULL)
                total += block_bytes(blocks, 2 * dimension + side);
    }
    return total;
}

uint64_t neighbor_bytes(const struct collective *collective, struct blocks blocks, bool incoming)
{
    int topology = MPI_UNDEFINED;
    int neighbors = 0;
    int sources = 0;
    int weighted;
    PMPI_Topo_test(collective->handle, &topology);
    if (topology == MPI_CART)
        return grid_bytes(collective->handle, &blocks);
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(collective->handle, collective_group(collective)->rank,
                                   &neighbors);
    else if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(collective->handle, &sources, &neighbors, &weighted);
    return all_bytes(blocks, incoming && topology == MPI_DIST_GRAPH ? sources : neighbors);
}
