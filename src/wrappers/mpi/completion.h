/* The Wait and Test families. */
#pragma once

#include "wrappers/mpi/requests.h"

/* For MPI_Wait and MPI_Test. */
struct completion {
    MPI_Request handle;
    struct request request;
};

HOT struct completion completion_before(struct call *call, const MPI_Request *handle)
{
    struct completion completion = {.handle = LIKELY(handle) ? *handle : MPI_REQUEST_NULL};
    completion.request = request_copy(completion.handle, true);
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
    } else if (request_claim(completion->handle, &completion->request)) {
        request_complete(call, &completion->request, status);
        if (UNLIKELY(completion->request.persistent))
            request_deactivate(completion->handle);
    }
}

/* MPI_Request_get_status leaves the request, which a later call then frees. */
void inspection_after(struct call *call, const struct completion *completion, const int *done,
                      const MPI_Status *status);

/* For the calls that take an array of requests. */
struct batch {
    int count;
    const MPI_Request *handles; /* As they were before the call. */
    struct request *copies;     /* NULL if no other thread can reuse a handle meanwhile. */
    MPI_Status *statuses;
    bool frees;       /* False for the MPI_Request_get_status forms. */
    void *own_memory; /* Only in a call from a callback. */
};

/* A batch's memory has so much for each of its places, then the handles, then the statuses. */
HOT size_t batch_copy_bytes(void)
{
    return calls_are_concurrent ? sizeof(struct request) : 0;
}

/* Lays a batch out in `room`, which has so many places. */
HOT struct batch batch_in(uint8_t *room, size_t places, int count, const MPI_Request *handles,
                          MPI_Status **statuses, bool frees)
{
    MPI_Request *kept = (MPI_Request *)(room + places * batch_copy_bytes());
    for (int i = 0; i < count; i++)
        SHOW(kept[i], handles[i]);
    if (statuses && *statuses == MPI_STATUSES_IGNORE)
        *statuses = memset(kept + places, 0, (size_t)count * sizeof(MPI_Status));
    return (struct batch){count, kept, NULL, statuses ? *statuses : NULL, frees};
}

struct batch batch_before_slowly(struct recorder *recorder, bool nested, int count,
                                 const MPI_Request *handles, MPI_Status **statuses, bool frees);

/* Replaces `*statuses` if the application ignores them. The `any` forms, which have one status,
 * pass NULL. One of the `_after` functions must follow, whatever the call returns. */
HOT struct batch batch_before(struct call *call, int count, const MPI_Request *handles,
                              MPI_Status **statuses, bool frees)
{
    struct awaited *awaited = &call->recorder->awaited;
    SHOW(awaited->count, 0);
    if (UNLIKELY(count <= 0 || (size_t)count > awaited->places || !handles ||
                 calls_are_concurrent || call->flags & FLAG_NESTED))
        return batch_before_slowly(call->recorder, call->flags & FLAG_NESTED, count, handles,
                                   statuses, frees);
    const struct batch batch =
        batch_in(awaited->memory.data, awaited->places, count, handles, statuses, frees);
    PUBLISH(awaited->count, count);
    return batch;
}

/* For the catalog. */
void batch_list_awaited(const struct awaited *batch, struct array *awaited);

/* These take copies, so that a wrapper which only polls can keep its own in registers. Each returns
 * the call's flags. */
uint32_t batch_all_end(struct call call, struct batch batch, const int *done);
uint32_t batch_any_end(struct call call, struct batch batch, const int *index, const int *done,
                       const MPI_Status *status);
uint32_t batch_some_end(struct call call, struct batch batch, const int *done_count,
                        const int *indices);

/* Whether there is nothing to do but to record a poll, should the call have found nothing. */
HOT bool batch_is_plain(const struct call *call, const struct batch *batch)
{
    return LIKELY(call->result == MPI_SUCCESS && !batch->own_memory && !batch->copies);
}

HOT void batch_all_after(struct call *call, const struct batch *batch, const int *done)
{
    if (batch_is_plain(call, batch) && done && !*done)
        call_record_poll(call);
    else
        call->flags = batch_all_end(*call, *batch, done);
}

HOT void batch_any_after(struct call *call, const struct batch *batch, const int *index,
                         const int *done, const MPI_Status *status)
{
    if (batch_is_plain(call, batch) && done && LIKELY(!*done || *index == MPI_UNDEFINED))
        call_record_poll(call);
    else
        call->flags = batch_any_end(*call, *batch, index, done, status);
}

HOT void batch_some_after(struct call *call, const struct batch *batch, const int *done_count,
                          const int *indices)
{
    if (batch_is_plain(call, batch) && *done_count == 0)
        call_record_poll(call);
    else
        call->flags = batch_some_end(*call, *batch, done_count, indices);
}
