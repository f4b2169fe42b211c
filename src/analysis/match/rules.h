/* The one rule set: what a message or a hand-over makes a call depend on. Waits, blame, the
 * critical path, backtraces and replays all read the edges that come from it. The rules for
 * collectives are in waits/collective_edges.c, since they need the final clocks, and those for
 * threads in waits/thread_edges.c. */
#pragma once

#include "analysis/match/handovers.h"
#include "analysis/match/matcher.h"

/* What the call that ends a wait is to the one that waited. */
enum wait_source {
    SOURCE_NONE, /* It brings no data, so a backtrace does not follow it. */
    SOURCE_SEND, /* Such an edge is also the record of the message's link. */
    SOURCE_LAST_ARRIVAL,
    SOURCE_WINDOW,
    SOURCE_HAND_OFF,
};

/* Of two causes at the same moment, the kind that comes first here counts. */
#define EACH_WAIT_KIND(X)                                                                          \
    X(WAIT_LATE_SENDER, "late_sender", SOURCE_SEND)                                                \
    X(WAIT_LATE_RECEIVER, "late_receiver", SOURCE_NONE)                                            \
    X(WAIT_COLLECTIVE, "collective", SOURCE_LAST_ARRIVAL)                                          \
    X(WAIT_NEIGHBOURHOOD, "neighbourhood", SOURCE_LAST_ARRIVAL)                                    \
    X(WAIT_ONE_SIDED, "one_sided", SOURCE_WINDOW)                                                  \
    X(WAIT_LOCK, "lock", SOURCE_WINDOW)                                                            \
    X(WAIT_HAND_OFF, "late_hand_off", SOURCE_HAND_OFF)                                             \
    X(WAIT_LATE_PROGRESS, "late_progress", SOURCE_NONE)                                            \
    X(WAIT_FINALIZE, "finalize", SOURCE_LAST_ARRIVAL)                                              \
    X(WAIT_THREAD_BARRIER, "thread_barrier", SOURCE_NONE)                                          \
    X(WAIT_THREAD_LOCK, "thread_lock", SOURCE_NONE)                                                \
    X(WAIT_THREAD_TASK, "thread_task", SOURCE_NONE)                                                \
    X(WAIT_THREAD_IDLE, "thread_idle", SOURCE_NONE)                                                \
    X(WAIT_THREAD_SLEEP, "thread_sleep", SOURCE_NONE)

#define AS_ENUMERATOR(kind, name, source) kind,
#define AS_SOURCE(kind, name, source) source,

enum wait_kind {
    EACH_WAIT_KIND(AS_ENUMERATOR) WAIT_KINDS
};

const char *wait_kind_name(enum wait_kind kind);

static inline bool wait_is_among_threads(uint64_t kind)
{
    return kind >= WAIT_THREAD_BARRIER && kind <= WAIT_THREAD_SLEEP;
}

/* For any kind of edge. Those that are no kind of wait have no source. */
HOT enum wait_source wait_source_of(uint32_t kind)
{
    static const uint8_t sources[] = {EACH_WAIT_KIND(AS_SOURCE)};
    return kind < WAIT_KINDS ? sources[kind] : SOURCE_NONE;
}

/* How strongly MPI ties a call's return to the entry of another. */
enum tie {
    TIE_NEEDED,  /* It cannot have returned before, whatever the clocks say. */
    TIE_ORDERED, /* It holds unless the call is seen to return before. */
    TIE_SEEN,    /* It holds only if the other was entered during the call. */
    TIE_STALLED, /* The same, and only if the call had by then lasted MIN_ABSENCE_NS. */
};

/* The trace does not say which protocol a message used. One up to the first size is taken to need
 * no receiver until buffers run out, and one from the second to need it. */
#define EAGER_BYTES 256
#define RENDEZVOUS_BYTES 65536

enum edge_flags {
    EDGE_MAY_WAIT = 1 << 0,   /* The cause came during the call, or during the polls before it. */
    EDGE_BINDS = 1 << 1,      /* It holds however a replay changes the times. */
    EDGE_NEEDED = 1 << 2,     /* From TIE_NEEDED. */
    EDGE_GLOBAL = 1 << 3,     /* At this moment all ranks of the job were in the same call. */
    EDGE_OF_MEMBER = 1 << 4,  /* The cause is a member of the same collective. */
    EDGE_ALL = 1 << 5,        /* It is the last of them, and the call needed them all. */
    EDGE_PREFIX = 1 << 6,     /* The same, of those up to the call's own place. */
    EDGE_AMBIGUOUS = 1 << 7,  /* It may have been another send of that channel. */
    EDGE_TO_PROBE = 1 << 8,   /* The call found the message, and another took it. */
    EDGE_UNFINISHED = 1 << 9, /* The call posted the receive, which never completed. */
};

/* One call may have waited for another to be entered. */
struct dependency {
    uint32_t kind, tie;
    uint64_t flags;
    uint64_t rank, event;
    uint64_t from_ticks; /* It did not wait before this, which polls put before its entry. */
    uint64_t enter_ticks, exit_ticks;
    uint64_t cause_rank, cause_event, cause_ticks;
};

/* The times of a dependency on one clock. */
struct tie_times {
    uint64_t from, enter, exit, cause;
    uint64_t absence; /* MIN_ABSENCE_NS in that unit. */
};

/* What becomes of a dependency: EDGE_MAY_WAIT, EDGE_BINDS, both or neither. One that only may wait
 * binds too if it turns out to end the call's wait. */
