#include "wrappers/mpi/completion.h"

#include <stdlib.h>

void inspection_after(struct call *call, const struct completion *completion, const int *done,
                      const MPI_Status *status)
{
    completion_after(call, completion, done, status);
    if (call_took_effect(call) && *done)
        request_deactivate(completion->handle);
    request_keep(completion->handle, &completion->request);
}

static uint8_t *reserve(struct recorder *recorder, bool nested, size_t places)
{
    SHIELD;
    HOLD(&recorder->closing);
    struct awaited *awaited = &recorder->awaited;
    const size_t size = places * (batch_copy_bytes() + sizeof(MPI_Request) + sizeof(MPI_Status));
    uint8_t *room = nested ? malloc(size) : buffer_reserve(&awaited->memory, size);
    if (!room)
        recording_fail("out of memory");
    else if (!nested)
        awaited->places = places;
    return room;
}

struct batch batch_before_slowly(struct recorder *recorder, bool nested, int count,
                                 const MPI_Request *handles, MPI_Status **statuses, bool frees)
{
    struct awaited *awaited = &recorder->awaited;
    size_t places = awaited->places;
    uint8_t *room = count > 0 && handles ? awaited->memory.data : NULL;
    if (count > 0 && handles && ((size_t)count > places || nested)) {
        places = ((size_t)count + 1) / 2 * 2; /* So that the statuses are aligned. */
        room = reserve(recorder, nested, places);
    }
    if (!room)
        return (struct batch){.statuses = statuses ? *statuses : NULL, .frees = frees};

    struct batch batch = batch_in(room, places, count, handles, statuses, frees);
    if (calls_are_concurrent) {
        struct request *copies = (struct request *)room;
        for (int i = 0; i < count; i++)
            request_show(&copies[i], request_copy(handles[i], true));
        batch.copies = copies;
    }
    if (nested)
        batch.own_memory = room;
    else
        PUBLISH(awaited->count, count);
    return batch;
}

HOT void complete_one(struct call *call, const struct batch *batch, int index,
                      const MPI_Status *status)
{
    if (index < 0 || index >= batch->count)
        return;
    struct request *request =
        batch->copies ? &batch->copies[index] : request_find(batch->handles[index]);
    if (request && batch->frees)
        request->held = false;
    if (!request || !request_claim(batch->handles[index], request))
        return;
    request_complete(call, request, status);
    if (request->persistent || !batch->frees)
        request_deactivate(batch->handles[index]);
}

/* Whether the statuses, and the other results, can be read. */
HOT bool has_statuses(const struct call *call)
{
    int class = MPI_SUCCESS;
    if (UNLIKELY(call->result != MPI_SUCCESS))
        PMPI_Error_class(call->result, &class);
    return class == MPI_SUCCESS || class == MPI_ERR_IN_STATUS;
}

HOT void complete_unless_pending(struct call *call, const struct batch *batch, int index,
                                 const MPI_Status *status)
{
    if (LIKELY(call->result == MPI_SUCCESS) || status->MPI_ERROR == MPI_SUCCESS ||
        error_is_truncation(status->MPI_ERROR))
        complete_one(call, batch, index, status);
}

HOT uint32_t finish(struct call *call, const struct batch *batch, bool found_nothing)
{
    if (found_nothing)
        call_record_poll(call);
    if (batch->copies && call->result == MPI_SUCCESS)
        for (int i = 0; i < batch->count; i++)
            request_keep(batch->handles[i], &batch->copies[i]);
    if (UNLIKELY(batch->own_memory)) {
        SHIELD;
        free(batch->own_memory);
    }
    return call->flags;
}

uint32_t batch_all_end(struct call call, struct batch batch, const int *done)
{
    bool found_nothing = call.result == MPI_SUCCESS && done && !*done;
    if (!found_nothing && has_statuses(&call))
        for (int i = 0; i < batch.count; i++)
            complete_unless_pending(&call, &batch, i, &batch.statuses[i]);
    return finish(&call, &batch, found_nothing);
}

uint32_t batch_any_end(struct call call, struct batch batch, const int *index, const int *done,
                       const MPI_Status *status)
{
    bool readable = call_took_effect(&call);
    bool found_nothing = readable && done && (!*done || *index == MPI_UNDEFINED);
    if (readable && !found_nothing)
        complete_one(&call, &batch, *index, status);
    return finish(&call, &batch, found_nothing);
}

uint32_t batch_some_end(struct call call, struct batch batch, const int *done_count,
                        const int *indices)
{
    bool readable = has_statuses(&call);
    int count = readable && *done_count != MPI_UNDEFINED ? MIN(*done_count, batch.count) : 0;
    for (int i = 0; i < count; i++)
        complete_unless_pending(&call, &batch, indices[i], &batch.statuses[i]);
    return finish(&call, &batch, readable && count == 0);
}

static void add_request(const struct request *request, struct array *awaited)
{
    if (request && SHOWN(request->active))
        array_push(awaited, &(uint64_t){SHOWN(request->event)});
    else if (!request || !(SHOWN(request->sharing) || SHOWN(request->persistent)))
        array_push(awaited, &(uint64_t){UNFOLLOWED_EVENT});
}

/* A copy cannot tell the null handle from an unknown one, so the handles are read in either case.
 */
void batch_list_awaited(const struct awaited *batch, struct array *awaited)
{
    const size_t count = (size_t)PUBLISHED(batch->count);
    const size_t copy_bytes = batch->places * batch_copy_bytes();
    if (!count) {
        add_request(NULL, awaited);
        return;
    }
    const struct request *copies = (const void *)batch->memory.data;
    const MPI_Request *handles = (const void *)(batch->memory.data + copy_bytes);
    for (size_t i = 0; i < count; i++) {
        MPI_Request handle = SHOWN(handles[i]);
        if (handle != MPI_REQUEST_NULL)
            add_request(copy_bytes ? &copies[i] : request_find(handle), awaited);
    }
}
