#include "core/record/thread_status.h"

#include "core/process/clock.h"
#include "core/record/message_counting.h"

static struct current_record read_current(const struct live_slot *slot)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    const struct current *shown = &slot->current;
    const struct current current = {
        SHOWN(shown->enter_ticks), SHOWN(shown->site), SHOWN(shown->object), SHOWN(shown->peer),
        SHOWN(shown->tag),         SHOWN(shown->call), SHOWN(shown->inside)};
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return current_record_of(current, event_thread(slot->chunk.first_event));
}

static bool same_call(const struct current_record *a, const struct current_record *b)
{
    return memcmp(a, b, offsetof(struct current_record, since_ticks)) == 0;
}

static bool takes_array(const struct call_record *call)
{
    return strstr(call->name, "all") || strstr(call->name, "any") || strstr(call->name, "some");
}

/* Once its event has left the open chunk, the call's start stands in. */
static uint64_t end_of_call(const struct chunk *chunk, const struct current_record *current)
{
    for (uint32_t i = chunk->row_count; i-- > 0;) {
        const struct row row = chunk->rows[i];
        if (is_mpi_call(&chunk->signatures[row_signature(row)]))
            return MAX(current->enter_ticks, row.enter_ticks + row_ticks(row));
    }
    return current->enter_ticks;
}

/* If the thread has polled within a heartbeat's period, and not communicated since, makes that poll
 * its current call. */
static void find_polling(const struct chunk *chunk, struct current_record *current)
{
    const struct call_record *calls = call_catalog.calls;
    const uint64_t period_ticks = clock_ticks_in(HEARTBEAT_PERIOD_NS);
    const struct signature *latest = NULL;
    uint64_t since_ticks = clock_ticks();
    bool is_current = false;
    for (uint32_t i = chunk->row_count; i-- > 0;) {
        const struct row row = chunk->rows[i];
        const struct signature *signature = &chunk->signatures[row_signature(row)];
        const unsigned kind = signature->kind;
        if ((is_mpi_call(signature) && kind != EVENT_CALL && kind != EVENT_POLL) ||
            row.enter_ticks + row_ticks(row) + period_ticks < since_ticks)
            break;
        if (kind != EVENT_POLL || !(signature->flags & FLAG_POLLING))
            continue;
        since_ticks = MIN(since_ticks, row.enter_ticks);
        if (calls[signature->call].class == CLASS_CLOCK)
            continue;
        latest = latest ? latest : signature;
        is_current |= signature->site == current->site && signature->call == current->call;
    }
    if (!latest || (!is_current && !current->returned && calls[current->call].class != CLASS_CLOCK))
        return;
    if (!is_current)
        *current =
            (struct current_record){current->thread, latest->call, latest->site,         0,
                                    PEER_NONE,       TAG_NONE,     current->enter_ticks, true};
    current->polling = true;
    current->since_ticks = since_ticks;
}

/* A thread may have been caught between two stores, or stopped for a while with its whole process.
 * It takes two heartbeats to be sure of where it is. */
static void compare_with_earlier(struct thread_progress *progress, uint64_t count, bool due,
                                 struct thread_status *thread_status)
{
    struct current_record *current = &thread_status->current;
    thread_status->still = count == progress->noted_count;
    const bool polls_on = current->polling && progress->was.polling && thread_status->still;
    if (polls_on || same_call(current, &progress->was))
        current->since_ticks = progress->was.since_ticks;
    if (polls_on || (!current->returned && same_call(current, &progress->was)))
        current->heartbeats = progress->was.heartbeats + due;
    if (due) {
        progress->was = *current;
        progress->noted_count = count;
    }
}

bool thread_status_read(struct recorder *recorder, bool due, struct chunk *chunk,
                        struct thread_status *thread_status, struct array *awaited)
{
    const struct current_record before = read_current(recorder->slot);
    struct current_record *current = &thread_status->current;
    if (!live_copy_chunk(recorder->slot, chunk))
        return false;
    const size_t awaited_before = awaited->count;
    *current = before;
    current->send_peer = SHOWN(recorder->sending.peer);
    current->send_tag = SHOWN(recorder->sending.tag);
    const struct call_record *call = &call_catalog.calls[current->call];
    if (call->class == CLASS_COMPLETION && takes_array(call))
        call_catalog.list_awaited(&recorder->awaited, awaited);
    else if (call->class == CLASS_COMPLETION)
        array_push(awaited, &(uint64_t){current->object ? current->object : UNFOLLOWED_EVENT});

    const struct current_record after = read_current(recorder->slot);
    current->returned |= !same_call(&before, &after);
    current->since_ticks = current->returned ? end_of_call(chunk, current) : current->enter_ticks;
    find_polling(chunk, current);
    if (current->returned && (!current->polling || current->call != before.call))
        awaited->count = awaited_before;
    compare_with_earlier(&recorder->progress, counters_preview_add(&recorder->progress, chunk), due,
                         thread_status);
    return true;
}
