/* Remembers which event posted each request, so that its completion can name that event.
 *
 * The moment MPI frees a request, another thread may get its handle. So an entry is copied before
 * a call that may free it, and not touched afterwards: the next request with that handle simply
 * overwrites it.
 *
 * A library may also give one handle to many requests that are complete from the start. Those are
 * recorded like blocking calls. Such a handle gives itself away when it comes back while the
 * application still holds it. */
#pragma once

#include "core/record/call.h"
#include "core/record/handle_map.h"
#include "wrappers/mpi/rank_map.h"
#include "wrappers/mpi/status.h"

enum sharing {
    SHARING_NONE,
    SHARING_SEEN,    /* Or the call that freed the handle was missed, so each use is checked. */
    SHARING_CERTAIN, /* From requests_learn_shared. */
};

struct request {
    uint64_t event;
    uint64_t object, bytes;   /* With peer, tag, kind and flags: what each MPI_Start posts. */
    struct rank_map *sources; /* Held for a receive from any source. */
    int32_t peer, tag;
    uint16_t flags;
    uint8_t kind;
    bool with_send; /* The event before `event` is a send that completes with it. */
    bool active, persistent;
    bool held; /* It could be a shared one, and no call can have freed it yet. */
    uint8_t sharing;
};

extern INTERNAL struct handle_map requests;

/* Finds the handles that are shared even without a message, by trying on a communicator of our own.
 * Their uses then need no check. */
void requests_learn_shared(MPI_Comm communicator);

HOT struct request *request_find(MPI_Request handle)
{
    return handle_map_find(&requests, HANDLE_KEY(handle));
}

/* The entry's contents, or those of no request. `gives_up` is for a call that may free it. */
HOT struct request request_copy(MPI_Request handle, bool gives_up)
{
    struct request *request = request_find(handle);
    if (!request)
        return (struct request){.peer = PEER_NONE, .tag = TAG_NONE};
    const struct request copy = *request;
    if (gives_up && copy.held)
        SHOW(request->held, false);
    ORDER_BEFORE(request);
    return copy;
}

/* For a request that such a call has not freed after all. */
void request_keep(MPI_Request handle, const struct request *copy);

/* The flush thread reads `event` and the last word. */
HOT void request_show(struct request *place, struct request request)
{
    _Static_assert(offsetof(struct request, sharing) - offsetof(struct request, flags) == 7,
                   "the narrow fields make one word");
    SHOW(place->event, request.event);
    place->object = request.object;
    place->bytes = request.bytes;
    place->sources = request.sources;
    show_word(&place->peer, word_of((uint32_t)request.peer, (uint32_t)request.tag));
    show_word(
        &place->flags,
        word_of(request.flags | (uint32_t)request.kind << 16 | (uint32_t)request.with_send << 24,
                request.active | (uint32_t)request.persistent << 8 | (uint32_t)request.held << 16 |
                    (uint32_t)request.sharing << 24));
}

/* For a new request whose handle is held or was seen to be shared. */
bool request_is_shared(struct request *entry, MPI_Request handle);

/* A shared handle has no status to give. */
HOT bool request_could_be_shared(const struct request *request)
{
    return !request->persistent && request->kind != EVENT_POST && request->kind != EVENT_READ &&
           request->kind != EVENT_WRITE;
}

/* Whether a new request can take the entry with no question of a shared handle. */
HOT bool request_entry_is_free(const struct request *entry)
{
    ORDER_AFTER(entry);
    return LIKELY(!SHOWN(entry->held)) && LIKELY(!SHOWN(entry->sharing));
}

HOT void request_put(struct request *entry, struct request request)
{
    request.held = request_could_be_shared(&request);
    request_show(entry, request);
}

/* False if the handle is a shared one, so that nothing will complete this request. */
HOT bool request_store(MPI_Request handle, struct request request)
{
    struct request *entry = handle_map_get(&requests, HANDLE_KEY(handle));
    if (UNLIKELY(!entry) || SHOWN(entry->sharing) == SHARING_CERTAIN)
        return false;
    if (!request_entry_is_free(entry) && request_could_be_shared(&request) &&
        request_is_shared(entry, handle))
        return false;
    request_put(entry, request);
    return true;
}