HOT uint64_t tie_judge(enum tie tie, struct tie_times times)
{
    const uint64_t may_wait = times.cause > times.from ? EDGE_MAY_WAIT : 0;
    if (tie == TIE_NEEDED)
        return may_wait | EDGE_BINDS | EDGE_NEEDED;
    if (times.cause > times.exit)
        return 0;
    if (tie == TIE_STALLED)
        return times.cause > times.from + times.absence ? EDGE_MAY_WAIT : 0;
    return may_wait | (tie == TIE_ORDERED || times.cause > times.enter ? EDGE_BINDS : 0);
}

typedef void dependency_visitor(void *context, const struct dependency *dependency);

/* That of one end of a message, on `rank`. Its cause is still to be set. */
HOT struct dependency dependency_of(uint64_t rank, const struct message_end *end,
                                    enum wait_kind kind, enum tie tie)
{
    const bool may_have_polled = end->flags & OPERATION_POLLED;
    return (struct dependency){kind,
                               tie,
                               0,
                               rank,
                               end->completed.event,
                               may_have_polled ? end->posted.enter_ticks
                                               : end->completed.enter_ticks,
                               end->completed.enter_ticks,
                               end->completed.exit_ticks};
}

HOT void dependency_on(struct dependency *dependency, uint64_t rank, const struct step *cause)
{
    dependency->cause_rank = rank;
    dependency->cause_event = cause->event;
    dependency->cause_ticks = cause->enter_ticks;
}

/* Those of one end on the calls in which the other came back to an operation that it had left. */
HOT void progress_dependencies(const struct link *link, bool of_receive, dependency_visitor *visit,
                               void *context)
{
    const struct channel *channel = &link->send->channel;
    const struct message_end *peer = of_receive ? link->send : link->receive;
    const uint64_t peer_rank = of_receive ? channel->sender : channel->receiver;
    struct dependency found = dependency_of(
        of_receive ? channel->receiver : channel->sender, of_receive ? link->receive : link->send,
        WAIT_LATE_PROGRESS, link->send->bytes > EAGER_BYTES ? TIE_SEEN : TIE_STALLED);
    dependency_on(&found, peer_rank,
                  &(struct step){peer->comeback.enter_ticks, peer->comeback.event});
    const uint32_t tie = found.tie;
    if (peer->comeback.event < peer->posted.event)
        found.tie = TIE_STALLED; /* Only a wait shows that a call before the post mattered. */
    if (found.cause_ticks)
        visit(context, &found);
    found.tie = tie;
    dependency_on(&found, peer_rank, &peer->completed);
    if (peer->flags & OPERATION_LEFT_ALONE)
        visit(context, &found);
}

HOT bool came_back(const struct message_end *end)
{
    return end->comeback.enter_ticks || end->flags & OPERATION_LEFT_ALONE;
}

HOT enum tie tie_to_receiver(const struct message_end *send)
{
    if (send->bytes >= RENDEZVOUS_BYTES || send->flags & OPERATION_SYNCHRONOUS)
        return TIE_ORDERED;
    return send->bytes > EAGER_BYTES ? TIE_SEEN : TIE_STALLED;
}

/* That of the receive's completion on the send. */
HOT struct dependency dependency_on_send(const struct link *link)
{
    const struct channel *channel = &link->send->channel;
    struct dependency found = dependency_of(channel->receiver, link->receive, WAIT_LATE_SENDER,
                                            link->ambiguous ? TIE_ORDERED : TIE_NEEDED);
    found.flags = link->ambiguous ? EDGE_AMBIGUOUS : 0;
    dependency_on(&found, channel->sender, &link->send->posted);
    return found;
}

/* The dependencies of a link come in three parts, each of which needs only a few of its fields.
 * They are inlined with their visitor, since most of them are dropped at a glance. */

HOT void receiver_dependency(const struct link *link, dependency_visitor *visit, void *context)
{
    const struct dependency found = dependency_on_send(link);
    if (link->receive->completed.exit_ticks)
        visit(context, &found);
}

/* After a matched probe, data moves only when the message is asked for. */
HOT void sender_dependency(const struct link *link, dependency_visitor *visit, void *context)
{
    const struct message_end *send = link->send;
    const struct message_end *receive = link->receive;
    const bool was_matched = receive->probed_by == receive->posted.event + 1;
    struct dependency found =
        dependency_of(send->channel.sender, send, WAIT_LATE_RECEIVER, tie_to_receiver(send));
    if (UNLIKELY(was_matched && receive->completed.exit_ticks))
        dependency_on(&found, send->channel.receiver, &receive->completed);
    else
        dependency_on(&found, send->channel.receiver, &receive->posted);
    if (send->completed.exit_ticks && !(send->flags & OPERATION_BUFFERED) &&
        !(receive->flags & OPERATION_POST_UNTIMED))
        visit(context, &found);
}

HOT bool has_further_dependencies(const struct link *link)
{
    return came_back(link->send) || came_back(link->receive) || link->receive->probed_by;
}

HOT void further_dependencies(const struct link *link, dependency_visitor *visit, void *context)
{
    const struct message_end *receive = link->receive;
    if (receive->completed.exit_ticks && came_back(link->send))
        progress_dependencies(link, true, visit, context);
    if (receive->probed_by) {
        struct dependency found = dependency_on_send(link);
        found.flags |= EDGE_TO_PROBE;
        found.event = receive->probed_by - 1;
        found.from_ticks = found.enter_ticks = 0;
        found.exit_ticks = receive->posted.exit_ticks;
        visit(context, &found);
    }
    if (link->send->completed.exit_ticks && !(link->send->flags & OPERATION_BUFFERED) &&
        came_back(receive))
        progress_dependencies(link, false, visit, context);
}

/* False if the hand-over makes nothing wait. */
bool handover_dependency(const struct handover *handover, struct dependency *found);
