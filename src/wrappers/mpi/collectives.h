/* Collective operations. */
#pragma once

#include "wrappers/mpi/communicators.h"
#include "wrappers/mpi/requests.h"

/* The root of a collective that has none. MPI_PROC_NULL is a real argument. */
#define NO_ROOT INT32_MIN

struct collective {
    struct communicator *communicator; /* NULL before the call if the handle is not known. */
    MPI_Comm handle;
    int root;
    bool in_place;
};

HOT struct collective collective_before(struct call *call, MPI_Comm handle, int root)
{
    return (struct collective){communicator_before(call, handle, root), handle, root};
}

/* Only once the call has succeeded. */
HOT const struct communicator *collective_group(const struct collective *collective)
{
    return LIKELY(collective->communicator) ? collective->communicator
                                            : communicator_adopt(collective->handle);
}

HOT void collective_resolve(struct call *call, struct collective *collective)
{
    collective->communicator =
        communicator_after(call, collective->communicator, collective->handle, collective->root);
    if (UNLIKELY(collective->root == MPI_ROOT))
        call->peer = rank_maps_own_rank();
}

HOT uint32_t collective_flags(const struct collective *collective)
{
    return collective->in_place ? FLAG_IN_PLACE : 0;
}

/* `bytes` is what this rank gives. `request` is NULL for a blocking call. */
HOT void collective_after(struct call *call, struct collective *collective, uint64_t bytes,
                          const MPI_Request *request)
{
    collective_resolve(call, collective);
    if (request)
        request_post(call,
                     request_of_call(call, EVENT_COLLECTIVE, collective_flags(collective), bytes),
                     *request);
    else
        call_record_own(call, EVENT_COLLECTIVE, collective_flags(collective), bytes);
}

/* Persistent collectives are made in the same order everywhere, but may be started in any. So
 * the starts of each are counted on a channel of their own. `traffic` may be NULL. */
void collective_prepare(struct call *call, const char *name, struct collective *collective,
                        uint64_t bytes, const struct collective_traffic *traffic,
                        MPI_Request request);

/* For a collective without a root or data on the window, file or communicator that the call has
 * noted. It counts even if it failed, since the other members may have made it. */
void collective_record(struct call *call);

/* The same for a call that has freed that object. */
void collective_free_after(struct call *call, struct doomed_communicator *doomed);
