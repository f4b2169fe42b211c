#include "wrappers/mpi/point_to_point.h"

static struct handle_map messages = HANDLE_MAP_OF(struct request);

void start_send_receive_after(struct call *call, const struct envelope *envelope,
                              struct destination destination, MPI_Count count,
                              MPI_Datatype datatype, MPI_Request handle)
{
    record_send_half(call, envelope, destination, FLAG_REQUEST, datatype_bytes(count, datatype));
    struct request request = receive_request(call, envelope);
    request.with_send = true;
    request_post(call, request, handle);
}

void matched_probe_after(struct call *call, const struct envelope *envelope, bool found,
                         const MPI_Message *message, const MPI_Status *status)
{
    if (!found) {
        call_record_poll(call);
        return;
    }
    if (*message == MPI_MESSAGE_NO_PROC)
        return;
    message_found(call, envelope, EVENT_POST, FLAG_REQUEST, status);
    struct request *matched = handle_map_get(&messages, HANDLE_KEY(*message));
    if (matched) {
        *matched = request_of_call(call, EVENT_POST, 0, 0);
        matched->event--;
        matched->active = true;
    }
}

struct request matched_receive_before(struct call *call, const MPI_Message *message)
{
    const struct request *matched =
        message ? handle_map_find(&messages, HANDLE_KEY(*message)) : NULL;
    if (!matched)
        return request_copy(MPI_REQUEST_NULL, false);
    call->peer = matched->peer;
    call->tag = matched->tag;
    return *matched;
}

void matched_receive_after(struct call *call, const struct request *matched,
                           const MPI_Status *status)
{
    if (matched->active && call_took_effect(call))
        request_complete(call, matched, status);
}

void partitioned_prepare(const struct envelope *envelope, struct request request,
                         MPI_Request handle)
{
    uint64_t own = (uint64_t)rank_maps_own_rank();
    uint64_t peer = (uint64_t)request.peer;
    bool sending = request.kind == EVENT_SEND;
    uint64_t key =
        hash_word(hash_word(sending ? own : peer, sending ? peer : own), (uint64_t)request.tag);
    struct communicator channel = communicator_next_channel(communicator_adopt(envelope->handle),
                                                            key, sending, "partitioned");
    communicator_define(&channel, "");
    request.object = channel.identity;
    request_prepare(request, handle);
}
