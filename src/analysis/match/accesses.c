#include "analysis/match/accesses.h"

#include "analysis/match/operations.h"

#define MAX_FLAG_BYTES 64
#define MIN_BULK_BYTES 65536
/* Polls that lie further apart may have had the program's work between them. */
#define MAX_BURST_GAP_NS (100 * NS_PER_US)
/* A spin may go straight on to the next write. Its time from one write to the end of that burst is
 * in no wait. */
#define MAX_BURST_NS (100 * NS_PER_US)

struct accessor {
    uint64_t thread;
    uint64_t left_ticks; /* Its latest call that can move data. */

    /* The polls of one place. Those since `since_ticks` have no party yet. */
    bool is_polling;
    bool reads_after; /* The program looks at its memory once MPI_Win_sync has returned. */
    uint64_t place, since_ticks;
    struct event last_poll;
};

/* A target whose accesses no flush or unlock has completed. */
struct open_target {
    uint64_t window;
    int64_t rank;
    bool may_set_flag;
    uint64_t bytes;
};

static uint64_t place_of(uint64_t window, int64_t target)
{
    return hash_word(window, (uint64_t)target);
}

void accesses_open(struct accesses *accesses, const struct rank *rank, party_sender *send,
                   void *context)
{
    *accesses = (struct accesses){send, context, rank, TABLE_OF(struct accessor, 1),
                                  TABLE_OF(struct open_target, 2)};
}

static bool lie_apart(const struct accesses *accesses, uint64_t from_ticks, uint64_t to_ticks,
                      uint64_t ns)
{
    return to_ticks > from_ticks && rank_ns(accesses->rank, to_ticks - from_ticks) >= ns;
}

static void end_burst(struct accesses *accesses, struct accessor *thread, uint64_t next_ticks)
{
    const uint64_t slack_ticks = (uint64_t)((double)MAX_BURST_GAP_NS / accesses->rank->ns_per_tick);
    if (thread->reads_after)
        thread->last_poll.exit_ticks = MIN(thread->last_poll.exit_ticks + slack_ticks, next_ticks);
    accesses->send(accesses->context, &thread->last_poll,
                   (struct party){HANDOVER_FLAG, thread->place, .takes = true,
                                  .since_ticks = thread->since_ticks});
    thread->since_ticks = thread->last_poll.exit_ticks;
}

/* Returns whether the event follows another poll closely. */
static bool follow_polls(struct accesses *accesses, struct accessor *thread,
                         const struct event *event)
{
    const struct signature *signature = event->signature;
    const bool polls = signature->flags & FLAG_POLLING;
    const bool goes_on =
        thread->is_polling && polls &&
        !lie_apart(accesses, thread->last_poll.exit_ticks, event->enter_ticks, MAX_BURST_GAP_NS);
    if (thread->is_polling &&
        (!goes_on || lie_apart(accesses, thread->since_ticks, event->enter_ticks, MAX_BURST_NS)))
        end_burst(accesses, thread, event->enter_ticks);
    if (!thread->is_polling)
        thread->since_ticks = event->enter_ticks;
    if (signature->kind == EVENT_GET || signature->kind == EVENT_CALL)
        thread->place = place_of(signature->object, signature->peer);
    thread->is_polling = polls;
    thread->last_poll = *event;
    thread->reads_after = signature->kind == EVENT_CALL;
    return goes_on;
}

static void touch(struct accesses *accesses, const struct event *event, struct open_target target)
{
    if (target.may_set_flag)
        accesses->send(accesses->context, event,
                       (struct party){HANDOVER_FLAG, place_of(target.window, target.rank)});
    if (lie_apart(accesses, event->enter_ticks, event->exit_ticks, MIN_ABSENCE_NS))
        accesses->send(accesses->context, event,
                       (struct party){HANDOVER_PROGRESS, (uint64_t)target.rank, .takes = true,
                                      .flags = target.bytes >= MIN_BULK_BYTES ? PARTY_BULK : 0});
}

