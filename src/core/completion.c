#include "core/completion.h"

#include <stdlib.h>

void inspection_after(struct call *call, const struct completion *completion, const int *done,
                      const MPI_Status *status)
{
    completion_after(call, completion, done, status);
    if (call_took_effect(call) && *done)
        request_deactivate(completion->handle);
}

static uint8_t *reserve_slowly(const struct call *call, struct batch *batch, size_t size)
{
    SHIELD;
    HOLD(&call->recorder->closing);
    uint8_t *room;
    if (call->flags & FLAG_NESTED)
        room = batch->own_memory = malloc(size);
    else
        room = buffer_reserve(&call->recorder->awaited.memory, size);
    if (!room)
        recording_fail("out of memory");
    return room;
}

struct batch batch_before(struct call *call, int count, const MPI_Request *handles,
                          MPI_Status **statuses, bool frees)
{
    struct batch batch = {.statuses = statuses ? *statuses : NULL, .frees = frees};
    struct awaited *awaited = &call->recorder->awaited;
    awaited->count = 0;
    if (count <= 0 || !handles)
        return batch;

    bool own_statuses = statuses && *statuses == MPI_STATUSES_IGNORE;
    size_t copy_bytes = calls_are_concurrent ? (size_t)count * sizeof(struct request) : 0;
    size_t handle_bytes = ((size_t)count * sizeof(MPI_Request) + 7) / 8 * 8;
    size_t status_bytes = own_statuses ? (size_t)count * sizeof(MPI_Status) : 0;
    size_t size = copy_bytes + handle_bytes + status_bytes;
    uint8_t *room = LIKELY(size <= awaited->memory.capacity && !(call->flags & FLAG_NESTED))
                        ? awaited->memory.data
                        : reserve_slowly(call, &batch, size);
    if (!room)
        return batch;

    if (LIKELY(!batch.own_memory))
        awaited->count = count;
    batch.count = count;
    batch.handles = memcpy(room + copy_bytes, handles, (size_t)count * sizeof *handles);
    if (own_statuses)
        batch.statuses = *statuses = memset(room + copy_bytes + handle_bytes, 0, status_bytes);
    if (calls_are_concurrent) {
        struct request *copies = (struct request *)room;
        for (int i = 0; i < count; i++)
            copies[i] = request_copy(handles[i]);
        batch.copies = copies;
    }
    return batch;
}

static void complete_one(struct call *call, const struct batch *batch, int index,
                         const MPI_Status *status)
{
    if (index < 0 || index >= batch->count)
        return;
    const struct request *request =
        batch->copies ? &batch->copies[index] : request_find(batch->handles[index]);
    if (!request || !request->active)
        return;
    request_complete(call, request, status);
    if (request->persistent || !batch->frees)
        request_deactivate(batch->handles[index]);
}

/* Whether the statuses, and the other results, can be read. */
static bool has_statuses(const struct call *call)
{
    int class = MPI_SUCCESS;
    if (UNLIKELY(call->result != MPI_SUCCESS))
        PMPI_Error_class(call->result, &class);
    return class == MPI_SUCCESS || class == MPI_ERR_IN_STATUS;
}

static void complete_unless_pending(struct call *call, const struct batch *batch, int index,
                                    const MPI_Status *status)
{
    if (LIKELY(call->result == MPI_SUCCESS) || status->MPI_ERROR == MPI_SUCCESS ||
        error_is_truncation(status->MPI_ERROR))
        complete_one(call, batch, index, status);
}

static void finish(struct call *call, struct batch *batch, bool found_nothing)
{
    if (found_nothing)
        call_record_poll(call);
    if (UNLIKELY(batch->own_memory)) {
        SHIELD;
        free(batch->own_memory);
    }
}

void batch_all_after(struct call *call, struct batch *batch, const int *done)
{
    bool found_nothing = call->result == MPI_SUCCESS && done && !*done;
    if (!found_nothing && has_statuses(call))
        for (int i = 0; i < batch->count; i++)
            complete_unless_pending(call, batch, i, &batch->statuses[i]);
    finish(call, batch, found_nothing);
}

void batch_any_after(struct call *call, struct batch *batch, const int *index, const int *done,
                     const MPI_Status *status)
{
    bool readable = call_took_effect(call);
    bool found_nothing = readable && done && (!*done || *index == MPI_UNDEFINED);
    if (readable && !found_nothing)
        complete_one(call, batch, *index, status);
    finish(call, batch, found_nothing);
}

void batch_some_after(struct call *call, struct batch *batch, const int *done_count,
                      const int *indices)
{
    bool readable = has_statuses(call);
    int count = readable && *done_count != MPI_UNDEFINED ? LESSER(*done_count, batch->count) : 0;
    for (int i = 0; i < count; i++)
        complete_unless_pending(call, batch, indices[i], &batch->statuses[i]);
    finish(call, batch, readable && count == 0);
}
