#include "live/calls.h"

#include "analysis/model/call_family.h"
#include "util/common.h"
#include "util/text.h"

/* The names of non-blocking forms begin with an I. */
static bool is_blocking_collective(const struct call_record *call)
{
    if (call->class == CLASS_CONSTRUCTOR)
        return !strstr(call->name, "_idup");
    return call->class >= CLASS_BARRIER && call->class <= CLASS_NEIGHBOURS &&
           !text_starts_with(call->name, "MPI_I") && !strstr(call->name, "_init");
}

enum blocking call_blocking(const struct call_record *call)
{
    static const struct {
        const char *name;
        enum blocking blocking;
    } rows[] = {
        {"MPI_Send", BLOCKS_ON_SEND},
        {"MPI_Rsend", BLOCKS_ON_SEND},
        {"MPI_Ssend", BLOCKS_ON_SYNCHRONOUS_SEND},
        {"MPI_Recv", BLOCKS_ON_RECEIVE},
        {"MPI_Mprobe", BLOCKS_ON_RECEIVE},
        {"MPI_Sendrecv", BLOCKS_ON_BOTH},
        {"MPI_Sendrecv_replace", BLOCKS_ON_BOTH},
        {"MPI_Probe", BLOCKS_ON_PROBE},
        {"MPI_Win_fence", BLOCKS_ON_COLLECTIVE},
        {"MPI_Win_free", BLOCKS_ON_COLLECTIVE},
        {"MPI_Wait", BLOCKS_ON_ALL_REQUESTS},
        {"MPI_Waitall", BLOCKS_ON_ALL_REQUESTS},
        {"MPI_Waitany", BLOCKS_ON_ANY_REQUEST},
        {"MPI_Waitsome", BLOCKS_ON_ANY_REQUEST},
    };
    const size_t length = family_length(call->name);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strlen(rows[i].name) == length && text_starts_with(call->name, rows[i].name))
            return rows[i].blocking;
    return is_blocking_collective(call) ? BLOCKS_ON_COLLECTIVE : BLOCKS_NEVER;
}

bool call_polls(const struct call_record *call)
{
    return (call->class == CLASS_COMPLETION || call->class == CLASS_PROBE) &&
           call_blocking(call) == BLOCKS_NEVER;
}
