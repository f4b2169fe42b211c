/* What a message or a hand-over may make a call wait for. Waits and replays both start from these.
 */
#pragma once

#include "analysis/match/handovers.h"
#include "analysis/match/matcher.h"

/* Of two enabling events at the same moment, the kind that comes first here counts. */
enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_COLLECTIVE,
    WAIT_NEIGHBOURHOOD,
    WAIT_ONE_SIDED,
    WAIT_LOCK,
    WAIT_HAND_OFF,
    WAIT_LATE_PROGRESS,
    WAIT_FINALIZE,
    WAIT_KINDS
};

/* One call may have waited for another to be entered. */
struct dependency {
    enum wait_kind kind;
    bool needed; /* It cannot have returned before that, whatever clocks say. */
    uint64_t rank, event;
    uint64_t from_ticks,
        to_ticks; /* It did not wait before the first, and returned at the second. */
    uint64_t cause_rank, cause_event, cause_ticks;
};

typedef void dependency_visitor(void *context, const struct dependency *dependency);

/* That of one end of a message, on `rank`, on a call of the other end. */
HOT struct dependency dependency_of(uint64_t rank, const struct message_end *end,
                                    uint64_t cause_rank, uint64_t cause_event, uint64_t cause_ticks,
                                    enum wait_kind kind)
{
    const struct step *earliest = end->flags & OPERATION_POLLED ? &end->posted : &end->completed;
    return (struct dependency){kind,
                               false,
                               rank,
                               end->completed.event,
                               earliest->enter_ticks,
                               end->completed.exit_ticks,
                               cause_rank,
                               cause_event,
                               cause_ticks};
}

/* Those on the calls in which the peer came back to an operation that it had left. */
void progress_dependencies(uint64_t rank, const struct message_end *end, uint64_t peer_rank,
                           const struct message_end *peer, dependency_visitor *visit,
                           void *context);

HOT bool came_back(const struct message_end *end)
{
    return end->comeback.enter_ticks || end->flags & OPERATION_LEFT_ALONE;
}

/* Inlined with its visitor, since most of them are dropped at a glance. */
HOT void link_dependencies(const struct link *link, dependency_visitor *visit, void *context)
{
    const struct message_end *send = link->send;
    const struct message_end *receive = link->receive;
    const uint64_t sender = send->channel.sender;
    const uint64_t receiver = send->channel.receiver;

    struct dependency found = dependency_of(receiver, receive, sender, send->posted.event,
                                            send->posted.enter_ticks, WAIT_LATE_SENDER);
    found.needed = !link->ambiguous;
    if (receive->completed.exit_ticks) {
        visit(context, &found);
        if (UNLIKELY(came_back(send)))
            progress_dependencies(receiver, receive, sender, send, visit, context);
    }
    if (UNLIKELY(receive->probed_by)) {
        found.event = receive->probed_by - 1;
        found.from_ticks = 0;
        found.to_ticks = receive->posted.exit_ticks;
        visit(context, &found);
    }
    if (!send->completed.exit_ticks)
        return;

    /* After a matched probe, data moves only when the message is asked for. */
    const bool was_matched = receive->probed_by == receive->posted.event + 1;
    const struct step *asked =
        was_matched && receive->completed.exit_ticks ? &receive->completed : &receive->posted;
    found =
        dependency_of(sender, send, receiver, asked->event, asked->enter_ticks, WAIT_LATE_RECEIVER);
    if (!(receive->flags & OPERATION_POST_UNTIMED))
        visit(context, &found);
    if (UNLIKELY(came_back(receive)))
        progress_dependencies(sender, send, receiver, receive, visit, context);
}

/* False if the hand-over makes nothing wait. */
bool handover_dependency(const struct handover *handover, struct dependency *found);