/* A write may take effect at once, or only in the call that completes it. */
static void follow_target(struct accesses *accesses, const struct event *event, bool is_retry)
{
    const struct signature *signature = event->signature;
    const unsigned kind = signature->kind;
    struct open_target target = {
        signature->object, signature->peer,
        kind == EVENT_PUT && signature->bytes <= MAX_FLAG_BYTES && !is_retry, signature->bytes};
    if (kind == EVENT_PUT || kind == EVENT_GET) {
        struct open_target *open = table_get(&accesses->open, &target);
        if (open) {
            open->may_set_flag |= target.may_set_flag;
            open->bytes += target.bytes;
        }
    } else if (kind != EVENT_EPOCH_OPEN) {
        struct open_target *open = table_find(&accesses->open, &target);
        target = open ? *open : target;
        if (open)
            table_remove(&accesses->open, open);
    }
    touch(accesses, event, target);
}

/* For a call that names no target. `window` is zero if it names no window either. */
static void follow_all_targets(struct accesses *accesses, const struct event *event,
                               uint64_t window)
{
    for (size_t i = accesses->open.entries.count; i--;) {
        struct open_target *open = array_at(&accesses->open.entries, i);
        if (!window || open->window == window)
            touch(accesses, event,
                  (struct open_target){open->window, open->rank, window && open->may_set_flag,
                                       open->bytes});
        if (open->window == window)
            table_remove(&accesses->open, open);
    }
}

/* Only a window of the whole job is known to have every rank as a target. The longer the call, the
 * more of them it may ask about. */
static void follow_lock_of_all(struct accesses *accesses, const struct event *event)
{
    const uint64_t ranks = accesses->rank->process.ranks;
    const struct communicator_record *window =
        table_find(&accesses->rank->communicators, &event->signature->object);
    if (!window || window->members != ranks || ranks > MAX_RANKS ||
        !lie_apart(accesses, event->enter_ticks, event->exit_ticks, ranks * MIN_ABSENCE_NS / 2))
        return;
    for (uint64_t target = 0; target < ranks; target++)
        touch(accesses, event, (struct open_target){window->identity, (int64_t)target});
}

void accesses_add(struct accesses *accesses, const struct event *event)
{
    const struct signature *signature = event->signature;
    const unsigned kind = signature->kind;
    if ((!is_mpi_call(signature) && kind != EVENT_OVERHEAD && kind != EVENT_SKIP) || event->untimed)
        return;
    struct accessor *thread = table_get(&accesses->threads, &(uint64_t){event_thread(event->id)});
    if (!thread)
        return;
    if (kind == EVENT_SKIP) { /* It was not away from MPI for all that time. */
        thread->left_ticks = event->exit_ticks;
        thread->is_polling = false;
        return;
    }
    if (kind == EVENT_OVERHEAD) {
        if (thread->reads_after) /* The wrapper returns only after it. */
            thread->last_poll.exit_ticks = event->exit_ticks;
        return;
    }
    const bool is_local = kind == EVENT_CALL || kind == EVENT_POLL;
    const bool polls = signature->flags & FLAG_POLLING;
    if (!is_local || (kind == EVENT_POLL && polls)) {
        if (lie_apart(accesses, thread->left_ticks, event->enter_ticks, MIN_ABSENCE_NS))
            accesses->send(accesses->context, event,
                           (struct party){HANDOVER_PROGRESS, accesses->rank->number,
                                          .since_ticks = thread->left_ticks});
        thread->left_ticks = event->exit_ticks;
    }
    const bool is_retry =
        (!is_local || (kind == EVENT_CALL && polls)) && follow_polls(accesses, thread, event);
    if (kind >= EVENT_PUT && kind <= EVENT_FLUSH && signature->peer >= 0 &&
        !(kind == EVENT_EPOCH_OPEN && signature->flags & FLAG_PART))
        follow_target(accesses, event, is_retry);
    else if (kind == EVENT_EPOCH_OPEN && signature->peer == PEER_ANY)
        follow_lock_of_all(accesses, event);
    else if (kind == EVENT_EPOCH_CLOSE || kind == EVENT_FLUSH)
        follow_all_targets(accesses, event, signature->object);
    else if (kind == EVENT_CALL && accesses->open.entries.count &&
             lie_apart(accesses, event->enter_ticks, event->exit_ticks, MIN_ABSENCE_NS) &&
             rank_call(accesses->rank, signature->call)->class == CLASS_COMPLETION)
        follow_all_targets(accesses, event, 0); /* It completed MPI_Rget or the like. */
}

void accesses_close(struct accesses *accesses)
{
    TABLE_EACH (struct accessor, thread, &accesses->threads)
        if (thread->is_polling)
            end_burst(accesses, thread, UINT64_MAX);
    table_free(&accesses->threads);
    table_free(&accesses->open);
}
