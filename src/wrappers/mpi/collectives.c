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

void collective_record(struct call *call)
{
    if (call->object)
        call_record_slowly(call, own_signature(call, EVENT_COLLECTIVE, 0, 0));
}

void collective_free_after(struct call *call, struct doomed_communicator *doomed)
{
    collective_record(call);
    communicator_free_after(doomed);
}
