/* The bytes that a rank gives to a collective: what its send buffer holds, or with MPI_IN_PLACE,
 * would have held.
 *
 * These run after the call has succeeded. They never touch an argument that the standard ignores
 * on this rank, since that may hold anything. */
#pragma once

#include "wrappers/mpi/collectives.h"
#include "wrappers/mpi/datatypes.h"

/* An array of counts, in the width of the ordinary or the large-count form. */
struct counts {
    const int *narrow;
    const MPI_Count *wide;
};

#define COUNTS(array)                                                                              \
    (sizeof *(array) == sizeof(int) ? (struct counts){.narrow = (const int *)(array)}              \
                                    : (struct counts){.wide = (const MPI_Count *)(array)})

/* The blocks of a buffer. An array, where there is one, overrides the single value. */
struct blocks {
    MPI_Count count;
    struct counts counts;
    MPI_Datatype datatype;
    const MPI_Datatype *datatypes;
};

uint64_t block_bytes(const struct blocks *blocks, int index);
uint64_t all_bytes(struct blocks blocks, int block_count);
bool is_root(const struct collective *collective);

uint64_t bcast_bytes(const struct collective *collective, MPI_Count count, MPI_Datatype datatype);
uint64_t reduce_bytes(const struct collective *collective, MPI_Count count, MPI_Datatype datatype);
uint64_t reduce_scatter_bytes(const struct collective *collective, struct counts counts,
                              MPI_Datatype datatype);
uint64_t reduce_scatter_block_bytes(const struct collective *collective, MPI_Count count,
                                    MPI_Datatype datatype);

/* For the `all` forms too. */
uint64_t gather_bytes(const struct collective *collective, const void *send_buffer,
                      MPI_Count send_count, MPI_Datatype send_type, MPI_Count receive_count,
                      MPI_Datatype receive_type);
uint64_t gatherv_bytes(const struct collective *collective, const void *send_buffer,
                       MPI_Count send_count, MPI_Datatype send_type, struct counts receive_counts,
                       MPI_Datatype receive_type);

uint64_t scatter_bytes(const struct collective *collective, MPI_Count count, MPI_Datatype datatype);
uint64_t scatterv_bytes(const struct collective *collective, struct counts counts,
                        MPI_Datatype datatype);

uint64_t alltoall_bytes(const struct collective *collective, const void *send_buffer,
                        MPI_Count send_count, MPI_Datatype send_type, MPI_Count receive_count,
                        MPI_Datatype receive_type);
uint64_t alltoallv_bytes(const struct collective *collective, const void *send_buffer,
                         struct counts send_counts, MPI_Datatype send_type,
                         struct counts receive_counts, MPI_Datatype receive_type);
uint64_t alltoallw_bytes(const struct collective *collective, const void *send_buffer,
                         struct counts send_counts, const MPI_Datatype *send_types,
                         struct counts receive_counts, const MPI_Datatype *receive_types);

/* Leaves out the blocks for neighbours beyond the edge of a Cartesian grid. */
uint64_t neighbor_bytes(const struct collective *collective, struct blocks blocks, bool incoming);
