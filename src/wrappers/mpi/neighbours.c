#include "wrappers/mpi/neighbours.h"

#include <stdlib.h>

#include "core/stream/stream.h"

struct neighbourhood neighbourhood_of(const struct collective *collective)
{
    MPI_Comm handle = collective->handle;
    struct neighbourhood around = {MPI_UNDEFINED};
    PMPI_Topo_test(handle, &around.topology);
    if (around.topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(handle, &around.sources, &around.destinations, &(int){0});
    } else if (around.topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(handle, collective_group(collective)->rank, &around.sources);
        around.destinations = around.sources;
    } else if (around.topology == MPI_CART) {
        PMPI_Cartdim_get(handle, &around.sources);
        around.destinations = around.sources *= 2;
    }
    return around;
}

int grid_neighbour(const struct collective *collective, int index)
{
    int sides[2];
    PMPI_Cart_shift(collective->handle, index / 2, 1, &sides[0], &sides[1]);
    return sides[index % 2];
}

/* A send may hold a call up as well as a receive, so destinations count too. */
void neighbours_define(const struct collective *collective)
{
    struct communicator *communicator = collective->communicator;
    if (LIKELY(communicator->neighbours_defined))
        return;
    SHIELD;
    communicator->neighbours_defined = true;
    const struct neighbourhood around = neighbourhood_of(collective);
    const int sources = around.sources;
    const int count = sources + (around.topology == MPI_DIST_GRAPH ? around.destinations : 0);
    int *ranks = calloc(2 * (size_t)count + 1, sizeof *ranks); /* Then their weights. */
    if (!ranks)
        recording_fail("out of memory");
    else if (around.topology == MPI_GRAPH)
        PMPI_Graph_neighbors(collective->handle, communicator->rank, sources, ranks);
    else if (around.topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors(collective->handle, sources, ranks, ranks + count,
                                  around.destinations, ranks + sources, ranks + count + sources);
    for (int i = 0; ranks && i < count; i++) {
        const int rank = around.topology == MPI_CART ? grid_neighbour(collective, i) : ranks[i];
        const int32_t peer = rank_map_translate(communicator->peers, rank);
        if (peer >= 0)
            stream_put_recurring(&neighbour_layout, &(struct neighbour_record){
                                                        communicator->identity, (uint64_t)peer});
    }
    free(ranks);
}
