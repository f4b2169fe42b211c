#include "wrappers/mpi/requests.h"

struct handle_map requests = HANDLE_MAP_OF(struct request);

void requests_learn_shared(MPI_Comm communicator)
{
    enum {
        KINDS = 3,
        TRIES = 2 * KINDS
    };
    MPI_Request handles[TRIES];
    for (int i = 0; i < TRIES; i += KINDS) {
        PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, communicator, &handles[i]);
        PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, communicator, &handles[i + 1]);
        PMPI_Ibarrier(communicator, &handles[i + 2]);
    }
    const struct request shared = {.peer = PEER_NONE, .tag = TAG_NONE, .sharing = SHARING_CERTAIN};
    for (int i = 0; i < KINDS; i++) {
        struct request *entry = handles[i] == handles[i + KINDS]
                                    ? handle_map_get(&requests, HANDLE_KEY(handles[i]))
                                    : NULL;
        if (entry)
            request_show(entry, shared);
    }
    for (int i = 0; i < TRIES; i++)
        PMPI_Wait(&handles[i], MPI_STATUS_IGNORE);
}

bool request_is_shared(struct request *entry, MPI_Request handle)
{
    int complete = false;
    PMPI_Request_get_status(handle, &complete, MPI_STATUS_IGNORE);
    if (complete && !SHOWN(entry->sharing))
        SHOW(entry->sharing, SHARING_SEEN);
    return complete;
}

void request_keep(MPI_Request handle, const struct request *copy)
{
    if (copy->held)
        SHOW(request_find(handle)->held, true);
}

void request_prepare(struct request request, MPI_Request handle)
{
    request.persistent = true;
    request_store(handle, request);
}

void request_untracked_after(const MPI_Request *handle)
{
    request_store(*handle, (struct request){.peer = PEER_NONE, .tag = TAG_NONE});
}

void request_deactivate(MPI_Request handle)
{
    struct request *request = request_find(handle);
    if (request && request->active)
        SHOW(request->active, false);
}

void request_start_after(struct call *call, int count, const MPI_Request *handles)
{
    for (int i = 0; i < count; i++) {
        struct request *request = request_find(handles[i]);
        if (!request || !request->persistent)
            continue;
        SHOW(request->event, recorder_next_event(call->recorder));
        SHOW(request->active, true);
        call->object = request->object;
        call->peer = request->peer;
        call->tag = request->tag;
        call_record_own(call, request->kind, request->flags | FLAG_REQUEST, request->bytes);
    }
}

struct request request_before(struct call *call, const MPI_Request *handle)
{
    struct request request = request_copy(handle ? *handle : MPI_REQUEST_NULL, false);
    if (request.active) {
        call->peer = request.peer;
        call->tag = request.tag;
    }
    return request;
}

void request_cancel_after(struct call *call, const struct request *request)
{
    if (request->active)
        call_record(call, request_reference(call, EVENT_CANCEL, request->event));
}

struct request request_free_before(struct call *call, const MPI_Request *handle)
{
    struct request request = request_before(call, handle);
    if (handle) {
        request_copy(*handle, true);
        request.active = request_claim(*handle, &request);
    }
    return request;
}

void request_free_after(struct call *call, const struct request *request)
{
    if (request->active) {
        call_record(call, request_reference(call, EVENT_RELEASE, request->event));
        if (request->with_send)
            call_record(call, request_reference(call, EVENT_RELEASE, request->event - 1));
    }
    if (request->active || request->persistent)
        rank_map_release(request->sources);
}