/* A request with the object, peer and tag that the call now has. */
HOT struct request request_of_call(const struct call *call, enum event_kind kind, uint32_t flags,
                                   uint64_t bytes)
{
    return (struct request){
        .event = recorder_next_event(call->recorder),
        .object = call->object,
        .bytes = bytes,
        .peer = call->peer,
        .tag = call->tag,
        .flags = (uint16_t)flags,
        .kind = kind,
    };
}

/* Records the event that posts a request, and remembers it under its handle. */
HOT void request_post(struct call *call, struct request request, MPI_Request handle)
{
    request.active = true;
    bool pending = request_store(handle, request);
    call_record_own(call, request.kind, request.flags | (pending ? FLAG_REQUEST : 0),
                    request.bytes);
}

/* Remembers a persistent request, which posts nothing until it is started. */
void request_prepare(struct request request, MPI_Request handle);

/* For a request that the trace does not follow, whose handle may have an old entry. */
void request_untracked_after(const MPI_Request *handle);

/* The signature of an event that refers to the one that posted a request. */
HOT struct signature request_reference(const struct call *call, enum event_kind kind,
                                       uint64_t posted)
{
    uint64_t next = recorder_next_event(call->recorder);
    bool foreign = event_thread(next) != event_thread(posted);
    return (struct signature){
        .object = foreign ? posted : next - posted,
        .peer = PEER_NONE,
        .tag = TAG_NONE,
        .kind = kind,
        .flags = foreign ? FLAG_FOREIGN : 0,
    };
}

/* Whether the call that has finished a request is to record that. A shared handle's entry has the
 * request from before that was known, which goes to the first call that asks. */
HOT bool request_claim(MPI_Request handle, const struct request *copy)
{
    return LIKELY(copy->active) &&
           (LIKELY(!copy->sharing) ||
            __atomic_exchange_n(&request_find(handle)->active, false, __ATOMIC_RELAXED));
}

/* Records that an active request is complete. `request` is the copy. */
HOT void request_complete(struct call *call, const struct request *request,
                          const MPI_Status *status)
{
    struct signature signature = request_reference(call, EVENT_COMPLETE, request->event);
    signature.peer = request->peer;
    signature.tag = request->tag;
    if (UNLIKELY(request->with_send) && !SEND_RECEIVE_SETS_STATUS) {
        /* Wildcards stay as they are, and the analysis flags the links behind them. */
    } else if (UNLIKELY(request->kind == EVENT_READ || request->kind == EVENT_WRITE)) {
        call_record_slowly(call, (struct signature){0, request->object, status_bytes(status),
                                                    PEER_NONE, TAG_NONE, .kind = request->kind});
        if (!(request->flags & FLAG_REQUEST)) /* Else it was posted as a collective. */
            return;
        signature = request_reference(call, EVENT_COMPLETE, request->event);
    } else if ((request->kind == EVENT_SEND || request->kind == EVENT_POST) &&
               UNLIKELY(status_cancelled(status))) {
        signature.flags |= FLAG_CANCELLED;
    } else if (request->kind == EVENT_POST) {
        signature.bytes = status_bytes(status);
        if (request->peer == PEER_ANY)
            signature.peer = rank_map_translate(request->sources, status->MPI_SOURCE);
        if (request->tag == TAG_ANY)
            signature.tag = status->MPI_TAG;
    }
    call_record(call, signature);
    if (UNLIKELY(request->with_send))
        call_record_slowly(call, request_reference(call, EVENT_COMPLETE, request->event - 1));
    if (UNLIKELY(request->sources) && !request->persistent)
        rank_map_release(request->sources);
}

/* For a request whose handle outlives its completion. */
void request_deactivate(MPI_Request handle);

void request_start_after(struct call *call, int count, const MPI_Request *handles);

struct request request_before(struct call *call, const MPI_Request *handle);
void request_cancel_after(struct call *call, const struct request *request);
struct request request_free_before(struct call *call, const MPI_Request *handle);
void request_free_after(struct call *call, const struct request *request);
