#include "wrappers/mpi/neighbours.h"

#include <stdlib.h>

#include "core/stream/stream.h"

static void define(const struct communicator *communicator, const int *ranks, int count)
{
    for (int i = 0; i < count; i++) {
        int32_t peer = ranks[i] == MPI_PROC_NULL
                           ? PEER_NONE
                           : rank_map_translate(communicator->peers, ranks[i]);
        if (peer >= 0)
            stream_put_recurring(&neighbour_layout, &(struct neighbour_record){
                                                        communicator->identity, (uint64_t)peer});
    }
}

static void define_for_grid(const struct communicator *communicator, MPI_Comm handle)
{
    int dimensions = 0;
    PMPI_Cartdim_get(handle, &dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        int ranks[2];
        PMPI_Cart_shift(handle, dimension, 1, &ranks[0], &ranks[1]);
        define(communicator, ranks, 2);
    }
}

/* A send may hold a call up as well as a receive, so destinations count too. */
static void define_for_graph(const struct communicator *communicator, MPI_Comm handle, int topology)
{
    int sources = 0;
    int destinations = 0;
    int weighted;
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(handle, communicator->rank, &sources);
    else
        PMPI_Dist_graph_neighbors_count(handle, &sources, &destinations, &weighted);
    const int count = sources + destinations;
    int *ranks = calloc(2 * (size_t)count + 1, sizeof *ranks);
    if (!ranks) {
        recording_fail("out of memory");
        return;
    }
    int *weights = ranks + count;
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors(handle, communicator->rank, sources, ranks);
    else
        PMPI_Dist_graph_neighbors(handle, sources, ranks, weights, destinations, ranks + sources,
                                  weights + sources);
    define(communicator, ranks, count);
    free(ranks);
}

void neighbours_define(const struct collective *collective)
{
    struct communicator *communicator = collective->communicator;
    if (LIKELY(communicator->neighbours_defined))
        return;
    SHIELD;
    int topology = MPI_UNDEFINED;
    communicator->neighbours_defined = true;
    PMPI_Topo_test(collective->handle, &topology);
    if (topology == MPI_CART)
        define_for_grid(communicator, collective->handle);
    else if (topology == MPI_GRAPH || topology == MPI_DIST_GRAPH)
        define_for_graph(communicator, collective->handle, topology);
}
