/* Sends, receives and probes. */
#pragma once

#include "wrappers/mpi/communicators.h"
#include "wrappers/mpi/datatypes.h"
#include "wrappers/mpi/requests.h"

/* A call's communicator and peer, as the application gave them. */
struct envelope {
    struct communicator *communicator;
    struct rank_map *held; /* Another thread may free the communicator during the call. */
    MPI_Comm handle;
    int rank;
};

HOT int32_t tag_of(int tag)
{
    return UNLIKELY(tag == MPI_ANY_TAG) ? TAG_ANY : tag;
}

HOT struct envelope envelope_before(struct call *call, MPI_Comm handle, int rank, int tag)
{
    call->tag = tag_of(tag);
    struct envelope envelope = {communicator_before(call, handle, rank), NULL, handle, rank};
    if (UNLIKELY(calls_are_concurrent) && rank == MPI_ANY_SOURCE && envelope.communicator)
        envelope.held = rank_map_retain(envelope.communicator->peers);
    return envelope;
}

HOT void envelope_drop(const struct envelope *envelope)
{
    if (UNLIKELY(envelope->held))
        rank_map_release(envelope->held);
}

/* Declares an envelope that is dropped at the end of its block. */
#define ENVELOPE __attribute__((cleanup(envelope_drop))) struct envelope

HOT struct communicator *envelope_after(struct call *call, const struct envelope *envelope)
{
    return communicator_after(call, envelope->communicator, envelope->handle, envelope->rank);
}

HOT uint64_t sent_bytes(const struct call *call, MPI_Count count, MPI_Datatype datatype)
{
    return UNLIKELY(call->peer == PEER_NONE) ? 0 : datatype_bytes(count, datatype);
}

HOT uint32_t wildcard_flag(const struct call *call)
{
    if (call->peer == PEER_ANY)
        return FLAG_WILDCARD;
    return call->tag == TAG_ANY ? FLAG_WILDCARD | FLAG_NAMED_SOURCE : 0;
}

HOT void send_after(struct call *call, const struct envelope *envelope, uint32_t flags,
                    MPI_Count count, MPI_Datatype datatype)
{
    envelope_after(call, envelope);
    call_record_own(call, EVENT_SEND, flags, sent_bytes(call, count, datatype));
}

HOT struct request send_request(struct call *call, const struct envelope *envelope, uint32_t flags,
                                MPI_Count count, MPI_Datatype datatype)
{
    envelope_after(call, envelope);
    return request_of_call(call, EVENT_SEND, flags, sent_bytes(call, count, datatype));
}

HOT struct request receive_request(struct call *call, const struct envelope *envelope)
{
    struct communicator *communicator = envelope_after(call, envelope);
    struct request request = request_of_call(call, EVENT_POST, wildcard_flag(call), 0);
    if (call->peer == PEER_ANY && communicator->peers)
        request.sources = rank_map_retain(communicator->peers);
    return request;
}

/* Records the message that a status tells of, in place of the pattern that was asked for. */
HOT void message_found(struct call *call, const struct envelope *envelope, enum event_kind kind,
                       uint32_t flags, const MPI_Status *status)
{
    struct communicator *communicator = envelope_after(call, envelope);
    flags |= wildcard_flag(call);
    if (call->peer == PEER_ANY)
        call->peer = rank_map_translate(
            calls_are_concurrent && envelope->communicator ? envelope->held : communicator->peers,
            status->MPI_SOURCE);
    if (call->tag == TAG_ANY)
        call->tag = tag_of(status->MPI_TAG);
    call_record_own(call, kind, flags, status_bytes(status));
}

HOT void receive_after(struct call *call, const struct envelope *envelope, const MPI_Status *status)
{
    if (call_took_effect(call))
        message_found(call, envelope, EVENT_RECEIVE, 0, status);
}

HOT void probe_after(struct call *call, const struct envelope *envelope, bool found,
                     const MPI_Status *status)
{
    if (found)
        message_found(call, envelope, EVENT_PROBE, 0, status);
    else
        call_record_poll(call);
}

/* The sending half of a call that does both. The envelope is the receive's, since that is what
 * such a call is most likely to be stuck on. */
struct destination {
    int rank, tag;
    int32_t peer; /* Known before the call if its communicator is. */
};

HOT struct destination destination_before(struct call *call, const struct envelope *envelope,
                                          int rank, int tag)
{
    struct rank_map *peers = envelope->communicator ? envelope->communicator->peers : NULL;
    struct destination destination = {rank, tag, rank_map_translate(peers, rank)};
    SHOW(call->recorder->sending.peer, destination.peer);
    SHOW(call->recorder->sending.tag, tag);
    return destination;
}

HOT void record_send_half(struct call *call, const struct envelope *envelope,
                          struct destination destination, uint32_t flags, uint64_t bytes)
{
    const struct communicator *communicator = envelope_after(call, envelope);
    int32_t peer = envelope->communicator
                       ? destination.peer
                       : rank_map_translate(communicator->peers, destination.rank);
    call_record(call, (struct signature){.object = call->object,
                                         .bytes = peer == PEER_NONE ? 0 : bytes,
                                         .peer = peer,
                                         .tag = destination.tag,
                                         .kind = EVENT_SEND,
                                         .flags = flags});
}

HOT void send_receive_after(struct call *call, const struct envelope *envelope,
                            struct destination destination, MPI_Count count, MPI_Datatype datatype,
                            const MPI_Status *status)
{
    if (!call_took_effect(call))
        return;
    record_send_half(call, envelope, destination, 0, datatype_bytes(count, datatype));
    message_found(call, envelope, EVENT_RECEIVE, 0, status);
}

void start_send_receive_after(struct call *call, const struct envelope *envelope,
                              struct destination destination, MPI_Count count,
                              MPI_Datatype datatype, MPI_Request handle);

/* A matched probe takes the receive's place in the queue. The receive only completes it. */
void matched_probe_after(struct call *call, const struct envelope *envelope, bool found,
                         const MPI_Message *message, const MPI_Status *status);
struct request matched_receive_before(struct call *call, const MPI_Message *message);
void matched_receive_after(struct call *call, const struct request *matched,
                           const MPI_Status *status);

/* Partitioned requests pair up in the order they were made, apart from all other messages. */
void partitioned_prepare(const struct envelope *envelope, struct request request,
                         MPI_Request handle);
