#include "wrappers/mpi/collectives.h"

void collective_prepare(struct call *call, const char *name, struct collective *collective,
                        uint64_t bytes, const struct collective_traffic *traffic,
                        MPI_Request request)
{
    collective_resolve(call, collective);
    struct request prepared =
        request_of_call(call, EVENT_COLLECTIVE, collective_flags(collective), bytes);
    struct communicator channel =
        communicator_next_channel(collective->communicator, 0, false, name);
    channel.call = call->id + 1U;
    channel.traffic = traffic;
    communicator_define(&channel, "");
    prepared.object = channel.identity;
    request_prepare(prepared, request);
}
