/* What a rank sent and received in a collective whose blocks differ in size, which cannot be worked
 * out later from what each rank gave. The rules of volumes.h hold here too. */
#pragma once

#include "wrappers/mpi/volumes.h"

struct collective_traffic gatherv_traffic(const struct collective *collective, struct blocks sent,
                                          struct blocks received);
struct collective_traffic scatterv_traffic(const struct collective *collective, struct blocks sent,
                                           struct blocks received);
struct collective_traffic allgatherv_traffic(const struct collective *collective,
                                             struct blocks sent, struct blocks received);
struct collective_traffic alltoallv_traffic(const struct collective *collective, struct blocks sent,
                                            struct blocks received);
struct collective_traffic reduce_scatter_traffic(const struct collective *collective,
                                                 struct blocks received);
struct collective_traffic neighbor_traffic(const struct collective *collective, struct blocks sent,
                                           struct blocks received);

/* Adds it to the call, after the collective's own event. */
void traffic_record(const struct call *call, struct collective_traffic traffic);
