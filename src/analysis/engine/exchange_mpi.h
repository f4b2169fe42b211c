/* The exchange among MPI ranks. The only part of the analysis that knows MPI. */
#pragma once

#include <mpi.h>

#include "analysis/engine/exchange.h"

struct mpi_exchange {
    struct exchange exchange;
    MPI_Comm communicator;
    MPI_Request max_request;
    int64_t max;
    size_t count;
    MPI_Request requests[EXCHANGE_MAX_UNFINISHED];
    struct buffer messages[EXCHANGE_MAX_UNFINISHED];
};

/* Nothing else may send on the communicator meanwhile. There is nothing to close. But
 * once abandoned, it has operations pending, and must stay in place until MPI has ended. */
void mpi_exchange_open(struct mpi_exchange *exchange, MPI_Comm communicator);
