/* Reads what a call returned: its error code, and an MPI_Status, straight from its fields where
 * configure has found them. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

#include "core/record/call.h"

/* MPICH leaves whatever was in the status of an MPI_Isendrecv. */
#ifdef OPEN_MPI
#define SEND_RECEIVE_SETS_STATUS true
#else
#define SEND_RECEIVE_SETS_STATUS false
#endif

HOT uint64_t status_bytes(const MPI_Status *status)
{
#if defined(HAVE_MPI_STATUS__UCOUNT)
    return status->_ucount;
#elif defined(HAVE_MPI_STATUS_COUNT_HI_AND_CANCELLED)
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 |
           (unsigned)status->count_lo;
#else
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
#endif
}

HOT bool status_cancelled(const MPI_Status *status)
{
#if defined(HAVE_MPI_STATUS__UCOUNT)
    return status->_cancelled != 0;
#elif defined(HAVE_MPI_STATUS_COUNT_HI_AND_CANCELLED)
    return status->count_hi_and_cancelled & 1;
#else
    int cancelled = 0;
    PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
#endif
}

/* The status to hand to MPI: the application's, or `spare` if it wants none. */
HOT MPI_Status *status_or(MPI_Status *status, MPI_Status *spare)
{
    return status == MPI_STATUS_IGNORE ? spare : status;
}

/* Whether an error code says that a message was received, but did not fit. */
bool error_is_truncation(int code);

/* Whether the call did its work, so that its results can be read. */
HOT bool call_took_effect(const struct call *call)
{
    return LIKELY(call->result == MPI_SUCCESS) || error_is_truncation(call->result);
}
