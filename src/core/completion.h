/* The Wait and Test families. */
#pragma once

#include "core/requests.h"

/* For MPI_Wait and MPI_Test. */
struct completion {
    MPI_Request handle;
    struct request request;
};

HOT struct completion completion_before(struct call *call, const MPI_Request *handle)
{
    struct completion completion = {.handle = LIKELY(handle) ? *handle : MPI_REQUEST_NULL};
    completion.request = request_copy(completion.handle);
    call->peer = completion.request.peer;
    call->tag = completion.request.tag;
    call->object = completion.request.event;
    return completion;
}

/* `done` is the call's flag, or NULL if it waits. */
HOT void completion_after(struct call *call, const struct completion *completion, const int *done,
                          const MPI_Status *status)
{
    call->object = 0;
    if (!call_took_effect(call))
        return;
    if (done && !*done) {
        call_record_poll(call);
    } else if (completion->request.active) {
        request_complete(call, &completion->request, status);
        if (completion->request.persistent)
            request_deactivate(completion->handle);
    }
}

/* MPI_Request_get_status leaves the request, which a later call then frees. */
void inspection_after(struct call *call, const struct completion *completion, const int *done,
                      const MPI_Status *status);

/* For the calls that take an array of requests. */
struct batch {
    int count;
    const MPI_Request *handles;   /* As they were before the call. */
    const struct request *copies; /* NULL if no other thread can reuse a handle meanwhile. */
    MPI_Status *statuses;
    bool frees;       /* False for the MPI_Request_get_status forms. */
    void *own_memory; /* Only in a call from a callback. */
};

/* A batch's memory has so much for each of its places, then the handles, then the statuses. */
HOT size_t batch_copy_bytes(void)
{
    return calls_are_concurrent ? sizeof(struct request) : 0;
}

/* Replaces `*statuses` if the application ignores them. The `any` forms, which have one status,
 * pass NULL. One of the `_after` functions must follow, whatever the call returns. */
struct batch batch_before(struct call *call, int count, const MPI_Request *handles,
                          MPI_Status **statuses, bool frees);

void batch_all_after(struct call *call, struct batch *batch, const int *done);
void batch_any_after(struct call *call, struct batch *batch, const int *index, const int *done,
                     const MPI_Status *status);
void batch_some_after(struct call *call, struct batch *batch, const int *done_count,
                      const int *indices);
