/* The bytes that a rank gives to a collective, sends and receives.
 *
 * These run after the call has succeeded. They never touch an argument that the standard ignores
 * on this rank, since that may hold anything. */
#pragma once

#include "wrappers/mpi/collectives.h"
#include "wrappers/mpi/datatypes.h"
#include "wrappers/mpi/neighbours.h"

/* The blocks of a buffer. An array, where there is one, overrides the single value. */
struct blocks {
    MPI_Count count;
    const int *narrow_counts;
    const MPI_Count *wide_counts; /* Of a large-count form. */
    MPI_Datatype datatype;
    const MPI_Datatype *datatypes;
};

#define COUNTS(array)                                                                              \
    .narrow_counts = sizeof *(array) == sizeof(int) ? (const int *)(array) : NULL,                 \
    .wide_counts = sizeof *(array) == sizeof(int) ? NULL : (const MPI_Count *)(array)

/* Which blocks go where. */
enum pattern {
    PATTERN_BROADCAST,
    PATTERN_SCATTER,
    PATTERN_GATHER,
    PATTERN_ALL_GATHER,
    PATTERN_ALL_TO_ALL,
    PATTERN_REDUCE_SCATTER,
    PATTERN_NEIGHBOUR_GATHER,
    PATTERN_NEIGHBOUR_ALL_TO_ALL,
};

/* What the send buffer holds, or with MPI_IN_PLACE, would have held. */
uint64_t given_bytes(const struct collective *collective, enum pattern pattern,
                     const struct blocks *sent, const struct blocks *received);

/* For a collective whose blocks differ in size, where this cannot be worked out later from what
 * each rank gave. */
struct collective_traffic traffic_of(const struct collective *collective, enum pattern pattern,
                                     const struct blocks *sent, const struct blocks *received);

/* Adds it to the call, after the collective's own event. */
void traffic_record(const struct call *call, struct collective_traffic traffic);
